package sessions

import (
	"context"
	"slices"
	"strings"

	"goalpost/internal/goal"
	"goalpost/internal/proof/judge"
	"goalpost/internal/sessions/brief"
	"goalpost/internal/sessions/checkpoints"
	"goalpost/internal/text/describe"
	"goalpost/internal/worker"
	"goalpost/protocol"
)

// course is what a turn needs to act on the signs that goal.Course finds.
type course struct {
	goal.Course
	// tree is the working tree as the latest call that may write found it. While changing is true,
	// that call has not been reported yet.
	tree     string
	changing bool
	// checkingDrift is true while the judge is asked about that.
	checkingDrift bool
	// doubted is true once the judge has been asked about a rewind. It is asked once a turn.
	doubted bool
	// offer is the judge's note on a hopeless attempt, until the user has been asked about it.
	offer string
}

// treeBeforeCall returns the id of the files that the call that has just ended began with. It is
// empty while the turn has changed nothing, so that reading never waits for a first snapshot.
func (t *turn) treeBeforeCall(ctx context.Context) string {
	t.mu.Lock()
	tree, known := t.course.tree, t.course.changing || t.course.tree == ""
	t.course.changing = false
	t.mu.Unlock()
	if known {
		return tree
	}
	return t.tools.files.SettledTree(ctx)
}

// watchCourse follows each tool call, with t.mu held. Judges run beside the turn, so that no step waits for one.
func (t *turn) watchCourse(action worker.Action, ranOn string) {
	// A wait for a background command may be repeated for as long as that takes.
	waited := action.Tool == "bash" && action.Command == "" && action.OK && strings.HasPrefix(action.Title, "wait ")
	if t.tools.model == nil || t.sideCtx.Err() != nil || waited {
		return // an external agent cannot be steered within its turn
	}
	c, log := &t.course, t.s.conversation
	signs := c.Follow(goal.Call{
		Key: action.Tool + action.Arguments, Command: action.Command, Tree: ranOn, Output: action.Output, OK: action.OK,
		Looks: !judge.MayDrift(action), Closing: action.Closing,
	})
	switch {
	case signs.End:
		log.Say(protocol.ItemNotice, "The worker kept repeating itself, so its turn was ended.")
		t.halt()
	case signs.Warn:
		t.steering = append(t.steering, brief.Circling())
		log.Say(protocol.ItemNotice, "The worker is repeating itself, and was told to try something else.")
	}
	mayRewind, mayDrift := signs.Stuck != nil && !c.doubted && t.checkpoint != 0, signs.CheckDrift && !c.checkingDrift
	if !t.tools.judge.IsQuick() || t.mode == worker.Draft || !mayRewind && !mayDrift {
		return
	}
	task, actions := taskOf(log, t.s.goal()), slices.Clone(t.work.Actions)
	if mayRewind {
		first := action
		first.Output, first.OK, c.doubted = signs.Stuck.Output, signs.Stuck.OK, true
		t.side.Go(func() { t.considerRewind(t.sideCtx, task, actions, first) })
	}
	if mayDrift && task.Goal != "" {
		c.checkingDrift = true
		t.side.Go(func() { t.considerDrift(t.sideCtx, task, actions) })
	}
}

func (t *turn) considerDrift(ctx context.Context, task protocol.Frame, actions []worker.Action) {
	ruling := t.rule(ctx, quietMeter{t.operation}, judge.Drift(task, actions))
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.course.checkingDrift = false; ruling.Answer == judge.Drifting {
		t.steering = append(t.steering, brief.Drifting(ruling.Advice()))
		t.s.conversation.Say(protocol.ItemNotice, "The judge steered the worker back: %s", ruling.Advice())
	}
}

func (t *turn) considerRewind(ctx context.Context, task protocol.Frame, actions []worker.Action, first worker.Action) {
	now := t.tools.files.SettledTree(ctx)
	diff, err := t.tools.diff(ctx, t.firstTree, now)
	if err != nil || t.firstTree == now {
		return // there is nothing to rewind
	}
	ruling := t.rule(ctx, quietMeter{t.operation}, judge.Hopeless(task, actions, first, actions[len(actions)-1], diff))
	if ruling.Answer == judge.Rewind {
		t.locked(func() { t.course.offer = ruling.Advice() })
	}
}

// awaitOffer puts a proposed rewind to the user, between two steps. Only the user rewinds: with no
// answer in time, the work goes on.
func (t *turn) awaitOffer() {
	var note string
	if t.locked(func() { note, t.course.offer = t.course.offer, "" }); note == "" {
		return
	}
	rewound := false
	if !t.s.host.Client.Unattended {
		var err error
		if rewound, err = t.offerRewind(note); err != nil && t.ctx.Err() == nil {
			t.Show(protocol.Item{Kind: protocol.ItemWarning, Text: "The rewind failed: " + err.Error()})
		}
	}
	t.locked(func() { t.steering = append(t.steering, brief.FailedAttempt(note, rewound)) })
}

// offerRewind shows what a rewind would do, and again if that has changed by the time that the user agrees.
func (t *turn) offerRewind(note string) (rewound bool, err error) {
	s, request := t.s, checkpoints.Request{Entry: t.checkpoint, Files: true, Quiet: true}
	ctx, cancel := context.WithTimeout(t.halted, s.host.OfferLapse)
	defer cancel()
	preview, err := t.tools.files.Preview(t.ctx, request)
	for err == nil && !preview.MovedFiles {
		answer, _ := s.Prompts.ask(ctx, protocol.Prompt{
			Kind: protocol.PromptRewind, Text: "The judge thinks that this approach cannot work. Rewind the files to the start of the turn?",
			Detail:  note + "\n\n" + describe.Rewind(preview),
			Choices: []protocol.Choice{{ID: "rewind", Label: "Rewind files"}, {ID: "continue", Label: "Keep going"}},
		})
		if answer.Choice != "rewind" {
			return false, nil
		}
		request.Plan = preview.Plan
		preview, err = t.tools.files.Rewind(t.ctx, request)
	}
	return err == nil, err
}
