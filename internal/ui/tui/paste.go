package tui

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"goalpost/internal/text/describe"
	"goalpost/internal/text/plaintext"
)

// A longer paste is held aside.
const (
	inlinePasteLines = 20
	inlinePasteBytes = 4000
)

// heldPastes are pairs of a mark in the composer and the text that it stands for. The text area
// would turn tabs into spaces, drop lines past its limit and be slow to edit.
type heldPastes []string

// shorten returns text as it is or, if the text area is no place for it, a new mark.
func (h *heldPastes) shorten(text string) string {
	lines := strings.Count(strings.TrimRight(text, "\n"), "\n") + 1
	if lines <= inlinePasteLines && len(text) <= inlinePasteBytes && (lines == 1 || !strings.Contains(text, "\t")) {
		return text
	}
	mark := fmt.Sprintf("[paste %d: %s]", len(*h)/2+1, describe.Count(lines, "line"))
	*h = append(*h, mark, text)
	return mark
}

func (h *heldPastes) expand(typed string) string { return strings.NewReplacer(*h...).Replace(typed) }

// paste inserts text. The path of an image, which is what a terminal pastes for a dropped file,
// is attached instead.
func (c *composer) paste(text string) {
	path := pathIn(text)
	isImage := slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp"}, strings.ToLower(filepath.Ext(path)))
	if _, err := os.Stat(path); err == nil && isImage && filepath.IsAbs(path) {
		c.attach(path)
		return
	}
	c.edit(tea.PasteMsg{Content: c.pastes.shorten(plaintext.Clean(text))})
}
