package protocol

import "time"

// Checkpoint is the working tree as it was before a turn's first change.
type Checkpoint struct {
	// Number counts along this branch of the conversation; the oldest is 1.
	Number int `json:"number"`
	Turn   int `json:"turn"`
	// Title says what the turn was about.
	Title string    `json:"title"`
	Time  time.Time `json:"time"`
	Tree  string    `json:"tree"`
	// ChangedFiles counts the files that differ now.
	ChangedFiles int `json:"changedFiles"`
	// LeftOut names files too large to be held.
	LeftOut []string `json:"leftOut,omitempty"`
	// Pruned is true if the files are no longer stored. The conversation can still be rewound.
	Pruned bool `json:"pruned,omitzero"`
}

// ChangeKind says how a file differs between an older tree and a newer one.
type ChangeKind string

// The kinds of change.
const (
	ChangeAdded    ChangeKind = "added"
	ChangeModified ChangeKind = "modified"
	ChangeDeleted  ChangeKind = "deleted"
)

// FileChange is one file that differs between two trees.
type FileChange struct {
	// Path is relative to the root, with forward slashes.
	Path string     `json:"path"`
	Kind ChangeKind `json:"kind"`
}

// Changes is the difference between a stored tree and the working tree.
type Changes struct {
	Root string `json:"root"`
	// From is the stored tree's id, for checkpoint/read.
	From  string       `json:"from"`
	Files []FileChange `json:"files"`
	// To is set for a goal's own change, and is the stored tree that it led to.
	To string `json:"to,omitempty"`
	// ChangedSince are those of its files that are no longer in the working tree as they are there.
	ChangedSince []string `json:"changedSince,omitempty"`
}

// RewindPreview is what a rewind does, or would do, to the files.
type RewindPreview struct {
	// Number is the checkpoint's, or 0 for an undo.
	Number int `json:"number"`
	// Tree is the content id that files return to, for checkpoint/read.
	Tree    string   `json:"tree"`
	Revert  []string `json:"revert"`
	Remove  []string `json:"remove"`
	Restore []string `json:"restore"`
	// UserFiles were not changed by the agent alone. They are kept unless included.
	UserFiles []string `json:"userFiles"`
	// UnsureFiles are those of revert, remove and restore that changed during a call whose writes are not
	// known, so that the user may have changed them. They are rewound unless excluded.
	UnsureFiles []string `json:"unsureFiles,omitempty"`
	// Ignored are those of the files above that checkpoint/read does not give, as ignore rules cover them.
	Ignored []string `json:"ignored,omitempty"`
	// Skipped cannot be rewound without losing something.
	Skipped []SkippedFile `json:"skipped"`
	// Plan stands for these lists, for checkpoint/rewind.
	Plan string `json:"plan,omitempty"`
	// Outdated is true in the result of a rewind that did nothing, since its plan no longer held. It is a new preview.
	Outdated bool `json:"outdated,omitzero"`
	// Interrupted is true if this rewind was begun and cut short. Rewinding finishes it; undo reverses it.
	Interrupted bool `json:"interrupted,omitzero"`
	// MovedFiles and MovedConversation say, in the result of a rewind, what it applied to.
	MovedFiles        bool `json:"movedFiles,omitzero"`
	MovedConversation bool `json:"movedConversation,omitzero"`
}

// SkippedFile is a file that a rewind leaves alone.
type SkippedFile struct {
	Path  string `json:"path"`
	Cause string `json:"cause"`
	// Lost is true if what the file was at the checkpoint is stored nowhere.
	Lost bool `json:"lost,omitzero"`
}

// The user's own edits.
var (
	// EditorDidSave says that the user has saved a file. A rewind then keeps it, whatever was running.
	EditorDidSave = ClientNotification[SavedParams]{"editor/didSave"}
)

// SavedParams name a file that the user has saved.
type SavedParams struct {
	// Path is absolute.
	Path string `json:"path"`
}

// FileContent is a file in a stored tree.
type FileContent struct {
	Exists bool `json:"exists"`
	// Data is the file's bytes, in base64.
	Data []byte `json:"data"`
}
