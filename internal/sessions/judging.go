package sessions

import (
	"context"
	"errors"
	"strings"

	"goalpost/internal/goal"
	"goalpost/internal/guard/permit"
	"goalpost/internal/proof/judge"
	"goalpost/internal/text/plaintext"
	"goalpost/internal/worker"
	"goalpost/protocol"
)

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
	return protocol.Verdict{Decision: decision, Answer: protocol.NoAnswer, Reason: "There is no judge."}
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
	g.s.mu.Lock()
	task, work := g.s.frameView(), g.s.lastWork
	g.s.mu.Unlock()
	ruling := g.rule(g, judge.Review(task, g.state, work, diff).WithAttachments(g.state.Attachments))
	inspected := goal.Inspected{Verdict: ruling.Verdict}
	if ruling.Answer == judge.SpecialCased || ruling.Answer == judge.Unmet {
		inspected.Finding = ruling.Advice()
		commands := ruling.Probes[:min(len(ruling.Probes), judge.MaxProbes)]
		if inspected.Probes, err = g.verifier.Probe(g.ctx, g.state.Evidence.Tree, commands); err != nil {
			return nil, err
		}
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
		// With room to spare it gets enough of the code around the change to write a probe.
		patch, err := k.tree.Patch(from, to, []string{change.Path}, 40, share)
		if len(patch) > min(share/2, 6000) {
			patch, err = k.tree.Patch(from, to, []string{change.Path}, 3, share)
		}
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

// rule asks the judge and keeps the verdict.
func (j *job) rule(meter worker.Meter, question judge.Question) judge.Ruling {
	ruling := j.kit.judge.Ask(j.halted, meter, question)
	j.s.mu.Lock()
	defer j.s.mu.Unlock()
	j.s.keepVerdict(j.halted.Err(), ruling)
	return ruling
}

// keepVerdict stores a ruling with its reason, unless the question was dropped. It reports whether it did.
func (s *Session) keepVerdict(dropped error, ruling judge.Ruling) bool {
	return dropped == nil && s.record(kindVerdict, ruling.Verdict) == nil
}
