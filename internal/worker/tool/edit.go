package tool

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"goalpost/internal/guard/secret"
	"goalpost/internal/worker/tool/revise"
)

func (in invocation) write(a struct{ Path, Content string }) (step, error) {
	return in.fileStep(a.Path, true, func(_ context.Context, path string) (Result, error) {
		old, info, err := in.loadToChange(path)
		verb := "Replaced "
		if errors.Is(err, fs.ErrNotExist) {
			verb = "Created "
		} else if err != nil {
			return Result{}, err
		}
		data, err := in.rewritten(old, a.Content)
		if err != nil {
			return Result{}, err
		}
		return Result{Text: verb + in.display(path), shown: Diff("", a.Content)}, in.save(path, data, info)
	})
}

// loadToChange refuses a file that someone else has changed since the model saw it.
func (b *Box) loadToChange(path string) ([]byte, fs.FileInfo, error) {
	data, info, err := load(path)
	if err == nil {
		err = b.seen.check(path, data)
	}
	return data, info, err
}

// rewritten encodes text as the file that it replaces was, since a model sees neither encodings
// nor line ends nor secrets. Where that cannot be done it is UTF-8.
func (in invocation) rewritten(old []byte, text string) (data []byte, err error) {
	oldText, stored, err := decode(old)
	if err != nil {
		oldText, stored = "", encoding{} // A file that is not text was never shown.
	}
	plain := revise.ToLF(oldText)
	if strings.Contains(text, secret.Mark) {
		view := in.Secrets().View(plain)
		if text, err = in.restore(view, 0, len(view.Text), text); err != nil {
			return nil, err
		}
	}
	text = revise.Apply(oldText, []revise.Change{{End: len(plain), Text: text}})
	if stored.mark != "" {
		text = strings.TrimPrefix(text, byteOrderMark)
	}
	if data, err := stored.encode(text); err == nil {
		return data, nil
	}
	return []byte(text), nil
}

// revised returns a file's bytes with the changes that locate finds in its text, where all line ends are \n.
func revised(data []byte, locate func(plain string) ([]revise.Change, error)) ([]byte, error) {
	text, stored, err := decode(data)
	if err != nil {
		return nil, err
	}
	changes, err := locate(revise.ToLF(text))
	if err != nil {
		return nil, err
	}
	return stored.encode(revise.Apply(text, changes))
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
	a.Old, a.New = revise.ToLF(a.Old), revise.ToLF(a.New)
	switch a.Old {
	case "":
		return step{title: a.Path}, errors.New("old is empty. Give the text to replace, or create the file with write")
	case a.New:
		return step{title: a.Path}, errors.New("old and new are the same, so nothing would change")
	}
	return in.fileStep(a.Path, true, func(_ context.Context, path string) (Result, error) {
		data, info, err := in.loadToChange(path)
		if err != nil {
			return Result{}, err
		}
		result := Result{Text: "Edited " + in.display(path)}
		data, err = revised(data, func(plain string) ([]revise.Change, error) {
			view, changes, err := in.locate(plain, a)
			if err != nil {
				return nil, err
			}
			first := changes[0]
			old := view.Text[first.Start:first.End]
			if result.shown = Diff(old, first.Text); len(changes) > 1 {
				result.Text += fmt.Sprintf(" in %d places", len(changes))
			} else if old != a.Old {
				result.Text += " at " + revise.Lines(view.Text, []int{first.Start}) +
					", where old differed only in white space or look-alike characters. The file's indentation was followed."
			}
			return in.unmasked(view, changes)
		})
		if err != nil {
			return Result{}, err
		}
		return result, in.save(path, data, info)
	})
}

// locate finds an edit's places in the file as it was shown, so that none lies within a secret. A
// model that quotes a secret itself, having written it, is understood too.
func (in invocation) locate(plain string, a editArguments) (view secret.View, changes []revise.Change, err error) {
	view = secret.Plain(plain)
	places := view.Places(a.Old)
	if len(places) != 1 || strings.Contains(a.Old, secret.Mark) {
		shown := in.Secrets().View(plain)
		if visible := shown.Places(a.Old); len(visible) > 0 {
			view, places = shown, visible
		} else if len(places) == 0 {
			loose, ok := revise.Loosely(shown.Text, a.Old, a.New)
			if !ok || !slices.Contains(shown.Places(shown.Text[loose.Start:loose.End]), loose.Start) {
				return view, nil, errors.New("old was not found. " + revise.Hint(shown.Text, a.Old))
			}
			return shown, []revise.Change{loose}, nil
		}
	}
	if len(places) > 1 && !a.All {
		return view, nil, fmt.Errorf("old occurs %d times, at %s. Add lines around it until it is unique, or set all",
			len(places), revise.Lines(view.Text, places))
	}
	for _, at := range places {
		changes = append(changes, revise.Change{Start: at, End: at + len(a.Old), Text: a.New})
	}
	return view, changes, nil
}

// unmasked turns changes to a view into changes to the text behind it.
func (in invocation) unmasked(view secret.View, changes []revise.Change) ([]revise.Change, error) {
	for i, c := range changes {
		text, err := in.restore(view, c.Start, c.End, c.Text)
		if err != nil {
			return nil, err
		}
		changes[i] = revise.Change{Start: view.Original(c.Start), End: view.Original(c.End), Text: text}
	}
	return changes, nil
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
