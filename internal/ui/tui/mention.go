package tui

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"goalpost/protocol"
)

const maxMentionRows = 50

// mentions completes "@name" from the project's files.
type mentions struct {
	// root is the folder that the files are relative to.
	root  string
	files []string
	// asked says that the files have been asked for since the present mention began.
	asked bool
	// rows are those for query. Every frame draws them, and a project may have 100,000 files.
	query string
	rows  []completion
}

// mention returns what follows the @ of the word that ends at the cursor.
func (c *composer) mention() (query string, mentioning bool) {
	if c.attaching || strings.HasPrefix(c.area.Value(), "!") {
		return "", false
	}
	line := []rune(strings.Split(c.area.Value(), "\n")[c.area.Line()])
	end := min(c.area.Column(), len(line))
	start := end
	for start > 0 && !unicode.IsSpace(line[start-1]) {
		start--
	}
	return strings.CutPrefix(string(line[start:end]), "@")
}

// matching returns the files whose path holds query, in any letter case. Those that it begins the name of come first.
func (m *mentions) matching(query string) []completion {
	if query = strings.ToLower(query); m.rows != nil && query == m.query {
		return m.rows
	}
	var named, others []string
	for _, file := range m.files {
		switch lower := strings.ToLower(file); {
		case strings.HasPrefix(path.Base(lower), query):
			named = append(named, file)
		case strings.Contains(lower, query):
			others = append(others, file)
		}
	}
	slices.SortStableFunc(named, func(a, b string) int { return len(a) - len(b) })
	m.query, m.rows = query, []completion{}
	for _, file := range append(named, others...)[:min(len(named)+len(others), maxMentionRows)] {
		m.rows = append(m.rows, completion{text: "@" + file + " ", label: file, file: filepath.Join(m.root, file)})
	}
	return m.rows
}

// completeMention puts a file's path in place of the mention, and attaches the file.
func (c *composer) completeMention(row completion) {
	query, _ := c.mention()
	for range []rune("@" + query) {
		c.edit(tea.KeyPressMsg{Code: tea.KeyBackspace})
	}
	c.area.InsertString(row.text)
	if c.mode != editMode { // An edit takes no attachments.
		c.add(row.file)
	}
}

// listFiles asks for the project's files once for each mention, so that new ones are found.
func (m *model) listFiles() tea.Cmd {
	_, mentioning := m.composer.mention()
	asked := m.composer.mentions.asked
	if m.composer.mentions.asked = mentioning; asked || !mentioning {
		return nil
	}
	root := m.mirror.Session.Root
	if root == "" {
		root = m.project
	}
	return call(m, protocol.ProjectFiles, m.mirror.Target(), func(files []string) tea.Cmd {
		m.composer.mentions = mentions{root: root, files: files, asked: m.composer.mentions.asked}
		return nil
	})
}
