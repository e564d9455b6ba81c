package protocol

import "time"

// Session is one conversation in one project.
type Session struct {
	ID string `json:"id"`
	// Title is the start of the first message or objective.
	Title string `json:"title"`
	Root  string `json:"root"`
	// Busy is true while a turn, a command or a goal's checks run.
	Busy bool `json:"busy"`
	// RunsHere is true while the work runs in the server that this client talks to, and so ends with it.
	RunsHere bool `json:"runsHere,omitzero"`
	// Prompts wait for session/answer. They last only as long as the turn that asked.
	Prompts []Prompt `json:"prompts"`
	// Wait is set while a provider's delay is waited out.
	Wait  *Wait `json:"wait,omitempty"`
	Frame Frame `json:"frame"`
	// UnverifiedFiles is the goal's list or, with no goal, what changed since a test, build or lint run passed.
	UnverifiedFiles []string `json:"unverifiedFiles"`
	Usage           Usage    `json:"usage"`
	// Worker is the model or agent that was chosen in this session, if that is in force.
	Worker Worker `json:"worker,omitzero"`
	// Branch changes when a rewind replaces the conversation: load the history again.
	Branch    int             `json:"branch"`
	Metadata  SessionMetadata `json:"metadata"`
	CreatedAt time.Time       `json:"createdAt"`
	UpdatedAt time.Time       `json:"updatedAt"`
}

// SessionMetadata carries the session's goal.
type SessionMetadata struct {
	Goal *Goal `json:"goalpost.goal"`
}

// SessionSummary is a row of session/list.
type SessionSummary struct {
	ID        string    `json:"id"`
	Title     string    `json:"title"`
	GoalID    string    `json:"goalId,omitempty"`
	UpdatedAt time.Time `json:"updatedAt"`
}

// ItemKind says who or what an item of the conversation comes from.
type ItemKind string

// Assistant and report items are Markdown; the others are plain text.
const (
	ItemUser      ItemKind = "user"
	ItemAssistant ItemKind = "assistant"
	ItemThinking  ItemKind = "thinking"
	ItemTool      ItemKind = "tool"
	ItemNotice    ItemKind = "notice"
	ItemWarning   ItemKind = "warning"
	ItemReport    ItemKind = "report"
)

// Item is one entry of the conversation. A later item with the same id replaces the earlier one.
type Item struct {
	ID          string       `json:"id"`
	Kind        ItemKind     `json:"kind"`
	Time        time.Time    `json:"time"`
	Text        string       `json:"text,omitempty"`
	Attachments []Attachment `json:"attachments,omitempty"`
	Tool        *ToolStep    `json:"tool,omitempty"`
	// Waiting is true of the user's words until the worker has them.
	Waiting bool `json:"waiting,omitzero"`
}

// ToolState is how far a tool call has come.
type ToolState string

// The states of a tool call.
const (
	ToolRunning ToolState = "running"
	ToolDone    ToolState = "done"
	ToolFailed  ToolState = "failed"
	ToolRefused ToolState = "refused"
	// ToolInterrupted is a call whose process was lost. What it did is not known.
	ToolInterrupted ToolState = "interrupted"
)

// ToolStep is one tool call.
type ToolStep struct {
	Name string `json:"name"`
	// Title is the call in one line: the command, the path or the pattern.
	Title string    `json:"title"`
	State ToolState `json:"state"`
	// Path is the file concerned, if there is one.
	Path string `json:"path,omitempty"`
	// Output is the result as bounded plain text; for an edit, the lines removed and added.
	Output string `json:"output,omitempty"`
	// Delegated is true for a call made by a task worker.
	Delegated bool `json:"delegated,omitzero"`
}

// PromptKind says what the user is asked.
type PromptKind string

// goal/approve settles an approval. goal/answer settles any other prompt in Goal.pending, and
// session/answer those in Session.prompts.
const (
	PromptApproval        PromptKind = "approval"
	PromptQuestion        PromptKind = "question"
	PromptCriteriaProblem PromptKind = "criteriaProblem"
	PromptTestChange      PromptKind = "testChange"
	PromptPermission      PromptKind = "permission"
	PromptRewind          PromptKind = "rewind"
)

// Prompt is something that the user is asked.
type Prompt struct {
	ID   string     `json:"id"`
	Kind PromptKind `json:"kind"`
	Text string     `json:"text"`
	// Detail is preformatted plain text, such as a command or a diff.
	Detail  string   `json:"detail,omitempty"`
	Choices []Choice `json:"choices"`
	// AcceptsText is true if the user may answer in their own words.
	AcceptsText bool `json:"acceptsText"`
	// Proposal is set for an approval. The baselines are in the goal's criteria.
	Proposal *Proposal `json:"proposal,omitempty"`
}

// Choice is one answer to a prompt.
type Choice struct {
	ID    string `json:"id"`
	Label string `json:"label"`
}

// Frame is the record of what the user wants.
type Frame struct {
	Goal        string       `json:"goal"`
	Subgoal     string       `json:"subgoal,omitempty"`
	Constraints []Constraint `json:"constraints"`
	// Items are the goal's criteria, then the worker's own to-dos.
	Items []FrameItem `json:"items"`
}

// Constraint is a hard rule in the user's exact words.
type Constraint struct {
	Quote string `json:"quote"`
	// MessageID is the id of the item that it is quoted from.
	MessageID string `json:"messageId"`
}

// FrameItemState is where an acceptance item stands.
type FrameItemState string

// Only the worker's own items can be withdrawn.
const (
	FrameItemOpen      FrameItemState = "open"
	FrameItemDone      FrameItemState = "done"
	FrameItemWithdrawn FrameItemState = "withdrawn"
)

// FrameItem is one acceptance item.
type FrameItem struct {
	ID    string         `json:"id"`
	Title string         `json:"title"`
	State FrameItemState `json:"state"`
	// Criterion is true for a criterion and false for one of the worker's to-dos.
	Criterion bool `json:"criterion,omitzero"`
	// Reason says why the item was withdrawn.
	Reason string `json:"reason,omitempty"`
}

// SlashCommand is a command that session/send understands.
type SlashCommand struct {
	// Name is without the slash, such as "goal pause".
	Name        string `json:"name"`
	Arguments   string `json:"arguments,omitempty"`
	Description string `json:"description"`
}
