package ship

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"goalpost/internal/storage/git"
	"goalpost/internal/text/lazy"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// Work is a stopped or complete goal's change, with all that it takes to publish it.
type Work struct {
	Change
	GoalID string
	// Project is the folder in the user's checkout.
	Project string
	// Started and Ended enclose the time in which the worker could commit.
	Started, Ended time.Time
	// Title and Message are the commit's subject and body. Title and Report are the pull request's.
	Title, Message, Report string
	ReportPath             string
	Unfinished             bool
	// Run is set if the work is in a background run's worktree, and not in the checkout.
	Run *Run
	// Environ is the user's environment.
	Environ []string
}

// Run is a background run that has not been applied.
type Run struct {
	// Start is a commit of the files that it began with.
	Worktree, Start string
}

// Commit commits the work on the present branch or, for a run that has not been applied, on a branch of
// its own. No file changes, and the index only by what is committed.
func Commit(ctx context.Context, work Work) (protocol.Commit, error) {
	r, err := openRepository(ctx, work.Project, work.Environ)
	if err != nil {
		return protocol.Commit{}, err
	}
	defer r.close()
	switch {
	case len(work.Files) == 0:
		return protocol.Commit{}, work.emptiness()
	case work.Run != nil:
		commit, err := r.commitRun(ctx, work)
		commit.Notes = append(commit.Notes, "Your checkout is untouched. To take the commit, run `git merge "+commit.Branch+"`.")
		return commit, err
	}
	return r.commitInCheckout(ctx, work)
}

func (c Change) emptiness() error {
	return errors.New(strings.Join(append([]string{"there is nothing to commit: the goal's change is empty"}, c.Notes...), ". "))
}

var notInName = lazy.Regexp(`[^a-z0-9]+`)

// branchOf returns the name of the work's own branch, which may not exist yet.
func (r *repository) branchOf(ctx context.Context, work Work) string {
	words := strings.Fields(notInName().ReplaceAllString(strings.ToLower(work.Title), " "))
	name := strings.Join(slices.Concat([]string{"goal"}, words[:min(len(words), 4)], []string{work.GoalID}), "-")
	// The title may have changed since the branch was made.
	return cmp.Or(r.git.Ask(ctx, "for-each-ref", "--count=1", "--format=%(refname:lstrip=2)", "refs/heads/goal-*"+work.GoalID), name)
}

func (r *repository) commitInCheckout(ctx context.Context, work Work) (commit protocol.Commit, err error) {
	if err := r.checkIdle(); err != nil {
		return commit, err
	}
	if _, err := staged(ctx, r.git); err != nil {
		return commit, err
	}
	parent := r.resolve(ctx, "HEAD")
	commit, changes, err := r.commit(ctx, work, r.git, filepath.Join(r.GitDir, "index"), parent)
	if commit.Branch = r.branch(ctx); err != nil || commit.ID == parent {
		return commit, err
	}
	stale, err := r.updateIndex(context.WithoutCancel(ctx), changes)
	if err != nil {
		return commit, fmt.Errorf("commit %.12s was made, but the index still has its files as they were: %w", commit.ID, err)
	} else if len(stale) > 0 {
		commit.Notes = append(commit.Notes, "Another version of the same lines is staged, and stays so: "+someOf(stale)+".")
	}
	return commit, nil
}

// updateIndex adds a commit's changes to what the user has staged, or else git would take them to have staged its reverse.
func (r *repository) updateIndex(ctx context.Context, changes []git.Change) (stale []string, err error) {
	index, err := staged(ctx, r.git)
	if err != nil {
		return nil, err
	}
	updates := git.Blobs{}
	for _, change := range changes {
		switch file, clean, err := r.merge(ctx, change.From, index[change.Path], change.To); {
		case err != nil:
			return nil, err
		case !clean:
			stale = append(stale, change.Path)
		case file != index[change.Path]:
			updates[change.Path] = file
		}
	}
	return stale, r.git.Stage(ctx, updates)
}

// commitRun commits in the run's worktree, so that hooks see its files, but with a HEAD and an index of its own.
func (r *repository) commitRun(ctx context.Context, work Work) (commit protocol.Commit, err error) {
	branch := r.branchOf(ctx, work)
	parent := cmp.Or(r.resolve(ctx, "refs/heads/"+branch), r.originOf(ctx, work.Run.Start))
	gitDir := filepath.Join(r.scratch, "git")
	if err := errors.Join(os.Mkdir(gitDir, 0o700), os.WriteFile(filepath.Join(gitDir, "HEAD"), []byte(parent+"\n"), 0o600),
		os.WriteFile(filepath.Join(gitDir, "commondir"), []byte(r.CommonDir+"\n"), 0o600)); err != nil {
		return commit, err
	}
	g := r.git.In(work.Run.Worktree).With("GIT_DIR="+gitDir, "GIT_WORK_TREE="+work.Run.Worktree)
	if commit, _, err = r.commit(ctx, work, g, filepath.Join(r.CommonDir, "worktrees", work.GoalID, "index"), parent); err != nil {
		return commit, err
	}
	if commit.Branch = branch; commit.ID != r.resolve(ctx, "refs/heads/"+branch) {
		_, err = r.git.Run(ctx, "branch", "--force", "--no-track", branch, commit.ID) // which refuses a branch that is checked out
	}
	return commit, err
}

