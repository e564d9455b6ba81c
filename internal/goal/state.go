// Package goal holds every rule about a goal, as a pure state machine.
//
// Step takes a state and an event and returns the next state and the effects to perform. There is
// no I/O, clock or goroutine here. The caller stores the state before it performs or announces
// anything.
package goal

import (
	"slices"
	"time"

	"goalpost/protocol"
)

// Stage is the step of the pipeline that an active goal is in, or that a stopped one resumes at.
type Stage string

// The stages, in order. The session performs all but approval.
const (
	StageDraft    Stage = "draft"    // the worker proposes criteria
	StageReview   Stage = "review"   // the judge reads the proposal
	StageBaseline Stage = "baseline" // the checks run before any work
	StageApproval Stage = "approval" // the user reads the proposal
	StageWork     Stage = "work"     // the worker takes a turn
	StageCheck    Stage = "check"    // the server gathers evidence
	StageJudge    Stage = "judge"    // the judge decides what no check can
	StageInspect  Stage = "inspect"  // the judge reviews the work
)

// AsksModel reports whether the stage makes model requests.
func (s Stage) AsksModel() bool {
	return s != StageBaseline && s != StageApproval && s != StageCheck
}

// Approval says who locked the criteria.
type Approval string

// The criteria are unlocked while the approval is empty.
const (
	ApprovalGiven     Approval = "given"     // the user supplied the checks, or there are none
	ApprovalUser      Approval = "user"      // the user approved a proposal
	ApprovalAutomatic Approval = "automatic" // nobody was there to ask
)

// Setting is what the process that runs a goal has to offer. It is renewed whenever the goal wakes.
type Setting struct {
	Worker string `json:"worker"`
	// ChosenModel and ChosenAgent are set if the client named the worker, rather than the settings.
	ChosenModel string `json:"chosenModel,omitempty"`
	ChosenAgent string `json:"chosenAgent,omitempty"`
	// ChosenEffort is set if the client named that.
	ChosenEffort string `json:"chosenEffort,omitempty"`
	Attended     bool   `json:"attended"`
	HasJudge     bool   `json:"hasJudge"`
	// RunBudget and RunMinutes, which are by the wall clock, limit a background run beside the goal's own limits.
	RunBudget  Budget  `json:"runBudget,omitzero"`
	RunMinutes float64 `json:"runMinutes,omitzero"`
	// SessionSpentUSD is what had been spent of the session's budget.
	SessionBudgetUSD float64 `json:"sessionBudgetUsd,omitzero"`
	SessionSpentUSD  float64 `json:"sessionSpentUsd,omitzero"`
}

// State is everything that is known about one goal. Treat it as a value: Step never changes the
// maps and slices of the state that it is given.
type State struct {
	ID          string                `json:"id"`
	SessionID   string                `json:"sessionId"`
	Root        string                `json:"root"`
	Background  bool                  `json:"background,omitzero"`
	Objective   string                `json:"objective"`
	Attachments []protocol.Attachment `json:"attachments,omitempty"`
	Verify      protocol.VerifyMode   `json:"verify"`
	Setting     Setting               `json:"setting"`
	CreatedAt   time.Time             `json:"createdAt"`
	UpdatedAt   time.Time             `json:"updatedAt"`

	Status  protocol.Status  `json:"status"`
	Reason  *protocol.Reason `json:"reason,omitempty"`
	Proof   protocol.Proof   `json:"proof,omitempty"`
	Stage   Stage            `json:"stage"`
	Pending *protocol.Prompt `json:"pending,omitempty"`
	// Serial numbers stages and prompts. Only events from the latest stage count.
	Serial int `json:"serial"`
	// Stopping is why the goal will stop once the stage under way, and the checks after it, have ended.
	Stopping *protocol.Reason `json:"stopping,omitempty"`
	Wait     *protocol.Wait   `json:"wait,omitempty"`
	// Asking counts the turn's prompts that wait for the user. The clock stands still meanwhile.
	Asking int `json:"asking,omitzero"`
	// Doing is what the checks under way are waiting for.
	Doing string `json:"doing,omitempty"`

	Limits protocol.Limits `json:"limits"`
	Usage  protocol.Usage  `json:"usage"`
	Period Period          `json:"spell"`

	Proposal protocol.Proposal `json:"proposal"`
	Approval Approval          `json:"approval,omitempty"`
	Drafting Drafting          `json:"drafting"`
	// Given are the user's own checks, which every proposal of the worker's includes.
	Given []protocol.CriterionSpec `json:"given,omitempty"`
	// Unlocked is what was locked before the first mending, if there has been one.
	Unlocked *protocol.Proposal `json:"unlocked,omitempty"`
	// Promised are the criteria that only a person may take away: those locked before a mending, less
	// any that could never run.
	Promised protocol.Proposal `json:"promised,omitzero"`
	// Outgrown has the criteria from before each change of the objective, until a person approves their successors.
	Outgrown [][]protocol.CriterionSpec `json:"outgrown,omitempty"`
	// AllowedGlobs and AllowedChanges (keys) are the changes to tests that the user has allowed.
	AllowedGlobs   []string `json:"allowedGlobs,omitempty"`
	AllowedChanges []string `json:"allowedChanges,omitempty"`
	// ApprovedGlobs are the tests whose expected values the approved criteria let the work change.
	ApprovedGlobs []string `json:"approvedGlobs,omitempty"`

	// Unread is true while words of the user's wait for the worker. The caller keeps it true to the inbox.
	Unread bool `json:"unread,omitzero"`
	// SortedEntry is the place in the conversation up to which messages have been sorted.
	SortedEntry int `json:"sortedEntry,omitzero"`
	// Messages are the latest that the user has sent about the goal, each cut to a line.
	Messages []string `json:"messages,omitempty"`
	// Heard is what they have said that is not in the objective. Only that lets a working turn add criteria.
	Heard string `json:"heard,omitempty"`
	// ResumedAt is when the user last started or resumed the goal.
	ResumedAt time.Time `json:"resumedAt,omitzero"`

	Attempt
}

