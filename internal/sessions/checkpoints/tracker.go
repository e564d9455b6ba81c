// Package checkpoints follows a session's working tree: whose work each change is, the checkpoint
// before a turn's first change, and rewinding to one.
package checkpoints

import (
	"context"
	"errors"
	"sync"

	"go.uber.org/zap"

	"goalpost/internal/sessions/conversation"
	"goalpost/internal/storage/workspace"
)

// The kinds of journal entry. Checkpoints are read along the present branch. The others are about
// the user's files, which do not branch, and are read in file order.
const (
	kindCheckpoint = "checkpoint" // Checkpoint
	kindFiles      = "files"      // filesEntry
	kindRewind     = "rewind"     // rewindEntry, before any file is touched
	kindRewound    = "rewound"    // null: the last rewind has finished
)

// ErrPruned is the error for a tree that is no longer stored.
var ErrPruned = errors.New("those files are no longer stored: old checkpoints are pruned")

// Session is what a tracker needs of its session. Its methods may take the session's mutex.
type Session interface {
	// Unsaved returns a test for whether a file has unsaved changes in an editor.
	Unsaved() func(path string) bool
	// Observed hears of each observation, with the files that the user, and no command, changed since the one before.
	Observed(before, now string, usersPaths []string) error
	// Worked follows an observation of what the worker's calls, or a rewind, have changed.
	Worked(tree string)
	// Branched hears that the conversation was rewound.
	Branched()
	// BackAtStart hears that the files were rewound to the first checkpoint, whose tree it is given.
	BackAtStart(tree string)
	// Later keeps the session owned until a function that is given to start has returned.
	Later() (start func(func()))
}

// A Writer is the shell and the worker that may write to the tree. Its methods must not block.
type Writer interface {
	// TakeWrites returns what commands have written since the last call, and whether that is all.
	TakeWrites() (paths []string, complete bool)
	// CommandsRun reports whether a background command runs, and AgentRuns whether an external
	// agent's process may. That can write at any time, unseen.
	CommandsRun() bool
	AgentRuns() bool
}

// Tracker is safe for concurrent use. Methods that take a context may wait, and call the Session, so
// their caller must not hold its mutex. Only the session's owner may use those that record anything.
type Tracker struct {
	Session   Session
	Workspace *workspace.Workspace
	Log       *conversation.Log
	Logger    *zap.Logger
	Root      string
	// Background is true for a background run's worktree.
	Background bool

	// observing is held while the working tree's changes are attributed, and taken before mu.
	observing sync.Mutex

	mu      sync.Mutex
	writers writers
	unheld  unheldFiles
	// reserve has the ignored files for the next checkpoint.
	reserve string
	// leftOut is the list of files too large for checkpoints that the user was last told.
	leftOut string
}

// Tree returns the working tree as it was last observed.
func (t *Tracker) Tree() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	last, _, _ := t.lastObserved() // an unknown tree has no changes to show
	return last.Tree
}

// SettledTree is Tree once every observation under way has been recorded.
func (t *Tracker) SettledTree(context.Context) string {
	t.observing.Lock()
	defer t.observing.Unlock()
	return t.Tree()
}

// Scan observes the working tree with a full scan, and returns its id.
func (t *Tracker) Scan(ctx context.Context) (string, error) {
	t.observing.Lock()
	defer t.observing.Unlock()
	return t.observe(ctx, t.Workspace.Scan)
}
