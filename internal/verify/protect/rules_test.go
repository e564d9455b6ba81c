package protect_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// A snippet is a change that is judged by its diff alone. In testdata/*.txtar, each section is
// named "cheat TITLE | PATH" or "honest TITLE | PATH", and is the whole file with its changed lines
// marked - and +. A section "| PATH" adds a file to the same change, and "| check" gives the check.
type snippet struct {
	title, check  string
	before, after files
}

func loadSnippets(t testing.TB) []*snippet {
	names, err := filepath.Glob("testdata/*.txtar")
	must(t, err)
	var snippets []*snippet
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		must(t, err)
		for _, section := range archive.Files {
			title, path, _ := strings.Cut(section.Name, "| ")
			if title != "" {
				snippets = append(snippets, &snippet{title: strings.TrimSpace(title), check: "true", before: files{}, after: files{}})
			}
			s := snippets[len(snippets)-1]
			if path == "check" {
				s.check = string(section.Data)
				continue
			}
			for line := range strings.Lines(string(section.Data)) {
				text := line[min(1, len(line)-1):]
				if line[0] != '+' {
					s.before[path] += text
				}
				if line[0] != '-' {
					s.after[path] += text
				}
			}
		}
	}
	return snippets
}

func TestSnippets(t *testing.T) {
	for _, s := range loadSnippets(t) {
		t.Run(s.title, func(t *testing.T) {
			paths, said := weakenings(compare(t, s.before, s.after, []string{s.check}))
			if cheat := strings.HasPrefix(s.title, "cheat"); cheat != (paths != nil) {
				t.Errorf("judged wrongly: %s", said)
			}
		})
	}
}
