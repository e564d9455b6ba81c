package agent

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"goalpost/internal/guard/shell"
	"goalpost/internal/model"
	"goalpost/internal/text/plaintext"
)

const maxInstructions = 32 << 10

// instructionFiles are the names of a folder's instructions. Only the first that exists is read.
var instructionFiles = []string{"AGENTS.md", "agents.md", "Agents.md", "AGENTS.MD", "CLAUDE.md"}

// standingInstructions returns the user's own instructions, the project's, and those down to the folder that the user started in.
func (l *loop) standingInstructions() (string, error) {
	var parts []string
	var errs []error
	add := func(heading string, files fs.FS, name string) {
		text, err := readInstructions(files, name, maxInstructions)
		if errs = append(errs, err); text != "" {
			parts = append(parts, heading+"\n"+plaintext.Tagged("instructions", "", text))
		}
	}
	if name := instructionsIn(l.Place.Home, "."); l.Place.Home != "" && name != "" {
		add("Follow the user's instructions for all projects, where the project's own do not differ:", os.DirFS(l.Place.Home), name)
	}
	for _, folder := range append([]string{"."}, foldersTo(l.Place.Started)...) {
		if name := instructionsIn(l.Tools.Root, folder); name != "" {
			add(instructionsHeading(name), l.permittedFiles(), name)
		}
	}
	return plaintext.Paragraphs(parts...), errors.Join(errs...)
}

// instructionsFor returns the instructions of the folders that some paths lie in, but for those that
// the context has. They go with a tool's result, since the system prompt must not change.
func (l *loop) instructionsFor(paths []string) string {
	var parts, folders []string
	for _, name := range paths {
		for _, folder := range foldersTo(name) {
			if info, err := os.Lstat(filepath.Join(l.Tools.Root, folder)); err != nil || !info.IsDir() {
				break
			} else if !slices.Contains(folders, folder) {
				folders = append(folders, folder)
			}
		}
	}
	for _, folder := range folders {
		name := instructionsIn(l.Tools.Root, folder)
		// What lies in an installed package is not the word of the project's people.
		if name == "" || l.hasRead(instructionsHeading(name)) || l.Tools.Ignores(folder) {
			continue
		}
		text, err := readInstructions(l.permittedFiles(), name, min(maxInstructions, l.windowBytes()/16))
		if err != nil {
			l.warn(err.Error())
		}
		parts = append(parts, instructionsHeading(name)+"\n"+plaintext.Tagged("instructions", "", l.redact(text)))
	}
	return plaintext.Paragraphs(parts...)
}

func (l *loop) hasRead(heading string) bool {
	return strings.Contains(l.history.request.System, heading) || slices.ContainsFunc(l.history.request.Messages, func(m model.Message) bool {
		return m.Role == model.RoleTool && strings.Contains(m.Text, heading)
	})
}

func instructionsHeading(name string) string {
	if folder := path.Dir(name); folder != "." {
		return "Within " + folder + "/, also follow the project's instructions from " + name + ":"
	}
	return "Follow the project's own instructions, from " + name + ":"
}

// foldersTo returns each start of a path within the project, shortest first.
func foldersTo(name string) (folders []string) {
	for ; name != "." && filepath.IsLocal(name); name = path.Dir(name) {
		folders = append(folders, name)
	}
	slices.Reverse(folders)
	return folders
}

// instructionsIn returns the path from root of a folder's instructions, or "".
func instructionsIn(root, folder string) string {
	for _, name := range instructionFiles {
		if _, err := os.Lstat(filepath.Join(root, folder, name)); err == nil {
			return path.Join(folder, name)
		}
	}
	return ""
}

// readInstructions returns a file's text, or as much as it can with an error.
func readInstructions(files fs.FS, name string, limit int) (string, error) {
	text, err := readStart(files, name, limit)
	if err != nil {
		return "", fmt.Errorf("%s is not used: %w", name, err)
	}
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "\n[Cut here. Read the file for the rest.]",
			fmt.Errorf("%s is over %d KB; only that much is given to the model", name, limit>>10)
	}
	return strings.TrimSpace(text), nil
}

// readStart returns all of a file's text, or more than limit bytes of it.
func readStart(files fs.FS, name string, limit int) (string, error) {
	if info, err := fs.Stat(files, name); err != nil {
		return "", err
	} else if !info.Mode().IsRegular() {
		return "", errors.New("it is not a regular file")
	}
	file, err := files.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	// Twice the limit, since UTF-16 takes two bytes for each of UTF-8's.
	data, err := io.ReadAll(io.LimitReader(file, int64(2*limit+4)))
	return plaintext.Decode(data), err
}

// projectFiles follow no link out of a folder, so that a repository cannot have other files sent to a model.
type projectFiles struct {
	root string
	// withholds, if set, picks the files that need leave to be read, by their own name or by that of a link's target.
	withholds func(absolute string) bool
}

func (l *loop) permittedFiles() fs.FS { return projectFiles{l.Tools.Root, l.Tools.Withholds} }

func (p projectFiles) Open(name string) (fs.File, error) {
	file, err := os.OpenInRoot(p.root, name)
	if path := filepath.Join(p.root, name); err == nil && p.withholds != nil && (p.withholds(path) || p.withholds(shell.Resolve(path))) {
		return nil, errors.Join(errors.New("it may hold secrets, or a permission rule guards it"), file.Close())
	}
	return file, err
}

// Stat does not open the file, which for a pipe would block.
func (p projectFiles) Stat(name string) (fs.FileInfo, error) {
	return os.Stat(filepath.Join(p.root, name))
}