// Period is what has happened since the goal last woke. The limits apply to it.
type Period struct {
	protocol.Used
	Began time.Time `json:"began,omitzero"`
	// IdleTurns counts consecutive turns in which the worker did nothing that it was asked for.
	IdleTurns int `json:"idleTurns,omitzero"`
	Refusals  int `json:"refusals,omitzero"`
}

// Drafting tracks one round of proposing criteria.
type Drafting struct {
	Reviewed bool `json:"reviewed,omitzero"`
	Mends    int  `json:"mends,omitzero"`
	// Edited is true while the user's own edit of the proposal gets its baseline.
	Edited bool `json:"edited,omitzero"`
	// Extends is true while criteria are added to those that are promised, for a changed objective.
	Extends bool `json:"extends,omitzero"`
}

// Attempt is the work since the baseline. A complete goal that starts over begins a new one.
type Attempt struct {
	BaselineTree string `json:"baselineTree,omitempty"`
	// EditedTree is the baseline with the user's own edits since, if there are any.
	EditedTree string `json:"editedTree,omitempty"`
	// Change is read through OwnChange.
	Change Change `json:"change,omitzero"`
	// VerifiedTree is the last tree on which the checks finished.
	VerifiedTree string                          `json:"verifiedTree,omitempty"`
	Baselines    map[string]protocol.CheckResult `json:"baselines,omitempty"`
	Iteration    int                             `json:"iteration"`
	History      []protocol.IterationRow         `json:"history,omitempty"`
	Record       Record                          `json:"record"`

	// Note is what the next turn is to be told beyond the evidence.
	Note Note `json:"note,omitzero"`
	// Remarks are what the worker has said of its work, oldest first.
	Remarks []Remark `json:"remarks,omitempty"`
	// Claim is the worker's exit from the present turn, if it has taken one.
	Claim Claim `json:"claim,omitzero"`
	// Turn is the turn whose evidence is being weighed. It is nil when checks run without one.
	Turn      *Turn             `json:"turn,omitempty"`
	Evidence  Evidence          `json:"evidence"`
	OpenItems []string          `json:"openItems,omitempty"`
	Verdict   *protocol.Verdict `json:"verdict,omitempty"`

	// Warned names the weakened tests that the worker was told to restore when its turn began.
	Warned []string `json:"warned,omitempty"`
	// Finding is the judge's latest objection to the work.
	Finding Finding `json:"finding,omitzero"`
	// AcceptedTree is a tree that the user accepted despite the judge's objection.
	AcceptedTree string `json:"acceptedTree,omitempty"`
}

// NoteKind says where a note comes from.
type NoteKind string

// The kinds of note.
const (
	NoteAnswer     NoteKind = "answer"     // the user's words, in a goal stored before version 3
	NoteNextStep   NoteKind = "nextStep"   // the judge says to continue
	NoteFinding    NoteKind = "finding"    // the judge objects to the diff
	NoteMissing    NoteKind = "missing"    // the judge says that the proposal leaves something out
	NoteRewrite    NoteKind = "rewrite"    // the user wants other criteria
	NoteMend       NoteKind = "mend"       // the criteria have a problem
	NoteUnanswered NoteKind = "unanswered" // the user went on without answering a question
	NoteKeepGoing  NoteKind = "keepGoing"  // the user keeps the criteria despite a problem
	NoteRestore    NoteKind = "restore"    // the user does not allow a change to a test
	NoteOwnEdit    NoteKind = "ownEdit"    // the user has edited the criteria, and wants them rewritten from there
	NoteAmended    NoteKind = "amended"    // the objective has changed
	NoteMessage    NoteKind = "message"    // the user has spoken while the criteria wait for approval
	NoteNoProposal NoteKind = "noProposal" // the last drafting turn proposed nothing
)

// Note is a message for the worker's next turn.
type Note struct {
	Kind NoteKind `json:"kind"`
	Text string   `json:"text,omitempty"`
	// Attachments go with NoteAnswer.
	Attachments []protocol.Attachment `json:"attachments,omitempty"`
}

// Active reports whether the goal is active.
func (s *State) Active() bool { return s.Status == protocol.StatusActive }

// HasChecks reports whether any criterion has a check.
func (s *State) HasChecks() bool {
	return slices.ContainsFunc(s.Proposal.Criteria, func(c protocol.CriterionSpec) bool { return c.Command() != "" })
}

// Stopped reports whether the goal is paused or blocked, and so has a reason.
func (s *State) Stopped() bool {
	return s.Status == protocol.StatusPaused || s.Status == protocol.StatusBlocked
}
