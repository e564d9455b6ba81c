package sessions

import (
	"context"
	"errors"
	"strings"

	"goalpost/internal/goal"
	"goalpost/internal/guard/secret"
	"goalpost/internal/proof/judge"
	"goalpost/internal/sessions/conversation"
	"goalpost/internal/text/plaintext"
	"goalpost/internal/worker"
	"goalpost/protocol"
)

func (g stage) review() (goal.Event, error) {
	if g.tools.judge == nil {
		return goal.Reviewed{Verdict: noJudge("criteria.review")}, nil
	}
	ruling := g.rule(g.halted, g, judge.Criteria(g.state).WithAttachments(g.state.Attachments))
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
	ruling, err := g.ruleOnWork(judge.Met)
	return goal.Judged{Verdict: ruling.Verdict, Next: ruling.Advice()}, err
}

func (g stage) inspect() (goal.Event, error) {
	ruling, err := g.ruleOnWork(judge.Review)
	if err != nil {
		return nil, err
	}
	inspected := goal.Inspected{Verdict: ruling.Verdict}
	if ruling.Answer == judge.SpecialCased || ruling.Answer == judge.Unmet {
		inspected.Finding = ruling.Advice()
		commands := ruling.Probes[:min(len(ruling.Probes), judge.MaxProbes)]
		if inspected.Probes, err = g.verifier.Probe(g.ctx, g.state.Evidence.Tree, commands); err != nil {
			return nil, err
		}
	}
	now, err := g.tools.tree.Snapshot(g.ctx)
	inspected.Moved = now != g.state.Evidence.Tree
	return inspected, err
}

// diff returns a change for a judge to read. When it is too long, each file gets a share, so that
// a large file cannot push the others out of sight.
func (t *toolset) diff(ctx context.Context, from, to string) (string, error) {
	changes, err := t.tree.Diff(from, to)
	if err != nil {
		return "", err
	}
	var patches, unshown []string
	room := judge.DiffBytes - 2000
	for i, change := range changes {
		share := max(room/(len(changes)-i), 600)
		if room < share || secret.IsFile(change.Path) {
			unshown = append(unshown, change.Path+" "+string(change.Kind))
			continue
		}
		// With room to spare it gets enough of the code around the change to write a probe.
		patch, err := t.tree.Patch(from, to, []string{change.Path}, 40, share)
		if len(patch) > min(share/2, 6000) {
			patch, err = t.tree.Patch(from, to, []string{change.Path}, 3, share)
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

func (g stage) ruleOnWork(question func(protocol.Frame, *goal.State, judge.Work, string) judge.Question) (judge.Ruling, error) {
	diff, err := g.tools.diff(g.ctx, g.state.BaselineTree, g.state.Evidence.Tree)
	if err != nil {
		return judge.Ruling{}, err
	}
	task := taskOf(g.s.conversation, g.s.goal())
	return g.rule(g.halted, g, question(task, g.state, g.tools.lastWork, diff).WithAttachments(g.state.Attachments)), nil
}

// rule asks the judge and stores the verdict with its reason. A question that is dropped has no answer.
func (op *operation) rule(ctx context.Context, meter worker.Meter, question judge.Question) judge.Ruling {
	ruling := op.tools.judge.Ask(ctx, meter, question)
	if ctx.Err() != nil {
		ruling.Answer = protocol.NoAnswer
	} else {
		_, _ = op.s.conversation.Append(conversation.KindVerdict, ruling.Verdict) // the session has heard of a failure
	}
	return ruling
}
