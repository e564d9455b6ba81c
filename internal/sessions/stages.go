package sessions

import (
	"cmp"
	"slices"

	"goalpost/internal/goal"
	"goalpost/internal/proof/verify"
	"goalpost/internal/sessions/brief"
	"goalpost/internal/storage/store"
	"goalpost/internal/worker"
	"goalpost/protocol"
)

// stage is a goal's job with what it was started from.
type stage struct {
	*job
	// state is the goal as it was when the job began to run.
	state    *goal.State
	verifier *verify.Verifier
}

// runStage performs a Run effect. Each stage ends in one event.
func (s *Session) runStage(run goal.Run) {
	perform := map[goal.Stage]func(stage) (goal.Event, error){
		goal.StageDraft: stage.takeTurn, goal.StageWork: stage.takeTurn, goal.StageReview: stage.review,
		goal.StageBaseline: stage.baseline, goal.StageCheck: stage.check,
		goal.StageJudge: stage.decide, goal.StageInspect: stage.inspect,
	}[run.Stage]
	s.launch(&job{kit: s.kit, goalID: s.goal.ID, serial: run.Job}, func(j *job) error {
		if err := j.prepare(); err != nil {
			return err
		}
		g, current := j.stage()
		if !current {
			return nil
		}
		event, err := perform(g)
		if err == nil && j.ctx.Err() == nil {
			j.report(event)
		}
		return err
	})
}

func (j *job) stage() (g stage, current bool) {
	j.s.mu.Lock()
	defer j.s.mu.Unlock()
	if !j.current() {
		return stage{}, false
	}
	return stage{j, j.s.goal, j.s.verifierFor(j.kit, j.s.goal)}, true
}

func (g stage) takeTurn() (goal.Event, error) {
	t := newTurn(g.job, worker.Work, g.state.Objective)
	if g.state.Stage == goal.StageDraft {
		t.mode = worker.Draft
	} else {
		t.title = brief.IterationTitle(g.state)
		if err := g.placeTests(); err != nil {
			return nil, err
		}
	}
	g.baselineSuiteAside(t)
	input, attachments, err := g.opening(t)
	if err != nil {
		return nil, err
	}
	t.env = g.verifier.Env()
	t.readable = append(g.verifier.Readable(), store.AttachmentDir(g.s.host.Home.GoalDir(g.state.ID)))
	outcome, err := t.take(input, attachments)
	if err != nil {
		return nil, err
	}
	ended := goal.TurnEnded{Turn: goal.Turn{Acted: t.acted, FailedCommand: t.failedCommand, Closing: t.work.Closing}, Proposal: t.proposal}
	if outcome.Ending == worker.Failed {
		ended.ModelError = g.kit.shell.Redact(outcome.Err.Error())
	}
	return ended, nil
}

func (g stage) opening(t *turn) (string, []protocol.Attachment, error) {
	g.s.mu.Lock()
	defer g.s.mu.Unlock()
	now := briefing{g.state.ID, g.state.Stage}
	situation, err := g.s.situation(g.kit, g.kit.briefed == now)
	g.kit.briefed = now
	attachments := g.state.Note.Attachments
	if !situation.Briefed {
		attachments = slices.Concat(g.state.Attachments, attachments)
	}
	situation.Goal = g.state
	t.standing = brief.Standing(situation)
	return brief.Opening(situation), attachments, err
}

func (s *Session) situation(k *kit, briefed bool) (situation brief.Situation, err error) {
	situation = brief.Situation{Goal: s.goal, Frame: s.branch.frame, Briefed: briefed}
	if s.goal == nil {
		return situation, nil
	}
	situation.Reproduce = s.verifierFor(k, s.goal).Reproduce
	situation.Edited = paths(s.changes(s.goal.VerifiedTree, cmp.Or(s.files.seen, s.branch.tree)))
	entries := 3
	if briefed {
		entries = 1 // the context has the earlier ones
	}
	situation.Progress, err = s.host.Home.ProgressTail(s.goal.ID, entries)
	return situation, err
}
