package sessions

import (
	"context"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"goalpost/internal/goal"
	"goalpost/internal/guard/permit"
	"goalpost/internal/proof/judge"
	"goalpost/internal/proof/verify"
	"goalpost/internal/sessions/brief"
	"goalpost/internal/sessions/checkpoints"
	"goalpost/internal/sessions/conversation"
	"goalpost/internal/storage/store"
	"goalpost/internal/text/plaintext"
	"goalpost/internal/worker"
	"goalpost/internal/worker/agent"
	"goalpost/protocol"
)

const pruneInterval = time.Minute

// turn is the session's side of a worker's turn: it implements worker.Host.
type turn struct {
	*operation
	mode  worker.Mode
	title string
	// before is the journal entry that rewinding the conversation to this turn returns to.
	before        int
	env, readable []string
	// checks are the goal's commands.
	checks []string
	// standing is the part of the opening that the recap repeats.
	standing string
	number   int

	// side is work that runs beside the turn and ends with it.
	side    sync.WaitGroup
	sideCtx context.Context
	// hurry gives every processor to the snapshot that runs beside the turn.
	hurry func()

	// mu guards the rest while the worker runs. It is taken before the session's.
	mu sync.Mutex
	// checkpoint is the journal entry of the turn's checkpoint, once it has one, and firstTree its files.
	checkpoint int
	firstTree  string
	// failure is a fault of the server's own that ended the turn.
	failure error

	work          judge.Work
	acted         bool
	failedCommand string
	// checkedTree is the tree after the turn's last passing test, build or lint command.
	checkedTree string
	proposal    *protocol.Proposal
	steering    []string
	// heard are the words of the user's that the turn has been given.
	heard []string
	// aboutSuite is what a drafting worker has yet to hear of the suite, which is found beside its turn.
	aboutSuite []string
	course     course
}

var _ worker.Host = (*turn)(nil)

func newTurn(op *operation, mode worker.Mode, title string) *turn {
	s, secrets := op.s, op.tools.shell.Secrets()
	title = plaintext.Line(secrets.RedactTyped(title), 80)
	var checks []string
	state := s.goal()
	for _, criterion := range criteriaIn(s.conversation.Branch().Frame, state) {
		checks = append(checks, criterion.Command())
		secrets.Learn(criterion.Command(), state.Objective) // a key in the objective is meant for the worker
	}
	attachments := store.AttachmentDir(s.host.Home.SessionDir(s.ID))
	readable := []string{attachments, agent.PersonalSkills(op.tools.cfg.Home)}
	return &turn{operation: op, mode: mode, title: title, before: s.conversation.Head(), readable: readable, checks: checks}
}

func (t *turn) locked(do func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	do()
}

// take runs the worker once. A second call continues the same turn.
func (t *turn) take(input string, attachments []protocol.Attachment) (outcome worker.Outcome, err error) {
	s := t.s
	w, err := t.tools.worker()
	if err == nil && t.number == 0 {
		t.number, err = s.conversation.BeginTurn()
	}
	if err != nil {
		return outcome, err
	}
	for _, note := range slices.Backward(s.conversation.Take(func(m conversation.Message) bool { return !m.FromUser() })) {
		input = plaintext.Paragraphs(note.Text, input)
	}
	said, attached := t.takeMessages(brief.AtOpening)
	sideCtx, endSide := context.WithCancel(t.halted)
	t.sideCtx, t.hurry = sideCtx, t.tools.tree.SpareProcessor()
	t.side.Go(func() {
		// The first snapshot of a large tree takes a while, so it overlaps the first request.
		// Changing repeats whatever fails here, and reports it.
		if t.goalID != "" {
			_, _ = t.baselineTree(t.ctx)
		} else {
			_, _ = t.tools.tree.Snapshot(sideCtx)
		}
		t.tools.shell.Secrets().Prepare()
		t.prune(sideCtx)
	})
	outcome = w.Run(t.ctx, worker.Turn{
		Mode: t.mode, Input: plaintext.Paragraphs(input, said), Standing: t.standing, Attachments: append(attachments, attached...),
		Halt: t.halted, Host: t, Env: t.env, Readable: t.readable, Checks: t.checks,
	})
	endSide()
	t.hurry()
	t.side.Wait()
	tree := t.tools.files.SettledTree(t.ctx)

	t.mu.Lock()
	defer t.mu.Unlock()
	if t.checkpoint != 0 {
		// Telling the user's later edits from this turn's needs the tree that it left.
		if err := t.tools.tree.Keep(tree); err != nil {
			s.log.Warn("cannot keep the turn's last tree", zap.Error(err))
		}
	}
	t.work.Closing = t.tools.redact(outcome.Closing)
	t.tools.lastWork = t.work
	return outcome, t.failure
}

