package runner

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"goalpost/internal/frame"
	"goalpost/internal/store"
	"goalpost/protocol"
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
			var item protocol.Item
			if err := journal.Read(number, &item); err != nil {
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

// show stores and announces an item.
func (s *Session) show(item protocol.Item) {
	item.Time = time.Now()
	if item.ID == "" {
		item.ID = store.NewID()
	}
	switch {
	case item.Tool != nil && item.Tool.State == protocol.ToolRunning:
		_ = s.record(kindStep, item)
	case item.Tool != nil || item.Text != "" || len(item.Attachments) > 0:
		_ = s.record(kindItem, item)
	}
	s.publishItem(item)
}

// showTyped stores and announces what the user has typed. After an error nothing is shown, and the
// user still has the text.
func (s *Session) showTyped(item protocol.Item) error {
	item.Time = time.Now()
	if err := s.record(kindItem, item); err != nil {
		return err
	}
	s.publishItem(item)
	return nil
}

func (s *Session) say(kind protocol.ItemKind, format string, args ...any) {
	s.show(protocol.Item{Kind: kind, Text: fmt.Sprintf(format, args...)})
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

// History returns a page of the conversation.
func (s *Session) History(before, limit int) (protocol.HistoryPage, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.catchUp(); err != nil {
		return protocol.HistoryPage{}, err
	}
	if before < 0 || before > s.journal.Head() || limit < 0 {
		return protocol.HistoryPage{}, protocol.Invalid("before must be a cursor from an earlier page, and limit must not be negative")
	}
	if limit == 0 {
		limit = 200
	}
	// A call that has begun is shown only while the turn that made it is running.
	running := before == 0 && s.stored.Live.Busy
	if before == 0 {
		before = s.journal.Head()
	}
	var page protocol.HistoryPage
	seen := map[string]bool{}
	for number, kind := range s.journal.Branch(before) {
		running = running && kind != kindTurn
		if kind != kindItem && (kind != kindStep || !running) {
			continue
		}
		if len(page.Items) == min(limit, 1000) {
			page.Before = number
			break
		}
		var item protocol.Item
		if err := s.journal.Read(number, &item); err != nil {
			return page, err
		}
		if !seen[item.ID] {
			seen[item.ID] = true
			page.Items = append(page.Items, item)
		}
	}
	slices.Reverse(page.Items)
	return page, nil
}

// memory is a worker's part of the journal.
type memory struct{ s *Session }

func (m memory) Load() ([]json.RawMessage, error) {
	m.s.mu.Lock()
	defer m.s.mu.Unlock()
	var records []json.RawMessage
	for number, kind := range m.s.journal.Branch(m.s.journal.Head()) {
		if kind != kindRecord && kind != kindReset {
			continue
		}
		record, err := m.s.journal.Raw(number)
		if err != nil {
			return nil, err
		}
		if records = append(records, record); kind == kindReset {
			break
		}
	}
	slices.Reverse(records)
	return records, nil
}

func (m memory) Append(record any) error { return m.write(kindRecord, record) }
func (m memory) Reset(record any) error  { return m.write(kindReset, record) }

func (m memory) write(kind string, record any) error {
	m.s.mu.Lock()
	defer m.s.mu.Unlock()
	return m.s.record(kind, record)
}
