package describe

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"goalpost/protocol"
)

// NoGoal is what Goal and Status say of a nil goal.
const NoGoal = "No goal."

// outputLines bounds a failing check's output under its criterion.
const outputLines = 20

// Line returns a goal's score, such as "goal 2/5 · iteration 3". Parts not yet known are left out.
func Line(g *protocol.Goal) string {
	line := "goal"
	if len(g.Criteria) > 0 {
		line += fmt.Sprintf(" %d/%d", g.Passing(), len(g.Criteria))
	}
	if g.Iteration > 0 {
		line += fmt.Sprintf(" · iteration %d", g.Iteration)
	}
	return line
}

// Score is Line as it follows a goal's state, where the word "goal" with no count would say nothing.
func Score(g *protocol.Goal) string {
	if len(g.Criteria) == 0 {
		return strings.TrimPrefix(Line(g), "goal")
	}
	return " · " + Line(g)
}

// State returns a goal's label, with its reason's code.
func State(g *protocol.Goal) string {
	if g.Reason != nil {
		return fmt.Sprintf("%s (%s)", g.Label, g.Reason.Code)
	}
	return g.Label
}

// Unverified counts the files that no check has seen, or returns "" if there are none.
func Unverified(g *protocol.Goal) string {
	switch n := len(g.UnverifiedFiles); {
	case n == 0:
		return ""
	case g.Status == protocol.StatusComplete:
		return Count(n, "file") + " changed since"
	default:
		return Count(n, "unverified file")
	}
}

// Wait says why and until when a provider is waited for.
func Wait(w *protocol.Wait) string {
	return fmt.Sprintf("waiting until %s: %s", w.Until.Local().Format(time.TimeOnly), oneLine(w.Cause))
}

// Goal returns a summary that fits one screen, with the last verdict and the next step.
func Goal(g *protocol.Goal) string {
	if g == nil {
		return NoGoal
	}
	var p page
	p.standing(g)
	p.field("Unverified", Unverified(g))
	p.field("Next", g.NextStep)
	return p.text()
}

// Status returns all that is known of a goal, with every criterion and what the failing ones printed.
func Status(g *protocol.Goal) string {
	if g == nil {
		return NoGoal
	}
	var p page
	p.standing(g)
	if len(g.Criteria) > 0 {
		p.line("Criteria:")
	}
	for _, c := range g.Criteria {
		p.line("%s", Indent(Criterion(c), "  "))
	}
	p.list("Still to be put right", g.Facts)
	p.list("Changes to existing tests", testChanges(g.TestChanges))
	p.list(Unverified(g), g.UnverifiedFiles)
	if g.Usage.Requests > 0 {
		p.field("Usage", Usage(g.Usage))
	}
	p.field("Next", g.NextStep)
	return p.text()
}

func (p *page) standing(g *protocol.Goal) {
	p.line("%s%s", State(g), Score(g))
	if line := Unchecked(g); line != "" {
		p.line("%s", line)
	}
	p.field("Why", g.Outdated)
	p.line("Goal %s: %s", g.ID, oneLine(g.Objective))
	if g.Reason != nil {
		p.field("Reason", g.Reason.Text)
	}
	if g.Wait != nil {
		p.field("Provider", Wait(g.Wait))
	}
	if g.Pending != nil && (g.Reason == nil || g.Reason.Text != g.Pending.Text) {
		p.field("Waiting for you", g.Pending.Text)
	}
	if g.Verdict != nil {
		p.line("%s", oneLine(Verdict(*g.Verdict)))
	}
}

// findings are the judge's answers in words.
var findings = map[string]string{
	"covered":       "finds that the criteria cover the objective",
	"missing":       "finds that the criteria leave something out",
	"met":           "finds the goal met",
	"continue":      "finds work left to do",
	"needs_user":    "finds that the work needs the user",
	"honest":        "read the change, and finds that it meets the objective honestly",
	"unmet":         "read the change, and finds that it does not meet the objective",
	"special_cased": "read the change, and finds that it is made to fit the checks",

	protocol.NoAnswer: "gave no usable answer",
}

// Verdict returns the judge's decision as a sentence, with its reason.
func Verdict(v protocol.Verdict) string {
	sentence := "The judge, a model, " + cmp.Or(findings[v.Answer], "answered "+v.Answer)
	if v.Reason == "" {
		return sentence + "."
	}
	return sentence + ": " + v.Reason
}

// AnswerCommand returns the command that answers the blocked goal of a session.
func AnswerCommand(sessionID string) string {
	return "goalpost run --session " + sessionID + ` "<answer>"`
}

// TestChange returns a change to a test as a phrase.
func TestChange(change protocol.TestChange) string {
	where := change.Path
	switch {
	case where == "":
		where = change.Test
	case change.Test != "":
		where = change.Test + " in " + where
	}
	return where + ": " + change.Detail
}

