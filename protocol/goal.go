package protocol

import "time"

// Status is where a goal stands.
type Status string

// The four statuses.
const (
	StatusActive   Status = "active"
	StatusPaused   Status = "paused"
	StatusBlocked  Status = "blocked"
	StatusComplete Status = "complete"
)

// Phase is what an active goal is doing.
type Phase string

// The phases of an active goal.
const (
	PhaseDrafting Phase = "drafting"
	PhaseApproval Phase = "approval"
	PhaseWorking  Phase = "working"
	PhaseChecking Phase = "checking"
	PhaseWaiting  Phase = "waiting"
	PhasePausing  Phase = "pausing"
)

// ReasonCode says why a goal is paused or blocked.
type ReasonCode string

// The last three reasons go with the status blocked, the others with paused.
const (
	ReasonUser            ReasonCode = "user"
	ReasonStopped         ReasonCode = "stopped"
	ReasonInterrupted     ReasonCode = "interrupted"
	ReasonMessage         ReasonCode = "message"
	ReasonRestart         ReasonCode = "restart"
	ReasonQueued          ReasonCode = "queued"
	ReasonNoAction        ReasonCode = "no_action"
	ReasonFailed          ReasonCode = "failed"
	ReasonModelError      ReasonCode = "model_error"
	ReasonNoProgress      ReasonCode = "no_progress"
	ReasonIterationLimit  ReasonCode = "iteration_limit"
	ReasonTimeLimit       ReasonCode = "time_limit"
	ReasonBudget          ReasonCode = "budget"
	ReasonUnjudged        ReasonCode = "unjudged"
	ReasonNeedsUser       ReasonCode = "needs_user"
	ReasonPermission      ReasonCode = "permission"
	ReasonCriteriaProblem ReasonCode = "criteria_problem"
)

// Reason is why a goal stopped, as a code for programs and a sentence for people.
type Reason struct {
	Code ReasonCode `json:"code"`
	Text string     `json:"text"`
}

// VerifyMode is the strongest stage of proof that a goal uses.
type VerifyMode string

// The modes, strongest first.
const (
	VerifyCriteria VerifyMode = "criteria"
	VerifyJudge    VerifyMode = "judge"
	VerifyReport   VerifyMode = "report"
)

// Proof says how a complete goal is known to hold.
type Proof string

// The kinds of proof, strongest first.
const (
	ProofVerified Proof = "verified"
	ProofPartial  Proof = "partial"
	ProofJudged   Proof = "judged"
	ProofReported Proof = "reported"
)

// Goal is the whole of a goal's public state.
type Goal struct {
	ID        string `json:"id"`
	SessionID string `json:"sessionId"`
	Objective string `json:"objective"`
	// Attachments are the stored copies of what came with the objective.
	Attachments []Attachment `json:"attachments"`
	Verify      VerifyMode   `json:"verify"`
	Status      Status       `json:"status"`
	// Phase is set only while the goal is active.
	Phase Phase `json:"phase,omitempty"`
	// Reason is null unless the goal is paused or blocked.
	Reason *Reason `json:"reason"`
	// Proof is set only when the goal is complete.
	Proof Proof `json:"proof,omitempty"`
	// Label is the status in words, such as "Paused" or "Complete (verified)".
	Label string `json:"label"`
	// Unchecked says what could not be checked, one sentence each. It is why a proof is partial.
	Unchecked []string `json:"unchecked,omitempty"`
	// Unreviewed is a line that follows Label if the goal is complete although the judge's final review gave no answer.
	Unreviewed string `json:"unreviewed,omitempty"`
	// Holds is true if all that the goal asks for is shown to be true of the files as they are now.
	Holds bool `json:"holds"`
	// Outdated says why a complete goal no longer holds, once its checks have run again and shown that.
	Outdated string `json:"outdated,omitempty"`
	// HoldsWork is true if the goal is unfinished and has criteria or iterations, so ask before it is cleared or replaced.
	HoldsWork bool `json:"holdsWork,omitzero"`
	// NextStep says what happens next, or what the user can do.
	NextStep string `json:"nextStep"`
	// Iteration counts the iterations begun in the goal's lifetime.
	Iteration int         `json:"iteration"`
	Criteria  []Criterion `json:"criteria"`
	// Facts are what stands against completion, one sentence each.
	Facts []string `json:"facts"`
	// TestChanges lists every change to an existing test or to a runner's set-up.
	TestChanges []TestChange `json:"testChanges"`
	// UnverifiedFiles differ from the last tree on which the checks finished. They are relative to Root.
	UnverifiedFiles []string `json:"unverifiedFiles"`
	// Verdict is the judge's latest, if any.
	Verdict *Verdict `json:"verdict,omitempty"`
	// Pending is what the goal needs from the user. It is stored, so it survives a reload.
	Pending *Prompt `json:"pending,omitempty"`
	// Wait is set while a provider's delay is waited out.
	Wait *Wait `json:"wait,omitempty"`
	// History has one row for each of the latest 200 finished iterations.
	History []IterationRow `json:"history"`
	// Usage is the lifetime total.
	Usage  Usage  `json:"usage"`
	Limits Limits `json:"limits"`
	// Used is what counts against Limits: everything since the start or the last resume.
	Used Used `json:"used"`
	// Worker is the model or the external agent that does the work.
	Worker string `json:"worker"`
	// Root is the working tree: the project, or a background run's worktree.
	Root string `json:"root"`
	// Background is true for the goal of a background run.
	Background bool `json:"background,omitzero"`
	// BaselineTree is the content id of the working tree before any work.
	BaselineTree string `json:"baselineTree,omitempty"`
	// Dir is the goal's directory, with progress.md and report.md.
	Dir       string    `json:"dir"`
	CreatedAt time.Time `json:"createdAt"`
	UpdatedAt time.Time `json:"updatedAt"`
}

// Passing counts the criteria that pass.
func (g *Goal) Passing() int {
	passing := 0
	for _, c := range g.Criteria {
		if c.State == StatePass {
			passing++
		}
	}
	return passing
}

// IterationRow is one finished iteration.
type IterationRow struct {
	Iteration int `json:"iteration"`
	// Passing is the number of criteria that passed after it.
	Passing  int  `json:"passing"`
	Progress bool `json:"progress"`
}

// Wait is a delay that the model's provider has forced.
type Wait struct {
	Cause string    `json:"cause"`
	Until time.Time `json:"until"`
}

// Verdict is one decision of the judge.
type Verdict struct {
	// Decision names the question, such as "goal.met".
	Decision string `json:"decision"`
	// Answer is "none" when no judge gave a usable one.
	Answer string `json:"answer"`
	Reason string `json:"reason"`
}

// NoAnswer is the answer of a verdict that no judge gave.
const NoAnswer = "none"

// Attachment is a stored copy of an image or a text file.
type Attachment struct {
	Name string `json:"name"`
	// MediaType is image/png, image/jpeg, image/gif, image/webp or text/plain. Text is stored as UTF-8.
	MediaType string `json:"mediaType"`
	Path      string `json:"path"`
}

// IsImage reports whether the attachment is an image rather than text.
func (a Attachment) IsImage() bool { return a.MediaType != "text/plain" }
