package trial

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A Twin is a second working tree that is given the environment of the first for good, as a trial
// without mounts has it for a while. All paths are absolute, with links resolved.
type Twin struct {
	// From and To are the tops of the two trees, and Project is where commands run in the first.
	From, To, Project string
}

// OwnFolder is at the top of a twin, and stands in for the parts of the environment that lie outside the first tree.
const OwnFolder = ".goalpost-environment"

func (t Twin) plan(env variables) *plan {
	p := &plan{slot: &slot{dir: filepath.Join(t.To, OwnFolder)}, env: env, root: t.Project, copied: t.To, left: wholeBudget, began: time.Now()}
	p.moves.add(t.To, t.To) // it may lie within the first
	p.moves.add(t.From, t.To)
	return p
}

// CloneIgnored clones files and folders of the first tree, by their relative paths, into the folder stage,
// from which the caller moves them to the twin. It returns those that are too large. Build tools go
// by times, so the twin's sources must be written afterwards. The environments that Poetry and Pipenv
// keep elsewhere are cloned too, and are found by this process's variables.
func (t Twin) CloneIgnored(ctx context.Context, paths []string, stage string) (tooLarge []string, err error) {
	p := t.plan(os.Environ())
	kept := p.ownStores(t.holding, func(path, _ string) *node {
		n, fits := p.cloneWithin(path, p.left)
		if !fits {
			tooLarge = append(tooLarge, path)
		}
		return n
	})
	w := writer{ctx: ctx, moves: p.moves}
	write := func(dir string, nodes ...*node) error {
		err := os.MkdirAll(dir, 0o777)
		if err == nil {
			_, err = w.update(dir, folder("", nodes...), folder(""))
		}
		return err
	}
	if len(kept) > 0 {
		if err := write(stage, ownFolder(kept...)); err != nil {
			return nil, err
		}
	}
	rank := func(path string) int {
		switch original := filepath.Join(t.From, path); {
		case filepath.Base(path) == nodeModules || exists(filepath.Join(original, "pyvenv.cfg")):
			return 0
		case isCacheFolder(original): // it only saves time
			return 2
		}
		return 1
	}
	var ranked [3][]string
	for _, path := range paths {
		if filepath.Base(path) != bytecodeFolder {
			ranked[rank(path)] = append(ranked[rank(path)], path)
		}
	}
	for _, path := range slices.Concat(ranked[:]...) {
		original, dir := filepath.Join(t.From, path), filepath.Dir(filepath.Join(stage, path))
		n, fits := p.cloneWithin(original, p.left)
		switch isCache := isCacheFolder(original); {
		case !fits && !isCache:
			tooLarge = append(tooLarge, path)
		case n != nil && isCache:
			p.forgetUnitsThatKnowTheirPlace(original, n)
		}
		if n == nil {
			continue
		}
		if err := write(dir, n); err != nil {
			return nil, err
		}
	}
	return tooLarge, nil
}

// ownFiles hide OwnFolder from git, and mark it as nobody's work.
var ownFiles = map[string]string{".gitignore": "*\n", "CACHEDIR.TAG": "Signature: 8a477f597d28d172789f06886806bc55\n"}

func ownFolder(entries ...*node) *node {
	n := folder(OwnFolder, folder(copyFolder, entries...))
	for name, text := range ownFiles {
		n.put(textFile(name, text))
	}
	return n
}

// Environ returns an environment in which all that leads to the first tree leads to the twin: an
// activated virtual environment, an editable install elsewhere, Poetry's store, Cargo's target folder.
// Scripts are searched for further Pythons.
func (t Twin) Environ(environ []string, scripts string) ([]string, error) {
	p := t.plan(environ)
	own := p.slot.copy()
	p.ownStores(t.holding, func(_, _ string) *node { return nil })
	variables := func() []string {
		whole := *p
		whole.root = t.From // a Python anywhere in the first tree is redirected as it is cloned
		added := slices.Concat(p.variables, whole.pythonPath(environ, scripts))
		if target := p.namedCargoTarget(); target != "" && p.moves.apply(target) == target {
			added = append(added, "CARGO_TARGET_DIR="+filepath.Join(own, cargoFolder))
		} else if target != "" && filepath.Base(target) != "target" {
			added = append(added, "CARGO_TARGET_DIR="+target) // the setting may spell out the first tree's path
		}
		return added
	}
	added := variables()
	if strings.Contains(strings.Join(added, ""), own) && !exists(own) {
		err := os.MkdirAll(own, 0o777)
		for name, text := range ownFiles {
			err = errors.Join(err, os.WriteFile(filepath.Join(t.To, OwnFolder, name), []byte(text), 0o666))
		}
		if err != nil {
			return nil, err
		}
		added = variables() // which can now make its links there
	}
	moved := slices.Concat(environ, added)
	for i, pair := range moved {
		if !strings.HasPrefix(pair, "GOALPOST_") {
			moved[i] = p.moves.apply(pair)
		}
	}
	return moved, nil
}