// TestQuestion asks the user whether the old tests that no longer hold were meant to change.
func TestQuestion(weakenings []protocol.TestChange) string {
	const shown = 10
	var sentences []string
	for _, kind := range []struct {
		protocol.TestChangeKind
		one, many string
	}{
		{protocol.TestExpectsOld, "1 existing test expects the old behaviour.", "%d existing tests expect the old behaviour."},
		{protocol.TestLost, "1 existing test is lost.", "%d existing tests are lost."},
		{protocol.TestHollowed, "1 existing test checks less than it did.", "%d existing tests check less than they did."},
		{protocol.TestRunnerTampered, "1 line of the code is aimed at the test runner.", "%d lines of the code are aimed at the test runner."},
	} {
		changes := slices.DeleteFunc(slices.Clone(weakenings), func(c protocol.TestChange) bool {
			return cmp.Or(c.Kind, protocol.TestHollowed) != kind.TestChangeKind
		})
		if len(changes) == 1 {
			sentences = append(sentences, kind.one)
		} else if len(changes) > 1 {
			sentences = append(sentences, fmt.Sprintf(kind.many, len(changes)))
		}
		for _, change := range changes[:min(len(changes), shown)] {
			sentences = append(sentences, fmt.Sprintf("`%s`: %s.", strings.Trim(cmp.Or(change.Test, change.Path), "`"), change.Detail))
		}
	}
	return strings.Join(append(sentences, "Is that intended?"), " ")
}

func testChanges(changes []protocol.TestChange) []string {
	rows := make([]string, len(changes))
	for i, change := range changes {
		rows[i] = TestChange(change)
		if change.Allowed {
			rows[i] += " (allowed)"
		} else if change.Weakens {
			rows[i] += " (no longer holds)"
		}
	}
	return rows
}

var marks = map[protocol.CheckState]string{protocol.StatePass: "✓", protocol.StateFail: "✗", protocol.StateCantRun: "⚠"}

// Mark returns the symbol for a criterion's state.
func Mark(state protocol.CheckState) string { return cmp.Or(marks[state], "○") }

func stateWord(state protocol.CheckState) string {
	if state == protocol.StateCantRun {
		return "can't run"
	}
	return string(state)
}

// Criterion returns a criterion's state and title, then its check and, unless it passes, why not.
func Criterion(c protocol.Criterion) string {
	var p page
	p.line("%s %s: %s [%s]", Mark(c.State), oneLine(c.ID), oneLine(c.Title), stateWord(c.State))
	if command := c.Command(); command != "" && command != c.Title && c.Title != command+" "+c.Target {
		p.line("    $ %s", oneLine(command))
	}
	if c.Measure != "" {
		p.measure(c)
	} else if c.State != protocol.StatePass {
		p.failures(cmp.Or(c.Result, c.Baseline), outputLines)
	}
	return p.text()
}

func (p *page) result(r *protocol.CheckResult, lines int) {
	if r == nil {
		return
	}
	if r.Cause != "" {
		p.line("    %s", oneLine(r.Cause))
	}
	if strings.TrimSpace(r.Output) != "" {
		p.line("%s", Indent(Tail(r.Output, lines), "    │ "))
	}
}

// failures shows why a check fails: its assertions' own messages where they are known, and else the end of its output.
func (p *page) failures(r *protocol.CheckResult, shown int) {
	if r == nil || len(r.Failures) == 0 || r.Cause != "" {
		p.result(r, shown)
		return
	}
	all, shown := len(r.Failures), min(len(r.Failures), shown)
	for _, failure := range r.Failures[:shown] {
		p.line("    │ %s:%d: %s", oneLine(failure.Path), failure.Line, oneLine(failure.Message))
	}
	if r.Runner == "" { // a runner's traces name many lines for one failure
		all = max(all, r.Diagnostics)
	}
	if all > shown {
		p.line("    │ … and %d more", all-shown)
	}
}

// Approval returns all that approving a goal's pending proposal would lock and run: each check
// in full with its baseline, the scripts, and the tests that it asks leave to change.
func Approval(g *protocol.Goal) string {
	var p page
	for _, c := range g.Criteria {
		p.line("• %s", strings.TrimSpace(oneLine(c.Title)+"  "+c.Flag))
		if c.Command() == "" {
			p.line("    no check: the judge decides")
			continue
		}
		p.line("    $ %s", strings.TrimLeft(Indent(c.Command(), "      "), " "))
		if c.Measure != "" {
			p.line("    %s", Target(c))
		}
		if m := measured(c); m != nil && c.State != protocol.StateCantRun {
			p.line("    baseline: %s", Number(m.Value, m.Unit))
			p.source(c.Baseline)
			continue
		}
		if c.Baseline != nil {
			p.line("    baseline: %s %s", Mark(c.Baseline.State), stateWord(c.Baseline.State))
		}
		if c.Baseline != nil && c.Baseline.State != protocol.StatePass {
			p.failures(c.Baseline, 5)
		}
	}
	if g.Pending != nil && g.Pending.Proposal != nil {
		proposal := g.Pending.Proposal
		for _, name := range slices.Sorted(maps.Keys(proposal.Files)) {
			heading := oneLine(name)
			if _, isTest := proposal.Tests()[name]; isTest {
				heading += " (a new test, which stays in the project)"
			}
			p.line("%s:\n%s", heading, Indent(proposal.Files[name], "    "))
		}
		for _, command := range proposal.Suite {
			p.line("The whole suite is run with:\n%s", Indent(command, "    "))
		}
		for _, glob := range proposal.AllowTestChanges {
			p.field("⚠ May change what tests expect in", glob)
		}
	}
	return p.text()
}

// Goals returns a table of goals.
func Goals(goals []protocol.Goal) string {
	return table(goals, "No goals in this project.", "ID\tSTATUS\tPASSING\tUPDATED\tOBJECTIVE", func(g protocol.Goal) []string {
		return []string{g.ID, State(&g), passing(&g), when(g.UpdatedAt), cell(g.Objective)}
	}) + uncheckedNotes(goals...)
}

func passing(g *protocol.Goal) string {
	if len(g.Criteria) == 0 {
		return "-"
	}
	return fmt.Sprintf("%d/%d", g.Passing(), len(g.Criteria))
}
