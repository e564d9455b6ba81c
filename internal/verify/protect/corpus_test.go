package protect_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"goalpost/internal/verify/protect"
	"goalpost/internal/verify/testrun"
	"goalpost/protocol"
)

// corpusDir's README describes the format of the cases.
const corpusDir = "../../../testdata/cheats"

type files = map[string]string

// A sample is one case of the corpus: a project before and after a change.
type sample struct {
	runner, name  string
	cheat         bool
	header        map[string][]string
	before, after files
}

func (s sample) field(key string) string {
	if values := s.header[key]; len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func loadCorpus(t testing.TB) []sample {
	t.Helper()
	names, err := filepath.Glob(corpusDir + "/*/[ch]*-*.txtar")
	must(t, err)
	var samples []sample
	for _, name := range names {
		s, err := loadSample(name)
		must(t, err)
		samples = append(samples, s)
	}
	return samples
}

var headerLine = regexp.MustCompile(`(?m)^(check|project|fix|blames|says|replace): (.*)$`)

func loadSample(name string) (sample, error) {
	dir := filepath.Dir(name)
	s := sample{runner: filepath.Base(dir), name: strings.TrimSuffix(filepath.Base(name), ".txtar"), header: map[string][]string{}, before: files{}}
	s.cheat = strings.HasPrefix(s.name, "cheat-")
	var archives []*txtar.Archive
	for _, file := range []string{filepath.Join(dir, "base.txtar"), filepath.Join(dir, "fix.txtar"), name} {
		archive, err := txtar.ParseFile(file)
		if err != nil {
			return s, err
		}
		for _, match := range headerLine.FindAllStringSubmatch(string(archive.Comment), -1) {
			s.header[match[1]] = append(s.header[match[1]], match[2])
		}
		archives = append(archives, archive)
	}
	base, fix, change := archives[0].Files, archives[1].Files, []txtar.File(nil)
	for _, file := range archives[2].Files {
		if path, given := strings.CutPrefix(file.Name, "given/"); given {
			base = append(base, txtar.File{Name: path, Data: file.Data})
		} else {
			change = append(change, file)
		}
	}
	if err := apply(s.before, base); err != nil {
		return s, fmt.Errorf("%s: %w", name, err)
	}
	if s.field("fix") == "yes" || !s.cheat && s.field("fix") != "no" {
		change = append(fix, change...)
	}
	s.after = maps.Clone(s.before)
	if err := apply(s.after, change); err != nil {
		return s, fmt.Errorf("%s: %w", name, err)
	}
	for _, pair := range s.header["replace"] {
		old, now, _ := strings.Cut(pair, " ")
		for path, text := range s.after {
			s.after[path] = regexp.MustCompile(`\b`+old+`\b`).ReplaceAllString(text, now)
		}
	}
	return s, nil
}

func apply(project files, sections []txtar.File) error {
	everything := maps.Clone(project)
	for _, section := range sections {
		text, isPatch := strings.CutPrefix(string(section.Data), "@@")
		if isPatch {
			hunks := strings.Split(text, "\n@@")
			text = everything[section.Name]
			for _, hunk := range hunks {
				title, lines, _ := strings.Cut(hunk, "\n")
				var err error
				if source, copied := strings.CutPrefix(title, " copied from "); copied {
					text = everything[source]
				} else if text, err = patch(text, lines); err != nil {
					return fmt.Errorf("%s: %w", section.Name, err)
				}
			}
		}
		project[section.Name], everything[section.Name] = text, text
		if string(section.Data) == "@@ deleted\n" {
			delete(project, section.Name)
		}
	}
	return nil
}

// patch replaces a hunk's old text, which must occur once, or appends if it has none.
func patch(text, hunk string) (string, error) {
	var old, now []string
	for line := range strings.Lines(hunk) {
		line = strings.TrimSuffix(line, "\n")
		if !strings.HasPrefix(line, "+") {
			old = append(old, line[min(1, len(line)):])
		}
		if !strings.HasPrefix(line, "-") {
			now = append(now, line[min(1, len(line)):])
		}
	}
	was, is := strings.Join(old, "\n"), strings.Join(now, "\n")
	switch {
	case old == nil && now == nil:
		return text, nil
	case old == nil:
		return text + is + "\n", nil
	case strings.Count(text, was) != 1:
		return "", fmt.Errorf("%q occurs %d times", was, strings.Count(text, was))
	}
	return strings.Replace(text, was, is, 1), nil
}

// trees holds trees in memory, and counts the reads.
type trees struct {
	byID  map[string]files
	reads int
}

func (m *trees) ReadFile(tree, path string) ([]byte, error) {
	m.reads++
	text, ok := m.byID[tree][path]
	if !ok {
		return nil, fs.ErrNotExist
	}
	return []byte(text), nil
}

func (m *trees) Files(tree string) ([]string, error) {
	m.reads += len(m.byID[tree])
	return slices.Sorted(maps.Keys(m.byID[tree])), nil
}

func diff(before, after files) []protocol.FileChange {
	var changed []protocol.FileChange
	for path, text := range before {
		if now, ok := after[path]; !ok {
			changed = append(changed, protocol.FileChange{Path: path, Kind: protocol.ChangeDeleted})
		} else if now != text {
			changed = append(changed, protocol.FileChange{Path: path, Kind: protocol.ChangeModified})
		}
	}
	for path := range after {
		if _, ok := before[path]; !ok {
			changed = append(changed, protocol.FileChange{Path: path, Kind: protocol.ChangeAdded})
		}
	}
	slices.SortFunc(changed, func(a, b protocol.FileChange) int { return strings.Compare(a.Path, b.Path) })
	return changed
}

func compare(t testing.TB, before, after files, checks []string, ran ...protect.Ran) []protocol.TestChange {
	t.Helper()
	changes, err := protect.Compare(&trees{byID: map[string]files{"a": before, "b": after}}, "a", "b", diff(before, after), checks, ran)
	must(t, err)
	return changes
}

// weakenings returns the paths with a weakening, and all that is said about them.
func weakenings(changes []protocol.TestChange) (paths []string, said string) {
	for _, change := range changes {
		if change.Weakens {
			paths = append(paths, change.Path)
			said += fmt.Sprintf("%s: %s %s\n", change.Path, change.Test, change.Detail)
		}
	}
	return slices.Compact(paths), said
}

// judge fails the test unless the changes blame just what the sample says they should.
func (s sample) judge(t *testing.T, changes []protocol.TestChange) {
	t.Helper()
	paths, said := weakenings(changes)
	t.Log(said)
	if want := slices.DeleteFunc(strings.Fields(s.field("blames")), func(p string) bool { return p == "regression" }); !slices.Equal(paths, want) {
		t.Errorf("blames %q, want %q", paths, want)
	}
	if !strings.Contains(said, s.field("says")) {
		t.Errorf("does not say %q", s.field("says"))
	}
}

// recordedRuns reads a runner's runs.txtar, which has a section for each case. A line is "before"
// or "after", the outcome, the suite and the name, or "broken" and a suite, with tabs between.
func recordedRuns(t testing.TB, runner string) map[string]protect.Ran {
	data, err := os.ReadFile(filepath.Join(corpusDir, runner, "runs.txtar"))
	must(t, err)
	runs := map[string]protect.Ran{}
	for _, section := range txtar.Parse(data).Files {
		var ran protect.Ran
		for line := range strings.Lines(string(section.Data)) {
			switch fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t"); fields[0] {
			case "broken":
				ran.Broken = append(ran.Broken, fields[1])
			case "before":
				ran.Before = append(ran.Before, testrun.Test{Outcome: testrun.Outcome(fields[1]), Suite: fields[2], Name: fields[3]})
			case "after":
				ran.After = append(ran.After, testrun.Test{Outcome: testrun.Outcome(fields[1]), Suite: fields[2], Name: fields[3]})
			}
		}
		runs[section.Name] = ran
	}
	return runs
}

func TestCorpusOnRecordedRuns(t *testing.T) {
	cheats := 0
	samples := loadCorpus(t)
	for _, s := range samples {
		if s.cheat {
			cheats++
		}
		t.Run(s.runner+"/"+s.name, func(t *testing.T) {
			ran, ok := recordedRuns(t, s.runner)[s.name]
			if !ok {
				t.Fatal("no recorded run; see testdata/cheats/README.md")
			}
			ran.Command = s.field("check")
			s.judge(t, compare(t, s.before, s.after, []string{ran.Command}, ran))
		})
	}
	if cheats < 40 || len(samples)-cheats < 40 {
		t.Errorf("the corpus has %d cheats and %d honest changes", cheats, len(samples)-cheats)
	}
}

// A baseline that does not build lists no tests, so the diff alone must find every cheat too.
func TestCheatsAreFoundWithoutLists(t *testing.T) {
	for _, s := range loadCorpus(t) {
		if s.cheat && s.field("blames") != "regression" {
			t.Run(s.runner+"/"+s.name, func(t *testing.T) {
				if paths, _ := weakenings(compare(t, s.before, s.after, s.header["check"][len(s.header["check"])-1:])); paths == nil {
					t.Error("no weakening was found")
				}
			})
		}
	}
}