// originOf returns the user's own commit that a run began from.
func (r *repository) originOf(ctx context.Context, start string) string {
	for line := range strings.Lines(r.git.Ask(ctx, "rev-list", "--first-parent", "--max-count=100", "--format=%ce %H", start, "--")) {
		if committer, id, _ := strings.Cut(strings.TrimSpace(line), " "); committer != "commit" && committer != "goalpost@localhost" {
			return id
		}
	}
	return start
}

// commit runs `git commit` with an index that holds just parent and the work. It returns what the commit changes.
func (r *repository) commit(ctx context.Context, work Work, g git.Git, index, parent string) (protocol.Commit, []git.Change, error) {
	root, c := filepath.Join(g.Dir, r.Prefix), protocol.Commit{ID: parent}
	var err error
	if work.Change, err = work.stored(); err == nil {
		work.Change, err = work.without("they belong to another repository", func(file string) bool { return inOtherRepository(root, file) })
	}
	if err != nil {
		return c, nil, err
	} else if len(work.Files) == 0 {
		return c, nil, work.emptiness()
	}
	planned, err := r.plan(ctx, work, g.Dir, parent)
	if err != nil {
		return c, nil, err
	}
	g, intended, err := r.withIndex(ctx, g, index, parent, planned)
	if err != nil {
		return c, nil, err
	}
	if c.Notes = slices.Concat(work.Notes, r.noteTheRest(ctx, g)); len(planned) == 0 {
		return c, nil, nil
	}
	if c.Subject = work.Title; work.Unfinished {
		c.Subject = "WIP: " + work.Title
	}
	message := plaintext.Paragraphs(c.Subject, strings.Join(work.Notes, "\n"), work.Message)
	_, err = g.Given(message).Run(ctx, "commit", "--quiet", "--cleanup=whitespace", "--file=-")
	ctx = context.WithoutCancel(ctx) // an interruption may come after the commit, in a hook
	if c.ID = g.Ask(ctx, "rev-parse", "--quiet", "--verify", "HEAD"); c.ID == parent {
		return c, nil, fmt.Errorf("nothing was committed: %w", cmp.Or(err, errors.New("HEAD did not move")))
	}
	changes, err := g.Diff(ctx, "diff-tree", "--no-commit-id", cmp.Or(parent, "--root"), c.ID, "--")
	if err != nil {
		return c, nil, err
	}
	for _, change := range changes {
		c.Files = append(c.Files, change.Path)
	}
	altered, err := g.Differing(ctx, intended, c.ID)
	if len(altered) > 0 {
		c.Notes = append(c.Notes, "A git hook changed what was committed, so read it: "+someOf(slices.Sorted(maps.Keys(altered)))+".")
	}
	return c, changes, err
}

// noteTheRest says what else differs from an index, since what was verified is the whole working tree.
func (r *repository) noteTheRest(ctx context.Context, g git.Git) []string {
	var rest []string
	records, _ := g.List(ctx, "status", "--porcelain", "-z", "--no-renames", "--", ":(literal)./"+r.Prefix) // it is only a note
	for _, record := range records {
		if record[1] != ' ' { // "XY PATH", where Y compares the file with the index
			rest = append(rest, record[3:])
		}
	}
	if len(rest) == 0 {
		return nil
	}
	return []string{"Other changes stay uncommitted, and the checks may have run with them: " + someOf(rest) + "."}
}

// withIndex returns git with an index of parent and the planned files, and that index's tree.
func (r *repository) withIndex(ctx context.Context, g git.Git, usersIndex, parent string, planned git.Blobs) (git.Git, string, error) {
	g, _, err := g.OnCopyOfIndex(usersIndex, filepath.Join(r.scratch, "index"))
	if err == nil && parent == "" {
		_, err = g.Run(ctx, "read-tree", "--empty")
	} else if err == nil {
		_, err = g.Run(ctx, "read-tree", "--reset", "-i", parent)
	}
	if err == nil {
		err = g.Stage(ctx, planned)
	}
	if err != nil {
		return g, "", err
	}
	tree, err := g.Run(ctx, "write-tree")
	return g, tree, err
}
