package revise

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"goalpost/internal/text/lazy"
	"goalpost/internal/text/plaintext"
)

// The lines that enclose a patch in the format of OpenAI's apply_patch.
const (
	BeginPatch = "*** Begin Patch"
	EndPatch   = "*** End Patch"
)

// Operation is what a patch does to a file, as its heading says.
type Operation string

// The operations.
const (
	Add    Operation = "Add"
	Update Operation = "Update"
	Delete Operation = "Delete"
)

// File is one file's part of a patch. That of a new file has its content as the New of one hunk.
type File struct {
	Operation    Operation
	Path, MoveTo string
	Hunks        []Hunk
}

// Hunk replaces whole lines. Old and New both have the lines of context.
type Hunk struct {
	// After are lines to pass, in order, before Old is looked for.
	After    []string
	Old, New string
	AtEnd    bool
}

// blanksBeforeFile only set a heading off. They are no part of the file before it.
var blanksBeforeFile = lazy.Regexp(`\n\n+(\*\*\* \w+ File:)`)

// ParsePatch reads the patch in a text. What stands around it, such as a here-document's markers, is left out.
func ParsePatch(text string) (files []File, err error) {
	_, text, begun := strings.Cut(ToLF(text), BeginPatch)
	end := strings.LastIndex(text, EndPatch)
	if !begun || end < 0 {
		return nil, fmt.Errorf("a patch starts with the line %q and ends with the line %q", BeginPatch, EndPatch)
	}
	body := strings.TrimRight(strings.TrimLeft(text[:end], " \t\n"), " \t") // the spaces that end its last line stay
	for line := range strings.Lines(blanksBeforeFile().ReplaceAllString(strings.TrimRight(body, "\n")+"\n", "\n$1")) {
		heading, isHeading := strings.CutPrefix(line, "*** ")
		operation, path, _ := strings.Cut(heading, " File:")
		switch {
		case isHeading && slices.Contains([]Operation{Add, Update, Delete}, Operation(operation)):
			files = append(files, File{Operation: Operation(operation), Path: strings.TrimSpace(path)})
		case len(files) == 0:
			return nil, errors.New(`each file starts with "*** Add File: PATH", "*** Update File: PATH" or "*** Delete File: PATH"`)
		case line == BeginPatch+"\n" || line == EndPatch+"\n": // two patches in a row
		default:
			if err := files[len(files)-1].take(line); err != nil {
				return nil, fmt.Errorf("the line %q is out of place: %w", plaintext.Line(line, 100), err)
			}
		}
	}
	return files, nil
}

func (f *File) take(line string) error {
	target, moves := strings.CutPrefix(line, "*** Move to:")
	switch {
	case line == "\n" && (f.Operation == Delete || len(f.Hunks) == 0), strings.HasPrefix(line, `\ No newline`):
		return nil
	case f.Operation == Delete:
		return errors.New("nothing follows the heading of a file to delete")
	case f.Operation == Add && line != "\n" && line[0] != '+':
		return errors.New("each line of a new file starts with +")
	case moves:
		f.MoveTo = strings.TrimSpace(target)
		return nil
	}
	after, opens := strings.CutPrefix(line, "@@")
	if n := len(f.Hunks); n == 0 || opens && f.Hunks[n-1].Old+f.Hunks[n-1].New != "" {
		f.Hunks = append(f.Hunks, Hunk{})
	}
	h := &f.Hunks[len(f.Hunks)-1]
	switch {
	case opens:
		if numbers, name, unified := strings.Cut(after, "@@"); unified && strings.Trim(numbers, " -+,0123456789") == "" {
			after = name
		}
		if after = strings.TrimSpace(after); after != "" {
			h.After = append(h.After, after)
		}
	case strings.TrimSpace(line) == "*** End of File":
		h.AtEnd = true
	case line == "\n" || line[0] == ' ':
		line = strings.TrimPrefix(line, " ")
		h.Old, h.New = h.Old+line, h.New+line
	case line[0] == '-':
		h.Old += line[1:]
	case line[0] == '+':
		h.New += line[1:]
	default:
		return errors.New("each line of a hunk starts with a space, - or +")
	}
	return nil
}

