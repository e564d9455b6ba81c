package tui

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"goalpost/protocol"
)

// completion is one row of the menu under the composer.
type completion struct {
	// text replaces what is typed.
	text, label, detail string
	// file is the project's file that a mention names. Its text replaces only the mention.
	file string
}

// completions returns the slash commands, or while attaching the files, that begin with what is typed.
func (c *composer) completions() []completion {
	typed := c.area.Value()
	if c.attaching {
		return files(typed)
	}
	if typed == c.dismissed {
		return nil
	}
	if query, mentioning := c.mention(); mentioning {
		return c.mentions.matching(query)
	}
	if !strings.HasPrefix(typed, "/") {
		return nil
	}
	var rows []completion
	for _, command := range c.commands {
		row := completion{text: "/" + command.Name, detail: command.Description}
		row.label = strings.TrimSpace(row.text + " " + command.Arguments)
		if command.Arguments != "" {
			row.text += " "
		}
		if strings.HasPrefix(row.text, typed) {
			rows = append(rows, row)
		}
	}
	return rows
}

func files(typed string) []completion {
	folder, start := filepath.Split(typed)
	entries, _ := os.ReadDir(cmp.Or(pathIn(folder), ".")) // A folder that cannot be read has nothing to offer.
	var rows []completion
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasPrefix(name, start) || start == "" && name[0] == '.' {
			continue
		}
		if entry.IsDir() {
			name += string(filepath.Separator)
		}
		rows = append(rows, completion{text: folder + name, label: name})
	}
	return rows
}

// pathIn returns a path as people type it or terminals paste it: quoted, escaped or under ~.
func pathIn(typed string) string {
	path := strings.Trim(strings.TrimSpace(typed), `'"`)
	if filepath.Separator == '/' {
		path = strings.ReplaceAll(path, `\ `, " ")
	}
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return home + path[1:]
	}
	return path
}

// pressInMenu handles a key for the open menu. Enter completes but never sends a command that was
// not typed in full, since "/goal c" must not clear the goal.
func (c *composer) pressInMenu(key string) bool {
	if !slices.Contains([]string{"up", "down", "tab", "enter", "esc"}, key) {
		return false
	}
	rows := c.completions()
	if len(rows) == 0 {
		return false
	}
	c.selected = min(c.selected, len(rows)-1)
	typedInFull := slices.ContainsFunc(rows, func(row completion) bool {
		return strings.TrimSpace(row.text) == strings.TrimSpace(c.area.Value())
	})
	switch {
	case key == "up":
		c.selected, c.moved = (c.selected+len(rows)-1)%len(rows), true
	case key == "down":
		c.selected, c.moved = (c.selected+1)%len(rows), true
	case key == "esc":
		c.dismissed = c.area.Value()
		return !c.attaching
	case key == "enter" && typedInFull && c.selected == 0:
		return false
	case key == "enter" && rows[0].file != "" && !c.moved: // "@test" may be just a word
		return false
	case rows[0].file != "":
		c.completeMention(rows[c.selected])
	default:
		c.area.SetValue(rows[c.selected].text)
		c.selected = 0
	}
	return true
}

// isCommand reports whether text begins with a slash command rather than, say, a path.
func (c *composer) isCommand(text string) bool {
	return slices.ContainsFunc(c.commands, func(command protocol.SlashCommand) bool {
		return strings.HasPrefix(text+" ", "/"+command.Name+" ")
	})
}
