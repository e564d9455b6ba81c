package protect

import (
	"path"
	"slices"
	"strings"

	"goalpost/internal/verify/protect/syntax"
	"goalpost/internal/verify/testrun"
)

// This file ties the names in runners' lists to the tests in files.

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

// passedBefore reports whether the lists show that a test passed at the baseline.
func (c *comparison) passedBefore(u *unit) bool {
	outcomes := map[testrun.Outcome]bool{}
	for _, r := range c.ran {
		for _, t := range r.Before {
			if u.kind == kindTest && u.likeness(t) > 0 {
				outcomes[t.Outcome] = true
			}
		}
	}
	return outcomes[testrun.Passed] && !outcomes[testrun.Failed]
}

// locator finds the baseline files that hold listed tests.
type locator struct {
	c *comparison
	// likely holds, for each suite, the files whose paths are most like its name.
	likely map[string][]string
}

// locate returns the file that holds a test, or "".
func (l locator) locate(t testrun.Test) string {
	if l.likely[t.Suite] == nil {
		l.likely[t.Suite] = l.rank(t)
	}
	name := wordsOf(baseName(strings.TrimRight(t.Name, "#0123456789 ")))
	for _, file := range l.likely[t.Suite] {
		if file == t.Suite || len(name) > 0 && strings.Contains(l.c.unchanged(file).text, name[len(name)-1]) {
			return file
		}
	}
	return ""
}

func (l locator) rank(t testrun.Test) []string {
	if slices.Contains(l.c.baselineFiles(), t.Suite) {
		return []string{t.Suite}
	}
	words, scores, files := wordsOf(t.Suite+" "+t.Name), map[string]int{}, []string{}
	for _, file := range l.c.baselineFiles() {
		if syntax.LanguageOf(file) != syntax.Rust && !isTestCode(file) {
			continue
		}
		files = append(files, file)
		for _, part := range wordsOf(strings.TrimSuffix(file, path.Ext(file))) {
			if scores[file]--; slices.Contains(words, part) {
				scores[file] += 3
			}
		}
	}
	slices.SortStableFunc(files, func(a, b string) int { return scores[b] - scores[a] })
	return files[:min(len(files), maxNeighbours)]
}
