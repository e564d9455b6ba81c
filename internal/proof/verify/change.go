package verify

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"goalpost/internal/proof/verify/testside"
	"goalpost/internal/storage/workspace"
	"goalpost/internal/text/describe"
	"goalpost/internal/text/lazy"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// A change is the work: what leads from the old side to the frozen tree.
type change struct {
	*testside.Split
	// old is the baseline with the user's own edits and the locked tests.
	old     string
	root    string
	allowed func(path string) bool
	redact  func(string) string
}

// listedTrees remembers the last tree's list of files, since every iteration needs the old side's.
type listedTrees struct {
	*workspace.Workspace
	tree  string
	files []string
}

func (l *listedTrees) Files(tree string) ([]string, error) {
	if tree != l.tree {
		files, err := l.Workspace.Files(tree)
		if err != nil {
			return nil, err
		}
		l.tree, l.files = tree, files
	}
	return l.files, nil
}

func (p *pass) splitChange() (*change, error) {
	old, err := p.v.oldSide(p.req)
	if err != nil {
		return nil, err
	}
	signs := testside.Signs{Suites: map[string]bool{}, Asserted: map[string]bool{}}
	for _, command := range slices.Concat(p.commands, p.v.loadedSuite(p.req)) {
		c := p.checkOf(command)
		if signs.Checks = append(signs.Checks, c.texts()...); c.before != nil && !c.before.passes() {
			signs.Failures += c.before.Result.Output
		}
		for _, r := range []*run{c.before, p.verdict[command]} {
			if r == nil {
				continue
			}
			for _, test := range r.Report.Tests {
				signs.Suites[test.Suite] = true
			}
			for _, failure := range r.Result.Failures {
				signs.Asserted[failure.Path] = signs.Asserted[failure.Path] || strings.Contains(strings.ToLower(failure.Message), "assert")
			}
		}
	}
	split, err := testside.New(&p.v.listed, old, p.tree, signs)
	return &change{split, old, p.v.opts.Root, p.req.Allowed, p.v.opts.Shell.Redact}, err
}

func (c *change) beyondProse() bool {
	return len(c.Tests) > 0 || slices.ContainsFunc(c.Code, func(f *testside.File) bool { return !IsProse(f.Path) })
}

func (c *change) allows(path string) bool { return c.allowed != nil && c.allowed(path) }

// stays reports whether a file keeps its new form in the replay: the user allows that, it is new and
// a check cannot run without it, or it is a setting that a check looks for.
func (c *change) stays(f *testside.File) bool {
	return c.allows(f.Path) || f.IsNew() && !f.IsSetUp() && c.Named(f) || f.IsSetUp() && c.Searched(f)
}

// listing says what has happened to each existing file of the test side, and to new set-up.
func (c *change) listing() (changes []protocol.TestChange) {
	for _, f := range c.Tests {
		var detail string
		switch {
		case f.To != nil, f.IsNew() && !f.IsSetUp():
			continue
		case f.IsNew():
			detail = "is new"
		case f.Kind == protocol.ChangeDeleted:
			detail = "was deleted"
		default:
			removed, added := f.Lines()
			detail = fmt.Sprintf("was edited (%s added, %d removed)", describe.Count(len(added), "line"), len(removed))
			if f.From != nil {
				detail = "was moved from " + f.From.Path + " and " + strings.TrimPrefix(detail, "was ")
			}
		}
		change := protocol.TestChange{Key: keyOf(f, detail), Path: f.Path, Detail: detail, OnlyAdds: f.OnlyAddsTests()}
		// It still runs here, so no trial misses it, but a fresh clone would.
		if f.Kind == protocol.ChangeDeleted && !f.IsData() && exists(c.root, f.Path) {
			change.Detail, change.Kind, change.Weakens = "is now ignored by git, which counts as deleting it", protocol.TestLost, true
		}
		changes = append(changes, change)
	}
	return changes
}

// keyOf identifies something said of a file as it is now.
func keyOf(f *testside.File, said ...string) string {
	if f != nil {
		_, now := f.Texts()
		said = append(said, f.Path, now)
	}
	return digest([]byte(strings.Join(said, "\x00")))[:16]
}

func (c *change) tamperings() (changes []protocol.TestChange) {
	for _, t := range c.Tamperings() {
		changes = append(changes, protocol.TestChange{Key: keyOf(nil, t.Path, t.Line), Path: t.Path,
			Kind: protocol.TestRunnerTampered, Weakens: true,
			Detail: c.redact("adds " + quote(t.Line) + ", which " + t.What)})
	}
	return changes
}

// describe puts findings into words. Past maxNamed, one entry for each file and kind stands for the rest.
func (c *change) describe(findings []finding) (changes []protocol.TestChange) {
	seen, rest := map[string]bool{}, map[[2]string]int{}
	for _, f := range findings {
		name := cmp.Or(f.test.Name, f.test.Suite, quote(f.command))
		if seen[f.test.Suite+name] {
			continue
		}
		seen[f.test.Suite+name] = true
		file := c.blame(f)
		entry := protocol.TestChange{
			Key: keyOf(file, f.test.Suite, name, string(f.kind)), Test: plaintext.Line(name, 200), Kind: f.kind, Weakens: true,
		}
		if file != nil {
			entry.Path = file.Path
		} else if path.Ext(f.test.Suite) != "" && strings.Contains(f.test.Suite, "test") {
			entry.Path = f.test.Suite
		}
		if len(changes) >= maxNamed {
			group := [2]string{entry.Path, string(f.kind)}
			if rest[group] == 0 {
				rest[group], entry.Test, entry.Detail = len(changes), "", "has more such tests"
				changes = append(changes, entry)
			}
			changes[rest[group]].Key = keyOf(nil, changes[rest[group]].Key, entry.Key)
			continue
		}
		entry.Detail, entry.Message = c.redact(cmp.Or(f.what, f.difference(file))), plaintext.Clip(f.message, 600)
		changes = append(changes, entry)
	}
	return changes
}

var (
	testWord  = lazy.Regexp(`[\pL_][\w ]*\w`)
	pathBreak = lazy.Regexp(`[/.: ]+`)
)

// wordIn returns the part of the test's name that a file's old text has, or "". Of a subtest or a row,
// that is the last part or the first.
func (f finding) wordIn(file *testside.File) string {
	words := testWord().FindAllString(f.test.Name, -1)
	for _, at := range []int{len(words) - 1, 0} {
		if len(words) > 0 && file.Mentions(words[at]) {
			return words[at]
		}
	}
	return ""
}

// blame returns the changed file that most likely explains a finding, or nil.
func (c *change) blame(f finding) (best *testside.File) {
	suite := pathBreak().Split(f.test.Suite, -1)
	bestScore := 0
	for _, file := range c.Tests {
		score := 1
		if f.wordIn(file) != "" || f.test.Name == "" && strings.Contains(f.message, path.Base(file.Path)) {
			score += 8
		}
		if base, _, _ := strings.Cut(path.Base(file.Path), "."); slices.Contains(suite, base) {
			score += 4
		}
		if file.IsSetUp() || file.IsData() {
			score += 2
		}
		switch {
		case f.what == "no longer runs" && !c.stays(file):
			continue // the replay had this file's old form
		case file.IsNew() && !file.IsSetUp() || file.To != nil:
			score = 1
		}
		if score > bestScore {
			best, bestScore = file, score
		}
	}
	return best
}
