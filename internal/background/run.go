// Package background gives a goal a git worktree and a process of its own, brings its work back
// into the checkout, and starts such runs on a schedule. It knows nothing of how a goal is run.
package background

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"goalpost/internal/store"
	"goalpost/protocol"
)

// Run is what is stored about a background run. Once it has started, only the owner of its
// session writes it.
type Run struct {
	store.Versioned
	// ID is also the id of the run's goal and of its session.
	ID        string    `json:"id"`
	Objective string    `json:"objective"`
	Job       string    `json:"job,omitempty"`
	CreatedAt time.Time `json:"createdAt"`
	// Options are those that the run's process works under.
	Options protocol.Options `json:"options"`

	// Project lies at or below Checkout, the top of the user's working tree.
	Project  string `json:"project"`
	Checkout string `json:"checkout"`
	// Repository is the git folder that Checkout and Worktree share.
	Repository string `json:"repository"`
	Worktree   string `json:"worktree"`

	// Start is a commit of the files that the run began with. It is empty until the worktree has them.
	Start string `json:"start,omitempty"`
	// Base is a commit of the run's files when they were last applied, and at first Start. Tip is
	// where the branch stood then.
	Base string `json:"base,omitempty"`
	Tip  string `json:"tip,omitempty"`
	// Applied is true from an apply until the run next works.
	Applied bool `json:"applied,omitzero"`
}

// Branch returns the name of the run's branch. With a slash, it would clash with a branch named goalpost.
func (r *Run) Branch() string { return "goalpost-" + r.ID }

// anchor is the ref that keeps Start and Base from git's garbage collection, whatever becomes of the branch.
func (r *Run) anchor() string { return "refs/goalpost/" + r.ID }

// Root returns the project's place in the worktree.
func (r *Run) Root() string {
	return filepath.Join(r.Worktree, strings.TrimPrefix(r.Project, r.Checkout))
}

// Runs are the background runs under one GOALPOST_HOME.
type Runs struct {
	Home store.Home
	// Environ is the environment for git and for a run's process.
	Environ []string
}

func (rs Runs) dir(id string) string { return filepath.Join(string(rs.Home), "runs", id) }

// Save stores a run.
func (rs Runs) Save(run *Run) error {
	run.Version = store.Version
	return store.WriteJSON(filepath.Join(rs.dir(run.ID), "run.json"), run)
}

// Load returns the run with this id.
func (rs Runs) Load(id string) (*Run, error) {
	var run Run
	return &run, store.ReadJSON(filepath.Join(rs.dir(id), "run.json"), &run)
}

// List returns a project's runs, newest first, without those that are still being started.
func (rs Runs) List(project string) ([]*Run, error) {
	ids, err := rs.Home.Runs(project).Newest()
	if err != nil {
		return nil, err
	}
	var runs []*Run
	for id := range ids {
		switch run, err := rs.Load(id); {
		case errors.Is(err, store.ErrNotFound):
		case err != nil:
			return nil, err
		case !rs.starting(id):
			runs = append(runs, run)
		}
	}
	return runs, nil
}

// Find returns the one run, of any project, whose id starts with prefix. With no prefix it is the
// project's newest.
func (rs Runs) Find(project, prefix string) (*Run, error) {
	if prefix == "" {
		runs, err := rs.List(project)
		if len(runs) > 0 {
			return runs[0], nil
		} else if err == nil {
			err = errors.New("there is no background run in this project. Start one with `goalpost goal --bg \"<objective>\"`")
		}
		return nil, err
	}
	entries, _ := os.ReadDir(rs.dir("")) // with no folder there are no runs
	var matches []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), strings.ToLower(prefix)) && !rs.starting(entry.Name()) {
			matches = append(matches, entry.Name())
		}
	}
	switch len(matches) {
	case 0:
		return nil, fmt.Errorf("background run %q was %w", prefix, store.ErrNotFound)
	case 1:
		return rs.Load(matches[0])
	}
	return nil, fmt.Errorf("%d runs have an id that starts with %q: give more of it", len(matches), prefix)
}

// startLock is held for as long as a run is being started. If that is killed, the run shows in the
// list, so that it can be removed.
func (rs Runs) startLock(id string) string { return filepath.Join(rs.dir(id), "starting.lock") }

func (rs Runs) starting(id string) bool {
	probe := flock.New(rs.startLock(id), flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	return err == nil && !free
}

// lock waits for the lock at path.
func lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("GOALPOST_HOME cannot be written: %w", err)
	}
	file := flock.New(path)
	_, err = file.TryLockContext(ctx, 10*time.Millisecond)
	return func() { _ = file.Close() }, err
}
