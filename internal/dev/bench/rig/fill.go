package rig

import (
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

// Scratch returns a new folder, for the caller to remove.
func Scratch() string { return Must(os.MkdirTemp("", "goalpost-bench-")) }

// Write creates a file with its folders.
func Write(path, text string) {
	Check(os.MkdirAll(filepath.Dir(path), 0o755))
	Check(os.WriteFile(path, []byte(text), 0o644))
}

// OpenWorkspace opens a project with a store under home, and none of the user's git settings.
func OpenWorkspace(project, home string, watcher bool) *workspace.Workspace {
	env := map[string]string{"HOME": home, "GIT_CONFIG_NOSYSTEM": "1"}
	options := workspace.Options{NoWatch: !watcher, Getenv: func(name string) string { return env[name] }}
	return Must(workspace.Open(project, filepath.Join(home, "store"), options))
}

// GoRoot returns the folder of the Go installation, a large body of real source that is always at hand.
func GoRoot() string {
	defer During("go env GOROOT")
	return strings.TrimSpace(string(Must(exec.Command("go", "env", "GOROOT").Output())))
}

// Fill copies source into project as often as it takes to reach a number of files, and returns
// about wanted of them, evenly spread. Files in later copies get an extra line, so that neither
// side can store them once. Whatever would make the two sides store different things stays behind:
// repositories, line-end attributes and files that snapshots leave out.
func Fill(project, source string, files, wanted int) (samples []string) {
	for copies, done := 0, 0; done < files; copies++ {
		before := done
		Check(fs.WalkDir(os.DirFS(source), ".", func(path string, file fs.DirEntry, err error) error {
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
			if copyFile(filepath.Join(source, path), target, info.Mode()|0o600); copies > 0 {
				AppendLine(target, "copy "+strconv.Itoa(copies))
			}
			return nil
		}))
		Require(done > before, "%s has no files", source)
	}
	// Writing the copies out would otherwise slow whichever side goes first.
	_ = exec.Command("sync").Run()
	return samples
}

func copyFile(from, to string, perm fs.FileMode) {
	in := Must(os.Open(from))
	defer in.Close()
	Check(os.MkdirAll(filepath.Dir(to), 0o755))
	out := Must(os.OpenFile(to, os.O_WRONLY|os.O_CREATE, perm))
	Must(io.Copy(out, in))
	Check(out.Close())
}

// AppendLine adds a comment to a source file.
func AppendLine(path, text string) {
	file := Must(os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0))
	Must(fmt.Fprintf(file, "\n// %s\n", text))
	Check(file.Close())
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
