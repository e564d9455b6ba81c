// Package brief writes what Goalpost says about a goal: the openings of the worker's turns, the
// progress log and the report. It is pure, and the same for every kind of worker.
package brief

import (
	"embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"goalpost/internal/goal"
	"goalpost/internal/goal/frame"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

//go:embed prompts
var prompts embed.FS

func prompt(name string) string {
	text, _ := prompts.ReadFile("prompts/" + name + ".txt") // embedded, so always there
	return strings.TrimSpace(string(text))
}

// maxFailureBytes bounds the check output in one opening.
const maxFailureBytes = 8000

// Situation is what a turn's opening is written from.
type Situation struct {
	// Goal is nil in a session that has none.
	Goal  *goal.State
	Frame frame.Frame
	// Progress is the tail of the progress log.
	Progress string
	// Edited are the files that have changed since the checks last ran.
	Edited []string
	// Reproduce returns the line that runs a check exactly as the server does.
	Reproduce func(check string) string
	// Briefed is true if the worker's context already has the objective, the criteria and the rules
	// for this stage. The opening is then only what is new.
	Briefed bool
}

// Opening returns the message that opens a goal's drafting or working turn.
func Opening(s Situation) string {
	var parts []string
	if !s.Briefed {
		parts = s.standing()
	}
	if s.Goal.Stage == goal.StageDraft {
		return plaintext.Paragraphs(append(parts, s.draftNote())...)
	}
	var stale string
	if s.Goal.Period.StaleIterations > 0 && len(s.Goal.Weakenings()) == 0 && !s.hasOtherAdvice() {
		stale = prompt("stale")
	}
	return plaintext.Paragraphs(append(parts, s.progress(), s.trends(), s.failures(), s.facts(), s.edited(), s.workNote(), stale,
		fmt.Sprintf("Iteration %d: go on.", s.Goal.Iteration))...)
}

// hasOtherAdvice reports whether the note says what to do next, which a call to change course would contradict.
func (s Situation) hasOtherAdvice() bool {
	return slices.Contains([]goal.NoteKind{goal.NoteAnswer, goal.NoteFinding, goal.NoteKeepGoing, goal.NoteRestore}, s.Goal.Note.Kind)
}

// Standing returns the part of an opening that Recap repeats.
func Standing(s Situation) string { return plaintext.Paragraphs(s.standing()...) }

// Recap returns what must survive a compaction, exactly as it is stored.
func Recap(s Situation) string {
	switch {
	case s.Goal == nil:
		return plaintext.Paragraphs(tagged("task", s.Frame.Goal), s.frame())
	case !s.Goal.Active():
		status := fmt.Sprintf("The session has a goal, which is not running (%s). Do not work on it unless the user asks.", s.Goal.Label())
		var task string
		if s.Frame.GoalID != s.Goal.ID {
			task = tagged("task", s.Frame.Goal)
		}
		return plaintext.Paragraphs(status, tagged("objective", s.Goal.Objective), s.criteria(), s.said(), task, s.frame())
	case s.Goal.Stage == goal.StageDraft:
		return plaintext.Paragraphs(append(s.standing(), s.said(), s.draftNote())...)
	}
	return plaintext.Paragraphs(append(s.standing(), s.said(), s.progress(), s.trends(), s.facts(), s.workNote())...)
}

// said keeps the user's words in their order, as a summary may drop one and leave what it took back.
func (s Situation) said() string {
	return bullets("A record of what the user has said about the goal, oldest first. The later words outrank the earlier:", s.Goal.Messages)
}

// standing returns the objective, the criteria and the rules of the present stage.
func (s Situation) standing() []string {
	var attachments []string
	for _, attachment := range s.Goal.Attachments {
		attachments = append(attachments, attachment.Path)
	}
	objective := []string{tagged("objective", s.Goal.Objective), bullets("Its attachments are stored at:", attachments), s.frame()}
	if s.Goal.Stage == goal.StageDraft {
		var noJudge string
		if !s.Goal.Setting.HasJudge {
			noJudge = "There is no judge here, so the goal can complete only if every criterion has a check and at least one fails now."
		}
		var given []string
		for _, criterion := range s.Goal.Given {
			given = append(given, strings.TrimSpace(criterion.Command()+" "+criterion.Target))
		}
		return append(objective, prompt("draft"), bullets(prompt("given"), given), noJudge)
	}
	rules := prompt(string(s.Goal.Verify))
	if s.Goal.HasChecks() {
		rules = prompt("criteria")
	} else if s.Goal.Verify == protocol.VerifyCriteria {
		rules = prompt("judge") // no criterion has a check
	}
	return slices.Concat([]string{prompt("work")}, objective, []string{s.criteria(), rules, s.testRules(),
		bullets("These new tests are in the project now, and locked:", slices.Sorted(maps.Keys(s.Goal.Proposal.Tests())))})
}

// testRules forbids only what it does not go on to allow.
func (s Situation) testRules() string {
	var ungranted []string
	if s.Goal.Approval != goal.ApprovalUser {
		granted := func(glob string) bool { return slices.Contains(s.Goal.AllowedGlobs, glob) }
		ungranted = slices.DeleteFunc(slices.Clone(s.Goal.Proposal.AllowTestChanges), granted)
	}
	exceptions := plaintext.Paragraphs(
		bullets("The user lets you change or remove the tests in:", s.Goal.AllowedGlobs),
		bullets("The user lets you change expected values, but drop no test, in:", s.Goal.ApprovedGlobs),
		bullets(prompt("ungranted"), ungranted))
	if exceptions != "" {
		return plaintext.Paragraphs(prompt("testsExcept"), exceptions)
	}
	return prompt("tests")
}

func (s Situation) criteria() string { return s.listCriteria(s.Goal.Proposal) }

func (s Situation) listCriteria(proposal protocol.Proposal) string {
	var lines []string
	for _, criterion := range proposal.Criteria {
		line := criterion.ID + ": " + criterion.Title
		if isUntitled(criterion.Title, criterion.Command(), criterion.Target) {
			line = criterion.ID + ": this command must succeed"
		}
		if s.Goal.Baselines[criterion.ID].State == protocol.StatePass {
			line += " (a guard: it passed before the work, and must still)"
		}
		if criterion.Measure != "" {
			line += "\n  Its number must be " + criterion.Target + ". " + prompt("measure")
		}
		if criterion.Command() == "" {
			lines = append(lines, line+"\n  No check: a judge decides.")
		} else {
			lines = append(lines, line+"\n  Run it with: "+s.Reproduce(criterion.Command()))
		}
	}
	return bullets("Criteria:", lines)
}

func (s Situation) frame() string {
	var constraints []string
	for _, constraint := range s.Frame.Constraints {
		constraints = append(constraints, constraint.Quote)
	}
	var subgoal string
	if s.Frame.Subgoal != "" {
		subgoal = "The user's latest direction, unless you have already carried it out: " + s.Frame.Subgoal
	}
	return plaintext.Paragraphs(bullets("The user's constraints, word for word:", constraints), subgoal,
		bullets("Your open to-dos:", s.Frame.Open()))
}

func (s Situation) progress() string { return tagged("progress", s.Progress) }

// failures shows the newest output of each check that does not pass.
func (s Situation) failures() string {
	type failure struct{ heading, output string }
	var failures []failure
	for _, criterion := range s.Goal.Criteria() {
		if result := criterion.Result; result != nil && result.State != protocol.StatePass {
			failures = append(failures, failure{fmt.Sprintf("%s does not pass (%s).", criterion.ID, outcome(*result)), result.Output})
		}
	}
	for _, check := range s.Goal.Evidence.Project {
		repeated := slices.ContainsFunc(failures, func(f failure) bool { return f.output == check.Result.Output })
		if len(check.Regressions) > 0 && !repeated {
			failures = append(failures, failure{"This project check has new failures: " + s.Reproduce(check.Command), check.Result.Output})
		}
	}
	var parts []string
	for _, f := range failures {
		output := plaintext.Clip(strings.TrimSpace(f.output), max(maxFailureBytes/len(failures), 400))
		parts = append(parts, strings.TrimSpace(f.heading+"\n"+tagged("output", output)))
	}
	return plaintext.Paragraphs(parts...)
}

func (s Situation) facts() string {
	facts := bullets("The goal cannot complete until these are put right:", s.Goal.Facts())
	if weakenings := s.Goal.Weakenings(); len(weakenings) > 0 && s.Goal.Note.Kind != goal.NoteRestore {
		var messages []string
		for _, change := range weakenings[:min(len(weakenings), 5)] {
			if change.Message != "" {
				messages = append(messages, change.Test+": "+change.Message)
			}
		}
		facts = plaintext.Paragraphs(facts, tagged("output", plaintext.Paragraphs(messages...)), prompt("weakened"))
	}
	if facts != "" && len(s.Goal.Evidence.Unverified) > 0 && !s.Goal.HasChecks() {
		facts += "\n" + prompt("unverified")
	}
	if facts != "" && len(s.Goal.OpenItems) > 0 {
		facts += "\n" + prompt("todos")
	}
	return facts
}

// edited warns of what a stop, a rewind or the user has done to the files behind the results.
func (s Situation) edited() string {
	// The locked tests are always run as they were locked.
	edited := slices.DeleteFunc(slices.Clone(s.Edited), func(name string) bool { return s.Goal.Proposal.Tests()[name] != "" })
	if len(edited) == 0 || !s.Goal.HasChecks() {
		return ""
	}
	return "These files have changed since the checks ran, so those results may be out of date: " +
		plaintext.Line(strings.Join(edited, ", "), 500)
}

func (s Situation) workNote() string {
	switch note := s.Goal.Note; note.Kind {
	case goal.NoteAnswer:
		return "The user answers:\n" + tagged("answer", note.Text)
	case goal.NoteUnanswered, goal.NoteKeepGoing, goal.NoteRestore:
		return prompt(string(note.Kind))
	case goal.NoteNextStep:
		return "The judge says that the goal is not met yet: " + note.Text
	case goal.NoteFinding:
		if probes := s.Goal.Finding.Evidence(); probes != "" {
			return plaintext.Paragraphs("A reviewer doubts the work: "+note.Text, prompt("probes"), tagged("output", probes))
		}
		return "A reviewer doubts the work, so solve the general problem that the objective states: " + note.Text
	}
	return ""
}

func (s Situation) draftNote() string {
	const again = "Call goal_criteria again with the whole set."
	var present string
	if !s.Briefed {
		present = s.criteria()
	}
	switch note := s.Goal.Note; note.Kind {
	case goal.NoteMissing:
		return plaintext.Paragraphs(present, "A reviewer finds that the criteria leave something out: "+note.Text, again)
	case goal.NoteRewrite:
		return plaintext.Paragraphs(present, "The user wants other criteria.", tagged("feedback", note.Text), again)
	case goal.NoteOwnEdit:
		return plaintext.Paragraphs(s.criteria(), "The user has edited the criteria to these, and wants more changed. Keep their edits.", again)
	case goal.NoteMessage:
		return plaintext.Paragraphs(present, prompt("beforeApproval"))
	case goal.NoteAmended:
		if s.Goal.Drafting.Extends {
			return plaintext.Paragraphs(s.listCriteria(s.Goal.Kept()), prompt("extend"))
		}
		return plaintext.Paragraphs(present, "The objective has changed to the one above.", again)
	case goal.NoteMend:
		var faults []string
		for _, criterion := range s.Goal.Criteria() {
			if criterion.State == protocol.StateCantRun {
				faults = append(faults, tagged("output", plaintext.Clip(criterion.Result.Output, 1000)))
			}
		}
		return plaintext.Paragraphs(present, note.Text, plaintext.Paragraphs(faults...), prompt("mend"), again)
	case goal.NoteAnswer, goal.NoteUnanswered:
		return plaintext.Paragraphs(s.workNote(), "Now propose the criteria with goal_criteria.")
	}
	return "Propose the criteria with goal_criteria."
}
