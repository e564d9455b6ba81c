package background

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"goalpost/internal/proof/trial"
	"goalpost/internal/rpc/action"
	"goalpost/internal/sessions"
	"goalpost/internal/storage/store"
	"goalpost/internal/text/describe"
	"goalpost/protocol"
)

// A queued run has a goal like any other, and a worktree that stays empty until the run before it is
// complete. Whatever sets the goal going first tries to fill the worktree; if that must wait, the goal
// pauses as queued and says why. The run's process then stays, and resumes it whenever the why changes.

// queueInterval is how often a queued run looks at the one before it.
const queueInterval = 250 * time.Millisecond

// queued reports whether a run has yet to get the result of the one before it.
func (r *Run) queued() bool { return r.After != "" && r.Filled.IsZero() }

func isQueued(goal protocol.Goal) bool {
	return goal.Reason != nil && goal.Reason.Code == protocol.ReasonQueued
}

// queueBehind checks that a new run can follow the one whose id starts with prefix.
func (m *Manager) queueBehind(run *Run, prefix string) error {
	before, err := m.Find(run.Project, prefix)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return protocol.Invalid("there is no background run %q to queue this goal behind", prefix)
	case err != nil:
		return err
	case before.Project != run.Project:
		return protocol.Invalid("run %s belongs to another project, %s", before.ID, before.Project)
	}
	run.After = before.ID
	_, err = m.predecessor(run)
	return err
}

// predecessor returns the goal of the run before a queued one. It fails if that can never be complete.
func (m *Manager) predecessor(run *Run) (goal protocol.Goal, err error) {
	before, err := m.Load(run.After)
	if err == nil && !exists(before.Worktree) {
		err = store.ErrNotFound
	}
	if err == nil {
		goal, err = m.host.GoalSummary(run.After)
	}
	if errors.Is(err, store.ErrNotFound) {
		err = fmt.Errorf("this goal follows run %s, which was removed or cleared, so there is no result to start from", run.After)
	}
	return goal, err
}

// waitsFor says why a queued run cannot start yet, or "" if it can.
func (m *Manager) waitsFor(ctx context.Context, run *Run) (string, error) {
	if !run.queued() {
		return "", nil
	}
	goal, err := m.predecessor(run)
	if err != nil {
		return "", err
	}
	waits, live := "The goal waits for run "+run.After, m.activity(run.After)
	switch active := goal.Status == protocol.StatusActive; {
	case len(live.Prompts) > 0, active && goal.Pending != nil:
		return waits + ", which needs your input.", nil
	case active, live.Busy, describe.WaitsItsTurn(&goal) && m.isWaiting(run.After):
		return describe.ItsTurn(run.After), nil
	case isQueued(goal):
		return waits + ", which is held up in the queue too.", nil
	case goal.Reason != nil:
		return fmt.Sprintf("%s, which is %s: %s", waits, goal.Status, goal.Reason.Text), nil
	}
	session, err := m.host.Session(run.After)
	if err != nil {
		return "", err
	}
	present, err := session.Driver.Goal(ctx)
	if err != nil || present == nil {
		return describe.ItsTurn(run.After), err
	}
	if doubts := doubts(present); doubts != nil {
		return fmt.Sprintf("%s to be verified again. %s To check it, use `goalpost goal verify %s`.", waits, doubts[0], run.After), nil
	}
	return "", nil
}

// fillInTurn is Fill that first waits its turn, and then starts from the result of the run before.
func (m *Manager) fillInTurn(ctx context.Context, run *Run) error {
	if !run.queued() {
		return m.Fill(ctx, run)
	}
	why, err := m.waitsFor(ctx, run)
	if why == "" && err == nil {
		// While it is held nothing can work in the run before, so the files that are taken are those that were proved.
		why = "The goal waits for run " + run.After + ", which is in use."
		_ = m.withIdleRun(ctx, run.After, false, func(before *Run, _ *sessions.Session) error { // waitsFor reports a lasting fault
			if why, err = m.waitsFor(ctx, run); why == "" && err == nil {
				err = m.FillFrom(ctx, run, before)
			}
			return nil
		})
	}
	if why != "" && err == nil {
		return sessions.Queued(why)
	}
	return err
}

