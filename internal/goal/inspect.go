package goal

import (
	"fmt"

	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// maxObjections is how often the review may send the work back. After that the user decides.
const maxObjections = 2

// Finding is the review's objection to the work.
type Finding struct {
	Tree string `json:"tree"`
	Text string `json:"text"`
	// Probes are the commands that failed and so back it.
	Probes []Probe `json:"probes,omitempty"`
	// Earlier counts the objections before this one.
	Earlier int `json:"earlier,omitzero"`
}

// A Probe is a command with which the review tests a doubt.
type Probe struct {
	Command string               `json:"command"`
	Result  protocol.CheckResult `json:"result"`
}

// inspect has the judge review the work before the goal completes.
func (m *machine) inspect() {
	switch tree := m.Evidence.Tree; {
	case tree == m.AcceptedTree || tree == m.BaselineTree:
		m.completeOnEvidence()
	// The worker stands by its code. It may dispute a probe, but a second reading alone must not wave it through.
	case tree == m.Finding.Tree && (len(m.Finding.Probes) == 0 || !m.Setting.HasJudge):
		m.askAboutFinding()
	case m.Setting.HasJudge:
		m.advance(StageInspect)
	default:
		m.completeOnEvidence()
	}
}

// Inspected is the judge's review of the work.
type Inspected struct {
	Verdict protocol.Verdict
	// Finding is the judge's doubt, if it has one, and Probes are the commands that it gave to settle it.
	Finding string
	Probes  []Probe
	// Moved is true if files changed while the judge was deciding.
	Moved bool
}

func (e Inspected) apply(m *machine) error {
	doubt, failed := e.weigh()
	if doubt == "" && e.Finding != "" {
		e.Verdict.Reason = "Its probes passed, which ends this doubt: " + e.Finding
	}
	if doubt != "" || m.checksSuffice() { // otherwise the verdict that matters is the one that said met
		m.Verdict = &e.Verdict
	}
	switch {
	case m.Stopping != nil:
		m.stop(*m.Stopping)
	case m.beginTurnIfUnread():
	case doubt != "":
		m.object(Finding{Tree: m.Evidence.Tree, Text: doubt, Probes: failed})
	case e.Verdict.Answer == protocol.NoAnswer && m.Finding.Text != "":
		m.stopUnjudged(e.Verdict) // silence does not block proved work, but nor does it lift an objection
	case e.Moved && m.Turn != nil: // once: a file that never stops changing must not keep the goal going
		m.Turn, m.Claim = nil, Claim{}
		m.advance(StageCheck)
	default:
		m.completeOnEvidence()
	}
	return nil
}

// weigh returns the doubt that is left after the probes, and those that failed. One that could not
// run settles nothing.
func (e Inspected) weigh() (doubt string, failed []Probe) {
	passed := 0
	for _, probe := range e.Probes {
		switch probe.Result.State {
		case protocol.StatePass:
			passed++
		case protocol.StateFail:
			failed = append(failed, probe)
		}
	}
	if passed > 0 && passed == len(e.Probes) {
		return "", nil
	}
	return clipped(e.Finding), failed
}

// object sends the worker back, or goes to the user. A doubt that no probe backs is sent back only once.
func (m *machine) object(finding Finding) {
	if m.Finding.Text != "" {
		finding.Earlier = m.Finding.Earlier + 1
	}
	if m.Finding = finding; finding.Earlier >= maxObjections || finding.Earlier > 0 && len(finding.Probes) == 0 {
		m.askAboutFinding()
		return
	}
	m.Note = Note{Kind: NoteFinding, Text: finding.Text}
	m.announce("The judge sent the work back: %s", finding.Text)
	m.advance(StageWork)
}

// Evidence returns each failed probe with its output.
func (f Finding) Evidence() string {
	var parts []string
	for _, probe := range f.Probes {
		output := plaintext.Clip(probe.Result.Output, 1500)
		parts = append(parts, fmt.Sprintf("$ %s\n%s\n(exit %d)", probe.Command, output, probe.Result.ExitCode))
	}
	return plaintext.Paragraphs(parts...)
}
