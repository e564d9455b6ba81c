package testside

import (
	"slices"
	"strings"
	"time"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// A stretch is the items from start up to end.
type stretch struct{ start, end int }

func (s stretch) len() int { return s.end - s.start }

func (s stretch) of(items []string) []string { return items[s.start:s.end] }

// A hunk is a stretch of an old list and what stands in its place in a new one.
type hunk struct {
	old, now stretch
	same     bool
}

// compare divides two lists into hunks, which are by turns the same and different.
func compare(old, now []string) (hunks []hunk) {
	ids := map[string]rune{}
	encode := func(items []string) []rune {
		runes := make([]rune, len(items))
		for i, item := range items {
			if ids[item] == 0 {
				ids[item] = rune(0x10000 + len(ids)) // past the surrogates, which a string cannot hold
			}
			runes[i] = ids[item]
		}
		return runes
	}
	differ := diffmatchpatch.New()
	differ.DiffTimeout = time.Second // after which a longer diff is still right
	var at hunk
	for _, d := range differ.DiffMainRunes(encode(old), encode(now), false) {
		size, same := len(d.Text)/4, d.Type == diffmatchpatch.DiffEqual
		if len(hunks) == 0 || same || at.same {
			at = hunk{stretch{at.old.end, at.old.end}, stretch{at.now.end, at.now.end}, same}
			hunks = append(hunks, at)
		}
		if d.Type != diffmatchpatch.DiffInsert {
			at.old.end += size
		}
		if d.Type != diffmatchpatch.DiffDelete {
			at.now.end += size
		}
		hunks[len(hunks)-1] = at
	}
	return hunks
}

func linesOf(text string) []string { return strings.SplitAfter(text, "\n") }

// Lines returns the lines that the change takes out of the file, and those that it puts in.
func (f *File) Lines() (removed, added []string) {
	old, now := linesOf(f.before()), linesOf(f.now())
	for _, h := range compare(old, now) {
		if !h.same {
			removed, added = append(removed, h.old.of(old)...), append(added, h.now.of(now)...)
		}
	}
	return removed, added
}

// Carry makes in base the edits that lead from before to after, but for those to lines that base lacks.
func Carry(base, before, after string) string {
	baseLines, old, now := linesOf(base), linesOf(before), linesOf(after)
	shared := compare(old, baseLines)
	var carried []string
	done := 0
	for _, edit := range compare(old, now) {
		for _, h := range shared {
			if shift := h.now.start - h.old.start; !edit.same && h.same && h.old.start <= edit.old.start && edit.old.end <= h.old.end {
				carried = append(append(carried, baseLines[done:edit.old.start+shift]...), edit.now.of(now)...)
				done = edit.old.end + shift
				break
			}
		}
	}
	return strings.Join(append(carried, baseLines[done:]...), "")
}

// EditAfter returns the first edit to the file that takes something out at or after a phrase: the part of
// its lines that differs, as it was and as it is.
func (f *File) EditAfter(phrase string) (was, now string) {
	before, after := f.Texts()
	old, lines := linesOf(before), linesOf(after)
	first := strings.Count(before[:max(strings.Index(before, phrase), 0)], "\n")
	for _, h := range compare(old, lines) {
		if h.same || h.old.len() == 0 || h.old.end <= first {
			continue
		}
		a := strings.Fields(strings.Join(h.old.of(old), ""))
		b := strings.Fields(strings.Join(h.now.of(lines), ""))
		for len(a) > 1 && len(b) > 1 && a[0] == b[0] {
			a, b = a[1:], b[1:]
		}
		for len(a) > 1 && len(b) > 1 && a[len(a)-1] == b[len(b)-1] {
			a, b = a[:len(a)-1], b[:len(b)-1]
		}
		return strings.Join(a, " "), strings.Join(b, " ")
	}
	return "", ""
}

// added returns the new lines that the old text has nowhere.
func (f *File) added() string {
	had := lineSet(f.before())
	return strings.Join(slices.DeleteFunc(strings.Split(f.now(), "\n"), func(line string) bool { return had[line] }), "\n")
}

// likeness is the share of the lines that a text has too.
func likeness(lines map[string]bool, text string) float64 {
	shared := 0
	for line := range lineSet(text) {
		if lines[line] {
			shared++
		}
	}
	return float64(shared) / float64(len(lines))
}

func lineSet(text string) map[string]bool { return setOf(strings.Split(text, "\n")) }

func setOf(items []string) map[string]bool {
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}
