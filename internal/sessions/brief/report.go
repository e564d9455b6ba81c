package brief

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"goalpost/internal/goal"
	"goalpost/internal/text/describe"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// maxListed is the longest list in a report.
const maxListed = 100

// Files is the state of the working tree when a report is written.
type Files struct {
	// Changed differ from the baseline.
	Changed    []protocol.FileChange
	Unverified []string
}

// Report returns a stopped or complete goal's report, as Markdown that can be pasted into a pull request.
func Report(state *goal.State, files Files) string {
	return plaintext.Paragraphs(
		"# "+state.Label(),
		unchecked(state.Evidence.Unchecked),
		verdict(state),
		section("Objective", fence("text", state.Objective)),
		section("What stands against it", listed(state.Facts(), finding)),
		section("Criteria", approval(state), criteriaResults(state)),
		section("Criteria that were locked, and no longer have to hold", listed(state.Superseded(), prose)),
		section("Project checks", projectChecks(state.Evidence)),
		section("On the old code", control(state.Evidence.Control)),
		section("Changes to existing tests", changesOrNone(state)),
		section("Files changed", listed(files.Changed, func(c protocol.FileChange) string { return code(c.Path) + " " + string(c.Kind) })),
		section("Unverified files", listed(files.Unverified, code)),
		section("Cost", cost(state)),
	) + "\n"
}

func section(title string, parts ...string) string {
	body := plaintext.Paragraphs(parts...)
	if body == "" {
		return ""
	}
	return "## " + title + "\n\n" + body
}

func listed[T any](items []T, show func(T) string) string {
	var lines []string
	for _, item := range items[:min(len(items), maxListed)] {
		lines = append(lines, show(item))
	}
	if more := len(items) - maxListed; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return bullets("", lines)
}

func verdict(state *goal.State) string {
	var judged string
	if v := state.Verdict; v != nil && v.Answer == protocol.NoAnswer {
		judged = fmt.Sprintf("The judge gave no usable answer on %s: %s", code(v.Decision), prose(v.Reason))
	} else if v != nil {
		judged = fmt.Sprintf("The judge, on %s: %s. %s", code(v.Decision), code(v.Answer), prose(v.Reason))
	}
	if state.Reason != nil {
		var detail string
		if state.Pending != nil {
			detail = fence("diff", state.Pending.Detail)
		}
		var answer string
		if state.Status == protocol.StatusBlocked {
			answer = "To answer, run " + code(describe.AnswerCommand(state.SessionID)) + "."
		}
		return plaintext.Paragraphs(
			fmt.Sprintf("**Why** (%s): %s", code(string(state.Reason.Code)), finding(state.Reason.Text)), detail, judged,
			fmt.Sprintf("**How to go on:** %s To resume, run %s.", prose(state.NextStep(0)), code("goalpost goal resume "+state.ID)), answer)
	}
	switch state.Proof {
	case protocol.ProofVerified:
		return plaintext.Paragraphs(fmt.Sprintf("Goalpost itself ran every criterion's check on tree %s. All pass, at least one fails without the change, "+
			"no project check has a new failure, and the old tests hold on the new code but for what the user allowed.", code(state.Evidence.Tree)), judged)
	case protocol.ProofPartial:
		return plaintext.Paragraphs(fmt.Sprintf("Goalpost itself ran every criterion's check on tree %s. All pass, and at least one did not before the change. "+
			"Nothing else that could be run speaks against it.", code(state.Evidence.Tree)), judged)
	case protocol.ProofJudged:
		return plaintext.Paragraphs(fmt.Sprintf("%s. A model judged the goal met on tree %s, and nothing that Goalpost checked stands against it. "+
			"This is an opinion, not a proof.", state.WhyJudged(), code(state.Evidence.Tree)), judged)
	}
	return plaintext.Paragraphs("The worker reported the goal complete. Goalpost has not checked that.", fence("text", state.Claim.Text))
}

func unchecked(sentences []string) string {
	if len(sentences) == 0 {
		return ""
	}
	return "**Not checked:** " + finding(strings.Join(sentences, " "))
}

