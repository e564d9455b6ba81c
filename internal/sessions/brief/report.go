package brief

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"goalpost/internal/goal"
	"goalpost/internal/text/describe"
	md "goalpost/internal/text/markdown"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// A list has at most maxShown entries in the open, and maxListed in the details.
const maxShown, maxListed = 12, 100

// Files is the state of the working tree when a report is written.
type Files struct {
	// Changed are the goal's own change.
	Changed []protocol.FileChange
	// NewModes are those of them that gained or lost the right to run, or became or ceased to be links.
	NewModes   []string
	Unverified []string
	// BackToBest is the command that brings back the tree with the best measured values, if the files have left it.
	BackToBest string
}

// Report returns a stopped or complete goal's report, as Markdown that can be a pull request's text.
func Report(state *goal.State, files Files) string {
	objective := plaintext.Clip(state.Objective, 600)
	var wholeObjective, allFiles string
	if objective != state.Objective {
		wholeObjective = md.Quote(state.Objective)
	}
	if len(files.Changed) > maxShown {
		allFiles = listed(files.Changed, maxListed, changedFile)
	}
	return plaintext.Paragraphs(
		"# "+state.Label(),
		unchecked(state.Evidence.Unchecked),
		state.Unreviewed(),
		verdict(state),
		bestTree(state, files),
		section("Objective", md.Quote(objective), userMessages(state)),
		section("What changed", quotedSummary(state), changedFiles(files.Changed)),
		section("The worker's findings and warnings", quotedFindings(state)),
		section("What still fails", failingChecks(state), listed(state.Facts(), maxListed, md.Text)),
		section("Evidence", evidenceTable(state), evidenceNotes(state), approval(state), judgement(state.Verdict)),
		section("Read first", readFirst(state, files)),
		md.Fold(plaintext.Paragraphs(
			section("The whole objective", wholeObjective),
			section("What the worker said earlier", earlierRemarks(state)),
			section("Files changed", allFiles),
			section("Files changed since the checks last ran", listed(files.Unverified, maxListed, md.Code)),
			details(state),
			section("Cost", cost(state)),
		)),
	) + "\n"
}

func section(title string, parts ...string) string {
	body := plaintext.Paragraphs(parts...)
	if body == "" {
		return ""
	}
	return "## " + title + "\n\n" + body
}

// some shows the first items, and counts the rest.
func some[T any](items []T, limit int, show func(T) string) []string {
	var shown []string
	for _, item := range items[:min(len(items), limit)] {
		shown = append(shown, show(item))
	}
	if more := len(items) - limit; more > 0 {
		shown = append(shown, fmt.Sprintf("and %d more", more))
	}
	return shown
}

func listed[T any](items []T, limit int, show func(T) string) string {
	return bullets("", some(items, limit, show))
}

// named returns a line that names files or tests, or no line if there are none.
func named(label string, names []string, limit int) []string {
	if len(names) == 0 {
		return nil
	}
	var shown []string
	for _, name := range names {
		if len(shown) < limit && standsFor(name) == 0 {
			shown = append(shown, md.Code(name))
		}
	}
	if more := total(names) - len(shown); more > 0 {
		shown = append(shown, fmt.Sprintf("and %d more", more))
	}
	return []string{label + ": " + strings.Join(shown, ", ")}
}

// total counts names. The evidence ends a long list of them with "and N more".
func total(names []string) (n int) {
	for _, name := range names {
		n += max(standsFor(name), 1)
	}
	return n
}

func standsFor(name string) (more int) {
	_, _ = fmt.Sscanf(name, "and %d more", &more) // any other name leaves it 0
	return more
}

// failing returns the criteria whose checks have run and do not pass.
func failing(state *goal.State) []protocol.Criterion {
	return slices.DeleteFunc(state.Criteria(), func(c protocol.Criterion) bool { return c.Result == nil || c.State == protocol.StatePass })
}

// Holds reports whether a goal is complete, and no later run of its checks has shown otherwise.
func Holds(state *goal.State) bool {
	return state.Status == protocol.StatusComplete && state.Holds(0)
}

func verdict(state *goal.State) string {
	resume := md.Code("goalpost goal resume " + state.ID)
	switch {
	case state.Reason != nil:
		var detail, answer string
		if state.Pending != nil {
			detail = md.Fence("diff", state.Pending.Detail)
		}
		if state.Status == protocol.StatusBlocked {
			answer = " To answer, run " + md.Code(describe.AnswerCommand(state.SessionID)) + "."
		}
		return plaintext.Paragraphs(
			fmt.Sprintf("**Why** (%s): %s", md.Code(string(state.Reason.Code)), md.Text(state.Reason.Text)), detail,
			fmt.Sprintf("**How to go on:** %s To resume, run %s.%s", md.Text(state.NextStep(0)), resume, answer))
	case !Holds(state):
		return "The goal was complete, but it failed when Goalpost last ran its checks. To have that mended, run " + resume + "."
	}
	return howKnown(state)
}

// howKnown says why a goal that holds is known to.
func howKnown(state *goal.State) string {
	switch state.Proof {
	case protocol.ProofVerified:
		return "Goalpost ran the checks itself. All pass, at least one fails without the change, and it found nothing broken."
	case protocol.ProofPartial:
		return "Goalpost ran the checks itself. All pass, and at least one fails without the change. Whatever else could be run passed as before."
	case protocol.ProofJudged:
		return state.WhyJudged() + ". A model judged the goal met, and Goalpost found nothing broken. This is an opinion, not a proof."
	}
	return "The worker reported the goal complete. Goalpost has not checked that."
}

func unchecked(sentences []string) string {
	if len(sentences) == 0 {
		return ""
	}
	return "**Not checked:** " + md.Text(strings.Join(sentences, " "))
}

// userMessages may ask for something that no criterion covers.
func userMessages(state *goal.State) string {
	return bullets("The user also said:\n", some(state.Messages, maxListed, md.Text))
}

func changedFiles(changes []protocol.FileChange) string {
	if len(changes) == 0 {
		return "No file changed."
	}
	return describe.Count(len(changes), "file") + " changed:\n\n" + listed(changes, maxShown, changedFile)
}

func changedFile(change protocol.FileChange) string {
	return md.Code(change.Path) + " " + string(change.Kind)
}

func failingChecks(state *goal.State) string {
	return plaintext.Paragraphs(some(failing(state), 3, func(c protocol.Criterion) string {
		output := md.Fence("text", plaintext.Clip(describe.Tail(c.Result.Output, 8), 800))
		return plaintext.Paragraphs("- "+criterionName(c)+": "+resultCell(c.Result), output)
	})...)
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
		return "The worker proposed these criteria. They were approved automatically, and no person has read them."
	}
	return "These criteria have not been approved."
}

func judgement(v *protocol.Verdict) string {
	if v == nil {
		return ""
	}
	return md.Text(describe.Verdict(*v))
}

func cost(state *goal.State) string {
	worked := time.Duration(state.Usage.Seconds * float64(time.Second)).Round(100 * time.Millisecond)
	usage := state.Usage
	usage.Seconds = 0
	return fmt.Sprintf("%s and %v of work by %s: %s. Goal %s.",
		describe.Count(state.Iteration, "iteration"), worked, md.Code(state.Setting.Worker), describe.Usage(usage), md.Code(state.ID))
}
