package describe

import (
	"fmt"
	"strings"

	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// Started returns the answer to starting a run.
func Started(goal *protocol.Goal, params protocol.StartParams) string {
	text := "Running in the background."
	if params.After != "" {
		text = "Queued behind run " + params.After + ". It starts from that run's result once that is complete."
	}
	if goal.Phase == protocol.PhaseDrafting && !params.Approve {
		text += " Its criteria will wait for your approval."
	}
	return text
}

const itsTurn = "The goal waits its turn, after run "

// ItsTurn is the reason of a queued goal that nothing holds up but the work before it.
func ItsTurn(after string) string { return itsTurn + after + "." }

// WaitsItsTurn reports whether a goal has that reason, and so will start without the user.
func WaitsItsTurn(goal *protocol.Goal) bool {
	return goal != nil && goal.Reason != nil && goal.Reason.Code == protocol.ReasonQueued && strings.HasPrefix(goal.Reason.Text, itsTurn)
}

// ToApply is the next step for a complete run.
func ToApply(id string) string {
	return "Review the changes and the report. To bring them into the checkout, run `goalpost runs apply " + id + "`."
}

// ToCommit is the next step once it has been applied.
func ToCommit(id string) string {
	return "The run is applied, so its changes are in the checkout. `goalpost goal commit " + id + "` commits just those."
}

// VerifyingMerge is shown while the merged files are checked.
const VerifyingMerge = "The checkout has changes that the run never saw. Verifying the merged files…"

// MergeCheck sums up the check of a run's goal on the merged files, or why it could not be made.
func MergeCheck(report protocol.CheckReport, err error) *protocol.MergeCheck {
	if err != nil {
		return &protocol.MergeCheck{Text: "The merged files could not be verified: " + plaintext.Line(err.Error(), 500)}
	}
	var faults, outputs []string
	unchecked := report.Unchecked
	for _, criterion := range report.Criteria {
		switch title := plaintext.Line(criterion.Title, 100); {
		case criterion.Command() == "":
			unchecked = append(unchecked, fmt.Sprintf("“%s” has no check.", title))
		case criterion.State != protocol.StatePass:
			faults = append(faults, fmt.Sprintf("“%s” does not pass", title))
			if result := criterion.Result; result != nil {
				outputs = append(outputs, "$ "+plaintext.Line(criterion.Command(), 200), plaintext.Clip(strings.TrimSpace(result.Output), 1500))
			}
		}
	}
	if len(report.Regressions) > 0 {
		faults = append(faults, "the suite has new failures ("+plaintext.Line(strings.Join(report.Regressions, ", "), 300)+")")
	}
	if report.Question != "" {
		faults = append(faults, "the old tests do not hold")
	}
	check := &protocol.MergeCheck{Broken: len(faults) > 0, OK: len(faults)+len(unchecked) == 0}
	check.Output = strings.TrimSpace(strings.Join(outputs, "\n"))
	switch {
	case check.Broken:
		check.Text = "The goal does not hold on the merged files: " + strings.Join(faults, "; ") + ". Mend them, or undo the apply."
	case check.OK:
		check.Text = "Verified on the merged files: the goal's checks pass, and nothing broke."
	default:
		check.Text = "Nothing failed on the merged files, but not everything could be checked. " + strings.Join(unchecked, " ")
	}
	return check
}

// Merged returns the verdict on the merged files, with what failed.
func Merged(check *protocol.MergeCheck) string {
	var p page
	if check.OK {
		p.line("✓ %s", check.Text)
	} else {
		p.line("⚠ %s", check.Text)
	}
	if check.Output != "" {
		p.line("%s", Indent(check.Output, "  "))
	}
	return p.text()
}
