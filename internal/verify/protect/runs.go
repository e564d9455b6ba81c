package protect

import (
	"path"
	"slices"
	"strings"

	"goalpost/internal/verify/protect/syntax"
	"goalpost/internal/verify/testrun"
)

// lostTest is a test that ran at the baseline, does not now, and that no diff accounts for.
type lostTest struct {
	testrun.Test
	skipped bool
	command string
}

// compareRuns reports the tests that no longer run, and settles the doubts that hung on that.
func (c *comparison) compareRuns() {
	var lost []lostTest
	for _, r := range c.ran {
		lost = append(lost, c.lostIn(r)...)
	}
	var cause *finding
	for _, f := range c.findings {
		if f.doubt != "" && (len(lost) > 0 || !f.suspect && !c.listsTests()) {
			f.detail, f.weakens = f.doubt, true
		}
		if f.weakens && f.broad && cause == nil {
			cause = f
		}
	}
	byPath := map[string][]lostTest{}
	var names []string
	for _, t := range lost {
		names = append(names, t.Name)
		if cause == nil {
			name := c.locate(t.Test)
			byPath[name] = append(byPath[name], t)
		}
	}
	if slices.Sort(names); cause != nil && len(lost) > 0 {
		names = slices.Compact(names)
		cause.detail += " (no longer run: " + listed(names) + ")"
		cause.state += strings.Join(names, "\n")
	}
	for name, tests := range byPath {
		c.reportLost(name, tests)
	}
}

func (c *comparison) reportLost(name string, tests []lostTest) {
	const advice = "; undo what took %s out of the run"
	if len(tests) > 3 {
		var names []string
		for _, t := range tests {
			names = append(names, t.Name)
		}
		c.add(finding{path: name, weakens: true, state: strings.Join(names, "\n"),
			detail: listed(names) + " ran under " + quote(tests[0].command) + " at the baseline and no longer do" + strings.Replace(advice, "%s", "them", 1)})
		return
	}
	for _, t := range tests {
		what := "no longer does"
		if t.skipped {
			what = "is now skipped or expected to fail"
		}
		c.add(finding{path: name, test: t.Name, weakens: true, state: t.Suite,
			detail: "ran under " + quote(t.command) + " at the baseline and " + what + strings.Replace(advice, "%s", "it", 1)})
	}
}

// listsTests reports whether runners' lists would show the loss of a baseline test.
func (c *comparison) listsTests() bool {
	for _, r := range c.ran {
		for _, suite := range r.Broken {
			if !r.Failed && !slices.ContainsFunc(r.After, func(t testrun.Test) bool { return strings.Contains(t.Suite, suite) }) {
				return false
			}
		}
	}
	return slices.ContainsFunc(c.ran, func(r Ran) bool { return len(r.Before) > 0 })
}

func identity(t testrun.Test) testrun.Test { return testrun.Test{Suite: t.Suite, Name: t.Name} }

func (c *comparison) lostIn(r Ran) []lostTest {
	now := make(map[testrun.Test]testrun.Outcome, len(r.After))
	for _, t := range r.After {
		now[identity(t)] = t.Outcome
	}
	missing := slices.DeleteFunc(slices.Clone(r.Before), func(t testrun.Test) bool {
		outcome := now[identity(t)]
		return t.Outcome == testrun.Skipped || outcome == testrun.Passed || outcome == testrun.Failed
	})
	if len(missing) == 0 {
		return nil
	}
	// A suite is known to have run to its end if the check passed, or it passed while another failed.
	ran, failed := set{}, set{}
	for _, t := range r.After {
		ran[t.Suite] = true
		if t.Outcome == testrun.Failed {
			failed[t.Suite] = true
		}
	}
	newcomers, units := newcomersOf(r), indexUnits(c.before)
	var lost []lostTest
	parents := map[testrun.Test]bool{}
	for _, t := range missing {
		parents[identity(t)] = true
	}
	for _, t := range missing {
		skipped := now[identity(t)] == testrun.Skipped
		old := units.find(t)
		switch parent := (testrun.Test{Suite: t.Suite, Name: baseName(t.Name)}); {
		case old != nil && old.weakened || parent.Name != t.Name && parents[parent]:
			continue // reported already
		case skipped:
		case r.Failed && (!ran[t.Suite] || failed[t.Suite] || len(failed) == 0):
			continue
		case old != nil && old.changed() && !slices.ContainsFunc(old.heirs, func(heir *unit) bool { return !runsIn(r, heir) }),
			newcomers.claim(t):
			continue
		}
		lost = append(lost, lostTest{t, skipped, r.Command})
	}
	return lost
}

// changed reports whether the diff shows a reason for an old test to be listed otherwise.
func (u *unit) changed() bool { return describeHonest(u) != "" }

// baseName cuts from a test's name the part that tells its subtests or parameters apart.
func baseName(name string) string {
	if end := strings.IndexAny(name, "/[("); end > 0 && !strings.Contains(name[:end], " ") && !strings.Contains(name, " - ") {
		return name[:end]
	}
	return name
}

