// Package criteriafile lets the user edit proposed criteria as TOML in their own editor.
package criteriafile

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"mvdan.cc/sh/v3/shell"

	"goalpost/internal/config/platform"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

const header = `# Saving a change approves these criteria. Leave the file as it is to go back.
# A check is a shell command that passes by exiting 0; with check = '' the judge decides.
# For a number, give a measure, a command whose last line holds it, and a target such as '>= 95' or '<= 50%'.
# A check calls a script under [files] as "$GOALPOST_GOAL_DIR/checks/NAME".
# Any other file there is a new test, which goes into the project.

`

// ErrUnchanged says that the user left the file as it was.
var ErrUnchanged = errors.New("the criteria were not changed")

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
	f := &File{path: temp.Name(), original: header + string(body)}
	_, err = temp.WriteString(f.original)
	return f, errors.Join(err, temp.Close())
}

// Editor returns the command that opens the file in $VISUAL or $EDITOR, which may hold arguments.
func (f *File) Editor(getenv func(string) string) (*exec.Cmd, error) {
	fallback := "vi"
	if runtime.GOOS == "windows" {
		fallback = "notepad"
	}
	editor := cmp.Or(getenv("VISUAL"), getenv("EDITOR"), fallback)
	words, err := shell.Fields(editor, getenv)
	if err != nil || len(words) == 0 {
		return nil, fmt.Errorf("the editor %q is not a command: set VISUAL or EDITOR", editor)
	}
	return platform.Command(append(words, f.path), nil), nil
}

// Read returns the proposal as the user saved it, or ErrUnchanged.
func (f *File) Read() (*protocol.Proposal, error) {
	data, err := os.ReadFile(f.path)
	if err != nil {
		return nil, err
	}
	text := plaintext.Decode(data)
	if text == f.original {
		return nil, ErrUnchanged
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
