package goal

import (
	"slices"
	"strings"

	"goalpost/internal/text/plaintext"
)

// A remark keeps at most maxRemark bytes, and all of them together maxRemarks.
const maxRemark, maxRemarks = 8 << 10, 64 << 10

// Remark is something that the worker has said of its work, kept for the report.
type Remark struct {
	Iteration int    `json:"iteration"`
	Text      string `json:"text"`
	// Aside is true of findings alone, and false of a turn's whole closing message.
	Aside bool `json:"aside,omitzero"`
}

// Said gives a message of the worker's from the middle of a turn. Only its findings are kept.
type Said struct{ Text string }

func (e Said) apply(m *machine) error {
	_, findings := SplitFindings(e.Text)
	m.remark(strings.Join(findings, "\n\n"), true)
	return nil
}

// remarkAtEnd keeps a turn's closing message, with the reason that it gave to goal_report unless the message repeats that.
func (m *machine) remarkAtEnd(closing string) {
	if m.Stage == StageDraft {
		_ = Said{closing}.apply(m)
		return
	}
	if reason, _, _ := strings.Cut(m.Claim.Text, "\n"); !strings.Contains(closing, reason) {
		closing = plaintext.Paragraphs(m.Claim.Text, closing)
	}
	m.remark(closing, false)
}

func (m *machine) remark(text string, aside bool) {
	text = strings.TrimSpace(plaintext.Clean(plaintext.Clip(text, maxRemark)))
	remark := Remark{Iteration: m.Iteration, Text: text, Aside: aside}
	if text == "" || slices.Contains(m.Remarks, remark) {
		return
	}
	m.Remarks = append(slices.Clone(m.Remarks), remark)
	size := 0
	for _, kept := range m.Remarks {
		size += len(kept.Text)
	}
	// The oldest summaries make room first, and keep their findings.
	for i := 0; size > maxRemarks && i < len(m.Remarks)-1; i++ {
		old := &m.Remarks[i]
		_, findings := SplitFindings(old.Text)
		size -= len(old.Text)
		old.Text, old.Aside = strings.Join(findings, "\n\n"), true
		size += len(old.Text)
	}
	m.Remarks = slices.DeleteFunc(m.Remarks, func(r Remark) bool { return r.Text == "" })
}

// SplitFindings takes the findings out of a message. One begins with a line such as "Finding: …",
// "**Warning:** …" or "## Bugs found", and runs to the next or the end of its paragraph.
func SplitFindings(message string) (rest string, findings []string) {
	var others []string
	for _, paragraph := range Paragraphs(message) {
		pieces := []string{""} // what comes before the first finding, and then each
		for line := range strings.Lines(paragraph) {
			if last := len(pieces) - 1; opensFinding(line) && (last == 0 || !continues(strings.TrimSpace(pieces[last]), line)) {
				pieces = append(pieces, "")
			}
			pieces[len(pieces)-1] += line
		}
		others = append(others, strings.TrimSpace(pieces[0]))
		for _, finding := range pieces[1:] {
			findings = append(findings, strings.TrimSuffix(finding, "\n"))
		}
	}
	return plaintext.Paragraphs(others...), findings
}

func opensFinding(line string) bool {
	label, _, hasColon := strings.Cut(strings.ToLower(line), ":")
	words := strings.Fields(strings.Trim(label, "-*_#⚠ \t\n0123456789."))
	if !hasColon && !isHeading(line) || len(words) == 0 || len(words) > 3 {
		return false
	}
	first := strings.TrimSuffix(words[0], "s")
	isMended := slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, "fix") || word == "mended" })
	return slices.Contains([]string{"finding", "warning", "bug", "caveat"}, first) && !isMended
}

func isHeading(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, "#") || strings.HasPrefix(line, "**") && strings.HasSuffix(line, "**")
}

// Paragraphs splits a message at its blank lines. A list or a code block stays with what introduces it,
// and so does whatever follows a heading or a colon.
func Paragraphs(message string) (paragraphs []string) {
	for piece := range strings.SplitSeq(strings.TrimSpace(message), "\n\n") {
		last := len(paragraphs) - 1
		switch piece = strings.Trim(piece, "\n"); {
		case piece == "":
		case last >= 0 && continues(paragraphs[last], piece):
			paragraphs[last] += "\n\n" + piece
		default:
			paragraphs = append(paragraphs, piece)
		}
	}
	return paragraphs
}

func continues(paragraph, next string) bool {
	lastLine := paragraph[strings.LastIndexByte(paragraph, '\n')+1:]
	marker := strings.TrimLeft(next, "0123456789")
	return strings.Count(paragraph, "```")%2 == 1 || isHeading(lastLine) || strings.HasSuffix(lastLine, ":") ||
		slices.ContainsFunc([]string{"- ", "* ", ". ", ") ", "```"}, func(start string) bool { return strings.HasPrefix(marker, start) }) ||
		strings.HasPrefix(next, " ")
}
