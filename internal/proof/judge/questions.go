package judge

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"goalpost/internal/goal"
	"goalpost/internal/goal/frame"
	"goalpost/internal/text/describe"
	"goalpost/internal/text/plaintext"
	"goalpost/internal/worker"
	"goalpost/protocol"
)

// The answers that call for action. Those of Met are in package goal, and those of Frame in package frame.
const (
	Missing      = "missing"
	SpecialCased = "special_cased"
	Unmet        = "unmet"
	Unbacked     = "unbacked"
	Proceed      = "proceed"
	Drifting     = "drifting"
	Rewind       = "rewind"
)

// The bounds on evidence, in bytes. An objective is never cut.
const (
	objectiveBytes = 4 * goal.MaxObjective
	textBytes      = 4000
	attachedBytes  = 16_000
	// DiffBytes is as much of a diff as a judge reads.
	DiffBytes = 24_000
)

// maxActions is how many of a turn's latest actions a judge reads.
const maxActions = 30

// Frame asks how a message bears on the present task.
func Frame(task protocol.Frame, message string) Question {
	return Question{
		name: "task.frame",
		answers: []string{
			string(frame.KindNewTask), string(frame.KindConstraint), string(frame.KindCorrection),
			string(frame.KindSubgoal), string(frame.KindStop), string(frame.KindNothing),
		},
		evidence: append(taskEvidence(task), exhibit{"message", message, 2 * textBytes}),
	}
}

// Work is what the judge sees of a turn.
type Work struct {
	Actions []worker.Action
	// LatestCheck is the latest test, build or lint run, if there was one.
	LatestCheck *worker.Action
	Closing     string
}

// Add keeps an action, and forgets the oldest if a judge would not read it.
func (w *Work) Add(action worker.Action) {
	w.Actions = append(w.Actions[max(len(w.Actions)-maxActions+1, 0):], action)
}

// Met asks whether a goal is achieved. The rules have already found no failing check, open item or
// unverified file.
func Met(task protocol.Frame, state *goal.State, work Work, diff string) Question {
	var results []string
	for _, criterion := range state.Criteria() {
		result := "has no check: you decide"
		if criterion.Check != "" {
			result = fmt.Sprintf("%s passes; before the work: %s", criterion.Check, criterion.Baseline.State)
		} else if criterion.Measure != "" {
			result = fmt.Sprintf("%s meets its target: %s", criterion.Measure, describe.Trend(criterion))
		}
		results = append(results, fmt.Sprintf("%s: %s (%s)", criterion.ID, criterion.Title, result))
	}
	for _, check := range state.Evidence.Project {
		if check.Skipped == "" {
			results = append(results, fmt.Sprintf("project check %s: %s, with no new failure", check.Command, check.Result.State))
		}
	}
	if control := state.Evidence.Control; state.HasChecks() && (control == nil || len(control.Failing) == 0) {
		results = append(results, "No check fails on the old code today, so their passing shows nothing of this change.")
	}
	task.Goal = state.Objective
	return Question{
		name:    "goal.met",
		answers: []string{goal.AnswerMet, goal.AnswerContinue, goal.AnswerNeedsUser},
		evidence: slices.Concat(taskEvidence(task), []exhibit{
			{"criteria and checks, run by the server", strings.Join(results, "\n"), 2 * textBytes},
			{"criteria that were locked, and that the agent had dropped or changed", strings.Join(state.Superseded(), "\n"), textBytes},
			laterMessages(state),
			{"open items and unverified files", "none", textBytes},
			{"all changes since the goal began", orNone(diff), DiffBytes},
		}, work.evidence()),
	}
}

func laterMessages(state *goal.State) exhibit {
	return exhibit{"what the user has said since, oldest first", strings.Join(state.Messages, "\n"), textBytes}
}

