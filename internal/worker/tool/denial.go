package tool

import (
	"os"
	"path/filepath"
	"strings"

	"goalpost/internal/guard/shell"
	"goalpost/internal/text/lazy"
)

// maxDenials is how many lines of a command's output are traced to their cause.
const maxDenials = 20

var (
	// isDenial has the system's words, and Node's, for a refused file.
	isDenial = lazy.Match(`(?i:permission denied|read-only file system|operation not permitted)|\bE(ACCES|ROFS|PERM)\b`)
	// isAbsence is how a hidden file may look instead.
	isAbsence = lazy.Match(`(?i:no such file)|\bENOENT\b`)
)

const (
	hiddenNote = ": commands cannot read the user's credentials, shell profiles or Goalpost's own files. " +
		"If the task needs that, ask the user's leave with unsandboxed."
	draftNote = "The project is read-only until the criteria are approved. Commands can write to $TMPDIR."
	writeNote = "The sandbox lets a command write only to the project, $TMPDIR and package caches. " +
		"Install tools there, such as into a virtual environment, or ask the user's leave with unsandboxed."
	vagueNote = "The sandbox may be the cause. It hides the user's credentials, keeps commands from other processes and services, " +
		"and lets them write only to the project, $TMPDIR and package caches. To do more, ask the user's leave with unsandboxed."
)

// sandboxNote says which of the sandbox's rules a failed command has met, if any.
func (b *Box) sandboxNote(command shell.Command, output string) (note string) {
	traced := 0
	for line := range strings.Lines(output) {
		denied := isDenial(line)
		if !denied && !isAbsence(line) {
			continue
		}
		if cause := b.causeOf(command, line, denied); cause != "" {
			if note = "\n[" + cause + "]"; cause != vagueNote {
				break
			}
		}
		if traced++; traced == maxDenials {
			break
		}
	}
	return note
}

func (b *Box) causeOf(command shell.Command, line string, denied bool) string {
	paths := b.pathsNamed(line)
	for _, path := range paths {
		if read, _ := b.Shell.Allows(command, path); !read {
			return "The sandbox hides " + path + hiddenNote
		}
	}
	switch {
	case !denied:
		return ""
	case len(paths) == 0 && command.ReadOnly && !strings.Contains(line, "(publickey"):
		return draftNote // a name that is yet to be made
	case len(paths) == 0:
		return vagueNote
	}
	path := paths[len(paths)-1]
	switch _, write := b.Shell.Allows(command, path); {
	case write || isUnreadable(path):
		return "" // the file's own mode is the cause
	case shell.Within(path, b.Root):
		return draftNote
	}
	return writeNote
}

// pathsNamed returns the absolute paths in an error message, and the project's files that it names.
func (b *Box) pathsNamed(line string) (paths []string) {
	words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\n'\"`‘’“”:,()[]", r) })
	for i, word := range words {
		if i == 0 && strings.HasPrefix(line, word+":") && strings.Count(line, ":") > 1 {
			continue // the program that speaks
		}
		if filepath.IsAbs(word) {
			paths = append(paths, filepath.Clean(word))
		} else if _, err := os.Lstat(filepath.Join(b.Root, word)); err == nil {
			paths = append(paths, filepath.Join(b.Root, word))
		}
	}
	return paths
}

func isUnreadable(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() && !info.IsDir() {
		return os.IsPermission(err)
	}
	file, err := os.Open(path)
	return err != nil || file.Close() != nil
}
