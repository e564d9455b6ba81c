package goal

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// MaxObjective is the longest objective, in characters.
const MaxObjective = 10_000

// Start begins a goal. It applies to the zero State.
type Start struct {
	ID, SessionID, Root string
	Background          bool
	Objective           string
	Attachments         []protocol.Attachment
	Verify              protocol.VerifyMode
	// Checks and Measures become the criteria, with no drafting or approval.
	Checks   []string
	Measures []protocol.Measure
	// Draft has the worker propose further criteria beside the checks.
	Draft            bool
	Limits           protocol.Limits
	AllowTestChanges []string
	Setting          Setting
	// Entry is the place in the conversation at which the goal begins.
	Entry int
}

// Validate reports what is wrong with the user's input, if anything.
func (e Start) Validate() error {
	if err := validateObjective(e.Objective); err != nil {
		return err
	}
	if err := e.Verify.Validate(); err != nil {
		return err
	}
	if len(e.Checks)+len(e.Measures) > 0 && e.Verify == protocol.VerifyReport {
		return protocol.Invalid("checks cannot be combined with verify = report, which takes the worker's word")
	}
	if e.Draft && e.Verify != protocol.VerifyCriteria {
		return protocol.Invalid("criteria are drafted only with verify = criteria")
	}
	if slices.ContainsFunc(e.Checks, func(check string) bool { return strings.TrimSpace(check) == "" }) {
		return protocol.Invalid("a check is empty: give a shell command that exits 0 when the objective holds")
	}
	for _, measure := range e.Measures {
		if err := ValidateMeasure(measure.Measure, measure.Target); err != nil {
			return protocol.Invalid("%v", err)
		}
	}
	if err := e.Limits.Validate(); err != nil {
		return err
	}
	return ValidateGlobs(e.AllowTestChanges)
}

func validateObjective(objective string) error {
	switch length := utf8.RuneCountInString(objective); {
	case strings.TrimSpace(objective) == "":
		return protocol.Invalid("the objective is empty: say what should be true when the work is done")
	case length > MaxObjective:
		return protocol.Invalid("the objective has %d characters and the limit is 10,000: put the details in an attachment", length)
	}
	return nil
}

// ValidateGlobs reports the first of the globs of test files that is not valid.
func ValidateGlobs(globs []string) error {
	for _, glob := range globs {
		if glob == "" || !doublestar.ValidatePattern(glob) {
			return protocol.Invalid("%.80q is not a valid glob of test files", glob)
		}
	}
	return nil
}

// Proposal returns the criteria that the given checks and measures make.
func (e Start) Proposal() protocol.Proposal {
	var proposal protocol.Proposal
	for i, check := range e.Checks {
		proposal.Criteria = append(proposal.Criteria, protocol.CriterionSpec{
			ID: fmt.Sprintf("c%d", i+1), Title: plaintext.Line(check, 100), Check: check,
		})
	}
	for i, m := range e.Measures {
		proposal.Criteria = append(proposal.Criteria, protocol.CriterionSpec{
			ID: fmt.Sprintf("m%d", i+1), Title: plaintext.Line(m.Measure, 100) + " " + m.Target, Measure: m.Measure, Target: m.Target,
		})
	}
	return proposal
}

func (e Start) apply(m *machine) error {
	if err := e.Validate(); err != nil {
		return err
	}
	m.State = State{
		ID: e.ID, SessionID: e.SessionID, Root: e.Root, Background: e.Background,
		Objective: e.Objective, Attachments: e.Attachments, Verify: e.Verify, Limits: e.Limits,
		Proposal: e.Proposal(), AllowedGlobs: e.AllowTestChanges, CreatedAt: m.UpdatedAt, UpdatedAt: m.UpdatedAt,
		SortedEntry: e.Entry, ResumedAt: m.UpdatedAt, Unread: m.Unread,
	}
	m.wake(e.Setting)
	if e.Verify == protocol.VerifyCriteria && (len(m.Proposal.Criteria) == 0 || e.Draft) {
		m.Given = m.Proposal.Criteria
		m.advance(StageDraft)
		return nil
	}
	m.Approval = ApprovalGiven
	m.beginAttempt()
	return nil
}

// beginAttempt starts the work afresh on locked criteria.
func (m *machine) beginAttempt() {
	m.Attempt = Attempt{}
	if m.Verify == protocol.VerifyReport {
		m.advance(StageWork)
		return
	}
	m.advance(StageBaseline)
}

// wake makes the goal active and renews its limits.
func (m *machine) wake(setting Setting) {
	m.Status, m.Reason, m.Proof, m.Pending = protocol.StatusActive, nil, "", nil
	m.Setting, m.Period, m.Claim = setting, Period{Began: m.UpdatedAt}, Claim{}
}

