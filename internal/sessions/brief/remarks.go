package brief

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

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

// found returns what the worker marked as a finding or a warning in any iteration, and what reads like one in
// its earlier summaries, which are otherwise folded away. Each belongs to the last iteration that said it.
func found(state *goal.State) (all []goal.Remark) {
	last := lastSummary(state)
	for i, remark := range state.Remarks {
		rest, texts := goal.SplitFindings(remark.Text)
		if i != last {
			texts = append(texts, slices.DeleteFunc(goal.Paragraphs(rest), func(text string) bool { return !alarming(text) })...)
		}
		for _, text := range texts {
			all = slices.DeleteFunc(all, func(earlier goal.Remark) bool { return earlier.Text == text })
			all = append(all, goal.Remark{Iteration: remark.Iteration, Text: text})
		}
	}
	return all
}

// findings lists them, the latest iteration's first. The others may be out of date, so they say where they are from.
func findings(state *goal.State, list func(items []string) string) string {
	byIteration := map[int][]string{}
	for _, finding := range found(state) {
		byIteration[finding.Iteration] = append(byIteration[finding.Iteration], finding.Text)
	}
	var parts []string
	for _, iteration := range slices.Backward(slices.Sorted(maps.Keys(byIteration))) {
		if state.Iteration > 1 && iteration != state.Iteration {
			parts = append(parts, fmt.Sprintf("From iteration %d:", iteration))
		}
		parts = append(parts, list(byIteration[iteration]))
	}
	return plaintext.Paragraphs(parts...)
}

func quotedFindings(state *goal.State) string {
	quoted := findings(state, md.QuotedList)
	if quoted != "" && summaryOfWork(state) == "" { // otherwise that has just been said
		return ownWords + ":\n\n" + quoted
	}
	return quoted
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
	// clauseEnd leaves out a bare comma and a bare "and", which as often lie within a list.
	clauseEnd = lazy.Regexp(`[;:] | [—–(]|,? (but|so that|without|while|because|unless|such as) |, (and|or|so|then|with|which|\w+ing) `)
	// hanging matches what a line's continuations are indented past.
	hanging = lazy.Regexp(`^ {0,12}([-*+•] |\d{1,3}[.)] |[✓✗⚠○] )?`)
	// actsOnGitHub matches what, in a commit's message, notifies someone, closes an issue or skips CI.
	actsOnGitHub = lazy.Regexp(`(?i)(\B@)(\w)|((?:^|[^&])#|\bgh-|/issues/|/pull/)(\d)|(\[)((?:skip|no|ci|actions) (?:ci|skip|actions)\])`)
)

// Title returns the objective's first sentence, or the clauses of it that fit, as the subject of a commit or a pull request.
func Title(state *goal.State) string {
	title := strings.TrimLeft(state.Objective, "# \n")
	if end := sentenceEnd().FindStringIndex(title); end != nil && end[0] > 0 {
		title = title[:end[0]]
	}
	short := plaintext.Line(title, 72)
	if !strings.HasSuffix(short, "…") {
		return short
	}
	const shortest = 20
	whole := plaintext.Line(title, 100)
	for _, end := range slices.Backward(clauseEnd().FindAllStringIndex(whole, -1)) {
		clauses := whole[:end[0]]
		isClosed := strings.Count(clauses, "(") == strings.Count(clauses, ")") && strings.Count(clauses, "`")%2 == 0
		if n := utf8.RuneCountInString(clauses); n >= shortest && n <= 72 && isClosed {
			return clauses
		}
	}
	if cut := strings.LastIndexByte(short, ' '); cut > 0 {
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
	list := func(items []string) string { return strings.Join(some(items, maxListed, md.ListItem), "\n") }
	if summary = plaintext.Paragraphs(summaryOfWork(state), findings(state, list)); summary != "" {
		summary = "In the worker's own words:\n" + wrapped(inert(summary), "> ")
	}
	standing := howKnown(state)
	if !Holds(state) {
		standing = "The work is not finished."
	} else if state.Change.Unchecked {
		standing = "The work has changed since, and that has not been checked."
	}
	lines := []string{strings.Join(append([]string{state.Label() + ".", standing}, state.Evidence.Unchecked...), " ")}
	if line := state.Unreviewed(); line != "" {
		lines = append(lines, line)
	}
	for _, c := range state.Criteria() {
		lines = append(lines, describe.Mark(c.State)+" "+plaintext.Line(c.Title, 100)+beforeAndAfter(c))
	}
	return plaintext.Paragraphs(objective, summary, wrapped(inert(strings.Join(lines, "\n")), ""), "Goalpost-Goal: "+state.ID) + "\n"
}

// wrapped breaks lines to fit a commit's message, keeping their indent, and puts a prefix before each.
func wrapped(text, prefix string) string {
	var lines []string
	for line := range strings.SplitSeq(plaintext.Clean(text), "\n") {
		marker := hanging().FindString(line)
		indent := strings.Repeat(" ", utf8.RuneCountInString(marker))
		broken := ansi.Wordwrap(line[len(marker):], 72-len(prefix)-len(indent), "")
		lines = append(lines, marker+strings.ReplaceAll(broken, "\n", "\n"+indent))
	}
	return describe.Indent(strings.Join(lines, "\n"), prefix)
}
