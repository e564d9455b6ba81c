package testrun

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"goalpost/internal/text/lazy"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

const (
	maxFailures = 50
	// maxTests bounds memory. Further tests are counted but not listed.
	maxTests = 500_000
)

// Report is what one command's run showed.
type Report struct {
	// Runner names the runners that took part. It is empty if none is known.
	Runner string `json:"runner,omitempty"`
	// Listed is true if Tests holds every test. Otherwise the counts come from summary lines in the output.
	Listed bool   `json:"listed,omitzero"`
	Tests  []Test `json:"tests,omitempty"`
	// Broken are the suites that did not build or load, or failed outside any test.
	Broken []string `json:"broken,omitempty"`
	// Unfinished is true if a runner started and did not reach its end.
	Unfinished bool `json:"unfinished,omitzero"`
	// EmptyFilter is true if one of the runs had a filter that matched no test.
	EmptyFilter bool `json:"emptyFilter,omitzero"`

	Passed      int                `json:"-"`
	Failed      int                `json:"-"`
	Skipped     int                `json:"-"`
	BuildErrors int                `json:"-"`
	Failures    []protocol.Failure `json:"-"`
	// Messages are the runners' own words on what went wrong, by a failed test's Label or a broken suite's name.
	Messages map[string]string `json:"-"`
	// Output is the start and the end of the output, as plain text. If it is long, lines about passing tests are left out.
	Output string `json:"-"`
	// LastLine is the last line of the output that is not blank.
	LastLine string `json:"-"`
	// Diagnostics counts the lines of the output that point to a line of a file.
	Diagnostics int `json:"-"`

	// ownHarness is true if a runner started only programs that report in their own way.
	ownHarness bool
	// root is where the command saw the project, and output is where the files that it wrote are.
	root, output string
	// spellings are the ways in which a runner may write the root.
	spellings []string
	redact    func(string) string
	index     map[Test]int
}

// newReport takes the root as it was given, which a shell's $PWD repeats. Most runners resolve its links.
func newReport(root, output string) Report {
	resolved, err := filepath.EvalSymlinks(root)
	if err != nil {
		resolved = root // It may exist only for the command.
	}
	// Go writes the spaces in a subtest's name as underscores.
	spellings := slices.Compact([]string{root, resolved, strings.ReplaceAll(resolved, " ", "_")})
	spellings = slices.DeleteFunc(spellings, func(s string) bool { return len(s) < 2 })
	return Report{root: resolved, output: output, spellings: spellings}
}

// portable returns a name or a message as it would be if the project lay anywhere else. A path that
// merely holds the root's letters, as example.com/app does for /app, is left alone.
func (r *Report) portable(text string) string {
	for _, root := range r.spellings {
		var b strings.Builder
		for {
			before, after, found := strings.Cut(text, root)
			if !found {
				break
			}
			if rest, below := strings.CutPrefix(after, string(filepath.Separator)); endsInName(before) || startsWithName(after) {
				b.WriteString(before + root)
			} else if before = strings.TrimSuffix(before, "file://"); below {
				b.WriteString(before)
				after = rest
			} else {
				b.WriteString(before + ".")
			}
			text = after
		}
		text = b.String() + text
	}
	return text
}

var (
	endsInName     = lazy.Match(`[[:alnum:].]$`)
	startsWithName = lazy.Match(`^[\w-]`)
)

// add records a test, with its message if it failed. Of several results for one test, the worst counts.
func (r *Report) add(test Test, message string) {
	test.Suite, test.Name = r.portable(test.Suite), r.portable(test.Name)
	if test.Outcome == Failed {
		r.explain(test.Label(), message)
	}
	rank := func(o Outcome) int { return slices.Index([]Outcome{Passed, Skipped, Failed}, o) }
	if rank(test.Outcome) < 0 {
		return
	}
	key := Test{Suite: test.Suite, Name: test.Name}
	if i, ok := r.index[key]; ok {
		if rank(test.Outcome) <= rank(r.Tests[i].Outcome) {
			return
		}
		*r.counter(r.Tests[i].Outcome)--
		r.Tests[i] = test
	} else if len(r.Tests) < maxTests {
		if r.index == nil {
			r.index = map[Test]int{}
		}
		r.index[key] = len(r.Tests)
		r.Tests = append(r.Tests, test)
	}
	*r.counter(test.Outcome)++
}

func (r *Report) counter(outcome Outcome) *int {
	switch outcome {
	case Passed:
		return &r.Passed
	case Failed:
		return &r.Failed
	default:
		return &r.Skipped
	}
}

func (r *Report) addBroken(suite, message string) {
	suite = r.portable(suite)
	r.explain(suite, message)
	if len(r.Broken) < maxTests && !slices.Contains(r.Broken, suite) {
		r.Broken = append(r.Broken, suite)
	}
}

func (r *Report) addRunner(name string) {
	if r.Runner == "" {
		r.Runner = name
	} else if !slices.Contains(strings.Split(r.Runner, ", "), name) {
		r.Runner += ", " + name
	}
}

// relative returns name relative to the root if it lies there, and otherwise as it is.
func (r *Report) relative(name string) string {
	if rel, err := filepath.Rel(r.root, name); err == nil && filepath.IsLocal(rel) {
		name = rel
	}
	return filepath.ToSlash(filepath.Clean(name))
}

// has reports whether the project holds a file, or the command wrote it.
func (r *Report) has(file string) bool {
	return slices.ContainsFunc([]string{r.root, r.output}, func(folder string) bool {
		info, err := os.Stat(filepath.Join(folder, file))
		return err == nil && !info.IsDir()
	})
}

// locate records a failure's place, and reports whether that is a file of the project.
func (r *Report) locate(file string, line int, message string) bool {
	if len(r.Failures) == maxFailures || line < 1 {
		return false
	}
	file = r.relative(strings.TrimPrefix(file, "file://"))
	if !filepath.IsLocal(file) || strings.Contains(file, "node_modules/") || strings.Contains(file, "site-packages/") || !r.has(file) {
		return false
	}
	if !slices.ContainsFunc(r.Failures, func(f protocol.Failure) bool { return f.Path == file && f.Line == line }) {
		r.Failures = append(r.Failures, protocol.Failure{Path: file, Line: line, Message: plaintext.Line(r.shown(message), 300)})
	}
	return true
}

// locateIn is locate for a file of a package whose import path ends in its folder.
func (r *Report) locateIn(importPath, file string, line int, message string) {
	for !r.locate(path.Join(importPath, file), line, message) && importPath != "" {
		_, importPath, _ = strings.Cut(importPath, "/")
	}
}
