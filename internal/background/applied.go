package background

import (
	"context"
	"slices"
	"strings"

	"goalpost/internal/text/describe"
	"goalpost/protocol"
)

// NoteApplied moves a goal's next step past the apply if that is done, which only its run's record knows. goal may be nil.
func (rs Runs) NoteApplied(ctx context.Context, goal *protocol.Goal) {
	if goal == nil || goal.NextStep != describe.ToApply(goal.ID) {
		return
	}
	if run, err := rs.Load(goal.ID); err == nil && rs.applied(ctx, run) {
		goal.NextStep = describe.ToCommit(goal.ID)
	}
}

// applied reports whether a run was applied, has not worked since, and none of that was undone.
func (rs Runs) applied(ctx context.Context, run *Run) bool {
	return run.Applied && !rs.Undone(ctx, run)
}

// Undone reports whether a file that a run's apply changed may now be as it was before, and the
// change is on no other branch either.
func (rs Runs) Undone(ctx context.Context, run *Run) bool {
	l, err := rs.loadLedger(run)
	if err != nil {
		return true
	}
	undone := l.undone(run)
	if len(undone) == 0 {
		return false
	}
	r := rs.open(run)
	defer r.close()
	return !r.onAnotherBranch(ctx, undone)
}

// maxCommitsSearched bounds the search for a run's work, which a list of runs repeats.
const maxCommitsSearched = "10"

// onAnotherBranch reports whether files that the checkout lacks a run's changes to are explained by
// a commit, on a branch that is not checked out, that has all of the applied work. If git cannot
// tell, they are not.
func (r repository) onAnotherBranch(ctx context.Context, undone []string) bool {
	// With fixed dates, asking again adds no objects to the repository.
	g := r.checkout().With("GIT_LITERAL_PATHSPECS=1", "GIT_AUTHOR_DATE=@0 +0000", "GIT_COMMITTER_DATE=@0 +0000")
	work, err := g.Differing(ctx, r.Start, r.Base)
	if err != nil || len(undone) == 0 || slices.ContainsFunc(undone, func(name string) bool { return !work[name] }) {
		return false
	}
	trees, _ := g.Run(ctx, "rev-list", "--no-commit-header", "--format=%T", "--max-count="+maxCommitsSearched,
		"--exclude=goalpost-*", "--branches", "--remotes", "--not", "HEAD", r.Start, "--", undone[0])
	return slices.ContainsFunc(strings.Fields(trees), func(tree string) bool {
		theirs, err := g.Commit(ctx, "Another branch", tree, r.Start)
		if err != nil {
			return false
		}
		merged, err := g.Run(ctx, "merge-tree", "--write-tree", theirs, r.Base)
		return err == nil && merged == tree
	})
}
