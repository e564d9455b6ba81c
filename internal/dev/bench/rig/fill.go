package rig

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"goalpost/internal/storage/workspace"
)

// GoRoot returns the folder of the Go installation, a large body of real source that is always at hand.
func GoRoot() (string, error) {
	out, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return "", fmt.Errorf("go env GOROOT: %w", err)
	}
	return strings.TrimSpace(string(out)), nil
}

// Fill copies source into project as often as it takes to reach a number of files, and returns
// about wanted of them, evenly spread. Files in later copies get an extra line, so that neither
// side can store them once. Whatever would make the two sides store different things stays behind:
// repositories, line-end attributes and files that snapshots leave out.
func Fill(project, source string, files, wanted int) (samples []string, err error) {
	for copies, done := 0, 0; done < files; copies++ {
		before := done
		err := fs.WalkDir(os.DirFS(source), ".", func(path string, file fs.DirEntry, err error) error {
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
			target := filepath.Join(project, "copy"+strconv.Itoa(copies), path)
			if done++; done%max(files/wanted, 1) == 0 {
				samples = append(samples, target)
			}
			if err := copyFile(filepath.Join(source, path), target, info.Mode()|0o600); err != nil || copies == 0 {
				return err
			}
			return AppendLine(target, "copy "+strconv.Itoa(copies))
		})
		if err != nil {
			return nil, err
		}
		if done == before {
			return nil, fmt.Errorf("%s has no files", source)
		}
	}
	// Writing the copies out would otherwise slow whichever side goes first.
	_ = exec.Command("sync").Run()
	return samples, nil
}

func copyFile(from, to string, perm fs.FileMode) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE, perm)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}

// AppendLine adds a comment to a source file.
func AppendLine(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "\n// %s\n", text)
	return errors.Join(err, file.Close())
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
