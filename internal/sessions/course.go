package sessions

import (
	"context"
	"slices"

	"goalpost/internal/proof/judge"
	"goalpost/internal/sessions/brief"
	"goalpost/internal/text/describe"
	"goalpost/internal/worker"
	"goalpost/protocol"
)

// A worker is circling when it makes the same call circleCalls times among circleWindow calls, with
// no file changed between them. The judge looks for drift after every driftInterval calls.
const (
	circleCalls   = 3
	circleWindow  = 8
	driftInterval = 6
	// hopelessFailures is how often one command must fail before a rewind is considered.
	hopelessFailures = 4
)

// course is what is remembered of a turn to notice that it has gone astray.
type course struct {
	// tree is the working tree as the latest call that may write found it. While changing is true,
	// that call has not been reported yet.
	tree     string
	changing bool
	calls    int
	recent   []call
	// failures are the runs of each command since it last passed: the first, and their number.
	failures map[string]failure
	drifting bool
	// doubted is true once the judge has been asked about a rewind. It is asked once a turn.
	doubted bool
	// offer is the judge's note on a hopeless attempt, until the user has been asked about it.
	offer string
}

type call struct {
	action worker.Action
	tree   string
}

type failure struct {
	first worker.Action
	count int
}

// treeBeforeCall returns the id of the files that the call that has just ended began with. It is
// empty while the turn has changed nothing, so that reading never waits for a first snapshot.
func (t *turn) treeBeforeCall(ctx context.Context) string {
	t.s.mu.Lock()
	tree, known := t.course.tree, t.course.changing || t.course.tree == ""
	t.course.changing = false
	t.s.mu.Unlock()
	if known {
		return tree
	}
	return t.s.settledTree(ctx)
}

// watchCourse follows each tool call. Judges run beside the turn, so that no step waits for one.
func (t *turn) watchCourse(action worker.Action, ranOn string) {
	if t.kit.model == nil || t.sideCtx.Err() != nil {
		return // an external agent cannot be steered within its turn
	}
	c := &t.course
	first, repeats := c.circles(call{action, ranOn})
	if repeats {
		t.steering = append(t.steering, brief.Circling())
		t.s.say(protocol.ItemNotice, "The worker is repeating itself, and was told to try something else.")
	} else {
		first, repeats = c.keepsFailing(action)
	}
	if t.kit.judge == nil || t.mode == worker.Draft {
		return
	}
	task, actions := t.s.frameView(), slices.Clone(t.work.Actions)
	if repeats && !c.doubted && t.checkpoint != 0 {
		c.doubted = true
		t.side.Go(func() { t.considerRewind(t.sideCtx, task, actions, first) })
	}
	if c.calls++; c.calls%driftInterval == 0 && !c.drifting && task.Goal != "" {
		c.drifting = true
		t.side.Go(func() { t.considerDrift(t.sideCtx, task, actions[max(len(actions)-2*driftInterval, 0):]) })
	}
}

func (c *course) circles(latest call) (first worker.Action, circling bool) {
	if latest.action.Tool == "bash" && latest.action.Command == "" {
		return first, false // waiting for a background job
	}
	c.recent = append(c.recent[max(len(c.recent)-circleWindow+1, 0):], latest)
	same := slices.DeleteFunc(slices.Clone(c.recent), func(other call) bool {
		return other.tree != latest.tree || other.action.Tool != latest.action.Tool || other.action.Arguments != latest.action.Arguments
	})
	if len(same) < circleCalls {
		return first, false
	}
	c.recent = nil
	return same[0].action, true
}

func (c *course) keepsFailing(action worker.Action) (first worker.Action, failing bool) {
	if action.OK || action.Command == "" {
		delete(c.failures, action.Command)
		return first, false
	}
	if c.failures == nil {
		c.failures = map[string]failure{}
	}
	runs, known := c.failures[action.Command]
	if !known {
		runs.first = action
	}
	runs.count++
	c.failures[action.Command] = runs
	return runs.first, runs.count >= hopelessFailures
}

func (t *turn) considerDrift(ctx context.Context, task protocol.Frame, actions []worker.Action) {
	ruling := t.kit.judge.Ask(ctx, offstage{t.job}, judge.Drift(task, actions))
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	t.course.drifting = false
	if t.s.keepVerdict(ctx.Err(), ruling) && ruling.Answer == judge.Drifting {
		t.steering = append(t.steering, brief.Drifting(ruling.Advice()))
		t.s.say(protocol.ItemNotice, "The judge steered the worker back: %s", ruling.Advice())
	}
}

func (t *turn) considerRewind(ctx context.Context, task protocol.Frame, actions []worker.Action, first worker.Action) {
	now := t.s.settledTree(ctx)
	t.s.mu.Lock()
	point, err := t.s.checkpointAt(t.checkpoint)
	t.s.mu.Unlock()
	if err != nil || point.Tree == now {
		return // there is nothing to rewind
	}
	diff, err := t.kit.diff(ctx, point.Tree, now)
	if err != nil {
		return
	}
	ruling := t.kit.judge.Ask(ctx, offstage{t.job}, judge.Hopeless(task, actions, first, actions[len(actions)-1], diff))
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	if t.s.keepVerdict(ctx.Err(), ruling) && ruling.Answer == judge.Rewind {
		t.course.offer = ruling.Advice()
	}
}

// awaitOffer puts a proposed rewind to the user, between two steps. Only the user rewinds: with no
// answer in time, the work goes on.
func (t *turn) awaitOffer() {
	s := t.s
	s.mu.Lock()
	note := t.course.offer
	t.course.offer = ""
	s.mu.Unlock()
	if note == "" {
		return
	}
	rewound := false
	if !s.host.Client.Unattended {
		var err error
		if rewound, err = t.offerRewind(note); err != nil && t.ctx.Err() == nil {
			t.Show(protocol.Item{Kind: protocol.ItemWarning, Text: "The rewind failed: " + err.Error()})
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	t.steering = append(t.steering, brief.FailedAttempt(note, rewound))
}

// offerRewind shows what a rewind would do, and again if that has changed by the time that the user agrees.
func (t *turn) offerRewind(note string) (rewound bool, err error) {
	s, request := t.s, rewindRequest{entry: t.checkpoint, files: true, quiet: true}
	ctx, cancel := context.WithTimeout(t.halted, s.host.OfferLapse)
	defer cancel()
	s.observing.Lock()
	preview, err := s.preview(t.ctx, request)
	s.observing.Unlock()
	for err == nil && !preview.MovedFiles {
		answer, _ := s.ask(ctx, protocol.Prompt{
			Kind: protocol.PromptRewind, Text: "The judge thinks that this approach cannot work. Rewind the files to the start of the turn?",
			Detail:  note + "\n\n" + describe.Rewind(preview),
			Choices: []protocol.Choice{{ID: "rewind", Label: "Rewind files"}, {ID: "continue", Label: "Keep going"}},
		})
		if answer.Choice != "rewind" {
			return false, nil
		}
		request.plan = preview.Plan
		preview, err = s.rewind(t.ctx, request)
	}
	return err == nil, err
}
