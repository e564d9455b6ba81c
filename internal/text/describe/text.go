// Package describe puts the protocol's values into plain text, for the command line and for slash
// commands. Results are free of terminal escapes and end without a newline.
package describe

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

const (
	// lineLimit bounds a sentence or a command that is shown on one line.
	lineLimit = 400
	// cellLimit bounds the free text of a table's row.
	cellLimit = 60
	// pathLimit bounds the paths listed under one heading.
	pathLimit = 40
)

// page collects lines.
type page struct{ strings.Builder }

func (p *page) line(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

// field adds "name: value" on one line, unless the value is empty.
func (p *page) field(name, value string) {
	if value != "" {
		p.line("%s: %s", name, oneLine(value))
	}
}

// list adds a heading with a row for each entry, unless there are none.
func (p *page) list(heading string, entries []string) {
	if len(entries) == 0 {
		return
	}
	p.line("%s:", heading)
	for _, entry := range First(entries, pathLimit) {
		p.line("  %s", oneLine(entry))
	}
}

func (p *page) text() string { return strings.TrimRight(plaintext.Clean(p.String()), "\n") }

func oneLine(text string) string { return plaintext.Line(text, lineLimit) }

// table aligns a row for each entry under the headings, which tabs separate. With no entries it says none.
func table[T any](entries []T, none, headings string, cells func(T) []string) string {
	if len(entries) == 0 {
		return none
	}
	var p page
	columns := tabwriter.NewWriter(&p, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, headings)
	for _, entry := range entries {
		fmt.Fprintln(columns, strings.Join(cells(entry), "\t"))
	}
	_ = columns.Flush() // A page takes every write.
	return p.text()
}

func cell(text string) string { return plaintext.Line(text, cellLimit) }

func when(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }

// Count returns "1 file" or "2 files".
func Count(n int, noun string) string {
	switch {
	case n == 1:
	case noun == "criterion":
		noun = "criteria"
	default:
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Indent puts prefix before each line of cleaned text.
func Indent(text, prefix string) string {
	return prefix + strings.ReplaceAll(strings.Trim(plaintext.Clean(text), "\n"), "\n", "\n"+prefix)
}

// Tail returns the last lines of a command's output, after a note on how many were left out.
func Tail(output string, limit int) string {
	lines := strings.Split(strings.Trim(plaintext.Clean(output), "\n"), "\n")
	if extra := len(lines) - limit; extra > 1 {
		lines = append([]string{"… " + Count(extra, "earlier line")}, lines[extra:]...)
	}
	return strings.Join(lines, "\n")
}

// Usage returns what was spent, such as "12 requests · 48.2k tokens · $0.31 · 2m5s".
func Usage(u protocol.Usage) string {
	tokens := fmt.Sprint(u.Tokens())
	if u.Tokens() >= 1e6 {
		tokens = fmt.Sprintf("%.2fM", float64(u.Tokens())/1e6)
	} else if u.Tokens() >= 1e3 {
		tokens = fmt.Sprintf("%.1fk", float64(u.Tokens())/1e3)
	}
	if u.Estimated {
		tokens = "about " + tokens
	}
	parts := []string{Count(u.Requests, "request"), tokens + " tokens"}
	if u.Unpriced && u.CostUSD > 0 {
		parts = append(parts, fmt.Sprintf("at least $%.2f", u.CostUSD))
	} else if u.CostUSD > 0 {
		parts = append(parts, fmt.Sprintf("$%.2f", u.CostUSD))
	}
	if u.Seconds >= 1 {
		parts = append(parts, (time.Duration(u.Seconds) * time.Second).String())
	}
	return strings.Join(parts, " · ")
}
