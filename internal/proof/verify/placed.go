package verify

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"goalpost/internal/storage/workspace"
	"goalpost/protocol"
)

// displacedDir, in the goal's folder, keeps what a locked test held when it was put back.
const displacedDir = "displaced"

// Misplaced names the proposal's tests that the project does not hold as they were locked.
func (v *Verifier) Misplaced(p protocol.Proposal) []string {
	tests := p.Tests()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(tests)), func(name string) bool {
		return holds(filepath.Join(v.opts.Root, name), tests[name])
	})
}

// Place puts the proposal's tests in the project, and returns those that it had to write.
func (v *Verifier) Place(p protocol.Proposal) ([]string, error) {
	names := v.Misplaced(p)
	if len(names) == 0 {
		return nil, nil
	}
	root, err := os.OpenRoot(v.opts.Root) // so that no link leads out of it
	if err != nil {
		return nil, err
	}
	defer root.Close()
	for _, name := range names {
		if err := v.place(root, name, p.Files[name]); err != nil {
			return nil, fmt.Errorf("putting the test %s in the project: %w", name, err)
		}
	}
	return names, nil
}

func (v *Verifier) place(root *os.Root, name, text string) error {
	if other, err := root.ReadFile(name); err == nil {
		if err := replace(filepath.Join(v.opts.GoalDir, displacedDir, name), string(other), 0o600); err != nil {
			return err
		}
	}
	if err := root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	return root.WriteFile(name, []byte(text), modeOf(text))
}

func modeOf(text string) fs.FileMode {
	if strings.HasPrefix(text, "#!") {
		return 0o777
	}
	return 0o666
}

// Occupied returns an error if one of the proposal's tests would replace a file of the user's.
// placed are those that an earlier proposal put there.
func Occupied(root string, p protocol.Proposal, placed map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(p.Tests())) {
		if _, ours := placed[name]; !ours && exists(root, name) && !holds(filepath.Join(root, name), p.Files[name]) {
			return fmt.Errorf("the project has a file %s already: put the new test in a new file", name)
		}
	}
	return nil
}

// oldSide returns the old tree with the proposal's tests in it.
func (v *Verifier) oldSide(req Request) (string, error) {
	var edits []workspace.Edit
	for name, text := range req.Proposal.Tests() {
		edits = append(edits, workspace.Edit{Path: name, Content: []byte(text), Mode: modeOf(text)})
	}
	return v.mix(req.OldTree, edits)
}

func (v *Verifier) mix(tree string, edits []workspace.Edit) (string, error) {
	if len(edits) == 0 {
		return tree, nil
	}
	return v.opts.Tree.Mix(tree, edits)
}
