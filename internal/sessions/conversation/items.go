package conversation

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

// Show stores and announces an item. What cannot be stored is not announced.
func (l *Log) Show(item protocol.Item) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.show(item)
}

// Say shows a notice or a warning.
func (l *Log) Say(kind protocol.ItemKind, format string, args ...any) {
	_ = l.Show(protocol.Item{Kind: kind, Text: fmt.Sprintf(format, args...)}) // Failed has heard of it
}

func (l *Log) show(item protocol.Item) (err error) {
	item.ID, item.Time = cmp.Or(item.ID, store.NewID()), time.Now()
	stored := item
	stored.Attachments = l.Home.Relative(item.Attachments)
	switch {
	case item.Tool != nil && item.Tool.State == protocol.ToolRunning:
		err = l.append(kindStep, stored)
	case item.Tool != nil || item.Text != "" || len(item.Attachments) > 0:
		err = l.append(kindItem, stored)
	}
	if err == nil || item.Kind != protocol.ItemUser { // a client must still end what it has begun to draw
		l.Announce(item)
	}
	return err
}

func (l *Log) itemAt(number int) (item protocol.Item, err error) {
	err = l.journal.Read(number, &item)
	item.Attachments, item.Waiting = l.Home.Absolute(item.Attachments), l.inbox.waits(number)
	return item, err
}

func (l *Log) announceAfter(known int) error {
	for number := known + 1; number <= l.journal.Head(); number++ {
		if kind := l.journal.Kind(number); kind == kindItem || kind == kindStep || kind == kindMessage {
			item, err := l.itemAt(number)
			if err != nil {
				return err
			}
			if item.Kind != "" {
				l.Announce(item)
			}
		}
	}
	return nil
}

// InterruptCalls marks the tool calls that a lost process left running, and returns them.
func (l *Log) InterruptCalls() (calls []protocol.ToolStep) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var running []protocol.Item
	seen := map[string]bool{}
	for number := range l.journal.OnBranch(kindStep, kindItem, KindTurn) {
		if l.journal.Kind(number) == KindTurn {
			break
		}
		if item, err := l.itemAt(number); err == nil && item.Tool != nil && !seen[item.ID] {
			if seen[item.ID] = true; item.Tool.State == protocol.ToolRunning {
				running = append(running, item)
			}
		}
	}
	for _, item := range slices.Backward(running) {
		item.Tool.State = protocol.ToolInterrupted
		calls = append(calls, *item.Tool)
		_ = l.show(item) // Failed has heard of it
	}
	return calls
}

// History returns a page of the conversation. A call that has only begun is shown if the session is busy with it.
func (l *Log) History(before, limit int, busy bool) (page protocol.HistoryPage, err error) {
	err = l.Use(func(journal *store.Journal) error {
		if before < 0 || before > journal.Head() || limit < 0 {
			return protocol.Invalid("before must be a cursor from an earlier page, and limit must not be negative")
		}
		running, seen := before == 0 && busy, map[string]bool{}
		for number, kind := range journal.Branch(cmp.Or(before, journal.Head())) {
			running = running && kind != KindTurn
			if kind != kindItem && kind != kindMessage && (kind != kindStep || !running) {
				continue
			}
			if len(page.Items) == min(cmp.Or(limit, 200), 1000) {
				page.Before = number
				break
			}
			item, err := l.itemAt(number)
			if err != nil {
				return err
			}
			if item.Kind != "" && !seen[item.ID] {
				seen[item.ID] = true
				page.Items = append(page.Items, item)
			}
		}
		return nil
	})
	slices.Reverse(page.Items)
	return page, err
}