// Locate returns the changes that hunks make to a text. Each applies at the first place that fits
// after the one before, which is what the format means.
func Locate(text string, hunks []Hunk) (changes []Change, err error) {
	whole, from := text, 0
	if text != "" && !strings.HasSuffix(text, "\n") {
		whole += "\n"
	}
	for i, hunk := range hunks {
		change, err := hunk.locate(whole, from)
		if err != nil {
			return nil, fmt.Errorf("hunk %d: %w", i+1, err)
		}
		// A last line that has no end gets none.
		if from = change.End; change.End > len(text) {
			if change.Start == change.End {
				change.Text = "\n" + change.Text
			}
			change = Change{min(change.Start, len(text)), len(text), strings.TrimSuffix(change.Text, "\n")}
		}
		changes = append(changes, change)
	}
	return changes, nil
}

func (h Hunk) locate(text string, done int) (Change, error) {
	from, below := done, len(text)
	for i, after := range h.After {
		at := lineWith(text, from, after)
		if at < 0 && i == 0 {
			at = lineWith(text, 0, after) // the hunk before this one may lie under the same line
		}
		if at < 0 {
			return Change{}, fmt.Errorf("there is no line %q, which follows @@. %s", after, Hint(text, after))
		}
		from, below = max(at, done), max(at+strings.IndexByte(text[at:], '\n')+1, done)
	}
	if h.Old == "" {
		if h.AtEnd {
			below = len(text)
		}
		return Change{below, below, h.New}, nil
	}
	if change, ok := h.find(text, from); ok {
		return change, nil
	}
	// A blank line that only parts this hunk from the next was taken for context.
	if strings.HasSuffix(h.Old, "\n\n") && strings.HasSuffix(h.New, "\n\n") {
		h.Old, h.New = h.Old[:len(h.Old)-1], h.New[:len(h.New)-1]
		return h.locate(text, done)
	}
	if _, fits := (Hunk{Old: h.Old}).find(text, from); fits && h.AtEnd {
		return Change{}, errors.New(`its lines do not end the file. Leave out "*** End of File", or give the last lines`)
	} else if strings.Contains("\n"+text, "\n"+h.Old) {
		return Change{}, errors.New("its lines come before its @@ line or the previous hunk's end. " +
			"Give hunks in the file's order, without overlap")
	}
	return Change{}, fmt.Errorf("its lines were not found. %s", Hint(text, h.Old))
}

func (h Hunk) find(text string, from int) (Change, bool) {
	rest := "\n" + text[from:]
	at := strings.Index(rest, "\n"+h.Old)
	isLast := func(end int) bool { return !h.AtEnd || strings.TrimSpace(rest[end:]) == "" }
	if h.AtEnd {
		at = strings.LastIndex(rest, "\n"+h.Old)
	}
	if at >= 0 && isLast(at+1+len(h.Old)) {
		return Change{from + at, from + at + len(h.Old), h.New}, true
	}
	// With a line end before them, the first line's indent counts like any other's.
	old, replacement := "\n"+h.Old, "\n"+h.New
	places := slices.DeleteFunc(loosePlaces(rest, old), func(c Change) bool {
		return rest[c.Start] != '\n' || rest[c.End-1] != '\n' || !isLast(c.End)
	})
	if len(places) != 1 || fold(old).text == fold(replacement).text {
		return Change{}, false
	}
	change, ok := adapt(rest, places[0], old, replacement)
	return Change{from + change.Start, from + change.End - 1, strings.TrimPrefix(change.Text, "\n")}, ok
}

// lineWith returns the start of the first line from an offset on that is the wanted one or, failing that, holds it.
// It is -1 if none does.
func lineWith(text string, from int, wanted string) int {
	wanted, holder := fold(wanted).text, -1
	for line := range strings.Lines(text[from:]) {
		switch folded := fold(line).text; {
		case folded == wanted:
			return from
		case holder < 0 && strings.Contains(folded, wanted):
			holder = from
		}
		from += len(line)
	}
	return holder
}