func control(c *goal.Control) string {
	if c == nil {
		return ""
	}
	var lines []string
	for _, group := range []struct {
		label string
		names []string
	}{{"Criteria that fail without the change", c.Failing}, {"New tests that fail on it", c.NewFailing}, {"New tests that pass on it too", c.NewPassing}} {
		if len(group.names) > 0 {
			lines = append(lines, group.label+": "+prose(strings.Join(group.names, ", ")))
		}
	}
	return bullets("", lines)
}

func approval(state *goal.State) string {
	switch {
	case len(state.Proposal.Criteria) == 0:
		return ""
	case state.Approval == goal.ApprovalGiven:
		return "The user gave these checks."
	case state.Approval == goal.ApprovalUser:
		return "The worker proposed these criteria and the user approved them."
	case state.Approval == goal.ApprovalAutomatic:
		return "The worker proposed these criteria. They were approved automatically, because nobody was there to ask."
	}
	return "These criteria have not been approved."
}

func criteriaResults(state *goal.State) string {
	var parts []string
	for _, criterion := range state.Criteria() {
		parts = append(parts, fmt.Sprintf("### %s %s: %s", describe.Mark(criterion.State), prose(criterion.ID), prose(criterion.Title)))
		result := criterion.Result
		switch {
		case criterion.Check == "":
			parts = append(parts, "It has no check, so it is for the judge to decide.")
		case result == nil:
			parts = append(parts, fence("sh", criterion.Check), "It has not run yet.")
		default:
			before := "unknown"
			if criterion.Baseline != nil {
				before = summary(*criterion.Baseline)
			}
			parts = append(parts, fence("sh", criterion.Check),
				fmt.Sprintf("Now: %s, on tree %s. Before the work: %s.%s", summary(*result), code(result.Tree), before, basis(*result)),
				fence("text", plaintext.Clip(result.Output, 2000)))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(state.Proposal.Files)) {
		parts = append(parts, "### Locked file "+code(name), fence("", plaintext.Clip(state.Proposal.Files[name], 4000)))
	}
	return plaintext.Paragraphs(parts...)
}

func summary(result protocol.CheckResult) string {
	return fmt.Sprintf("**%s** (%s)", result.State, prose(outcome(result)))
}

func basis(result protocol.CheckResult) string {
	if result.Runner == "" && result.State != protocol.StateCantRun {
		return " No known test runner was seen, so only the exit code counted."
	}
	return ""
}

func projectChecks(evidence goal.Evidence) string {
	return listed(evidence.Project, func(check goal.ProjectCheck) string {
		if check.Skipped != "" {
			return fmt.Sprintf("%s did not run: %s", code(check.Command), prose(check.Skipped))
		}
		line := fmt.Sprintf("%s: %s.%s", code(check.Command), summary(check.Result), basis(check.Result))
		for _, tests := range []struct {
			label string
			names []string
		}{{"New failures", check.Regressions}, {"Failed before the work too", check.OldFailures}, {"Flaky", check.Flaky}} {
			if len(tests.names) > 0 {
				line += fmt.Sprintf("\n  - %s: %s", tests.label, prose(strings.Join(tests.names, ", ")))
			}
		}
		return line
	})
}

func changesOrNone(state *goal.State) string {
	if state.Verify == protocol.VerifyReport || state.Evidence.Tree == "" {
		return ""
	}
	return testChanges(state.TestChanges())
}

func testChanges(changes []protocol.TestChange) string {
	if len(changes) == 0 {
		return "None."
	}
	var lines []string // every one is listed, however many
	for _, change := range changes {
		line := finding(describe.TestChange(change))
		switch {
		case change.Allowed:
			line += " (**allowed by the user**)"
		case change.Weakens:
			line += " (**no longer holds**)"
		}
		lines = append(lines, line)
	}
	return bullets("", lines)
}

func cost(state *goal.State) string {
	worked := time.Duration(state.Usage.Seconds * float64(time.Second)).Round(100 * time.Millisecond)
	usage := state.Usage
	usage.Seconds = 0
	return fmt.Sprintf("%s and %v of work by %s: %s. Goal %s.",
		describe.Count(state.Iteration, "iteration"), worked, code(state.Setting.Worker), describe.Usage(usage), code(state.ID))
}
