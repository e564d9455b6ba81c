// Package background gives a goal a git worktree and a process of its own, brings its work back
// into the checkout, and starts such runs on a schedule. Runs holds their files, and Manager ties them to sessions.
package background

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"goalpost/internal/guard/shell"
	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

// Run is what is stored about a background run. Once it has started, only the owner of its
// session writes it.
type Run struct {
	store.Versioned
	// ID is also the id of the run's goal and of its session.
	ID        string `json:"id"`
	Objective string `json:"objective"`
	Job       string `json:"job,omitempty"`
	// After is the run whose result this one starts from, if any.
	After     string    `json:"after,omitempty"`
	CreatedAt time.Time `json:"createdAt"`
	// Options are those that the run's process works under.
	Options protocol.Options `json:"options"`

	// Project lies at or below Checkout, the top of the user's working tree.
	Project  string `json:"project"`
	Checkout string `json:"checkout"`
	// Folder is where in Project the user started the run, with slashes. It may be empty.
	Folder string `json:"folder,omitempty"`
	// Repository is the git folder that Checkout and Worktree share.
	Repository string `json:"repository"`
	Worktree   string `json:"-"`

	// Start is a commit of the files that the run began with. It is empty until the run has a branch.
	Start string `json:"start,omitempty"`
	// Filled is zero until the worktree has those files, and then the time of its first index.
	Filled time.Time `json:"filled,omitzero"`
	// Base is the last apply's record (see merge.record), and at first Start. Tip is where the
	// branch stood then.
	Base string `json:"base,omitempty"`
	Tip  string `json:"tip,omitempty"`
	// Applied is true from an apply until the run next works, or is found to have work that the checkout lacks.
	// The apply may have been undone since: see Undone.
	Applied bool `json:"applied,omitzero"`
	// UndoSession is the session whose first checkpoint undoes the last apply that changed a file.
	UndoSession string `json:"undoSession,omitempty"`
	// TooLarge are the checkout's ignored files and folders that the worktree was not given.
	TooLarge []string `json:"tooLarge,omitempty"`

	// Damage, if it is not nil, says why the record cannot be read. Only ID, Project and Worktree are known.
	Damage error `json:"-"`
}

// Newest is the version of run.json.
func (*Run) Newest() int { return 2 }

// Branch returns the name of the run's branch. With a slash, it would clash with a branch named goalpost.
func (r *Run) Branch() string { return "goalpost-" + r.ID }

// anchor is the ref that keeps Start and Base from git's garbage collection, whatever becomes of the branch.
func (r *Run) anchor() string { return "refs/goalpost/" + r.ID }

// entry is the folder in which git keeps the worktree's index and HEAD.
func (r *Run) entry() string { return filepath.Join(r.Repository, "worktrees", r.ID) }

// Root returns the project's place in the worktree.
func (r *Run) Root() string {
	return filepath.Join(r.Worktree, strings.TrimPrefix(r.Project, cmp.Or(r.Checkout, r.Project)))
}

// Runs are the background runs under one GOALPOST_HOME.
type Runs struct {
	Home store.Home
	// Environ is the environment for git and for a run's process.
	Environ []string
}

func (rs Runs) dir(id string) string { return filepath.Join(string(rs.Home), "runs", id) }

func (rs Runs) recordPath(id string) string { return filepath.Join(rs.dir(id), "run.json") }

func (rs Runs) worktree(id string) string {
	return filepath.Join(shell.Resolve(string(rs.Home)), "worktrees", id)
}

// Save stores a run.
func (rs Runs) Save(run *Run) error {
	run.Version = run.Newest()
	return store.WriteJSON(rs.recordPath(run.ID), run)
}

// Load returns the run with this id.
func (rs Runs) Load(id string) (*Run, error) {
	run := Run{Worktree: rs.worktree(id)}
	err := store.ReadJSON(rs.recordPath(id), &run)
	if err == nil && (run.ID != id || !filepath.IsAbs(run.Repository) || !shell.Within(run.Project, run.Checkout)) {
		err = fmt.Errorf("%s is damaged: its id or its folders are wrong", rs.recordPath(id))
	}
	return &run, err
}

var errNoRecord = errors.New("is missing")

// loadOrSalvage is Load that makes the best of a record that cannot be read. It returns nil if there
// is no such run, or it is still being started.
func (rs Runs) loadOrSalvage(project, id string) *Run {
	if !exists(rs.dir(id)) || held(rs.startLock(id)) {
		return nil
	}
	run, err := rs.Load(id)
	if err == nil {
		return run
	} else if errors.Is(err, store.ErrNotFound) {
		err = fmt.Errorf("%s %w", rs.recordPath(id), errNoRecord)
	}
	if session, err := rs.Home.LoadSession(id); err == nil {
		project = session.Project
	}
	return &Run{ID: id, Project: project, Worktree: rs.worktree(id), Damage: err}
}

// List returns a project's runs, newest first.
func (rs Runs) List(project string) ([]*Run, error) {
	ids, err := rs.Home.Runs(project).Newest()
	if err != nil {
		return nil, err
	}
	var runs []*Run
	for id := range ids {
		if run := rs.loadOrSalvage(project, id); run != nil {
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
	var matches []*Run
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), strings.ToLower(prefix)) {
			continue
		}
		if run := rs.loadOrSalvage(project, entry.Name()); run != nil {
			matches = append(matches, run)
		}
	}
	switch len(matches) {
	case 0:
		return nil, fmt.Errorf("background run %q was %w", prefix, store.ErrNotFound)
	case 1:
		return matches[0], nil
	}
	return nil, fmt.Errorf("%d runs have an id that starts with %q: give more of it", len(matches), prefix)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
