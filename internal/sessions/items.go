package sessions

import (
	"fmt"
	"slices"
	"time"

	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

// show stores and announces an item.
func (s *Session) show(item protocol.Item) {
	item.Time = time.Now()
	if item.ID == "" {
		item.ID = store.NewID()
	}
	switch {
	case item.Tool != nil && item.Tool.State == protocol.ToolRunning:
		_ = s.recordItem(kindStep, item)
	case item.Tool != nil || item.Text != "" || len(item.Attachments) > 0:
		_ = s.recordItem(kindItem, item)
	}
	s.publishItem(item)
}

// showTyped stores and announces what the user has typed. After an error nothing is shown, and the
// user still has the text.
func (s *Session) showTyped(item protocol.Item) error {
	item.Time = time.Now()
	if err := s.recordItem(kindItem, item); err != nil {
		return err
	}
	s.publishItem(item)
	return nil
}

func (s *Session) recordItem(kind string, item protocol.Item) error {
	item.Attachments = s.host.Home.Relative(item.Attachments)
	return s.record(kind, item)
}

func (s *Session) itemAt(number int) (item protocol.Item, err error) {
	err = s.journal.Read(number, &item)
	item.Attachments = s.host.Home.Absolute(item.Attachments)
	return item, err
}

func (s *Session) say(kind protocol.ItemKind, format string, args ...any) {
	s.show(protocol.Item{Kind: kind, Text: fmt.Sprintf(format, args...)})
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
		item, err := s.itemAt(number)
		if err != nil {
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
