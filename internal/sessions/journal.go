package sessions

import (
	"fmt"
	"slices"

	"goalpost/internal/goal/frame"
	"goalpost/internal/storage/store"
)

// The kinds of journal entry. The first group is read along the present branch. The second is
// about the user's files, which do not branch, and is read in file order.
const (
	kindItem       = "item"       // protocol.Item
	kindStep       = "step"       // protocol.Item, of a tool call that has begun
	kindTurn       = "turn"       // turnEntry
	kindAside      = "aside"      // text for the worker's next turn
	kindRecord     = "record"     // the worker's own
	kindReset      = "reset"      // the worker's own, replacing the records before it
	kindFrame      = "frame"      // frame.Frame
	kindVerdict    = "verdict"    // protocol.Verdict
	kindCheckpoint = "checkpoint" // checkpointEntry
	kindBranch     = "branch"     // null: the first entry after the conversation was rewound

	kindFiles   = "files"   // filesEntry
	kindRewind  = "rewind"  // rewindEntry, before any file is touched
	kindRewound = "rewound" // null: the last rewind has finished
)

type turnEntry struct {
	Number int `json:"number"`
}

// branch is what the journal says as of its head.
type branch struct {
	// number is the entry that began the branch, or 0 for the first.
	number int
	frame  frame.Frame
	turns  int
	// tree is the working tree as it was last observed.
	tree string
}

// readJournal reads what other processes have appended, and announces it.
func (s *Session) readJournal() error {
	first := s.journal == nil
	journal := s.journal
	if first {
		journal = store.OpenJournal(s.host.Home.JournalPath(s.ID))
	}
	known := journal.Head()
	if err := journal.Refresh(); err != nil {
		if first {
			_ = journal.Close() // only read
		}
		return err
	}
	s.journal = journal
	if journal.Head() == known && !first {
		return nil
	}
	s.dropWorker()
	if err := s.deriveBranch(); err != nil || first {
		return err
	}
	for number := max(known, s.branch.number) + 1; number <= journal.Head(); number++ {
		if kind := journal.Kind(number); kind == kindItem || kind == kindStep {
			item, err := s.itemAt(number)
			if err != nil {
				return err
			}
			s.publishItem(item)
		}
	}
	return nil
}

func (s *Session) deriveBranch() error {
	derived := branch{number: s.journal.Latest(kindBranch)}
	var turn turnEntry
	var files filesEntry
	for _, read := range []struct {
		number int
		into   any
	}{{s.latestOnBranch(kindFrame), &derived.frame}, {s.latestOnBranch(kindTurn), &turn}, {s.journal.Latest(kindFiles), &files}} {
		if read.number > 0 {
			if err := s.journal.Read(read.number, read.into); err != nil {
				return err
			}
		}
	}
	derived.turns, derived.tree = turn.Number, files.Tree
	s.branch = derived
	return nil
}

func (s *Session) latestOnBranch(wanted string) int {
	for number, kind := range s.journal.Branch(s.journal.Head()) {
		if kind == wanted {
			return number
		}
	}
	return 0
}

// record appends to the journal. If that fails, all work stops.
func (s *Session) record(kind string, value any) error {
	err := s.journal.Append(kind, value)
	if err != nil {
		err = fmt.Errorf("cannot write the journal: %w", err)
		s.fail(err)
	}
	return err
}

func (s *Session) setFrame(next frame.Frame) {
	if s.record(kindFrame, next) == nil {
		s.branch.frame = next
		s.saveLater()
	}
}

// asides returns what has happened outside the conversation since the last turn, oldest first.
func (s *Session) asides() ([]string, error) {
	var texts []string
	for number, kind := range s.journal.Branch(s.journal.Head()) {
		if kind == kindTurn {
			break
		}
		if kind == kindAside {
			texts = append(texts, "")
			if err := s.journal.Read(number, &texts[len(texts)-1]); err != nil {
				return nil, err
			}
		}
	}
	slices.Reverse(texts)
	return texts, nil
}
