package secret

import (
	"errors"
	"slices"
	"strings"
)

// View is a text with its secrets blanked. It can put them back into a changed copy.
type View struct {
	Text     string
	original string
	blanks   []blank
}

// blank is one Mark: at is its place in the view, and span what it stands for in the original.
type blank struct {
	at int
	span
}

func newView(text string, spans []span) View {
	v := View{Text: text, original: text}
	if len(spans) == 0 {
		return v
	}
	var shown strings.Builder
	done := 0
	for _, secret := range spans {
		start := secret.start
		for line := range strings.Lines(text[secret.start:secret.end]) {
			if length := len(strings.TrimRight(line, "\r\n")); length > 0 {
				shown.WriteString(text[done:start])
				v.blanks, done = append(v.blanks, blank{shown.Len(), span{start, start + length}}), start+length
				shown.WriteString(Mark)
			}
			start += len(line)
		}
	}
	shown.WriteString(text[done:])
	v.Text = shown.String()
	return v
}

// Plain returns the view of a text that hides nothing.
func Plain(text string) View { return newView(text, nil) }

// Places returns the offsets of a text in the view, but for those at which it would cut a Mark.
func (v View) Places(text string) (offsets []int) {
	for at := 0; ; {
		next := strings.Index(v.Text[at:], text)
		if next < 0 {
			return offsets
		}
		if at += next; v.cutsMark(at) || v.cutsMark(at+len(text)) {
			at++
		} else {
			offsets, at = append(offsets, at), at+len(text)
		}
	}
}

// Original returns the offset in the original text for one in the view that cuts no Mark.
func (v View) Original(offset int) int {
	if last, ok := v.blankBefore(offset); ok {
		return last.end + offset - last.at - len(Mark)
	}
	return offset
}

func (v View) cutsMark(offset int) bool {
	last, ok := v.blankBefore(offset)
	return ok && offset < last.at+len(Mark)
}

func (v View) blankBefore(offset int) (blank, bool) {
	i, _ := slices.BinarySearchFunc(v.blanks, offset, func(b blank, offset int) int { return b.at - offset })
	if i == 0 {
		return blank{}, false
	}
	return v.blanks[i-1], true
}

// ErrAmbiguous means that a Mark could stand for several secrets.
var ErrAmbiguous = errors.New("it cannot be told which secret each " + Mark + " stands for")

// Restore returns what is to replace the part of the view from start to end, with that part's secrets
// in place of their Marks. A Mark is recognised by the text that leads up to it or, if it is the only
// one whose line has changed, by that. Strays counts the Marks that stand for nothing in the part.
func (v View) Restore(start, end int, replacement string) (restored string, strays int, err error) {
	part := v.Text[start:end]
	olds, news := Plain(part).Places(Mark), Plain(replacement).Places(Mark)
	// The value is the Mark itself where the text has it literally.
	valueOf := func(old int) string { return v.original[v.Original(start+old):v.Original(start+old+len(Mark))] }
	values, unclaimed := make([]string, len(news)), slices.Clone(olds)
	var unmatched []int
	for i, at := range news {
		best := likeliest(part, olds, replacement, at)
		if len(best) == 0 {
			unmatched = append(unmatched, i)
			continue
		}
		if values[i] = valueOf(best[0]); slices.ContainsFunc(best, func(old int) bool { return valueOf(old) != values[i] }) {
			return "", 0, ErrAmbiguous
		}
		unclaimed = slices.DeleteFunc(unclaimed, func(old int) bool { return slices.Contains(best, old) })
	}
	switch lost := slices.ContainsFunc(unclaimed, func(old int) bool { return valueOf(old) != Mark }); {
	case len(unmatched) == 1 && len(unclaimed) == 1:
		values[unmatched[0]] = valueOf(unclaimed[0])
	case len(unmatched) > 0 && lost:
		return "", 0, ErrAmbiguous
	default:
		strays = max(len(unmatched)-len(unclaimed), 0)
	}
	var out strings.Builder
	done := 0
	for i, at := range news {
		if values[i] != "" {
			out.WriteString(replacement[done:at] + values[i])
			done = at + len(Mark)
		}
	}
	return out.String() + replacement[done:], strays, nil
}

// likeliest returns the Marks of the old text whose line begins as that of the new one does and,
// among these, those that have the most lines above them in common with it.
func likeliest(oldText string, olds []int, newText string, at int) (best []int) {
	most := 1
	for _, old := range olds {
		switch common := commonLines(oldText[:old], newText[:at]); {
		case common > most:
			most, best = common, []int{old}
		case common == most:
			best = append(best, old)
		}
	}
	return best
}

// commonLines counts the last lines in which two texts agree, but for indentation.
func commonLines(a, b string) (count int) {
	const enough = 200
	for ; count < enough; count++ {
		i, j := strings.LastIndexByte(a, '\n'), strings.LastIndexByte(b, '\n')
		if strings.TrimSpace(a[i+1:]) != strings.TrimSpace(b[j+1:]) {
			break
		}
		if i < 0 && j < 0 {
			return enough
		} else if i < 0 || j < 0 {
			return count + 1
		}
		a, b = a[:i], b[:j]
	}
	return count
}
