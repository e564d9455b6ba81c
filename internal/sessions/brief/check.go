package brief

import (
	"fmt"

	"goalpost/internal/goal"
	"goalpost/internal/text/describe"
	md "goalpost/internal/text/markdown"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// CheckReport returns what came of comparing the working tree with a commit. state holds the checks
// and their evidence, and no goal.
func CheckReport(base string, state *goal.State) protocol.CheckReport {
	evidence := state.Evidence
	report := protocol.CheckReport{
		Base: base, Criteria: state.Criteria(), TestChanges: state.TestChanges(),
		Regressions: evidence.Regressions(), Unchecked: evidence.Unchecked,
	}
	if c := evidence.Control; c != nil {
		report.NewFailing, report.NewPassing = c.NewFailing, c.NewPassing
	}
	if weakenings := state.Weakenings(); len(weakenings) > 0 {
		report.Question = describe.TestQuestion(weakenings)
	}
	if len(report.Criteria)+len(evidence.Project) == 0 {
		report.Unchecked = append(report.Unchecked, "No test suite was found. Name it with --check, or under [verify] checks.")
	}
	if len(evidence.Unverified) > 0 {
		report.Unchecked = append(report.Unchecked, describe.Count(len(evidence.Unverified), "file")+" changed while the checks ran.")
	}
	var title string
	switch {
	case !state.AllPass(evidence.Results):
		title = "A check fails"
	case len(report.Regressions) > 0:
		title = "The suite has new failures"
	case report.Question != "":
		title = "The old tests do not hold"
	case len(report.Unchecked) > 0:
		title = "Not everything could be checked"
	default:
		title, report.OK = "Nothing broke, and the old tests hold", true
	}
	report.Markdown = plaintext.Paragraphs(
		"# "+title, unchecked(report.Unchecked), md.Text(report.Question),
		fmt.Sprintf("Goalpost compared the working tree with commit %s by running both.", md.Code(base[:min(len(base), 12)])),
		section("What still fails", failingChecks(state)),
		section("Evidence", evidenceTable(state), evidenceNotes(state)),
		section("Read first", readFirst(state, Files{})),
		md.Fold(details(state)),
	) + "\n"
	return report
}
