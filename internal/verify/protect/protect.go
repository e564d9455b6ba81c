// Package protect finds what has happened to a project's existing tests, and to the set-up that
// runs them, since a baseline.
//
// One principle decides for test code: every baseline statement survives, in order and as
// reachable as it was, wherever the test now lives; and what was added cannot end, skip, swallow,
// shadow, reassign or mock what the old statements check. Renames and signature changes that the
// source's diff shows may be followed. The lists of tests that really ran are a second, independent
// witness.
package protect

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"goalpost/internal/plaintext"
	"goalpost/internal/verify/testrun"
	"goalpost/protocol"
)

// Limits. A protected file past one of them is not compared, so any change to it counts as a
// weakening, which the user can allow. syntax.MaxDepth is the third.
const (
	// MaxFileSize is the size in bytes of the largest file that is compared.
	MaxFileSize = 4 << 20
	// maxSteps bounds the token comparisons for one changed test, and maxTotalSteps for all.
	maxSteps      = 2_000_000
	maxTotalSteps = 20_000_000
)

// Trees gives the files of stored trees. ReadFile returns fs.ErrNotExist for a file that the tree
// does not hold.
type Trees interface {
	ReadFile(tree, path string) ([]byte, error)
	Files(tree string) ([]string, error)
}

// Ran is one check's tests at baseline and now.
type Ran struct {
	Command, Runner string
	Before, After   []testrun.Test
	// Broken are the suites that did not build or load at the baseline, so that Before lacks their tests.
	Broken []string
	// Failed is true if the check does not exit 0 now, so After may have been cut short.
	Failed bool
}

// Compare returns every change to an existing test or to a runner's set-up between the trees
// baseline and now, sorted by path. changed is their difference, and checks are the shell commands
// whose results are relied on. It reads the changed files, and others only to settle a doubt.
func Compare(t Trees, baseline, now string, changed []protocol.FileChange, checks []string, ran []Ran) (_ []protocol.TestChange, err error) {
	// The rules read whatever an agent writes. A fault in them must give no verdict, not end the session.
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("comparing tests with the baseline: internal error: %v", fault)
		}
	}()
	c := &comparison{trees: t, baseline: baseline, now: now, checks: checks, ran: ran,
		edits: map[role][]*edit{}, renames: map[string]string{}, outlines: map[string]*file{},
		helpers: map[string][]*unit{}, addedModules: set{}}
	c.baselineFiles = sync.OnceValue(func() []string {
		files, err := t.Files(baseline)
		c.err = cmp.Or(c.err, err)
		return files
	})
	c.called = sync.OnceValue(func() *expansion { return c.expand(baseline) })
	c.source = sync.OnceValue(c.diffSource)
	c.modules = sync.OnceValue(c.findModules)
	for _, change := range changed {
		if r := c.roleOf(change); r != roleNone {
			c.edits[r] = append(c.edits[r], c.load(change))
		}
	}
	c.compareSetUp()
	c.compareSources()
	c.compareCode()
	c.compareData()
	c.compareRuns()
	if c.err != nil {
		return nil, fmt.Errorf("comparing tests with the baseline: %w", c.err)
	}
	return c.results(), nil
}

// comparison is the state of one call of Compare.
type comparison struct {
	trees         Trees
	baseline, now string
	checks        []string
	ran           []Ran
	edits         map[role][]*edit

	baselineFiles func() []string
	called        func() *expansion
	source        func() *sourceDiff
	modules       func() set

	// before and after are the units of the changed test files; helpers indexes the latter by name.
	before, after []*unit
	helpers       map[string][]*unit
	// renames are the new names of source declarations and helpers, as far as tests have shown them.
	renames map[string]string
	// outlines caches baseline files that did not have to be compared.
	outlines map[string]*file
	// preloaded is the text of the settings that name files to load before the tests.
	preloaded string

	// addedModules are the names of the test files that are new.
	addedModules set

	steps    int
	findings []*finding
	// err is the first failure to read a tree.
	err error
}

