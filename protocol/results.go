package protocol

// Report is a goal's last report.
type Report struct {
	Markdown string `json:"markdown"`
	Path     string `json:"path"`
}

// SendResult says what came of session/send. A turn that it started goes on in notifications.
type SendResult struct {
	// SessionID is the session to show from now on: a new one, a fork, or a run that was attached.
	// It is empty if no session was given and the command needed none.
	SessionID string `json:"sessionId"`
	// Reply is a command's answer as preformatted plain text. It is not stored.
	Reply string `json:"reply,omitempty"`
	// GoalMode asks the composer to take the next text as an objective for goal/start.
	GoalMode bool `json:"goalMode,omitzero"`
	// EditObjective asks the composer to offer this objective for editing, and to send the result to goal/edit.
	EditObjective string `json:"editObjective,omitempty"`
	// Confirm is a question for the user. Nothing was done: if they agree, send the same again with confirmed.
	// Only a client with the option confirms is asked.
	Confirm string `json:"confirm,omitempty"`
	// Rewind asks the client to show this preview and, if the user agrees, call checkpoint/rewind.
	Rewind *RewindPreview `json:"rewind,omitempty"`
}

// HistoryPage is part of a conversation, oldest first.
type HistoryPage struct {
	Items []Item `json:"items"`
	// Before is the cursor for the page before this one, or 0 at the start.
	Before int `json:"before"`
}

// Applied is what run/apply changed in the checkout.
type Applied struct {
	Run   Run          `json:"run"`
	Files []FileChange `json:"files"`
	// Already is true if an earlier apply has brought all of the work. SessionID is then that apply's.
	Already bool `json:"already,omitzero"`
	// SessionID names a new session whose first checkpoint undoes the apply, if any file changed.
	SessionID string `json:"sessionId,omitempty"`
	// Merged is set if the goal is complete and the checkout has changes that the run never saw.
	Merged *MergeCheck `json:"merged,omitempty"`
	// Notes are sentences that the user must see: that the goal is not complete, or what could not be brought.
	Notes []string `json:"notes,omitempty"`
}

// MergeCheck is what came of running a run's criteria and the suite on the merged files.
type MergeCheck struct {
	// OK is true if all was checked and holds, and Broken if something fails. With neither, something could not be checked.
	OK     bool `json:"ok"`
	Broken bool `json:"broken"`
	// Text says so in a sentence, and Output is what the failing checks printed.
	Text   string `json:"text"`
	Output string `json:"output,omitempty"`
}

// Conflict is the data of the error with which run/apply refuses work that it cannot merge.
type Conflict struct {
	RunID string `json:"runId"`
	// Root is the project's place in the run's worktree, which has the run's side of each file.
	Root  string         `json:"root"`
	Files []ConflictFile `json:"files"`
}

// ConflictFile is a file that stands in the way of an apply. Its path is relative to the project.
type ConflictFile struct {
	Path  string `json:"path"`
	Cause string `json:"cause"`
}

// GoalChange carries a session's whole goal, or null once it is cleared.
type GoalChange struct {
	SessionID string `json:"sessionId"`
	// Seq grows with every change to this session's goal.
	Seq  int64 `json:"seq"`
	Goal *Goal `json:"goal"`
}

// SessionChange carries a session's whole state.
type SessionChange struct {
	Session Session `json:"session"`
}

// ItemChange adds an item to a conversation, or replaces the one with its id.
type ItemChange struct {
	SessionID string `json:"sessionId"`
	Item      Item   `json:"item"`
}

// TextChunk extends an assistant item that is still being written. The first chunk begins the
// item; session/didAddItem ends it with the whole text, or with none if the reply was discarded.
type TextChunk struct {
	SessionID string `json:"sessionId"`
	ItemID    string `json:"itemId"`
	Text      string `json:"text"`
}
