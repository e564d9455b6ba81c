// Package conversation keeps what a session has said and done, in its journal: the items that the
// user sees, the frame, the inbox and the worker's own records.
package conversation

import (
	"cmp"
	"fmt"
	"sync"

	"goalpost/internal/goal/frame"
	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

// The kinds of journal entry. Package checkpoints adds its own.
const (
	kindItem     = "item"     // protocol.Item
	kindStep     = "step"     // protocol.Item, of a tool call that has begun
	KindTurn     = "turn"     // turnEntry
	kindMessage  = "message"  // Message
	kindDelivery = "delivery" // delivery
	kindOldNote  = "aside"    // text for the worker's next turn, in version 1
	kindRecord   = "record"   // the worker's own
	kindReset    = "reset"    // the worker's own, replacing the records before it
	kindFrame    = "frame"    // frame.Frame
	KindVerdict  = "verdict"  // protocol.Verdict
	kindBranch   = "branch"   // null: the first entry after the conversation was rewound
)

type turnEntry struct {
	Number int `json:"number"`
}

// Branch is what the journal says as of its head.
type Branch struct {
	// Number is the entry that began the branch, or 0 for the first.
	Number int
	Frame  frame.Frame
	Turns  int
}

// Log is one session's conversation. It is safe for concurrent use. Only the session's owner may write.
type Log struct {
	Home      store.Home
	SessionID string
	// Announce hears of each new or changed item, and Failed of each write that fails. Neither may
	// block or call the log.
	Announce func(protocol.Item)
	Failed   func(error)

	mu      sync.Mutex
	journal store.Journal
	open    bool
	branch  Branch
	inbox   inbox
}

// Refresh reads and announces what other processes have appended. It reports whether there was anything.
func (l *Log) Refresh() (changed bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.refresh()
}

func (l *Log) refresh() (changed bool, err error) {
	first := !l.open
	if first {
		l.journal = *store.OpenJournal(l.Home.JournalPath(l.SessionID))
	}
	known, waited := l.journal.Head(), l.inbox.waiting
	if err := l.journal.Refresh(); err != nil || !first && l.journal.Head() == known {
		return false, err
	}
	l.open = true
	if err := l.deriveBranch(); err != nil || first {
		return true, err
	}
	if l.branch.Number <= known {
		l.announceDelivered(waited)
	}
	return true, l.announceAfter(max(known, l.branch.Number))
}

func (l *Log) deriveBranch() (err error) {
	derived := Branch{Number: l.journal.Latest(kindBranch)}
	var turn turnEntry
	for kind, into := range map[string]any{kindFrame: &derived.Frame, KindTurn: &turn} {
		for number := range l.journal.OnBranch(kind) {
			if err := l.journal.Read(number, into); err != nil {
				return err
			}
			break
		}
	}
	derived.Turns = turn.Number
	l.branch, l.inbox.taken = derived, 0
	l.inbox.waiting, err = l.inboxAt(l.journal.Head())
	return err
}

// IsOpen reports whether the journal has been read, and not closed since.
func (l *Log) IsOpen() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.open
}

// Close frees the file. Reading opens it again.
func (l *Log) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = l.journal.Close() // it was synced when writing ended
	l.open = false
}

// Use gives a function the open journal, for what no other method does.
func (l *Log) Use(use func(*store.Journal) error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.open {
		if _, err := l.refresh(); err != nil {
			return err
		}
	}
	return use(&l.journal)
}

// Read decodes an entry.
func (l *Log) Read(number int, value any) error {
	return l.Use(func(j *store.Journal) error { return j.Read(number, value) })
}

// Sync makes all entries survive a power cut.
func (l *Log) Sync() error { return l.Use((*store.Journal).Sync) }

// Head returns the number of the last entry.
func (l *Log) Head() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.journal.Head()
}

// Latest returns the number of the last entry of a kind on any branch, or 0.
func (l *Log) Latest(kind string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.journal.Latest(kind)
}

// Append adds an entry and returns its number.
func (l *Log) Append(kind string, value any) (number int, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	err = l.append(kind, value)
	return l.journal.Head(), err
}

func (l *Log) append(kind string, value any) error { return l.written(l.journal.Append(kind, value)) }

func (l *Log) written(err error) error {
	if err != nil {
		err = fmt.Errorf("cannot write the journal: %w", err)
		l.Failed(err)
	}
	return err
}

// Branch returns the present branch.
func (l *Log) Branch() Branch {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.branch
}

// Rewind takes the conversation from one entry back to another. The user's words that the worker has yet to get come along.
func (l *Log) Rewind(from, to int) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	left, err := l.inboxAt(from) // which differs from the present one if a kill has cut this short before
	if err != nil {
		return err
	}
	left = append(left, l.inbox.waiting...)
	if err := l.written(l.journal.AppendAt(to, kindBranch, nil)); err != nil {
		return err
	}
	err = l.deriveBranch()
	here := map[string]bool{}
	for number := range l.journal.OnBranch(kindMessage) {
		var message Message
		err = cmp.Or(err, l.journal.Read(number, &message))
		here[message.ID] = true
	}
	for _, message := range left {
		if err == nil && message.FromUser() && !here[message.ID] {
			here[message.ID], err = true, l.enqueue(&message)
		}
	}
	return err
}

// Reframe replaces the frame with what revise makes of it.
func (l *Log) Reframe(revise func(frame.Frame) frame.Frame) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if next := revise(l.branch.Frame); l.append(kindFrame, next) == nil {
		l.branch.Frame = next
	}
}

// BeginTask gives the frame another task, which is a goal's if it has an id.
func (l *Log) BeginTask(goalID, objective string) {
	l.Reframe(func(f frame.Frame) frame.Frame { return f.NewTask(goalID, objective) })
}

// ResumeTask returns to a goal, with the subgoal and to-dos that it last had on this branch. A fork's copy
// of a goal has another id, so one with no frame of its own takes that of a goal with its objective.
func (l *Log) ResumeTask(goalID, objective string) {
	if l.Branch().Frame.GoalID == goalID {
		return
	}
	l.Reframe(func(now frame.Frame) (resumed frame.Frame) {
		for number := range l.journal.OnBranch(kindFrame) {
			var then frame.Frame
			if l.journal.Read(number, &then) != nil || then.GoalID == "" {
				continue
			}
			if then.GoalID == goalID {
				resumed = then
				break
			} else if resumed.GoalID == "" && then.Goal == objective {
				resumed = then
			}
		}
		resumed.GoalID, resumed.Goal, resumed.Constraints = goalID, objective, now.Constraints
		return resumed
	})
}

// BeginTurn numbers a new turn. Messages that an earlier one took and never stored are its to take.
func (l *Log) BeginTurn() (turn int, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.append(KindTurn, turnEntry{Number: l.branch.Turns + 1}); err != nil {
		return 0, err
	}
	l.branch.Turns++
	l.inbox.taken = 0
	return l.branch.Turns, nil
}
