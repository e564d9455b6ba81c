package runner

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"goalpost/internal/brief"
	"goalpost/internal/goal"
	"goalpost/internal/judge"
	"goalpost/internal/permit"
	"goalpost/internal/plaintext"
	"goalpost/internal/store"
	"goalpost/internal/verify"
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
		g.baselineProjectAside()
	} else {
		t.title = brief.IterationTitle(g.state)
	}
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

func (g stage) review() (goal.Event, error) {
	if g.kit.judge == nil {
		return goal.Reviewed{Verdict: noJudge("criteria.review")}, nil
	}
	ruling := g.rule(g, judge.Criteria(g.state).WithAttachments(g.state.Attachments))
	reviewed := goal.Reviewed{Verdict: ruling.Verdict}
	if ruling.Answer == judge.Missing {
		reviewed.Missing = ruling.Advice()
	}
	return reviewed, nil
}

// noJudge is the verdict when the judge was turned off between a stop and a resume.
func noJudge(decision string) protocol.Verdict {
	return protocol.Verdict{Decision: decision, Answer: judge.NoAnswer, Reason: "There is no judge."}
}

func (g stage) decide() (goal.Event, error) {
	diff, err := g.kit.diff(g.ctx, g.state.BaselineTree, g.state.Evidence.Tree)
	if err != nil {
		return nil, err
	}
	g.s.mu.Lock()
	task, work := g.s.frameView(), g.s.lastWork
	g.s.mu.Unlock()
	ruling := g.rule(g, judge.Met(task, g.state, work, diff).WithAttachments(g.state.Attachments))
	return goal.Judged{Verdict: ruling.Verdict, Next: ruling.Advice()}, nil
}

func (g stage) inspect() (goal.Event, error) {
	diff, err := g.kit.diff(g.ctx, g.state.BaselineTree, g.state.Evidence.Tree)
	if err != nil {
		return nil, err
	}
	ruling := g.rule(g, judge.Diff(g.state, diff).WithAttachments(g.state.Attachments))
	inspected := goal.Inspected{Verdict: ruling.Verdict}
	if ruling.Answer == judge.SpecialCased {
		inspected.Finding = ruling.Advice()
	}
	now, err := g.kit.tree.Snapshot(g.ctx)
	inspected.Moved = now != g.state.Evidence.Tree
	return inspected, err
}

// diff returns a change for a judge to read. When it is too long, each file gets a share, so that
// a large file cannot push the others out of sight.
func (k *kit) diff(ctx context.Context, from, to string) (string, error) {
	changes, err := k.tree.Diff(from, to)
	if err != nil {
		return "", err
	}
	var patches, unshown []string
	room := judge.DiffBytes - 2000
	for i, change := range changes {
		share := max(room/(len(changes)-i), 600)
		if room < share || permit.IsSecret(change.Path) {
			unshown = append(unshown, change.Path+" "+string(change.Kind))
			continue
		}
		patch, err := k.tree.Patch(from, to, []string{change.Path}, share)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return "", err
		}
		patches, room = append(patches, patch), room-len(patch)
	}
	if len(unshown) > 0 {
		patches = append(patches, "Not shown: "+plaintext.Clip(strings.Join(unshown, ", "), 1900))
	}
	return strings.Join(patches, "\n"), nil
}