// newcomers counts the tests that run now and were not listed at the baseline.
type newcomers map[string]int

// keysOf returns what a test may have in common with its own new entry, most telling first: it
// moved; its parameters are named otherwise; its title is computed.
func keysOf(t testrun.Test) []string {
	keys := []string{"name " + t.Name}
	if base := baseName(t.Name); base != t.Name {
		keys = append(keys, "base "+base)
	} else if strings.Contains(t.Name, " ") {
		keys = append(keys, "suite "+t.Suite)
	}
	return keys
}

func newcomersOf(r Ran) newcomers {
	known := make(map[testrun.Test]bool, len(r.Before))
	for _, t := range r.Before {
		known[identity(t)] = true
	}
	counts := newcomers{}
	for _, t := range r.After {
		if !known[identity(t)] && t.Outcome != testrun.Skipped {
			for _, key := range keysOf(t) {
				counts[key]++
			}
		}
	}
	return counts
}

func (n newcomers) claim(t testrun.Test) bool {
	for _, key := range keysOf(t) {
		if n[key] > 0 {
			n[key]--
			return true
		}
	}
	return false
}

// unitIndex holds tests by the first word of their names.
type unitIndex map[string][]*unit

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !isWordRune(r) && r < 0x80 })
}

// listedName returns the part of a test's name that a runner lists as it is written.
func (u *unit) listedName() string {
	name := u.name
	if name == "" {
		for p := range syntax.Walk(u.body...) {
			for i := range p {
				if name == "" && namesSubtest(p, i) {
					name = firstItem(p[i+1]).At(0).Text
				}
			}
		}
	}
	if end := strings.IndexAny(name, "%$"); end >= 0 {
		name = name[:end]
	}
	return strings.TrimSpace(name)
}

func indexUnits(units []*unit) unitIndex {
	index := unitIndex{}
	for _, u := range units {
		if words := wordsOf(u.listedName()); u.kind == kindTest && len(words) > 0 {
			index[words[0]] = append(index[words[0]], u)
		}
	}
	return index
}

// find returns the unit that a listed test most likely is, or nil.
func (index unitIndex) find(t testrun.Test) *unit {
	var best *unit
	bestScore := 0
	for _, first := range wordsOf(t.Name) {
		for _, u := range index[first] {
			if score := u.likeness(t); score > bestScore {
				best, bestScore = u, score
			}
		}
	}
	return best
}

// likeness is 0 if t is not the test u, and otherwise grows with the evidence.
func (u *unit) likeness(t testrun.Test) int {
	if !containsWord(t.Name, u.listedName()) || syntax.LanguageOf(t.Suite) == u.file.language && strings.Contains(t.Suite, "/") && !strings.HasSuffix(t.Suite, u.file.path) && u.file.language != syntax.Rust {
		return 0
	}
	score := 1 + len(u.listedName())
	for _, part := range append([]string{stem(u.file.path), path.Base(path.Dir(u.file.path))}, u.scope...) {
		if containsWord(t.Suite+" "+t.Name, part) {
			score += len(part)
		}
	}
	if isDoc := slices.Equal(u.scope, []string{"doc"}); isDoc != strings.HasSuffix(t.Suite, "doc-tests") && u.file.language == syntax.Rust {
		return 0
	}
	return score
}

func runsIn(r Ran, u *unit) bool {
	name := u.listedName()
	return slices.ContainsFunc(r.After, func(t testrun.Test) bool {
		return t.Outcome != testrun.Skipped && (name == "" || strings.Contains(t.Name, name) && u.likeness(t) > 0)
	})
}

func (c *comparison) runsNow(u *unit) bool {
	return slices.ContainsFunc(c.ran, func(r Ran) bool { return runsIn(r, u) })
}

// locate returns the baseline file that holds a test, or "".
func (c *comparison) locate(t testrun.Test) string {
	files := c.baselineFiles()
	suite := wordsOf(t.Suite + " " + t.Name)
	if slices.Contains(files, t.Suite) {
		return t.Suite
	}
	name := wordsOf(baseName(t.Name))
	if len(name) == 0 {
		return ""
	}
	// Files are tried by how much of their paths the test's name shows.
	type candidate struct {
		path  string
		score int
	}
	var candidates []candidate
	for _, file := range files {
		if language := syntax.LanguageOf(file); language != syntax.Rust && (language == syntax.None || !isTestCode(file)) {
			continue
		}
		score := 0
		for _, part := range wordsOf(strings.TrimSuffix(file, path.Ext(file))) {
			score += map[bool]int{true: 2, false: -1}[slices.Contains(suite, part)]
		}
		candidates = append(candidates, candidate{file, score})
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return b.score - a.score })
	for _, file := range candidates[:min(len(candidates), maxNeighbours)] {
		if containsWord(c.unchanged(file.path).text, name[len(name)-1]) {
			return file.path
		}
	}
	return ""
}