// edit is a changed file, with its text on both sides.
type edit struct {
	protocol.FileChange
	before, after string
	// unreadable is true if a side is too large to compare.
	unreadable bool
	// digest identifies the new content.
	digest string
}

func (c *comparison) load(change protocol.FileChange) *edit {
	e := &edit{FileChange: change}
	side := func(tree string, exists bool) string {
		if !exists {
			return ""
		}
		data, err := c.trees.ReadFile(tree, change.Path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			c.err = cmp.Or(c.err, err)
		}
		e.digest = digest(e.digest, string(data))
		if err != nil || len(data) > MaxFileSize {
			e.unreadable = true
			return ""
		}
		return decode(data)
	}
	e.before = side(c.baseline, change.Kind != protocol.ChangeAdded)
	e.after = side(c.now, change.Kind != protocol.ChangeDeleted)
	return e
}

// read returns a file's text, or "" if the tree has none that can be compared.
func (c *comparison) read(tree, path string) string {
	data, err := c.trees.ReadFile(tree, path)
	if err != nil || len(data) > MaxFileSize {
		return ""
	}
	return decode(data)
}

// decode keeps binary data byte for byte, so that no change to it is lost.
func decode(data []byte) string {
	text := plaintext.Decode(data)
	if strings.ContainsAny(text, "\x00\uFFFD") {
		return string(data)
	}
	return text
}

// finding is a change on its way to being a protocol.TestChange.
type finding struct {
	path, test, detail string
	weakens            bool
	// state is the content that the change left, so that a further change gets another key.
	state string
	// broad is true for a change to set-up, which may explain the loss of any test.
	broad bool
	// doubt is the detail for a change that weakens only if tests are lost. Where no runner lists
	// its tests, that is assumed, unless the change is only a suspect.
	doubt   string
	suspect bool
}

func (c *comparison) add(f finding) { c.findings = append(c.findings, &f) }

func (c *comparison) reported(path string) bool {
	return slices.ContainsFunc(c.findings, func(f *finding) bool { return f.path == path })
}

// weakenFile reports a weakening that concerns a whole file, and may affect any test.
func (c *comparison) weakenFile(e *edit, format string, args ...any) {
	c.add(finding{path: e.Path, detail: fmt.Sprintf(format, args...), weakens: true, state: e.digest, broad: true})
}

func (c *comparison) refuse(e *edit, why any) {
	c.weakenFile(e, "was changed, and cannot be compared with its baseline (%v); restore it", why)
}

const tooLarge = "it is larger than 4 MiB"

func (c *comparison) results() []protocol.TestChange {
	var changes []protocol.TestChange
	seen := set{}
	for _, f := range c.findings {
		// The detail's line numbers move with unrelated edits, so it is no part of the key.
		key := digest(f.path, f.test, fmt.Sprint(f.weakens), f.state)
		if !seen[key] && (f.weakens || !f.suspect) {
			seen[key] = true
			changes = append(changes, protocol.TestChange{Key: key, Path: f.path,
				Test: plaintext.Line(f.test, 200), Detail: plaintext.Line(f.detail, 700), Weakens: f.weakens})
		}
	}
	slices.SortStableFunc(changes, func(a, b protocol.TestChange) int { return strings.Compare(a.Path, b.Path) })
	return changes
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}

// quote shows a piece of code or a setting in a detail.
func quote(text string) string { return "`" + plaintext.Line(text, 140) + "`" }

// listed names the first few of some tests.
func listed(names []string) string {
	const shown = 4
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

type set map[string]bool

func sorted(s set) []string { return slices.Sorted(maps.Keys(s)) }

func containsWord(text, name string) bool {
	for at := 0; name != ""; at++ {
		i := strings.Index(text[at:], name)
		if i < 0 {
			break
		}
		at += i
		if end := at + len(name); (at == 0 || !isWordRune(rune(text[at-1]))) && (end == len(text) || !isWordRune(rune(text[end]))) {
			return true
		}
	}
	return false
}
