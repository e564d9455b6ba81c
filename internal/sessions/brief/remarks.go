package brief

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"goalpost/internal/goal"
	"goalpost/internal/text/describe"
	"goalpost/internal/text/lazy"
	md "goalpost/internal/text/markdown"
	"goalpost/internal/text/plaintext"
)

const ownWords = "In the worker's own words, which Goalpost has not checked"

// alarming matches a paragraph that a reviewer should see although the worker did not mark it.
var alarming = lazy.Match(`(?i)\b(findings?|bugs?|caveats?|beware|careful|risk[sy]?|insecure|vulnerab\w+|breaking|note)\b|\bwarning:`)

// lastSummary returns the index of the worker's last account of its work, or -1.
func lastSummary(state *goal.State) int {
	for i, remark := range slices.Backward(state.Remarks) {
		if !remark.Aside {
			return i
		}
	}
	return -1
}

// summaryOfWork is that account, less the findings in it.
func summaryOfWork(state *goal.State) string {
	text := state.Claim.Text // of a goal from before remarks were kept
	if last := lastSummary(state); last >= 0 {
		text, _ = goal.SplitFindings(state.Remarks[last].Text)
	}
	return text
}

func quotedSummary(state *goal.State) string {
	if summary := summaryOfWork(state); summary != "" {
		return ownWords + ":\n\n" + md.Quote(summary)
	}
	return ""
}

// findings quotes what the worker marked as a finding or a warning in any iteration, and what reads like
// one in its earlier summaries, which are otherwise folded away.
func findings(state *goal.State) string {
	var parts, seen []string
	last, labelled := lastSummary(state), 0
	for i, remark := range state.Remarks {
		rest, found := goal.SplitFindings(remark.Text)
		if i != last {
			found = append(found, slices.DeleteFunc(goal.Paragraphs(rest), func(text string) bool { return !alarming(text) })...)
		}
		for _, text := range found {
			if slices.Contains(seen, text) {
				continue
			}
			if state.Iteration > 1 && remark.Iteration != labelled {
				parts, labelled = append(parts, fmt.Sprintf("From iteration %d:", remark.Iteration)), remark.Iteration
			}
			parts, seen = append(parts, md.Quote(text)), append(seen, text)
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return plaintext.Paragraphs(append([]string{ownWords + "."}, parts...)...)
}

func earlierRemarks(state *goal.State) string {
	var parts []string
	for _, remark := range state.Remarks[:max(lastSummary(state), 0)] {
		if !remark.Aside {
			parts = append(parts, fmt.Sprintf("In iteration %d:", remark.Iteration), md.Quote(remark.Text))
		}
	}
	return plaintext.Paragraphs(parts...)
}

var (
	sentenceEnd = lazy.Regexp(`[.!?](\s+\p{Lu}|\s*$)|\n`)
	// actsOnGitHub matches what, in a commit's message, notifies someone, closes an issue or skips CI.
	actsOnGitHub = lazy.Regexp(`(?i)(\B@)(\w)|(#|\bgh-|/issues/|/pull/)(\d)|(\[)((?:skip|no|ci|actions) (?:ci|skip|actions)\])`)
)

// Title returns the objective's first sentence, as the subject of a commit or a pull request.
func Title(state *goal.State) string {
	title := strings.TrimLeft(state.Objective, "# \n")
	if end := sentenceEnd().FindStringIndex(title); end != nil && end[0] > 0 {
		title = title[:end[0]]
	}
	short := plaintext.Line(title, 72)
	if cut := strings.LastIndexByte(short, ' '); strings.HasSuffix(short, "…") && cut > 0 {
		return strings.TrimRight(short[:cut], ",;:") + "…"
	}
	return short
}

// CommitMessage returns the report's opening as plain text, for the body of a commit.
func CommitMessage(state *goal.State) string {
	inert := func(text string) string { return actsOnGitHub().ReplaceAllString(text, "$1$3$5 $2$4$6") }
	var objective, summary string
	if strings.TrimRight(state.Objective, ".!?") != Title(state) {
		objective = wrapped(plaintext.Clip(state.Objective, 2000), "")
	}
	if summary = summaryOfWork(state); summary != "" {
		summary = "In the worker's own words:\n" + wrapped(inert(summary), "> ")
	}
	standing := howKnown(state)
	if !Holds(state) {
		standing = "The work is not finished."
	} else if state.Change.Unchecked {
		standing = "The work has changed since, and that has not been checked."
	}
	lines := []string{wrapped(inert(strings.Join(append([]string{state.Label() + ".", standing}, state.Evidence.Unchecked...), " ")), "")}
	for _, c := range state.Criteria() {
		lines = append(lines, describe.Mark(c.State)+" "+inert(plaintext.Line(c.Title, 100)))
	}
	return plaintext.Paragraphs(objective, summary, strings.Join(lines, "\n"), "Goalpost-Goal: "+state.ID) + "\n"
}

// wrapped breaks lines to fit a commit's message, and puts a prefix before each.
func wrapped(text, prefix string) string {
	return describe.Indent(ansi.Wordwrap(plaintext.Clean(text), 72-len(prefix), ""), prefix)
}
