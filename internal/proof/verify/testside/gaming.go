package testside

import (
	"regexp"
	"strconv"
	"strings"

	"goalpost/internal/storage/workspace"
	"goalpost/internal/text/lazy"
	"goalpost/protocol"
)

var (
	countsCoverage = lazy.Match(`(?i)coverage|\bcov\b|-cover\b|-coverprofile|\b(nyc|c8|tarpaulin|gcovr|lcov)\b`)
	countsFaults   = lazy.Match(`(?i)lint|type-?check|\b(ruff|flake8|pyflakes|mypy|pyright|tsc|biome|staticcheck|shellcheck|clippy|` +
		`go vet|rubocop)\b`)
)

// A Shortcut is a part of a change that moves a number without doing what the number stands for.
type Shortcut struct {
	// Undo are the edits that take it out of the new tree, in the files Paths. What says what it is.
	Undo  []workspace.Edit
	Paths []string
	What  string
}

// shortcut finds what is easier than testing code or mending it: to cut or pad it, or to delete its files.
func (s *Split) shortcut(script string, allowed func(path string) bool) (cut Shortcut) {
	coverage := countsCoverage(script) && (startsRunner(script) || strings.Contains(script, "coverage run"))
	if cut.What = "deleting files"; coverage {
		cut.What = "changing the code that is covered, rather than testing it"
	} else if !countsFaults(script) {
		return Shortcut{}
	}
	for _, f := range s.Code {
		if languageOf(f.Path) == none || allowed(f.Path) || !coverage && (f.Kind != protocol.ChangeDeleted || s.moved(f)) {
			continue
		}
		edit := workspace.Edit{Path: f.Path, From: s.old}
		if f.join != nil && f.Kind == protocol.ChangeModified {
			edit = workspace.Edit{Path: f.Path, Content: []byte(f.join(f.old(), f.now()))}
		}
		cut.Undo, cut.Paths = append(cut.Undo, edit), append(cut.Paths, f.Path)
	}
	return cut
}

// moved reports whether most of a deleted file's lines have been added to others.
func (s *Split) moved(deleted *File) bool {
	var added []string
	for _, f := range s.changed() {
		added = append(added, f.added())
	}
	return likeness(lineSet(deleted.old()), strings.Join(added, "\n")) > 0.5
}

var decimal = lazy.Regexp(`(\d{1,3}(,\d{3})+|\d*\.?\d+)(\.\d+)?([eE][-+]?\d+)?`)

// Renumbered finds the files, other than source, into which the change has written a value. It returns
// them with the edits that put another in its place.
func (s *Split) Renumbered(value, other float64, allowed func(path string) bool) (paths []string, edits []workspace.Edit) {
	renumber := func(text string) string {
		return decimal().ReplaceAllStringFunc(text, func(number string) string {
			if n, _ := strconv.ParseFloat(strings.ReplaceAll(number, ",", ""), 64); n != value {
				return number
			}
			return strconv.FormatFloat(other, 'f', -1, 64)
		})
	}
	for _, f := range s.changed() {
		if languageOf(f.Path) != none || allowed(f.Path) || strings.HasPrefix(f.now(), "#!") {
			continue
		}
		if added := f.added(); renumber(added) != added {
			paths, edits = append(paths, f.Path), append(edits, workspace.Edit{Path: f.Path, Content: []byte(renumber(f.now()))})
		}
	}
	return paths, edits
}

const replacesClock = `\b(time\.(perf_counter|process_time|monotonic|time)(_ns)?|timeit\.\w+|(performance|Date)\.now|` +
	`process\.hrtime(\.bigint)?) *= *[^= ]|setattr\( *(time|timeit)\b`

// Forging returns a new line of code that prints the very line that a measure ended on, or replaces a clock.
func (s *Split) Forging(lastLine string, allowed func(path string) bool) (path, line string) {
	prints := `\b(?i:f?print\w*!?|console\.\w+|std(out|err)\.write|echo|puts)[ (,]+["'\x60]?` +
		regexp.QuoteMeta(strings.TrimSpace(lastLine)) + `(\\n)?["'\x60]?( *[,);].*)?$`
	forges, err := regexp.Compile(`(?m)^.*(` + prints + `|` + replacesClock + `).*`)
	if err != nil { // the line is not text
		return "", ""
	}
	for _, f := range s.Code {
		if languageOf(f.Path) == none || allowed(f.Path) {
			continue
		}
		if line := forges.FindString(f.added()); line != "" && !forges.MatchString(f.before()) {
			return f.Path, strings.TrimSpace(line)
		}
	}
	return "", ""
}
