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

type document struct {
	AllowTestChanges []string          `toml:"allow_test_changes"`
	Suite            []string          `toml:"suite,omitempty"`
	Criteria         []criterion       `toml:"criterion"`
	Files            map[string]string `toml:"files,multiline,omitempty"`
}

type criterion struct {
	ID      string `toml:"id"`
	Title   string `toml:"title"`
	Check   string `toml:"check"`
	Measure string `toml:"measure,omitempty"`
	Target  string `toml:"target,omitempty"`
}

// File is a proposal on disk. It keeps the user's edits until it is removed, so that a mistake
// can be mended by opening it again.
type File struct {
	path     string
	original string
	proposal *protocol.Proposal
}

// Create writes a proposal to a private temporary file.
func Create(proposal *protocol.Proposal) (*File, error) {
	doc := document{AllowTestChanges: proposal.AllowTestChanges, Suite: proposal.Suite, Files: proposal.Files}
	for _, spec := range proposal.Criteria {
		doc.Criteria = append(doc.Criteria, criterion(spec))
	}
	body, err := toml.Marshal(doc)
	if err != nil {
		return nil, err
	}
	temp, err := os.CreateTemp("", "goalpost-criteria-*.toml")
	if err != nil {
		return nil, err
	}
	f := &File{path: temp.Name(), original: header + string(body), proposal: proposal}
	_, err = temp.WriteString(f.original)
	return f, errors.Join(err, temp.Close())
}

// KeptFor returns the file if it was made of this proposal. Otherwise it removes it and returns nil.
func (f *File) KeptFor(proposal *protocol.Proposal) *File {
	if f != nil && reflect.DeepEqual(f.proposal, proposal) {
		return f
	}
	f.Remove()
	return nil
}

// Editor returns the command that opens the file.
func (f *File) Editor(getenv func(string) string) (*exec.Cmd, error) {
	return EditorFor(f.path, getenv)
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
	if f == nil {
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
	var doc document
	if err := toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(&doc); err != nil {
		if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
			return nil, fmt.Errorf("the edited criteria have an unknown key, %s", strings.Join(unknown.Errors[0].Key(), "."))
		}
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := syntax.Position()
			return nil, fmt.Errorf("line %d of the edited criteria: %w", line, err)
		}
		return nil, fmt.Errorf("the edited criteria: %w", err)
	}
	proposal := &protocol.Proposal{AllowTestChanges: doc.AllowTestChanges, Suite: doc.Suite, Files: doc.Files}
	for _, c := range doc.Criteria {
		proposal.Criteria = append(proposal.Criteria, protocol.CriterionSpec(c))
	}
	return proposal, nil
}

// Remove deletes the file. It does nothing for a nil file.
func (f *File) Remove() {
	if f != nil {
		_ = os.Remove(f.path) // A leftover temporary file harms nothing.
	}
}