// Pause lets the tool call under way finish, runs the checks and then pauses.
type Pause struct {
	// ByMessage is true if the user asked in a message. A later one may then set the goal going again.
	ByMessage bool
}

func (e Pause) apply(m *machine) error {
	why := reason(protocol.ReasonUser, "You paused the goal.")
	switch {
	case !e.ByMessage && m.underWay(), m.queued():
	case e.ByMessage && m.Active() && !m.Pausing():
		why = reason(protocol.ReasonMessage, "Your message asked for a pause.")
	default:
		return nil
	}
	if m.Stopping = why; !m.Active() || m.Stage == StageApproval {
		m.Pending = nil
		m.stop(*why)
		return nil
	}
	m.do(Halt{})
	return nil
}

// underWay reports whether the goal is active, was until a message paused it, or will be when its turn has come.
func (s *State) underWay() bool {
	return s.Active() || s.Reason != nil && s.Reason.Code == protocol.ReasonMessage || s.queued()
}

func (s *State) queued() bool { return s.Reason != nil && s.Reason.Code == protocol.ReasonQueued }

// Stop pauses the goal at once. Code is stopped, interrupted, message or restart.
type Stop struct{ Code protocol.ReasonCode }

func (e Stop) apply(m *machine) error {
	if !m.Active() && (!m.underWay() || e.Code != protocol.ReasonStopped) {
		return nil
	}
	var text string
	var end Effect = Kill{}
	switch e.Code {
	case protocol.ReasonInterrupted:
		text = "The goal was interrupted."
	case protocol.ReasonRestart:
		text = "The process that ran the goal has ended."
	case protocol.ReasonMessage:
		text = "The goal paused for your message."
		if m.Stage.AsksModel() {
			end = Halt{}
		}
	default:
		text = "You stopped the goal."
	}
	why := protocol.Reason{Code: e.Code, Text: text}
	if e.Code == protocol.ReasonMessage && m.Stopping != nil && m.Stopping.Code == protocol.ReasonUser {
		why = *m.Stopping // a message must not turn a pause into something that it can wake
	}
	if e.Code != protocol.ReasonRestart {
		m.Pending = nil
	}
	m.do(end)
	m.stop(why)
	return nil
}

// Restarted says that nothing runs the goal: its process was lost, or it is a fork's copy.
type Restarted struct{ Forked bool }

func (e Restarted) apply(m *machine) error {
	if !e.Forked || !m.Active() {
		return Stop{protocol.ReasonRestart}.apply(m)
	}
	m.stop(*reason(protocol.ReasonRestart, "This is a fork's copy of a goal that was active."))
	return nil
}

// Resume continues a stopped goal, or starts a complete one over.
type Resume struct {
	Setting          Setting
	Limits           protocol.LimitChanges
	AllowTestChanges []string
}

func (e Resume) apply(m *machine) error {
	m.Limits = m.Limits.With(e.Limits)
	if err := m.Limits.Validate(); err != nil {
		return err
	}
	if err := ValidateGlobs(e.AllowTestChanges); err != nil {
		return err
	}
	m.AllowedGlobs = slices.Concat(m.AllowedGlobs, e.AllowTestChanges)

	was, why, prompt := m.Status, m.Reason, m.Pending
	if was == protocol.StatusActive {
		if m.Stopping != nil {
			return fmt.Errorf("the goal is still pausing: resume it once it has paused")
		}
		return nil
	}
	if m.Proof == protocol.ProofVerified || m.Proof == protocol.ProofPartial {
		m.Outgrown = nil // the criteria have been shown to cover each amendment
	}
	m.wake(e.Setting)
	m.ResumedAt = m.UpdatedAt
	switch {
	case was == protocol.StatusComplete:
		m.announce("Starting over, with the same criteria and a new baseline.")
		m.beginAttempt()
	case why.Code == protocol.ReasonCriteriaProblem:
		m.unlock(why.Text)
	case m.Stage == StageWork && len(e.AllowTestChanges) > 0 && m.Iteration > 0:
		m.advance(StageCheck)
	default:
		m.tellNotGranted(prompt)
		m.advance(m.Stage)
	}
	return nil
}

// ServerFailed says that the server itself could not do its part: a snapshot failed, or the disk is full.
type ServerFailed struct{ Cause string }

func (e ServerFailed) apply(m *machine) error {
	m.do(Kill{})
	m.stop(*reason(protocol.ReasonFailed, "Goalpost could not go on: %s", e.Cause))
	return nil
}
