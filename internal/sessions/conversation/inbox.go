package conversation

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"goalpost/internal/goal"
	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

// A Message waits in the inbox until the worker has it. It is the user's words, which are also an
// item of the conversation, or a note with no Kind, which only the worker sees.
type Message struct {
	protocol.Item
	Occasion goal.Occasion `json:"occasion,omitempty"`
	// Entry is its number in the journal, and Posted the one that it had at first, before any rewind took it along.
	Entry, Posted int `json:"-"`
}

// FromUser reports whether the message is the user's words.
func (m Message) FromUser() bool { return m.Kind == protocol.ItemUser }

// delivery says that the worker has all messages up to an entry. It is one line with the worker's
// record that holds them, so that a kill leaves both or neither.
type delivery struct {
	UpTo   int             `json:"upTo"`
	Record json.RawMessage `json:"record,omitempty"`
	Reset  bool            `json:"reset,omitzero"`
}

// inbox has the messages on the present branch that follow its last delivery.
type inbox struct {
	waiting []Message
	// taken is the entry of the last message that a running turn has taken but not yet stored.
	taken int
	// arrived, if it is not nil, is closed by the user's next words.
	arrived chan struct{}
}

func (i *inbox) waits(entry int) bool {
	return slices.ContainsFunc(i.waiting, func(m Message) bool { return m.Entry == entry })
}

// inboxAt returns the messages that waited when an entry was the head.
func (l *Log) inboxAt(head int) (waiting []Message, err error) {
	upTo, afterTurn := 0, true
	for number, kind := range l.journal.Branch(head) {
		message := Message{Entry: number, Posted: number}
		switch {
		case number <= upTo || err != nil:
			slices.Reverse(waiting)
			return waiting, err
		case kind == KindTurn:
			afterTurn = false
		case kind == kindDelivery && upTo == 0:
			var last delivery
			err = l.journal.Read(number, &last)
			upTo = last.UpTo
		case kind == kindMessage:
			err = l.journal.Read(number, &message)
			message.Attachments, message.Posted = l.Home.Absolute(message.Attachments), l.postedAt(message)
			waiting = append(waiting, message)
		case kind == kindOldNote && afterTurn:
			err = l.journal.Read(number, &message.Text)
			waiting = append(waiting, message)
		}
	}
	slices.Reverse(waiting)
	return waiting, err
}

func (l *Log) postedAt(message Message) int {
	for number := 1; number < min(l.branch.Number, message.Entry); number++ {
		var earlier Message
		if l.journal.Kind(number) == kindMessage && l.journal.Read(number, &earlier) == nil && earlier.ID == message.ID {
			return number
		}
	}
	return message.Entry
}

// enqueue stores a message as the newest that waits.
func (l *Log) enqueue(message *Message) error {
	stored := *message
	stored.Attachments = l.Home.Relative(message.Attachments)
	if err := l.append(kindMessage, stored); err != nil {
		return err
	}
	message.Entry = l.journal.Head()
	message.Posted = cmp.Or(message.Posted, message.Entry)
	l.inbox.waiting = append(l.inbox.waiting, *message)
	return nil
}

// Post stores a message durably, and only then shows it, marked as waiting. It returns it as stored.
func (l *Log) Post(message Message) (Message, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	message.ID, message.Time = store.NewID(), time.Now()
	if err := l.enqueue(&message); err != nil || !message.FromUser() {
		return message, err
	}
	_ = l.written(l.journal.Sync()) // it is stored and will be delivered, so the user must not be told to send it again
	if l.inbox.arrived != nil {
		close(l.inbox.arrived)
		l.inbox.arrived = nil
	}
	shown := message.Item
	shown.Waiting = true
	l.Announce(shown)
	return message, nil
}

// Note leaves the worker a text about something that has happened outside the conversation.
func (l *Log) Note(text string) error {
	_, err := l.Post(Message{Item: protocol.Item{Text: text}})
	return err
}

// Waiting returns the messages that the worker does not have yet, oldest first.
func (l *Log) Waiting() []Message {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.inbox.waiting)
}

// Unread reports whether any words of the user's wait.
func (l *Log) Unread() bool { return slices.ContainsFunc(l.Waiting(), Message.FromUser) }

// Arrived returns a channel that is closed once the user has said something that no turn has taken.
func (l *Log) Arrived() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	if slices.ContainsFunc(l.inbox.waiting, func(m Message) bool { return m.FromUser() && m.Entry > l.inbox.taken }) {
		closed := make(chan struct{})
		close(closed)
		return closed
	}
	if l.inbox.arrived == nil {
		l.inbox.arrived = make(chan struct{})
	}
	return l.inbox.arrived
}

// Take hands the running turn the waiting messages that it has not had, up to the first that is not
// ready. They go on waiting until the worker stores a worker.Delivery, and the next turn gets them
// again if it never does.
func (l *Log) Take(ready func(Message) bool) (taken []Message) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, message := range l.inbox.waiting {
		if message.Entry <= l.inbox.taken {
			continue
		}
		if !ready(message) {
			break
		}
		taken, l.inbox.taken = append(taken, message), message.Entry
	}
	return taken
}

// deliver stores a record of the worker's, if there is one, as holding the messages that were taken.
func (l *Log) deliver(record any, kind string) (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	entry := delivery{UpTo: l.inbox.taken, Reset: kind == kindReset}
	switch {
	case record == nil && entry.UpTo == 0:
		return nil
	case entry.UpTo == 0:
		return l.append(kind, record)
	case record != nil:
		if entry.Record, err = json.Marshal(record); err != nil {
			return err
		}
	}
	if err := l.append(kindDelivery, entry); err != nil {
		return err
	}
	before := l.inbox.waiting
	l.inbox.waiting, l.inbox.taken = slices.DeleteFunc(slices.Clone(before), func(m Message) bool { return m.Entry <= entry.UpTo }), 0
	l.announceDelivered(before)
	return nil
}

// announceDelivered shows again those of some messages that no longer wait.
func (l *Log) announceDelivered(messages []Message) {
	for _, message := range messages {
		if message.FromUser() && !l.inbox.waits(message.Entry) {
			l.Announce(message.Item)
		}
	}
}

// maxInheritedNotes bounds what a night of applies adds to the next conversation.
const maxInheritedNotes = 8

// InheritNotes gives a new conversation the notes of the project's latest, if no worker has been in that
// one, as after an apply. What cannot be read is left out: it must not keep the user from starting.
func (l *Log) InheritNotes(project string) {
	ids, err := l.Home.Sessions(project).Newest()
	if err != nil {
		return
	}
	for id := range ids {
		if latest, err := l.Home.LoadSession(id); err != nil || latest.Usage.Requests > 0 || latest.GoalID != "" {
			return
		}
		log := &Log{Home: l.Home, SessionID: id}
		_, _ = log.Refresh()
		notes := slices.DeleteFunc(log.Waiting(), Message.FromUser)
		log.Close()
		for _, note := range notes[max(len(notes)-maxInheritedNotes, 0):] {
			_ = l.Note(note.Text) // Failed has heard of it
		}
		return
	}
}
