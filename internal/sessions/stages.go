package sessions

import (
	"slices"

	"goalpost/internal/goal"
	"goalpost/internal/proof/verify"
	"goalpost/internal/sessions/brief"
	"goalpost/internal/sessions/checkpoints"
	"goalpost/internal/storage/store"
	"goalpost/internal/worker"
	"goalpost/protocol"
)

// stage is a goal's operation with what it was started from.
type stage struct {
	*operation
	// state is the goal as it was when the operation began.
	state    *goal.State
	verifier *verify.Verifier
}

// beginStage performs a Begin effect. Each stage ends in one event.
func beginStage(s *Session, begin goal.Begin) {
	perform := map[goal.Stage]func(stage) (goal.Event, error){
		goal.StageDraft: stage.takeTurn, goal.StageWork: stage.takeTurn, goal.StageReview: stage.review,
		goal.StageBaseline: stage.baseline, goal.StageCheck: stage.check,
		goal.StageJudge: stage.decide, goal.StageInspect: stage.inspect,
	}[begin.Stage]
	s.launch(&operation{tools: s.toolsets.current, goalID: s.Driver.state.ID, serial: begin.Serial}, func(op *operation) error {
		if err := op.prepare(); err != nil {
			return err
		}
		state := op.goal()
		if state == nil || !state.Awaits(op.serial) {
			return nil
		}
		event, err := perform(op.stage(state))
		if err == nil && op.ctx.Err() == nil {
			s.locked(func() { op.tell(event) })
		}
		return err
	})
}

func (op *operation) stage(state *goal.State) stage {
	return stage{op, state, op.tools.verifier(state)}
}

func (g stage) takeTurn() (goal.Event, error) {
	// What waits in the inbox may change what the turn is for, or end it before it begins.
	if err := g.sortAll(g.s.conversation.Waiting(), false); err != nil {
		return nil, err
	}
	if g.state = g.goal(); g.state == nil || !g.state.Admits(g.serial) {
		return goal.TurnEnded{}, nil
	}
	t := newTurn(g.operation, worker.Work, g.state.Objective)
	if g.state.Stage == goal.StageDraft {
		t.mode = worker.Draft
	} else {
		t.title = brief.IterationTitle(g.state)
		if err := g.placeTests(); err != nil {
			return nil, err
		}
	}
	g.baselineSuite(t)
	input, attachments, err := g.opening(t)
	if err != nil {
		return nil, err
	}
	t.env = g.verifier.Env()
	t.readable = slices.Concat(t.readable, g.verifier.Readable(), []string{store.AttachmentDir(g.s.host.Home.GoalDir(g.state.ID))})
	outcome, err := t.take(input, attachments)
	if err != nil {
		return nil, err
	}
	ended := goal.TurnEnded{
		Turn:     goal.Turn{Acted: t.acted, FailedCommand: t.failedCommand, Closing: t.work.Closing},
		Proposal: t.proposal,
	}
	if outcome.Ending == worker.Failed {
		ended.ModelError = g.tools.redact(outcome.Err.Error())
	}
	return ended, nil
}

func (g stage) opening(t *turn) (string, []protocol.Attachment, error) {
	situation, err := g.situation(g.tools.brief(briefingOf(g.state)))
	attachments := g.state.Note.Attachments
	if !situation.Briefed {
		attachments = slices.Concat(g.state.Attachments, attachments)
	}
	situation.Goal = g.state
	t.standing = brief.Standing(situation)
	return brief.Opening(situation), attachments, err
}

func (op *operation) situation(briefed bool) (situation brief.Situation, err error) {
	s := op.s
	var state *goal.State
	var tree string
	s.locked(func() { state, tree = s.Driver.state, s.edits.latest() })
	situation = brief.Situation{Goal: state, Frame: s.conversation.Branch().Frame, Briefed: briefed}
	if state == nil {
		return situation, nil
	}
	situation.Reproduce = op.tools.verifier(state).Reproduce
	situation.Edited = checkpoints.Paths(s.edits.between(state.VerifiedTree, tree))
	entries := 3
	if briefed {
		entries = 1 // the context has the earlier ones
	}
	situation.Progress, err = s.host.Home.ProgressTail(state.ID, entries)
	return situation, err
}
