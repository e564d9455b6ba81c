package rig

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"goalpost/internal/storage/workspace"
)

// fill copies files of the Go installation, a large body of real source that is always at hand, into project.
// Once they are used up it copies them again with an extra line, so that no two copies can be stored as one.
// Whatever git and snapshots would store differently stays behind: repositories, line-end attributes and large files.
func fill(project string, files int) error {
	out, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return fmt.Errorf("go env GOROOT: %w", err)
	}
	source := os.DirFS(strings.TrimSpace(string(out)))
	for copies, done := 0, 0; done < files; copies++ {
		before := done
		err := fs.WalkDir(source, ".", func(path string, file fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case done == files:
				return fs.SkipAll
			case file.IsDir() && file.Name() == ".git":
				return fs.SkipDir
			}
			belongsToGit := file.Name() == ".git" || file.Name() == ".gitattributes"
			info, err := file.Info()
			if err != nil || !info.Mode().IsRegular() || info.Size() > workspace.MaxFileSize-1024 || belongsToGit {
				return err
			}
			content, err := fs.ReadFile(source, path)
			if copies > 0 {
				content = fmt.Appendf(content, "\n// copy %d\n", copies)
			}
			done++
			target := filepath.Join(project, "copy"+strconv.Itoa(copies), path)
			return errors.Join(err, os.MkdirAll(filepath.Dir(target), 0o755), os.WriteFile(target, content, info.Mode()|0o600))
		})
		if err != nil {
			return err
		}
		if done == before {
			return errors.New("the Go installation has no files")
		}
	}
	return nil
}

// SizesFlag defines -files, a list of project sizes.
func SizesFlag(sizes ...int) *[]int {
	usage := fmt.Sprint("project `sizes` in files, smallest first, with commas between (default ", sizes, ")")
	flag.Func("files", usage, func(list string) error {
		sizes = nil
		for text := range strings.SplitSeq(list, ",") {
			files, err := strconv.Atoi(text)
			if err != nil || files < 2 {
				return fmt.Errorf("%q is not a number of files, 2 or more", text)
			}
			sizes = append(sizes, files)
		}
		return nil
	})
	return &sizes
}
