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
	site := &Site{slot: &slot{dir: filepath.Join(t.To, OwnFolder)}}
	p := &plan{site: site, env: env, root: t.Project, copied: t.To, left: wholeBudget, began: time.Now()}
	p.moves.add(t.To, t.To) // it may lie within the first
	p.moves.add(t.From, t.To)
	return p
}

// Furnish clones files and folders of the first tree, by their relative paths, into the folder stage,
// from which the caller moves them to the twin. It returns those that are too large. Build tools go
// by times, so the twin's sources must be written afterwards.
func (t Twin) Furnish(ctx context.Context, paths []string, stage string) (tooLarge []string, err error) {
	p := t.plan(nil)
	w := writer{ctx: ctx, moves: p.moves}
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
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return nil, err
		}
		if _, err := w.update(dir, folder("", n), folder("")); err != nil {
			return nil, err
		}
	}
	return tooLarge, nil
}

// Environ returns an environment in which all that leads to the first tree leads to the twin: an
// activated virtual environment, an editable install elsewhere, Cargo's target folder. Scripts are
// searched for further Pythons.
func (t Twin) Environ(environ []string, scripts string) ([]string, error) {
	p := t.plan(environ)
	own := p.site.slot.copy()
	variables := func() []string {
		whole := *p
		whole.root = t.From // a Python anywhere in the first tree is redirected as it is cloned
		added := whole.pythonPath(environ, scripts)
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
		for name, text := range map[string]string{".gitignore": "*\n", "CACHEDIR.TAG": "Signature: 8a477f597d28d172789f06886806bc55\n"} {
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
