package tui

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"

	"goalpost/internal/ui/paint"
	"goalpost/protocol"
)

// maxDraftRows is the most that the text area itself can hold.
const maxDraftRows = 10000

// mode is what the composer's text is taken for.
type mode int

const (
	messageMode mode = iota
	goalMode
	editMode
)

// draft is what the user has written and attached.
type draft struct {
	text string
	// typed is text as the composer showed it, with marks for long pastes.
	typed string
	// attachments are absolute paths.
	attachments []string
	mode        mode
	// confirmed says that the user has agreed to drop the present goal for it.
	confirmed bool
}

// command returns the draft as session/send takes it.
func (d draft) command() string {
	return map[mode]string{goalMode: "/goal -- ", editMode: "/goal edit -- "}[d.mode] + d.text
}

func (d draft) uploads() []protocol.Upload {
	uploads := make([]protocol.Upload, len(d.attachments))
	for i, path := range d.attachments {
		uploads[i].Path = path
	}
	return uploads
}

// composer is the send box, with its modes, completions and history.
type composer struct {
	area        textarea.Model
	pastes      heldPastes
	attachments []string
	mode        mode
	// attaching says that the box holds a file's path, while the draft's text waits in parked.
	attaching bool
	parked    string
	// complaint says why the path cannot be attached.
	complaint string

	commands []protocol.SlashCommand
	mentions mentions
	// selected is the chosen completion. The menu stays hidden while the text is dismissed.
	selected  int
	moved     bool
	dismissed string
	history   history
}

func newComposer(palette paint.Palette) composer {
	area := textarea.New()
	area.ShowLineNumbers, area.DynamicHeight = false, true
	area.CharLimit, area.MaxWidth, area.MaxContentHeight = 0, 0, maxDraftRows
	area.KeyMap.InsertNewline.SetKeys("ctrl+j", "alt+enter", "shift+enter")
	area.SetVirtualCursor(false)
	styles := textarea.Styles{Cursor: textarea.CursorStyle{Shape: tea.CursorBar, Blink: true}}
	styles.Focused.Placeholder = styles.Focused.Placeholder.Faint(bool(palette))
	styles.Focused.Selection = styles.Focused.Selection.Reverse(true)
	area.SetStyles(styles)
	area.SetPromptFunc(2, func(line textarea.PromptInfo) string {
		if line.LineNumber == 0 {
			return "› "
		}
		return "  "
	})
	area.Focus()
	return composer{area: area}
}

// fit lets the box grow to a third of the window.
func (c *composer) fit(width, height int) {
	if rows := max(height/3, 1); rows != c.area.MaxHeight || c.area.Width() != max(width-2, 1) {
		c.area.MaxHeight = rows
		c.area.SetWidth(width)
	}
}

// idle reports whether nothing is being written.
func (c *composer) idle() bool { return c.area.Value() == "" && !c.attaching }

func (c *composer) edit(msg tea.Msg) tea.Cmd {
	before := c.area.Value()
	area, cmd := c.area.Update(msg)
	if c.area = area; c.area.Value() != before {
		c.selected, c.moved, c.complaint, c.dismissed = 0, false, "", ""
	}
	return cmd
}

// press handles the keys that concern only the composer, and reports whether this was one.
func (c *composer) press(key string) bool {
	switch {
	case key == "ctrl+t" && !c.attaching:
		c.attaching, c.parked = true, c.area.Value()
		c.area.Reset()
	case c.attaching && key == "enter":
		c.attach(c.area.Value())
	case c.attaching && (key == "esc" || key == "ctrl+c" || key == "ctrl+t"):
		c.stopAttaching()
	case c.attaching:
		return false
	case key == "esc" && c.mode == editMode:
		c.discard()
		c.mode = messageMode
	case (key == "ctrl+g" || key == "esc") && c.mode != messageMode:
		c.mode = messageMode
	case key == "ctrl+g":
		c.mode = goalMode
	case key == "backspace" && c.idle() && len(c.attachments) > 0:
		c.attachments = c.attachments[:len(c.attachments)-1]
	case key == "up" && c.area.Line() == 0 && c.area.LineInfo().RowOffset == 0:
		c.recall(-1)
	case key == "down" && c.onLastRow():
		c.recall(1)
	default:
		return false
	}
	return true
}

func (c *composer) onLastRow() bool {
	line := c.area.LineInfo()
	return c.area.Line() == c.area.LineCount()-1 && line.RowOffset >= line.Height-1
}

func (c *composer) recall(direction int) {
	if text, moved := c.history.move(direction, c.area.Value()); moved {
		c.area.SetValue(text)
		c.dismissed = text // Or the menu would take over the arrow keys.
	}
}

func (c *composer) attach(typed string) {
	path, err := filepath.Abs(pathIn(typed))
	if err == nil {
		var info os.FileInfo
		if info, err = os.Stat(path); err == nil && info.IsDir() {
			c.complaint = path + " is a folder"
			return
		}
	}
	if err != nil {
		c.complaint = err.Error()
		return
	}
	c.add(path)
	c.stopAttaching()
}

func (c *composer) add(path string) {
	if !slices.Contains(c.attachments, path) {
		c.attachments = append(c.attachments, path)
	}
}

func (c *composer) stopAttaching() {
	if c.attaching {
		c.area.SetValue(c.parked)
	}
	c.attaching, c.parked, c.complaint = false, "", ""
}

// take empties the composer and returns what it held, unless that is blank.
func (c *composer) take() (draft, bool) {
	typed := strings.TrimSpace(c.area.Value())
	text := strings.TrimSpace(c.pastes.expand(typed))
	if text == "" {
		return draft{}, false
	}
	d := draft{text: text, typed: typed, attachments: c.attachments}
	if !c.isCommand(text) {
		d.mode = c.mode
	}
	c.discard()
	c.attachments, c.mode = nil, messageMode
	return d, true
}

// takeWords empties the box for a card's choice. Attachments stay, since an answer takes none.
func (c *composer) takeWords() draft {
	attachments := c.attachments
	d, _ := c.take()
	c.attachments, d.attachments = attachments, nil
	return d
}

// discard empties the box. The history can bring its text back.
func (c *composer) discard() {
	c.history.remember(c.area.Value())
	c.area.Reset()
}

// restore puts drafts back, ahead of whatever has been typed since.
func (c *composer) restore(drafts ...draft) {
	c.stopAttaching()
	var texts []string
	for _, d := range drafts {
		texts = append(texts, d.typed)
		c.attachments = append(c.attachments, d.attachments...)
		c.mode = max(c.mode, d.mode)
	}
	texts = slices.DeleteFunc(append(texts, c.area.Value()), func(text string) bool { return text == "" })
	c.area.SetValue(strings.Join(texts, "\n"))
	c.dismissed = c.area.Value()
}

// history is what was sent, oldest first.
type history struct {
	entries []string
	// back counts the steps from the present, whose text waits in unsent.
	back   int
	unsent string
}

func (h *history) remember(text string) {
	if text != "" {
		h.entries = append(slices.DeleteFunc(h.entries, func(old string) bool { return old == text }), text)
	}
	h.back = 0
}

func (h *history) move(direction int, present string) (text string, moved bool) {
	back := h.back - direction
	if back < 0 || back > len(h.entries) {
		return "", false
	}
	if h.back == 0 {
		h.unsent = present
	}
	if h.back = back; back == 0 {
		return h.unsent, true
	}
	return h.entries[len(h.entries)-back], true
}
