package tool

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"goalpost/internal/guard/secret"
	"goalpost/internal/text/plaintext"
)

func (in invocation) write(a struct{ Path, Content string }) (step, error) {
	return in.fileStep(a.Path, true, func(_ context.Context, path string) (Result, error) {
		old, info, err := load(path)
		verb := "Replaced "
		if errors.Is(err, fs.ErrNotExist) {
			verb, err = "Created ", nil
		} else if err == nil {
			err = in.seen.check(path, old)
		}
		if err != nil {
			return Result{}, err
		}
		content := a.Content
		if strings.Contains(content, secret.Mark) {
			oldText, _, _ := decode(old) // A file that is not text was never shown.
			view := in.Secrets().View(toLF(oldText))
			if content, err = in.restore(view, 0, len(view.Text), content); err != nil {
				return Result{}, err
			}
		}
		return Result{Text: verb + in.display(path), shown: Diff("", a.Content)},
			in.save(path, storedLike(old, content), info)
	})
}

// storedLike encodes text as the file that it replaces was, since a model sees neither encodings
// nor line ends. Where that cannot be done it is UTF-8.
func storedLike(old []byte, text string) []byte {
	oldText, stored, err := decode(old)
	if err != nil {
		return []byte(text)
	}
	if endsInCRLF(oldText, 0) {
		text = toCRLF(text)
	}
	if stored.mark != "" {
		text = strings.TrimPrefix(text, byteOrderMark)
	}
	if data, err := stored.encode(text); err == nil {
		return data
	}
	return []byte(text)
}

func (b *Box) save(path string, data []byte, old fs.FileInfo) error {
	if err := replaceFile(path, data, old); err != nil {
		return err
	}
	b.seen.note(path, data)
	return nil
}

type editArguments struct {
	Path, Old, New string
	All            bool
}

func (in invocation) edit(a editArguments) (step, error) {
	a.Old, a.New = toLF(a.Old), toLF(a.New)
	switch a.Old {
	case "":
		return step{title: a.Path}, errors.New("old is empty. Give the text to replace, or create the file with write")
	case a.New:
		return step{title: a.Path}, errors.New("old and new are the same, so nothing would change")
	}
	return in.fileStep(a.Path, true, func(_ context.Context, path string) (Result, error) {
		data, info, err := load(path)
		if err != nil {
			return Result{}, err
		}
		if err := in.seen.check(path, data); err != nil {
			return Result{}, err
		}
		text, stored, err := decode(data)
		if err != nil {
			return Result{}, err
		}
		changes, err := in.locate(toLF(text), a)
		if err != nil {
			return Result{}, err
		}
		if data, err = stored.encode(replace(text, changes)); err != nil {
			return Result{}, err
		}
		result := Result{Text: "Edited " + in.display(path), shown: Diff(a.Old, a.New)}
		if len(changes) > 1 {
			result.Text += fmt.Sprintf(" in %d places", len(changes))
		}
		return result, in.save(path, data, info)
	})
}

// change puts text in place of a part of a file. Its offsets count each line end as one byte.
type change struct {
	start, end int
	text       string
}

// locate finds an edit's places in the file as it was shown, so that none lies within a secret. A
// model that quotes a secret itself, having written it, is understood too.
func (in invocation) locate(plain string, a editArguments) (changes []change, err error) {
	view := secret.Plain(plain)
	places := view.Places(a.Old)
	if len(places) != 1 || strings.Contains(a.Old, secret.Mark) {
		shown := in.Secrets().View(plain)
		if visible := shown.Places(a.Old); len(visible) > 0 {
			view, places = shown, visible
		} else if len(places) == 0 {
			return nil, notFound(shown.Text, a.Old)
		}
	}
	if len(places) > 1 && !a.All {
		return nil, fmt.Errorf("old occurs %d times. Add lines around it until it is unique, or set all", len(places))
	}
	for _, at := range places {
		text, err := in.restore(view, at, at+len(a.Old), a.New)
		if err != nil {
			return nil, err
		}
		changes = append(changes, change{view.Original(at), view.Original(at + len(a.Old)), text})
	}
	return changes, nil
}

// replace makes changes whatever the line ends are. New text gets those of the line that it starts
// on, and the rest of the file keeps its own.
func replace(text string, changes []change) string {
	var out strings.Builder
	at, plainAt := 0, 0 // one place, as an offset in text and as a change would give it
	advanceTo := func(offset int) {
		for ; plainAt < offset; plainAt++ {
			if strings.HasPrefix(text[at:], "\r\n") {
				at++
			}
			at++
		}
	}
	mixed := strings.Contains(text, "\r\n")
	for _, c := range changes {
		kept := at
		advanceTo(c.start)
		out.WriteString(text[kept:at])
		if mixed && strings.Contains(c.text, "\n") && endsInCRLF(text, at) {
			c.text = toCRLF(c.text)
		}
		out.WriteString(c.text)
		advanceTo(c.end)
	}
	return out.String() + text[at:]
}

// notFound shows the lines that were probably meant, which saves the model a read.
func notFound(text, old string) error {
	wanted := strings.Split(strings.TrimSpace(old), "\n")
	anchor := strings.Join(strings.Fields(wanted[0]), " ")
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if anchor != "" && strings.Contains(strings.Join(strings.Fields(line), " "), anchor) {
			near := strings.Join(lines[i:min(i+len(wanted)+1, len(lines))], "\n")
			return fmt.Errorf("old was not found; it must match exactly, whitespace included. From line %d the file has:\n%s",
				i+1, plaintext.Clip(near, 2000))
		}
	}
	return errors.New("old was not found; it must match exactly, whitespace included. Read the file and copy the text from it")
}

// Diff shows the user an edit: the lines removed, then the lines added.
func Diff(removed, added string) string {
	var out strings.Builder
	for line := range strings.Lines(removed) {
		out.WriteString("-" + strings.TrimSuffix(line, "\n") + "\n")
	}
	for line := range strings.Lines(added) {
		out.WriteString("+" + strings.TrimSuffix(line, "\n") + "\n")
	}
	return out.String()
}
