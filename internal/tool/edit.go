package tool

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"goalpost/internal/plaintext"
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
		if strings.Contains(a.Content, "[redacted]") && in.Redact(string(old)) != string(old) {
			return Result{}, errors.New("the file holds a secret that you were shown as [redacted], and this would erase it. Use edit")
		}
		return Result{Text: verb + in.display(path), shown: Diff("", a.Content)},
			in.save(path, storedLike(old, a.Content), info)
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
		text, count, err := replace(text, a)
		if err != nil {
			return Result{}, err
		}
		if data, err = stored.encode(text); err != nil {
			return Result{}, err
		}
		result := Result{Text: "Edited " + in.display(path), shown: Diff(a.Old, a.New)}
		if count > 1 {
			result.Text += fmt.Sprintf(" in %d places", count)
		}
		return result, in.save(path, data, info)
	})
}

// replace matches whatever the line ends are. New text gets those of the line that it starts on,
// and the rest of the file keeps its own.
func replace(text string, a editArguments) (string, int, error) {
	plain := toLF(text)
	count := strings.Count(plain, a.Old)
	switch {
	case count == 0:
		return "", 0, notFound(plain, a.Old)
	case count > 1 && !a.All:
		return "", 0, fmt.Errorf("old occurs %d times. Add lines around it until it is unique, or set all", count)
	}
	var out strings.Builder
	at := 0 // the offset in text of what is left of plain
	advance := func(plainBytes int) {
		for range plainBytes {
			if strings.HasPrefix(text[at:], "\r\n") {
				at++
			}
			at++
		}
	}
	mixed := len(plain) < len(text)
	for range count {
		before, after, _ := strings.Cut(plain, a.Old)
		start := at
		advance(len(before))
		out.WriteString(text[start:at])
		if mixed && strings.Contains(a.New, "\n") && endsInCRLF(text, at) {
			out.WriteString(toCRLF(a.New))
		} else {
			out.WriteString(a.New)
		}
		advance(len(a.Old))
		plain = after
	}
	return out.String() + text[at:], count, nil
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
