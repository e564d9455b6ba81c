package background

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"goalpost/protocol"
)

// Guard looks after the user's files during an apply.
type Guard struct {
	// Unsaved says whether the file at an absolute path has unsaved changes in an editor.
	Unsaved func(path string) bool
	// Checkpoint makes a change so that it can be undone, and says which paths from the project the
	// undo covers. It is not called if there is no change to make.
	Checkpoint func(change func() error) (covers func(path string) bool, err error)
}

// Outcome is what an apply did.
type Outcome struct {
	Files []protocol.FileChange
	// Notes name work that could not be brought.
	Notes []string
	// Merged is true if the checkout now differs from what the run's checks saw.
	Merged bool
}

// Apply brings a run's work into the checkout as uncommitted changes, merged with whatever has
// changed there. On a conflict or a failed write it changes nothing.
func (rs Runs) Apply(ctx context.Context, run *Run, guard Guard) (Outcome, error) {
	if run.Damage != nil {
		return Outcome{}, fmt.Errorf("run %s cannot be applied: %w. Its files are in %s", run.ID, run.Damage, run.Worktree)
	} else if run.Start == "" {
		return Outcome{}, fmt.Errorf("run %s never started, so there is nothing to apply", run.ID)
	}
	unlock, err := rs.lockCheckout(ctx, run)
	if err != nil {
		return Outcome{}, err
	}
	defer unlock()
	r := rs.open(run)
	defer r.close()

	work, m, err := r.compare(ctx)
	if err != nil {
		return Outcome{}, err
	}
	if m.repeats {
		m.base = run.Start // asking again brings back what the user has discarded since
	}
	if err := m.with(ctx, work.tree); err != nil {
		return Outcome{}, err
	}
	l, err := rs.loadLedger(run)
	if err != nil {
		return Outcome{}, err
	}
	ignored := rs.weighIgnored(run, l, work, m)
	m.ignored = ignored.bring
	if m.findObstacles(guard.Unsaved); len(m.conflicts) > 0 {
		return Outcome{}, m.refusal(run)
	}
	notes := append(work.beyondReach(run), ignored.notes(run)...)
	names := m.names()
	if len(names) > 0 {
		covers, err := guard.Checkpoint(func() error {
			return rs.swapInLedger(run, l, names, func() error { return rs.swapIn(ctx, run, m) })
		})
		if err != nil {
			return Outcome{}, err
		}
		notes = append(notes, m.beyondUndo(run, covers)...)
		if len(m.ignored) > 0 {
			notes = append(notes, "Git ignores these files of the run's, so a commit will lack them: "+someOf(slices.Sorted(maps.Keys(m.ignored))))
		}
	}
	l.settle(run, names, m.ignored)
	if err = rs.saveLedger(run, l); err == nil {
		err = rs.markApplied(context.WithoutCancel(ctx), run, m, work)
	}
	if err != nil {
		return Outcome{}, fmt.Errorf("the work of run %s is in the checkout, but that could not be recorded, so apply it again: %w",
			run.ID, err)
	}
	return Outcome{m.files(run), append(notes, work.leftBehind(run, ignored)...), m.tree != work.tree}, nil
}

// names lists the files that a merge changes in the checkout.
func (m *merge) names() (names []string) {
	for _, change := range m.changes {
		names = append(names, change.Path)
	}
	return append(names, slices.Sorted(maps.Keys(m.ignored))...)
}

func (rs Runs) markApplied(ctx context.Context, run *Run, m *merge, work result) error {
	if !m.repeats || len(m.changes) > 0 {
		record, err := m.record(ctx, run, work)
		if err != nil {
			return err
		}
		if _, err := m.checkout.ToTheEnd().Run(ctx, "update-ref", run.anchor(), record); err != nil {
			return err
		}
		run.Base = record
	}
	run.Tip, run.Applied = work.tip, true
	return rs.Save(run)
}

func (m *merge) files(run *Run) (files []protocol.FileChange) {
	for _, change := range m.changes {
		kind := protocol.ChangeModified
		if !change.From.IsFile() {
			kind = protocol.ChangeAdded
		} else if !change.To.IsFile() {
			kind = protocol.ChangeDeleted
		}
		files = append(files, protocol.FileChange{Path: run.inProject(change.Path), Kind: kind})
	}
	for _, name := range slices.Sorted(maps.Keys(m.ignored)) {
		kind := protocol.ChangeAdded
		if m.ignored[name].Exists() {
			kind = protocol.ChangeModified
		}
		files = append(files, protocol.FileChange{Path: run.inProject(name), Kind: kind})
	}
	return files
}

// beyondUndo says where the user finds the old files that an undo does not bring back.
func (m *merge) beyondUndo(run *Run, covers func(string) bool) (notes []string) {
	var inGit, ignored []string
	for i, file := range m.files(run) {
		switch {
		case covers(file.Path):
		case i < len(m.changes):
			inGit = append(inGit, file.Path)
		default:
			ignored = append(ignored, file.Path)
		}
	}
	const opening = "No checkpoint holds these files, so an undo leaves them: "
	if inGit != nil {
		notes = append(notes, fmt.Sprintf(opening+"%s. Until the run is removed, `git restore --source=%.12s FILE` gives one back as it was.",
			someOf(inGit), m.ours))
	}
	if ignored != nil {
		notes = append(notes, opening+someOf(ignored))
	}
	return notes
}

// inProject turns a path from the top of the checkout into one from the project.
func (r *Run) inProject(path string) string {
	relative, _ := filepath.Rel(r.Project, filepath.Join(r.Checkout, path)) // both are absolute
	return filepath.ToSlash(relative)
}
