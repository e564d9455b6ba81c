// Package markdown writes outside text into Markdown so that it stays text, on GitHub too: it makes no
// heading, link or HTML, notifies nobody and closes no issue.
package markdown

import (
	"slices"
	"strings"

	"goalpost/internal/text/lazy"
	"goalpost/internal/text/plaintext"
)

// maxLine bounds a line of prose, in characters.
const maxLine = 4000

var (
	// special matches what GitHub would link (a mention, an issue, an address), or else what Markdown would act on.
	special = lazy.Regexp(`((?:(?i:https?://|www\.)|[\w./+-]*(?:@|#\d|(?i:\bgh-\d)))(?:[\w@#./:?=&%~+-]*[\w/])?)` +
		"|[\\\\`*\\[\\]<|~$]|&#?\\w+;|\\b_+|_+\\b")
	opensBlock = lazy.Regexp(`^(\d*)([#>=+-]|:-|[.)](?: |$))`)
	listMarker = lazy.Regexp(`^( *)([-*+•]|\d{1,9}[.)]) +`)
	heading    = lazy.Regexp(`^ *#{1,6} +`)
	bold       = lazy.Regexp(`(^|[ (])\*\*([^*\s][^*]*)\*\*`)
)

// Fence returns text as a code block that it cannot close. The block is indented, so that none of its
// lines can pass for a line of the document around it.
func Fence(language, text string) string {
	text = strings.Trim(plaintext.Clean(text), "\n")
	if strings.TrimSpace(text) == "" {
		return ""
	}
	ticks := ticksAround(text, 3)
	return "  " + strings.ReplaceAll(ticks+language+"\n"+text+"\n"+ticks, "\n", "\n  ")
}

// Code returns one line as a code span.
func Code(text string) string {
	text = plaintext.Line(text, 300)
	ticks := ticksAround(text, 1)
	if len(ticks) > 1 || text == "" {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

func ticksAround(text string, least int) string {
	longest, run := 0, 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return strings.Repeat("`", max(least, longest+1))
}

// Text returns text on one line. Its quotations in backticks stay code.
func Text(text string) string {
	text = plaintext.Line(text, maxLine)
	parts := strings.Split(text, "`")
	if len(parts)%2 == 0 || slices.Contains(parts[1:max(len(parts)-1, 1)], "") {
		parts = []string{text}
	}
	var out string
	// Two code spans that touched would be read as other spans, with their contents outside them.
	add := func(piece string) {
		if strings.HasPrefix(piece, "`") && strings.HasSuffix(out, "`") {
			out += " "
		}
		out += piece
	}
	for i, part := range parts {
		if i%2 == 1 {
			add("`" + part + "`")
			continue
		}
		done := 0
		for _, at := range special().FindAllStringSubmatchIndex(part, -1) {
			add(part[done:at[0]])
			switch found := part[at[0]:at[1]]; {
			case at[2] >= 0:
				add("`" + found + "`")
			case found[0] == '_':
				add(strings.Repeat(`\_`, len(found)))
			default:
				add(`\` + found)
			}
			done = at[1]
		}
		add(part[done:])
	}
	return opensBlock().ReplaceAllString(out, `$1\$2`)
}

// Quote returns text as a quotation that it cannot leave. Its lists and code stay; headings and bold become plain.
func Quote(text string) string {
	var quoted, block []string
	var opening string // of the code block under way
	endBlock := func() {
		quoted = append(quoted, strings.Split(Fence("", strings.Join(block, "\n")), "\n")...)
		opening, block = "", nil
	}
	for line := range strings.SplitSeq(strings.TrimSpace(plaintext.Clean(text)), "\n") {
		bare := strings.TrimSpace(line)
		switch {
		case opening != "" && strings.HasPrefix(bare, opening):
			endBlock()
		case opening != "":
			block = append(block, line)
		case strings.HasPrefix(bare, "```") && strings.Count(bare, "```") == 1:
			opening = "```"
		default:
			quoted = append(quoted, quotedLine(line))
		}
	}
	if opening != "" {
		endBlock()
	}
	quoted = slices.CompactFunc(quoted, func(a, b string) bool { return a == "" && b == "" })
	for i, line := range quoted {
		quoted[i] = strings.TrimRight("> "+line, " ")
	}
	return strings.Join(quoted, "\n")
}

// ListItem returns text as an item of a list, unless it begins as one. It escapes nothing.
func ListItem(text string) string {
	if listMarker().MatchString(text) {
		return text
	}
	return "- " + strings.ReplaceAll(text, "\n", "\n  ")
}

// QuotedList is Quote for several texts, each an item of one list.
func QuotedList(items []string) string {
	var lines []string
	for _, item := range items {
		safe := strings.ReplaceAll("\n"+Quote(item), "\n>", "\n") // each line now begins with a space, or is empty
		for line := range strings.SplitSeq(ListItem(strings.ReplaceAll(safe, "\n ", "\n")[1:]), "\n") {
			lines = append(lines, strings.TrimRight("> "+line, " "))
		}
	}
	return strings.Join(lines, "\n")
}

func quotedLine(line string) string {
	var marker string
	if found := listMarker().FindStringSubmatch(line); found != nil && strings.Trim(line[len(found[0]):], "# \t") != "" {
		line, marker = line[len(found[0]):], found[2]+" "
		if !strings.ContainsAny(marker, ".)") {
			marker = "- "
		}
		marker = found[1][:min(len(found[1]), 3)] + marker
	}
	return marker + Text(bold().ReplaceAllString(heading().ReplaceAllString(line, ""), "$1$2"))
}

// Table returns rows of Markdown as a table. The first is its head.
func Table(rows [][]string) string {
	var lines []string
	for i, row := range rows {
		cells := make([]string, len(row))
		for j, cell := range row {
			cells[j] = strings.ReplaceAll(strings.ReplaceAll(cell, `\|`, "|"), "|", `\|`) // in code spans too
		}
		if lines = append(lines, "| "+strings.Join(cells, " | ")+" |"); i == 0 {
			lines = append(lines, strings.Repeat("|---", len(row))+"|")
		}
	}
	return strings.Join(lines, "\n")
}

const foldOpens, foldCloses = "<details><summary>Details</summary>", "</details>"

// Fold returns Markdown that is shown only on request. A document has one, at its end.
func Fold(body string) string {
	if body == "" {
		return ""
	}
	return foldOpens + "\n\n" + body + "\n\n" + foldCloses
}

// Unfold returns what a document shows at first, and what it has folded away.
func Unfold(document string) (shown, folded string) {
	shown, folded, _ = strings.Cut(document, "\n"+foldOpens+"\n")
	return strings.TrimSpace(shown), strings.Trim(strings.TrimSuffix(strings.TrimRight(folded, "\n"), foldCloses), "\n")
}
