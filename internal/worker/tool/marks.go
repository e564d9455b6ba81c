package tool

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"goalpost/internal/guard/secret"
	"goalpost/internal/model"
)

// A model is shown secret.Mark in place of a secret, and may copy it like any other text. Where it
// is copied within a file, the secret is put back. Anywhere else it is refused.

var errStrayMark = errors.New("nothing was changed: " + secret.Mark + " is what you are shown in place of a secret, and writing it " +
	"would not write the secret. Have the code read the value from where it is kept, or copy it with a command. " +
	`If you do mean that very text, repeat the call with "literal": true`)

func isLiteral(call model.ToolCall) bool {
	var given struct{ Literal bool }
	return strings.Contains(call.Arguments, secret.Mark) && json.Unmarshal([]byte(call.Arguments), &given) == nil && given.Literal
}

// doubtsMarks reports whether a mark from the model may stand for a secret.
func (in invocation) doubtsMarks() bool {
	return !in.literal && (in.InheritsMarks || in.Secrets().HasBlanked())
}

// checkMarks refuses a mark in a command or a check, which could write it anywhere.
func (in invocation) checkMarks(call model.ToolCall, planned step) error {
	mayWrite := call.Name == "bash" && planned.changes || call.Name == "goal_criteria"
	if mayWrite && strings.Contains(call.Arguments, secret.Mark) && in.doubtsMarks() {
		return errStrayMark
	}
	return nil
}

// restore returns the text that is to replace a part of a view, with the secrets back in it.
func (in invocation) restore(view secret.View, start, end int, text string) (string, error) {
	restored, strays, err := view.Restore(start, end, text)
	if err != nil {
		return "", fmt.Errorf("nothing was changed: %w. Use edit, on one of them at a time", err)
	}
	if strays > 0 && in.doubtsMarks() {
		return "", errStrayMark
	}
	return restored, nil
}

// withheldNote tells of the secret variables that a failed command or its output names.
func (b *Box) withheldNote(text string) string {
	words := strings.FieldsFunc(text, func(c rune) bool { return c != '_' && !unicode.IsLetter(c) && !unicode.IsDigit(c) })
	var names []string
	for _, pair := range b.Shell.Withheld() {
		if name, _, _ := strings.Cut(pair, "="); slices.Contains(words, name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "\n[Commands do not get the user's secret variables, here " + strings.Join(names, ", ") +
		". Only the user can pass one on, by naming it under [permissions] env in config.toml.]"
}
