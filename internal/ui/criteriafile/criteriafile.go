// Package criteriafile lets the user edit proposed criteria as TOML in their own editor.
package criteriafile

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"runtime"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"mvdan.cc/sh/v3/shell"

	"goalpost/internal/config/platform"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

const header = `# Save and close this file to go back to the question, with your edit. Empty it to drop your edit.
# A check is a shell command that passes by exiting 0; with check = '' the judge decides.
# For a number, give a measure, a command whose last line holds it, and a target such as '>= 95' or '<= 50%'.
# A check calls a script under [files] as "$GOALPOST_GOAL_DIR/checks/NAME".
# Any other file there is a new test, which goes into the project.

`

// File holds the user's edits to a proposal until it is removed, so that a mistake can be mended by
// opening it again. Nothing is on disk before it is first opened.
type File struct {
	proposal *protocol.Proposal
	path     string
	original string
}

// Use makes it the file of a proposal. The edits to any other are dropped.
func (f *File) Use(proposal *protocol.Proposal) {
	if !reflect.DeepEqual(f.proposal, proposal) {
		f.Remove()
		*f = File{proposal: proposal}
	}
}

// Editor returns the command that opens the file.
func (f *File) Editor(getenv func(string) string) (*exec.Cmd, error) {
	if f.path == "" {
		body, err := toml.Marshal(f.proposal)
		if err != nil {
			return nil, err
		}
		f.original = header + string(body)
		if f.path, err = Temporary("goalpost-criteria-*.toml", f.original); err != nil {
			return nil, err
		}
	}
	return EditorFor(f.path, getenv)
}

// Temporary writes text to a new private file, and returns its path.
func Temporary(pattern, text string) (string, error) {
	file, err := os.CreateTemp("", pattern)
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}

// EditorFor returns the command that opens a file in $VISUAL or $EDITOR, which may hold arguments.
func EditorFor(path string, getenv func(string) string) (*exec.Cmd, error) {
	fallback := "vi"
	if runtime.GOOS == "windows" {
		fallback = "notepad"
	}
	editor := cmp.Or(getenv("VISUAL"), getenv("EDITOR"), fallback)
	words, err := shell.Fields(editor, getenv)
	if err != nil || len(words) == 0 {
		return nil, fmt.Errorf("the editor %q is not a command: set VISUAL or EDITOR", editor)
	}
	return platform.Command(append(words, path), nil), nil
}

// Read returns the proposal as the user saved it, or nil if there is no file or no edit.
func (f *File) Read() (*protocol.Proposal, error) {
	if f.path == "" {
		return nil, nil
	}
	data, err := os.ReadFile(f.path)
	if err != nil {
		return nil, err
	}
	text := plaintext.Decode(data)
	if text == f.original {
		return nil, nil
	}
	if strings.TrimSpace(text) == "" {
		return nil, os.WriteFile(f.path, []byte(f.original), 0o600)
	}
	var edited protocol.Proposal
	if err := toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(&edited); err != nil {
		if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
			return nil, fmt.Errorf("the edited criteria have an unknown key, %s", strings.Join(unknown.Errors[0].Key(), "."))
		}
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := syntax.Position()
			return nil, fmt.Errorf("line %d of the edited criteria: %w", line, err)
		}
		return nil, fmt.Errorf("the edited criteria: %w", err)
	}
	return &edited, nil
}

// Remove deletes the file, if there is one.
func (f *File) Remove() {
	_ = os.Remove(f.path) // A leftover temporary file harms nothing.
}
