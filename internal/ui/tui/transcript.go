package tui

import (
	"slices"
	"strings"

	"goalpost/internal/ui/paint"
	"goalpost/protocol"
)

// transcript is the conversation and the window onto it. An entry is laid out once for each
// width, and only the rows in the window are joined, so a long history costs little to redraw.
type transcript struct {
	palette paint.Palette
	entries []*entry
	byID    map[string]*entry
	// before is the cursor of the page before the first entry, or 0.
	before int
	// detailed shows all that tools printed, and whole reports.
	detailed bool

	place place
	// top, rows, width and height are as they were last drawn.
	top, rows     int
	width, height int
}

// place says what the window holds on to as rows are added.
type place int

const (
	atEnd place = iota
	// atCard is atEnd, but keeps the start of a long card in view.
	atCard
	atTop
)

type entry struct {
	item protocol.Item
	// streamed is the text so far of an item that is still being written.
	streamed *strings.Builder
	// ofUser marks the tool call of the user's own !command, whose output is the point.
	ofUser bool
	// rows is nil until the entry is laid out.
	rows []string
}

func (t *transcript) reset(page protocol.HistoryPage) {
	t.entries, t.byID, t.before, t.place = nil, nil, page.Before, atEnd
	for _, item := range page.Items {
		t.put(item)
	}
}

// prepend adds an earlier page without moving what is in the window.
func (t *transcript) prepend(page protocol.HistoryPage) {
	later, rows := t.entries, t.layOut()
	t.entries, t.before = nil, page.Before
	for _, item := range page.Items {
		if t.byID[item.ID] == nil {
			t.put(item)
		}
	}
	t.entries = append(t.entries, later...)
	t.top += t.layOut() - rows
}

func (t *transcript) entry(id string) *entry {
	if t.byID == nil {
		t.byID = map[string]*entry{}
	}
	if t.byID[id] == nil {
		e := &entry{streamed: &strings.Builder{}}
		if n := len(t.entries); n > 0 {
			last := t.entries[n-1].item
			e.ofUser = last.Kind == protocol.ItemUser && strings.HasPrefix(last.Text, "!")
		}
		t.byID[id], t.entries = e, append(t.entries, e)
	}
	return t.byID[id]
}

// put adds an item, or replaces the one with its id. A reply begins, and begins again after a
// failed attempt, as an item with no text.
func (t *transcript) put(item protocol.Item) {
	e := t.entry(item.ID)
	e.item, e.streamed, e.rows = item, nil, nil
	if item.Kind == protocol.ItemAssistant && item.Text == "" {
		e.streamed = &strings.Builder{}
	}
}

// extend adds to an item that is being written. A chunk for a finished one is old news.
func (t *transcript) extend(chunk protocol.TextChunk) {
	if e := t.entry(chunk.ItemID); e.streamed != nil {
		e.streamed.WriteString(chunk.Text)
		e.item, e.rows = protocol.Item{ID: chunk.ItemID, Kind: protocol.ItemAssistant, Text: e.streamed.String()}, nil
	}
}

// addLocal shows something that is not part of the stored conversation.
func (t *transcript) addLocal(kind protocol.ItemKind, text string) {
	t.entries = append(t.entries, &entry{item: protocol.Item{Kind: kind, Text: text}})
}

func (t *transcript) toggleDetail() {
	t.detailed, t.place = !t.detailed, atEnd
	t.forgetLayout()
}

func (t *transcript) forgetLayout() {
	for _, e := range t.entries {
		e.rows = nil
	}
}

func (t *transcript) toEnd()  { t.place = atEnd }
func (t *transcript) toCard() { t.place = atCard }

// scroll moves the window, and reports whether it has reached the first row.
func (t *transcript) scroll(rows int) bool {
	t.top, t.place = max(t.top+rows, 0), atTop
	if t.top >= t.rows-t.height {
		t.place = atEnd
	}
	return rows < 0 && t.top == 0
}

// below counts the rows under the window.
func (t *transcript) below() int { return max(t.rows-t.top-t.height, 0) }

// layOut lays out the entries that need it, and returns the number of rows in all of them.
func (t *transcript) layOut() int {
	total, afterTool := 0, false
	for _, e := range t.entries {
		isTool := e.item.Kind == protocol.ItemTool
		if e.rows == nil {
			e.rows = append([]string{}, t.draw(e)...)
			if len(e.rows) > 0 && (!isTool || !afterTool) {
				e.rows = slices.Insert(e.rows, 0, "")
			}
		}
		if len(e.rows) > 0 {
			total, afterTool = total+len(e.rows), isTool
		}
	}
	return total
}

// window returns exactly height rows of head, the entries and card, in that order.
func (t *transcript) window(width, height int, head, card []string) []string {
	if width != t.width {
		t.forgetLayout()
	}
	t.width, t.height = width, height
	t.rows = len(head) + t.layOut() + len(card)
	switch last := max(t.rows-height, 0); t.place {
	case atEnd:
		t.top = last
	case atCard:
		t.top = min(last, t.rows-len(card)+1) // A card begins with a blank row.
	case atTop:
		t.top = min(last, t.top)
	}

	shown, skip := make([]string, 0, height), t.top
	add := func(rows []string) {
		from := min(skip, len(rows))
		skip -= from
		shown = append(shown, rows[from:min(len(rows), from+height-len(shown))]...)
	}
	add(head)
	for _, e := range t.entries {
		add(e.rows)
	}
	add(card)
	return append(shown, make([]string, height-len(shown))...)
}
