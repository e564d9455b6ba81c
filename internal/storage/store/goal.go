package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"goalpost/internal/goal"
	"goalpost/protocol"
)

type goalFile struct {
	Versioned
	goal.State
	// Outgrown is stored in place of the state's.
	Outgrown criteriaSets `json:"outgrown,omitempty"`
}

type criteriaSets [][]protocol.CriterionSpec

// UnmarshalJSON also reads a single set, which is what was stored at first.
func (sets *criteriaSets) UnmarshalJSON(data []byte) error {
	var single []protocol.CriterionSpec
	if json.Unmarshal(data, &single) == nil && len(single) > 0 && single[0].ID != "" {
		*sets = criteriaSets{single}
		return nil
	}
	return json.Unmarshal(data, (*[][]protocol.CriterionSpec)(sets))
}

// Newest is 3. Earlier versions lack some fields, which then read as empty.
func (goalFile) Newest() int { return 3 }

func (h Home) goalPath(id string) string { return filepath.Join(h.GoalDir(id), "goal.json") }

// SaveGoal stores a goal's state.
func (h Home) SaveGoal(state *goal.State) error {
	file := goalFile{Versioned{goalFile{}.Newest()}, *state, state.Outgrown}
	file.Root = h.relativeRoot(file.Root)
	file.Attachments, file.Note.Attachments = h.Relative(file.Attachments), h.Relative(file.Note.Attachments)
	return WriteJSON(h.goalPath(state.ID), file)
}

// LoadGoal returns a goal's state as it was last stored.
func (h Home) LoadGoal(id string) (*goal.State, error) {
	var file goalFile
	if err := ReadJSON(h.goalPath(id), &file); err != nil {
		return nil, ErrorOfGoal(id, err)
	}
	known := file.Active() || file.Stopped() || file.Status == protocol.StatusComplete
	if file.ID != id || !validID(file.SessionID) || !known || file.Stopped() != (file.Reason != nil) {
		return nil, ErrorOfGoal(id, unreadable("%s is damaged: its ids, status and reason do not agree", h.goalPath(id)))
	}
	file.Root, file.State.Outgrown = h.absoluteRoot(file.Root), file.Outgrown
	file.Attachments, file.Note.Attachments = h.Absolute(file.Attachments), h.Absolute(file.Note.Attachments)
	return &file.State, nil
}

// GoalStamp changes whenever the goal is stored.
func (h Home) GoalStamp(id string) Stamp { return stamp(h.goalPath(id)) }

// FindGoal returns the id of the one goal whose id starts with prefix.
func (h Home) FindGoal(prefix string) (string, error) {
	prefix = strings.ToLower(strings.TrimSpace(prefix))
	var matches []string
	if validID(prefix) {
		if h.GoalStamp(prefix).info != nil {
			return prefix, nil
		}
		names, err := listNames(filepath.Join(string(h), "goals"))
		if err != nil {
			return "", err
		}
		for _, name := range names {
			if strings.HasPrefix(name, prefix) && validID(name) && h.GoalStamp(name).info != nil {
				matches = append(matches, name)
			}
		}
	}
	switch len(matches) {
	case 0:
		return "", fmt.Errorf("goal %q was %w", prefix, ErrNotFound)
	case 1:
		return matches[0], nil
	}
	return "", fmt.Errorf("%d goals have an id that starts with %q: give more of it", len(matches), prefix)
}

func listNames(dir string) ([]string, error) {
	folder, err := os.Open(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return folder.Readdirnames(0)
}

// RemoveGoal deletes a goal's directory. Its state goes first, so a kill leaves no half goal.
func (h Home) RemoveGoal(id string) error {
	if !validID(id) {
		return fmt.Errorf("goal %q was %w", id, ErrNotFound)
	}
	if err := os.Remove(h.goalPath(id)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.RemoveAll(h.GoalDir(id))
}

func (h Home) asideDir(sessionID string) string {
	return filepath.Join(h.SessionDir(sessionID), "cleared")
}

// SetGoalAside moves a goal's directory into its session's, in place of any earlier one. It is then no goal.
func (h Home) SetGoalAside(id, sessionID string) error {
	if err := os.RemoveAll(h.asideDir(sessionID)); err != nil {
		return err
	}
	return os.Rename(h.GoalDir(id), h.asideDir(sessionID))
}

// RemoveLeftovers deletes what the killed checks of a goal have written since it was set aside.
func (h Home) RemoveLeftovers(id string) error {
	if h.GoalStamp(id).info != nil {
		return nil // it has been brought back
	}
	return h.RemoveGoal(id)
}

// BringGoalBack returns the goal that a session has set aside to its place.
func (h Home) BringGoalBack(sessionID string) (*goal.State, error) {
	var file goalFile
	err := ReadJSON(filepath.Join(h.asideDir(sessionID), "goal.json"), &file)
	if err == nil {
		err = h.RemoveLeftovers(file.ID)
	}
	if err == nil {
		err = os.Rename(h.asideDir(sessionID), h.GoalDir(file.ID))
	}
	if err != nil {
		return nil, err
	}
	return h.LoadGoal(file.ID)
}

// CopyGoalFiles copies a goal's directory for a new id. The copy is no goal until it is saved.
func (h Home) CopyGoalFiles(from, to string) error {
	return os.CopyFS(h.GoalDir(to), settledFiles{os.DirFS(h.GoalDir(from))})
}

// settledFiles is a goal's directory without its state, or the drafts that its owner is writing.
type settledFiles struct{ fs.FS }

func (s settledFiles) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(s.FS, name)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return name == "." && (entry.Name() == "goal.json" || strings.HasSuffix(entry.Name(), draftSuffix))
	}), err
}

// ReportPath returns the path of a goal's last report.
func (h Home) ReportPath(id string) string { return filepath.Join(h.GoalDir(id), "report.md") }
