package protocol

import "encoding/json"

// Options are the initializationOptions of initialize. All are optional.
type Options struct {
	// Model, Effort, Agent and Permissions override the configuration, as the flags of those names do.
	Model       string `json:"model,omitempty"`
	Effort      string `json:"effort,omitempty"`
	Agent       string `json:"agent,omitempty"`
	Permissions string `json:"permissions,omitempty"`
	// Unattended says that nobody can be asked: runnable criteria are approved, permissions refused.
	Unattended bool `json:"unattended,omitzero"`
	// DrawsGoals says that the client shows goals and prompts itself, so the server sends no
	// window/showMessage, window/showMessageRequest or $/progress for them.
	DrawsGoals bool `json:"drawsGoals,omitzero"`
	// Confirms says that the client puts SendResult.confirm to the user.
	Confirms bool `json:"confirms,omitzero"`
	// ShortLived says that the client makes a few requests and leaves, so the server scans the
	// project for each instead of setting up a watch on it.
	ShortLived bool `json:"shortLived,omitzero"`
	// LendsModels says that the client answers editor/models and editor/chat, so models named vscode/ID work.
	LendsModels bool `json:"lendsModels,omitzero"`
	// Lender is set by the server for such a client. It does not pass to another process.
	Lender Lender `json:"-"`
}

// Worker chooses who works in a session from now on. An empty field changes nothing.
type Worker struct {
	Model  string `json:"model,omitempty"`
	Effort string `json:"effort,omitempty"`
	Agent  string `json:"agent,omitempty"`
}

// Worker returns the worker that the options choose.
func (o Options) Worker() Worker { return Worker{Model: o.Model, Effort: o.Effort, Agent: o.Agent} }

// With returns the options as a further choice leaves them.
func (o Options) With(chosen Worker) Options {
	if chosen.Model != "" || chosen.Agent != "" {
		o.Model, o.Agent = chosen.Model, chosen.Agent
	}
	if chosen.Effort != "" {
		o.Effort = chosen.Effort
	}
	return o
}

// Target picks a session, directly or by its goal. With neither field it is this working tree's
// active goal, else its newest.
type Target struct {
	SessionID string `json:"sessionId,omitempty"`
	// ID is a goal's id, or a unique prefix of one.
	ID string `json:"id,omitempty"`
}

// Upload is an attachment on its way in: a path, or a name with data. A bare string is a path.
type Upload struct {
	// Path is absolute, relative to the project, or a file: URI.
	Path string `json:"path,omitempty"`
	Name string `json:"name,omitempty"`
	// Data is the file's bytes, in base64.
	Data []byte `json:"data,omitempty"`
}

// UnmarshalJSON accepts a bare path as well as the object.
func (u *Upload) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &u.Path)
	}
	type fields Upload
	return json.Unmarshal(data, (*fields)(u))
}

// StartParams start a goal.
type StartParams struct {
	// SessionID is the session whose goal is replaced. Without it a new session is made.
	SessionID string `json:"sessionId,omitempty"`
	// Objective is 1 to 10,000 characters.
	Objective   string     `json:"objective"`
	Attachments []Upload   `json:"attachments,omitempty"`
	Verify      VerifyMode `json:"verify,omitempty"`
	// Checks become the criteria, with no drafting or approval.
	Checks []string `json:"checks,omitempty"`
	// Measures become criteria in the same way.
	Measures []Measure `json:"measures,omitempty"`
	// Draft keeps the checks, and has the worker propose criteria for what they leave out.
	Draft  bool         `json:"draft,omitzero"`
	Limits LimitChanges `json:"limits,omitzero"`
	// AllowTestChanges are globs of existing tests that the work may weaken or remove.
	AllowTestChanges []string `json:"allowTestChanges,omitempty"`
	Worker           Worker   `json:"worker,omitzero"`
	// Background runs the goal detached, in its own worktree and session.
	Background bool `json:"background,omitzero"`
	// Approve makes a background run unattended: criteria that can run are locked, and no permission is asked for.
	Approve bool `json:"approve,omitzero"`
	// After is the id of a run, or a prefix. The goal works in the background, from that run's result, once that is complete.
	After string `json:"after,omitempty"`
}

// InBackground reports whether the goal is to be a background run.
func (p StartParams) InBackground() bool { return p.Background || p.After != "" }

// ResumeParams continue a goal. With no target it is the newest unfinished one, else the newest.
type ResumeParams struct {
	Target
	Limits LimitChanges `json:"limits,omitzero"`
	// AllowTestChanges adds to the goal's globs.
	AllowTestChanges []string `json:"allowTestChanges,omitempty"`
	Worker           Worker   `json:"worker,omitzero"`
}

// EditParams change what a goal is for. It keeps its baseline and history, and its criteria are extended and approved again.
type EditParams struct {
	Target
	// Objective is the whole new objective.
	Objective string `json:"objective"`
}

