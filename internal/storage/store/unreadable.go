package store

import (
	"errors"
	"fmt"
)

// UnreadableError says that a stored file is damaged, or is from a newer Goalpost. The file is left as it is.
type UnreadableError struct {
	// GoalID names the goal that cannot be used because of it, if that is known.
	GoalID string
	text   string
}

func (e *UnreadableError) Error() string {
	if e.GoalID == "" {
		return e.text
	}
	return fmt.Sprintf("%s. To give up this goal, run `goalpost goal clear %s`", e.text, e.GoalID)
}

func unreadable(format string, args ...any) error {
	return &UnreadableError{text: fmt.Sprintf(format, args...)}
}

// ErrorOfGoal ties an UnreadableError to the goal that needs the file. Other errors pass through.
func ErrorOfGoal(id string, err error) error {
	if cause, is := errors.AsType[*UnreadableError](err); is {
		return &UnreadableError{GoalID: id, text: cause.text}
	}
	return err
}

func checkVersion(path string, version, newest int) error {
	switch {
	case version > newest:
		return unreadable("%s is in format %d, from a newer Goalpost (this one reads %d): upgrade to open it", path, version, newest)
	case version < Version:
		return unreadable("%s is damaged: it has no format version", path)
	}
	return nil
}