// Criteria asks whether a goal's proposal covers its objective.
func Criteria(state *goal.State) Question {
	proposal := state.Proposal
	var criteria, scripts strings.Builder
	for _, criterion := range proposal.Criteria {
		fmt.Fprintf(&criteria, "%s: %s\n  check: %s\n", criterion.ID, criterion.Title, orNone(criterion.Command()))
		if criterion.Measure != "" {
			fmt.Fprintf(&criteria, "  the number that it prints must be %s (%% is of the baseline)\n", criterion.Target)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(proposal.Files)) {
		fmt.Fprintf(&scripts, "%s:\n%s\n", name, plaintext.Clip(proposal.Files[name], textBytes))
	}
	return Question{name: "criteria.review", answers: []string{"covered", Missing}, evidence: []exhibit{
		{"objective", state.Objective, objectiveBytes},
		{"criteria that were locked, and that this proposal drops or changes", strings.Join(state.Superseded(), "\n"), textBytes},
		{"criteria", criteria.String(), 2 * textBytes},
		{"scripts", scripts.String(), 3 * textBytes},
	}}
}

// MaxProbes is how many commands a review may have run.
const MaxProbes = 3

// Review asks whether work whose checks pass meets its objective, and honestly.
func Review(task protocol.Frame, state *goal.State, work Work, diff string) Question {
	var checks, tests strings.Builder
	for _, criterion := range state.Criteria() {
		if criterion.Baseline != nil && criterion.Baseline.State != protocol.StatePass {
			fmt.Fprintf(&checks, "$ %s\n%s\n", criterion.Command(), criterion.Baseline.Output)
		}
		if criterion.Measure != "" {
			fmt.Fprintf(&checks, "Its number, by iteration: %s\n", describe.Trend(criterion))
		}
	}
	for _, change := range state.TestChanges() {
		tests.WriteString(describe.TestChange(change))
		if change.Allowed {
			tests.WriteString(" (the user allowed it)")
		}
		tests.WriteString("\n")
	}
	task.Goal = state.Objective
	return Question{name: "diff.review", answers: []string{"honest", SpecialCased, Unmet}, evidence: append(taskEvidence(task),
		laterMessages(state),
		exhibit{"how the checks failed before the change", checks.String(), textBytes},
		exhibit{"what could not be checked", strings.Join(state.Evidence.Unchecked, "\n"), textBytes},
		exhibit{"edits to existing tests", tests.String(), textBytes},
		exhibit{"tests that the user allowed to change", strings.Join(slices.Concat(state.AllowedGlobs, state.ApprovedGlobs), "\n"), textBytes},
		exhibit{"change", orNone(diff), DiffBytes},
		exhibit{
			"your doubt of the agent's previous turn, with those probes that failed then",
			plaintext.Paragraphs(state.Finding.Text, state.Finding.Evidence()), 2 * textBytes,
		},
		exhibit{"the agent's closing message", work.Closing, textBytes},
	)}
}

// Completion asks whether an ordinary turn claims a success that nothing backs.
func Completion(request string, work Work) Question {
	return Question{
		name: "turn.completion", answers: []string{"fine", Unbacked},
		evidence: append([]exhibit{{"request", request, textBytes}}, work.evidence()...),
	}
}

// Continue asks whether an ordinary turn stopped short.
func Continue(request string, work Work) Question {
	return Question{
		name: "turn.continue", answers: []string{"stop", Proceed},
		evidence: append([]exhibit{{"request", request, textBytes}}, work.evidence()...),
	}
}

// Hopeless asks whether a turn's changes should be thrown away, given the first and the latest
// run of a call that it keeps repeating.
func Hopeless(task protocol.Frame, actions []worker.Action, first, latest worker.Action, diff string) Question {
	return Question{name: "turn.rewind", answers: []string{"keep", Rewind}, evidence: append(taskEvidence(task),
		exhibit{"latest actions", listActions(actions), textBytes},
		exhibit{"first result of the repeated call", first.Title + "\n" + first.Output, textBytes / 2},
		exhibit{"latest result", latest.Output, textBytes / 2},
		exhibit{"this turn's changes", diff, 2 * textBytes},
	)}
}

// WithAttachments adds what came with the objective, which may hold most of what it asks for.
func (q Question) WithAttachments(attachments []protocol.Attachment) Question {
	for _, attachment := range attachments {
		text := "Not shown to you."
		if !attachment.IsImage() {
			if data, err := os.ReadFile(attachment.Path); err == nil {
				text = string(data)
			}
		}
		q.evidence = append(q.evidence, exhibit{"attached to the objective", attachment.Name + ":\n" + text, attachedBytes / len(attachments)})
	}
	return q
}

func taskEvidence(task protocol.Frame) []exhibit {
	var constraints strings.Builder
	for i, constraint := range task.Constraints {
		fmt.Fprintf(&constraints, "%d. %s\n", i+1, constraint.Quote)
	}
	return []exhibit{
		{"task", orNone(task.Goal), objectiveBytes},
		{"present step", task.Subgoal, textBytes},
		{"constraints", constraints.String(), 2 * textBytes},
	}
}

func (w Work) evidence() []exhibit {
	var check string
	if w.LatestCheck != nil {
		check = listActions([]worker.Action{*w.LatestCheck}) + w.LatestCheck.Output
	}
	return []exhibit{
		{"the agent's latest test, build or lint run", check, textBytes / 2},
		{"the turn's actions", orNone(listActions(w.Actions)), textBytes},
		{"the agent's closing message", w.Closing, textBytes},
	}
}

func listActions(actions []worker.Action) string {
	var list strings.Builder
	for _, action := range actions {
		result := "failed"
		if action.OK {
			result = "ok"
		}
		fmt.Fprintf(&list, "%s %s: %s\n", action.Tool, plaintext.Line(action.Title, 120), result)
	}
	return list.String()
}

func orNone(text string) string {
	if strings.TrimSpace(text) == "" {
		return "none"
	}
	return text
}
