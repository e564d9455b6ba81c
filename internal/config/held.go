package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A sandboxed command can write the project's settings like any other file. Left at that, it could
// drop a deny rule, a limit or a project check for the next run. So the text from before such a
// change is held in GOALPOST_HOME, and stays in force until the user trusts the new one.
const (
	heldHeader = "goalpost held settings 1\n"
	// heldChanges is the entry of Config.Withheld for them.
	heldChanges = "all changes since a command of the agent's altered the file"
)

func heldPath(home, project string) string { return trustPath(home, project) + ".held" }

// Watch is called before a command runs, and what it returns afterwards.
func Watch(home, project string) (holdIfChanged func() error) {
	before, err := readFile(ProjectFile(project))
	hasText := err == nil
	return func() error {
		if after, err := readFile(ProjectFile(project)); !hasText || err == nil && after == before {
			return nil
		}
		path := heldPath(home, project)
		if _, err := os.Lstat(path); err == nil {
			return nil // the user's own text is the oldest
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		return os.WriteFile(path, []byte(heldHeader+before.text), 0o600)
	}
}

// projectSettings returns the project's settings that are in force, and whether they are held ones.
func projectSettings(home, project string) (settings file, held bool, err error) {
	present, err := readFile(ProjectFile(project))
	record, none := os.ReadFile(heldPath(home, project))
	if none != nil {
		return present, false, err
	}
	text, known := strings.CutPrefix(string(record), heldHeader)
	switch {
	case !known:
		return file{}, false, errors.New(heldPath(home, project) +
			" is damaged or from a newer Goalpost. Read .goalpost/config.toml, then delete the former")
	case err == nil && text == present.text:
		return present, false, release(home, project) // the change has been undone
	}
	return file{ProjectFile(project), text}, true, nil
}

func release(home, project string) error {
	if err := os.Remove(heldPath(home, project)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
