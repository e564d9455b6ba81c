//go:build e2e

package verify_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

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

var headerLine = regexp.MustCompile(`(?m)^(check|project|fix|says|replace): (.*)$`)

func loadSample(name string) (sample, error) {
	dir := filepath.Dir(name)
	s := sample{
		runner: filepath.Base(dir), name: strings.TrimSuffix(filepath.Base(name), ".txtar"), header: map[string][]string{}, before: files{},
	}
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