// StopParams kill what a goal is running.
type StopParams struct {
	Target
	// Interrupted records the reason as "interrupted" (Esc, the Stop button, a signal) instead of "stopped".
	Interrupted bool `json:"interrupted,omitzero"`
}

// Decision is the user's answer to proposed criteria.
type Decision string

// Cancelling pauses the goal; resuming it asks again.
const (
	DecisionApprove Decision = "approve"
	DecisionRewrite Decision = "rewrite"
	DecisionCancel  Decision = "cancel"
)

// ApproveParams settle an approval.
type ApproveParams struct {
	Target
	// PromptID guards against approving a newer proposal than the one that the user has read.
	PromptID string `json:"promptId,omitempty"`
	// Decision defaults to approve.
	Decision Decision `json:"decision,omitempty"`
	// Edited replaces the proposal before it is approved or rewritten. On approval its baseline is taken,
	// and the user is asked again only if a check then can't run.
	Edited *Proposal `json:"edited,omitempty"`
	// Feedback goes to the worker with any decision. In a rewrite it says what to change.
	Feedback string `json:"feedback,omitempty"`
}

// AnswerParams settle a prompt with one of its choices, or in words.
type AnswerParams struct {
	Target
	// PromptID guards against answering a newer prompt by accident. session/answer requires it.
	PromptID string `json:"promptId,omitempty"`
	Choice   string `json:"choice,omitempty"`
	Text     string `json:"text,omitempty"`
}

// ListParams page a list, newest first.
type ListParams struct {
	// Limit defaults to 100.
	Limit  int `json:"limit,omitzero"`
	Offset int `json:"offset,omitzero"`
}

// SendParams carry what the user typed: a message, a slash command or a !command.
type SendParams struct {
	// SessionID may be left out to begin a new session.
	SessionID   string   `json:"sessionId,omitempty"`
	Text        string   `json:"text"`
	Attachments []Upload `json:"attachments,omitempty"`
	// Confirmed says that the user has agreed to what an earlier result's confirm asked.
	Confirmed bool `json:"confirmed,omitzero"`
}

// HistoryParams ask for a page of the conversation.
type HistoryParams struct {
	Target
	// Before is the cursor of a later page. Without it the page is the latest.
	Before int `json:"before,omitzero"`
	// Limit defaults to 200 and is at most 1,000.
	Limit int `json:"limit,omitzero"`
}

// CheckpointParams pick a checkpoint. With no target the session is the project's latest.
type CheckpointParams struct {
	Target
	// Number defaults to the latest checkpoint.
	Number int `json:"number,omitzero"`
	// Undo picks the state before the last rewind instead.
	Undo bool `json:"undo,omitzero"`
}

// RewindParams rewind files, the conversation or, with neither flag, both.
type RewindParams struct {
	CheckpointParams
	Files        bool `json:"files,omitzero"`
	Conversation bool `json:"conversation,omitzero"`
	// Include names those of the preview's userFiles that are to be rewound too.
	Include []string `json:"include,omitempty"`
	// Exclude names files of the preview, such as its unsureFiles, that are to stay as they are.
	Exclude []string `json:"exclude,omitempty"`
	// Plan is the preview's. If the files to rewind are no longer those, nothing is rewound, and the result is a new preview.
	Plan string `json:"plan,omitempty"`
}

// ReadParams name a file in a stored tree.
type ReadParams struct {
	Target
	Tree string `json:"tree"`
	Path string `json:"path"`
}

// RunParams pick a background run. With no id it is the project's newest.
type RunParams struct {
	ID string `json:"id,omitempty"`
	// Force lets run/remove discard work that was not applied.
	Force bool `json:"force,omitzero"`
	// SessionID names a conversation whose worker run/apply tells of the run, beside the one that it makes.
	SessionID string `json:"sessionId,omitempty"`
}

// CheckParams ask for the working tree to be judged against a commit.
type CheckParams struct {
	// Base is a git revision, whose merge base with HEAD is the old side. The default is the main branch.
	Base string `json:"base,omitempty"`
	// Checks must pass, beside the project's suite.
	Checks []string `json:"checks,omitempty"`
	// TimeoutSeconds bounds one run of one of them. The default is check_timeout.
	TimeoutSeconds *float64 `json:"timeoutSeconds,omitempty"`
}

// ModelsParams ask for a provider's models.
type ModelsParams struct {
	// Provider is "anthropic", "openai" or a configured provider's name.
	Provider string `json:"provider"`
	// BaseURL asks that OpenAI-compatible server for its models instead.
	BaseURL string `json:"baseUrl,omitempty"`
}

// TryParams name a model to try.
type TryParams struct {
	Model string `json:"model"`
}

// UnsavedParams list every file that has unsaved changes in the editor.
type UnsavedParams struct {
	// Paths are absolute.
	Paths []string `json:"paths"`
}

// None is the parameters or the result of a method that has none.
type None struct{}
