package sessions

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"

	"goalpost/internal/goal"
	"goalpost/internal/proof/judge"
	"goalpost/internal/proof/verify"
	"goalpost/internal/storage/store"
	"goalpost/internal/text/plaintext"
	"goalpost/internal/worker"
	"goalpost/protocol"
)

const pruneInterval = time.Minute

// turn is the runner's side of a worker's turn: it implements worker.Host. What changes during the
// turn is guarded by the session's mutex.
type turn struct {
	*job
	mode  worker.Mode
	title string
	// before is the journal entry that rewinding the conversation to this turn returns to.
	before        int
	env, readable []string
	// standing is the part of the opening that the recap repeats.
	standing string

	number int
	// checkpoint is the journal entry of the turn's checkpoint, once it has one.
	checkpoint int
	// failure is a fault of the server's own that ended the turn.
	failure error

	work          judge.Work
	acted         bool
	failedCommand string
	// checkedTree is the tree after the turn's last passing test, build or lint run.
	checkedTree string
	proposal    *protocol.Proposal
	steering    []string
	// aboutSuite is what a drafting worker has yet to hear of the suite, which is found beside its turn.
	aboutSuite []string
	course     course

	// side is work that runs beside the turn and ends with it.
	side    sync.WaitGroup
	sideCtx context.Context
	// hurry gives every processor to the snapshot that runs beside the turn.
	hurry func()
}

var _ worker.Host = (*turn)(nil)

func newTurn(j *job, mode worker.Mode, title string) *turn {
	title = plaintext.Line(j.kit.shell.Secrets().RedactTyped(title), 80)
	j.s.mu.Lock()
	defer j.s.mu.Unlock()
	for _, criterion := range j.s.criteria() {
		j.kit.shell.Secrets().Learn(criterion.Check, j.s.goal.Objective) // a key in the objective is meant for the worker
	}
	return &turn{job: j, mode: mode, title: title, before: j.s.journal.Head()}
}

// take runs the worker once. A second call continues the same turn.
func (t *turn) take(input string, attachments []protocol.Attachment) (worker.Outcome, error) {
	s := t.s
	hired, input, err := t.begin(input)
	if err != nil {
		return worker.Outcome{}, err
	}
	sideCtx, endSide := context.WithCancel(t.halted)
	t.sideCtx, t.hurry = sideCtx, t.kit.tree.SpareProcessor()
	t.side.Go(func() {
		// The first snapshot of a large tree takes a while, so it overlaps the first request.
		// Changing repeats whatever fails here, and reports it.
		if t.goalID != "" {
			_, _ = t.baselineTree(t.ctx)
		} else {
			_, _ = t.kit.tree.Snapshot(sideCtx)
		}
		t.kit.shell.Secrets().Prepare()
		t.prune(sideCtx)
	})
	outcome := hired.Run(t.ctx, worker.Turn{
		Mode: t.mode, Input: input, Standing: t.standing, Attachments: attachments, Halt: t.halted, Host: t, Env: t.env,
		Readable: append(slices.Clip(t.readable), store.AttachmentDir(s.host.Home.SessionDir(s.ID))),
	})
	endSide()
	t.hurry()
	t.side.Wait()
	tree := s.settledTree(t.ctx)

	s.mu.Lock()
	defer s.mu.Unlock()
	if t.checkpoint != 0 {
		// Telling the user's later edits from this turn's needs the tree that it left.
		if err := t.kit.tree.Keep(tree); err != nil {
			s.log.Warn("cannot keep the turn's last tree", zap.Error(err))
		}
	}
	t.work.Closing = t.kit.shell.Redact(outcome.Closing)
	s.lastWork = t.work
	return outcome, t.failure
}

// prune keeps the checkpoint store within its bounds. Finding its size takes a walk over all its
// files, so turns that follow each other quickly do not each take one.
func (t *turn) prune(ctx context.Context) {
	if time.Since(t.kit.pruned) < pruneInterval {
		return
	}
	if err := t.kit.tree.Prune(ctx); err == nil {
		t.kit.pruned = time.Now()
	} else if ctx.Err() == nil {
		t.s.log.Warn("cannot prune checkpoints", zap.Error(err))
	}
}

// begin numbers the turn and puts what happened since the last one in front of its input.
func (t *turn) begin(input string) (worker.Worker, string, error) {
	s := t.s
	s.mu.Lock()
	defer s.mu.Unlock()
	hired, err := s.hire(t.kit)
	if err != nil || t.number != 0 {
		return hired, input, err
	}
	asides, err := s.asides()
	if err != nil {
		return nil, "", err
	}
	t.number = s.branch.turns + 1
	if err := s.record(kindTurn, turnEntry{Number: t.number}); err != nil {
		return nil, "", err
	}
	s.branch.turns = t.number
	return hired, strings.Join(append(asides, input), "\n\n"), nil
}

// NewItemID implements worker.Display.
func (t *turn) NewItemID() string { return store.NewID() }

// Show implements worker.Display.
func (t *turn) Show(item protocol.Item) {
	item.Text = t.kit.shell.Redact(item.Text)
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	t.s.show(item)
}

// Stream implements worker.Display.
func (t *turn) Stream(itemID, text string) {
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	t.s.publishText(itemID, text)
}

// Changing implements worker.Guard.
func (t *turn) Changing(ctx context.Context) (done func(), err error) {
	defer func() {
		if err != nil && ctx.Err() == nil {
			t.s.mu.Lock()
			defer t.s.mu.Unlock()
			t.failure = err // work that cannot be undone must not go on
			t.halt()
		}
	}()
	t.hurry()
	if t.goalID != "" {
		if _, err := t.baselineTree(ctx); err != nil {
			return nil, err
		}
	}
	done, tree, err := t.s.beginActing(ctx, t.kit)
	if err != nil {
		return nil, err
	}
	if err := t.takeCheckpoint(tree); err != nil {
		done()
		return nil, err
	}
	return done, nil
}

func (t *turn) takeCheckpoint(tree string) (err error) {
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	t.course.tree, t.course.changing = tree, true
	// Only an external agent can write while it drafts.
	if t.checkpoint == 0 && (t.mode != worker.Draft || t.kit.model == nil) {
		t.checkpoint, err = t.s.addCheckpoint(checkpointEntry{Tree: tree, Turn: t.number, Title: t.title, Before: t.before})
	}
	return err
}

// Acted implements worker.Guard.
func (t *turn) Acted(action worker.Action) {
	s := t.s
	isCheck := action.Command != "" && t.mode != worker.Draft && verify.Verifies(action.Command)
	var checkedTree string
	if isCheck && action.OK {
		checkedTree, _ = t.kit.tree.Snapshot(t.ctx) // without an id, nothing becomes verified
	}
	action.Output = plaintext.Clip(action.Output, 2000)
	ranOn := t.treeBeforeCall(t.ctx)

	s.mu.Lock()
	defer s.mu.Unlock()
	t.work.Add(action)
	switch {
	case action.Tool == "goal_report":
	case action.OK:
		t.acted, t.failedCommand = true, ""
	case action.Command != "":
		t.failedCommand = action.Command
	}
	if isCheck {
		t.work.LatestCheck = &action
	}
	if checkedTree != "" {
		t.checkedTree, s.stored.VerifiedTree, s.files.seen = checkedTree, checkedTree, checkedTree
		if s.goal != nil {
			s.count(goal.Exercised{Tree: checkedTree})
		}
		s.saveLater()
	}
	t.watchCourse(action, ranOn)
}