// FillFrom is Fill for a run that starts from another's files, ignored ones too. It can be repeated.
func (rs Runs) FillFrom(ctx context.Context, run, before *Run) error {
	r := rs.open(before)
	defer r.close()
	work, err := r.result(ctx)
	if err != nil {
		return err
	}
	parent, g := work.tip, r.objects().ToTheEnd()
	if parent == "" || work.aside {
		parent = before.Start
	}
	start, err := g.Commit(ctx, "The result of background run "+before.ID, work.tree, parent)
	for _, ref := range []string{run.anchor(), "refs/heads/" + run.Branch()} {
		if err == nil {
			_, err = g.Run(ctx, "update-ref", ref, start)
		}
	}
	if err != nil {
		return err
	}
	run.Start, run.Base, run.Tip = start, start, start
	defer func() { run.TooLarge = append(run.TooLarge, before.TooLarge...) }()
	return rs.fill(ctx, run, trial.Twin{From: before.Worktree, To: run.Worktree, Project: before.Root()}, work.ignored)
}

// waitingLock is shared by the processes of a queued run, so a list can tell that it has none.
func (rs Runs) waitingLock(id string) *flock.Flock {
	return flock.New(filepath.Join(rs.dir(id), "waiting.lock"))
}

func (rs Runs) isWaiting(id string) bool {
	probe := rs.waitingLock(id)
	defer probe.Close()
	free, err := probe.TryLock()
	return err == nil && !free
}

// waitInQueue returns once the run's goal is neither queued nor working here. Of several processes
// the latest stays, since it has the options and keys that were given last.
func (p *runProcess) waitInQueue(ctx context.Context) {
	id, pid := p.host.RunID, strconv.Itoa(os.Getpid())
	pidFile := filepath.Join(p.dir(id), "waiting")
	if run, err := p.Load(id); err != nil || run.After == "" || os.WriteFile(pidFile, []byte(pid), 0o600) != nil {
		return
	}
	for ; ctx.Err() == nil; (SystemClock{}).Sleep(ctx, queueInterval) {
		latest, _ := os.ReadFile(pidFile) // it goes with the run
		goal, _ := p.host.GoalSummary(id)
		run, err := p.Load(id)
		if err != nil || string(latest) != pid {
			return
		} else if goal.Status == protocol.StatusActive && run.queued() {
			continue // an earlier process is trying, and will leave the waiting to this one
		} else if !isQueued(goal) {
			return
		}
		if why, err := p.waitsFor(ctx, run); err == nil && why == goal.Reason.Text {
			continue
		}
		if err := p.resumeQueued(ctx); err != nil {
			fmt.Fprintln(os.Stderr, "cannot resume the queued goal:", err)
			return
		}
		p.session.Released(ctx)
	}
}

// resumeQueued resumes the goal, unless the user has just stopped it or another process has its session.
func (p *runProcess) resumeQueued(ctx context.Context) error {
	release, err := p.session.Own()
	if errors.Is(err, sessions.ErrElsewhere) {
		return nil
	} else if err != nil {
		return err
	}
	defer release()
	if goal, _ := p.host.GoalSummary(p.host.RunID); isQueued(goal) {
		_, err = action.Resume.On(ctx, p.host, p.session, protocol.ResumeParams{})
	}
	return err
}

// checkApplyOrder refuses to apply a run before those that it builds on, whose changes are no part of its own.
func (rs Runs) checkApplyOrder(ctx context.Context, run *Run) error {
	if run.queued() {
		return fmt.Errorf("run %s is queued behind run %s and has not started, so there is nothing to apply", run.ID, run.After)
	}
	var first []string
	for before := run; before.After != ""; {
		// One that was removed has been applied, or else discarded on purpose.
		if before = rs.loadOrSalvage(run.Project, before.After); before == nil {
			break
		}
		if (before.Base == before.Start || rs.Undone(ctx, before)) && rs.CheckRemovable(ctx, before) != nil {
			first = slices.Insert(first, 0, before.ID)
		}
	}
	if first != nil {
		return fmt.Errorf("run %s builds on work that is not in the checkout, so nothing was changed. First apply run %s",
			run.ID, strings.Join(first, ", then "))
	}
	return nil
}

// checkNoneQueued refuses to remove a run whose result another has yet to take.
func (rs Runs) checkNoneQueued(run *Run) error {
	runs, err := rs.List(run.Project)
	if i := slices.IndexFunc(runs, func(next *Run) bool { return next.queued() && next.After == run.ID }); i >= 0 {
		return fmt.Errorf("run %s is queued behind run %s, and could never start without it. So removing it takes --force",
			runs[i].ID, run.ID)
	}
	return err
}