// prune keeps the checkpoint store within its bounds. Finding its size takes a walk over all its
// files, so turns that follow each other quickly do not each take one.
func (t *turn) prune(ctx context.Context) {
	if time.Since(t.tools.pruned) < pruneInterval {
		return
	}
	if err := t.tools.tree.Prune(ctx); err == nil {
		t.tools.pruned = time.Now()
	} else if ctx.Err() == nil {
		t.s.log.Warn("cannot prune checkpoints", zap.Error(err))
	}
}

// NewItemID implements worker.Display.
func (t *turn) NewItemID() string { return store.NewID() }

// Show implements worker.Display.
func (t *turn) Show(item protocol.Item) {
	item.Text = t.tools.redact(item.Text)
	_ = t.s.conversation.Show(item) // the session has heard of a failure
	if _, findings := goal.SplitFindings(item.Text); item.Kind == protocol.ItemAssistant && len(findings) > 0 {
		t.s.locked(func() {
			if t.current() {
				t.s.Driver.applyAndSaveSoon(goal.Said{Text: item.Text})
			}
		})
	}
}

// Stream implements worker.Display.
func (t *turn) Stream(itemID, text string) {
	t.s.client.tell(func(l Listener) { l.Streamed(protocol.TextChunk{SessionID: t.s.ID, ItemID: itemID, Text: text}) })
}

// Performing implements worker.Guard.
func (t *turn) Performing(request permit.Request) { t.tools.files.Performing(request) }

// Changing implements worker.Guard.
func (t *turn) Changing(ctx context.Context) (done func(), err error) {
	defer func() {
		if err != nil && ctx.Err() == nil {
			t.locked(func() { t.failure = err }) // work that cannot be undone must not go on
			t.halt()
		}
	}()
	t.hurry()
	if t.goalID != "" {
		if _, err := t.baselineTree(ctx); err != nil {
			return nil, err
		}
	}
	done, tree, err := t.tools.files.BeginCall(ctx, t.tools)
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
	t.mu.Lock()
	defer t.mu.Unlock()
	t.course.tree, t.course.changing = tree, true
	// Only an external agent can write while it drafts.
	if t.checkpoint == 0 && (t.mode != worker.Draft || t.tools.model == nil) {
		t.firstTree = tree
		t.checkpoint, err = t.tools.files.Add(checkpoints.Checkpoint{Tree: tree, Turn: t.number, Title: t.title, Before: t.before})
	}
	return err
}

// Acted implements worker.Guard.
func (t *turn) Acted(action worker.Action) {
	s := t.s
	isCheck := action.Command != "" && t.mode != worker.Draft && verify.Verifies(action.Command)
	var checkedTree string
	if isCheck && action.OK {
		checkedTree, _ = t.tools.tree.Snapshot(t.ctx) // without an id, nothing becomes verified
	}
	action.Output = plaintext.Clip(action.Output, 2000)
	ranOn := t.treeBeforeCall(t.ctx)

	t.mu.Lock()
	defer t.mu.Unlock()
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
		t.checkedTree = checkedTree
		s.locked(func() { s.edits.exercised(checkedTree) })
	}
	t.watchCourse(action, ranOn)
}
