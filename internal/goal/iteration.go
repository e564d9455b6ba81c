package goal

import (
	"cmp"
	"slices"

	"goalpost/internal/text/describe"
	"goalpost/protocol"
)

// maxHistory is the number of iterations that the state lists.
const maxHistory = 200

func (m *machine) beginIteration() {
	m.Iteration++
	m.Period.Iterations++
	m.Claim, m.Turn, m.Warned = Claim{}, nil, nil
	for _, change := range m.Weakenings() {
		m.Warned = append(m.Warned, subject(change))
	}
}

// Checked gives the evidence after a turn, or after a resume that needs no turn first.
type Checked struct {
	Evidence Evidence
	Edits    Edits
	// OpenItems are the titles of the worker's open to-dos; ClosedItems counts those it has finished.
	OpenItems   []string
	ClosedItems int
	// TestDiff is the diff of the files in Evidence.TestChanges that weaken tests.
	TestDiff string
}

func (e Checked) apply(m *machine) error {
	before := m.results()
	m.observe(e.Evidence, e.Edits)
	m.OpenItems = e.OpenItems
	if m.Turn != nil {
		m.closeIteration(e.ClosedItems)
	}

	switch problem := m.cantRun(e.Evidence.Results, before); {
	case m.Pausing():
		m.Stage = StageWork
		if m.HasChecks() && m.passes() && !m.Unread && m.Heard == "" && m.Claim.Kind != ClaimBlocked {
			m.Stage = StageCheck // nothing seems left to do, so a resume need not cost a turn
		}
		m.stop(*m.Stopping)
	case m.beginTurnIfUnread():
	case m.Claim.Kind == ClaimCriteriaProblem && len(m.Proposal.Criteria) > 0:
		m.askAboutCriteria("The worker reports a problem with the criteria: " + m.Claim.Text)
	case m.standsByWeakening():
		m.askAboutTests(e.TestDiff)
	case m.Claim.Kind == ClaimBlocked || m.Claim.Kind == ClaimCriteriaProblem:
		m.askQuestion(m.Claim.Text)
	case problem != "":
		m.askAboutCriteria(problem)
	default:
		m.prove()
	}
	return nil
}

func (m *machine) closeIteration(closedItems int) {
	progress := m.recordProgress(closedItems)
	m.Period.StaleIterations++
	if progress {
		m.Period.StaleIterations = 0
	}
	m.Period.IdleTurns++
	if m.Turn.Acted || m.Claim.Kind == ClaimComplete {
		m.Period.IdleTurns = 0
	}
	row := protocol.IterationRow{Iteration: m.Iteration, Passing: m.passing(), Progress: progress}
	m.History = withLatest(m.History, row, maxHistory)
	m.do(LogIteration{Iteration: m.Iteration, Summary: cmp.Or(m.Turn.Closing, m.Claim.Text), Progress: progress})
}

func (m *machine) standsByWeakening() bool {
	return m.Turn != nil && slices.ContainsFunc(m.Weakenings(), func(change protocol.TestChange) bool {
		return slices.Contains(m.Warned, subject(change))
	})
}

// subject identifies the test that a change concerns, however the change is reworded.
func subject(change protocol.TestChange) string { return change.Path + " " + change.Test }

// iterateOrPause begins the next iteration, unless the worker is getting nowhere.
func (m *machine) iterateOrPause() {
	idleLimit, staleLimit := 2, m.Limits.MaxStaleIterations
	if m.Verify == protocol.VerifyReport {
		idleLimit = 1
	}
	switch {
	case m.Stopping != nil:
	case m.Period.IdleTurns >= idleLimit:
		m.Stopping = reason(protocol.ReasonNoAction, "The worker took no successful action in %s.", describe.Count(idleLimit, "turn"))
	case staleLimit > 0 && m.Period.StaleIterations >= staleLimit:
		m.Stopping = reason(protocol.ReasonNoProgress, "There was no progress in %s.", describe.Count(staleLimit, "iteration"))
	}
	m.advance(StageWork)
}
