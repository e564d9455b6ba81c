package verify

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"goalpost/internal/goal"
	"goalpost/protocol"
)

// leftRunningCause explains a criterion that needed something which the worker had left running.
const leftRunningCause = "it passed only while a background command of the worker's ran, and those are ended before a goal completes. " +
	"The check must start what it needs, which the services of a proposal do"

// A pass is one gathering of evidence. Its methods return no errors: it keeps the first, after which
// nothing more is run and the evidence is void.
type pass struct {
	v   *Verifier
	req Request
	err error
	// commands are the criteria's checks, each once.
	commands []string
	answers  map[string]error
	// tried are the trials so far, so that none runs twice.
	tried map[runKey]*run

	// started is the tree on which the criteria began, and tree the one that the evidence is about.
	started, tree string
	change        *change
	// verdict has each criterion's and project check's run on the new tests and code, by command.
	verdict  map[string]*run
	measured []*measured
	evidence goal.Evidence
	// inPlace is true once a command has run in the project after the tree was frozen.
	inPlace bool
}

type runKey struct{ tree, command string }

// Check puts the locked files back and runs the criteria. If they pass, it goes on to prove that the
// work made them pass and broke nothing.
func (v *Verifier) Check(ctx context.Context, req Request) (goal.Evidence, error) {
	release, err := v.checking.take(ctx)
	if err != nil {
		return goal.Evidence{}, err
	}
	defer release()
	if len(req.Baselines) > 0 && !exists(v.opts.GoalDir, baselineFile) {
		return goal.Evidence{}, fmt.Errorf("%s is missing, and without it a test that no longer runs would go unnoticed: put it back, "+
			"or start the goal again",
			filepath.Join(v.opts.GoalDir, baselineFile))
	}
	if err := v.load(req); err != nil {
		return goal.Evidence{}, err
	}
	p := &pass{v: v, req: req, commands: req.commands(), answers: map[string]error{}, tried: map[runKey]*run{}}
	restored := p.restore()
	p.gather(ctx)
	// Files that were saved meanwhile get one more run, which costs less than a turn.
	if len(p.evidence.Unverified) > 0 && !v.opts.TrialsOnly {
		p.gather(ctx)
	}
	if p.err != nil {
		return goal.Evidence{}, p.err
	}
	p.evidence.Restored = restored
	return p.evidence, nil
}

func (p *pass) restore() []string {
	restored, err := p.v.prepare(p.req.Proposal)
	if p.fail(err); err != nil || p.req.KeepFiles {
		return restored
	}
	tests, err := p.v.Place(p.req.Proposal)
	p.fail(err)
	return append(restored, tests...)
}

func (p *pass) gather(ctx context.Context) {
	p.evidence, p.measured, p.inPlace = goal.Evidence{}, nil, false
	p.runCriteria(ctx)
	hasChecks := len(p.commands)+len(p.req.measures()) > 0
	if p.err == nil && hasChecks && p.allPass() && p.req.KillBackground != nil && p.req.KillBackground() {
		p.runCriteria(ctx)
		for _, r := range p.verdict {
			if !r.passes() {
				r.Result.Cause = leftRunningCause
			}
		}
	}
	// Only a pass that may complete the goal needs more than the watcher's word.
	look := p.v.opts.Tree.Snapshot
	if p.allPass() {
		look = p.v.opts.Tree.Scan
	}
	if p.tree = p.look(ctx, look); p.err == nil {
		p.change, p.err = p.splitChange()
	}
	if p.err != nil {
		return
	}
	p.evidence.Tree = p.tree
	p.measureAll(ctx)
	if p.allPass() {
		p.unlessHalted(ctx, p.prove)
	} else if slices.ContainsFunc(p.measured, (*measured).improved) {
		p.unlessHalted(ctx, p.checkNewBest)
	}
	p.addChanges(p.change.listing())
	p.evidence.Results = map[string]protocol.CheckResult{}
	for _, criterion := range p.req.Proposal.Criteria {
		if r := p.verdict[criterion.Check]; r != nil {
			p.evidence.Results[criterion.ID] = r.Result
		}
	}
	for _, m := range p.measured {
		p.evidence.Results[m.ID] = m.result
	}
}

func (p *pass) runCriteria(ctx context.Context) {
	p.verdict, p.started = map[string]*run{}, p.look(ctx, p.v.opts.Tree.Snapshot)
	p.tree = p.started
	for _, command := range p.commands {
		p.verdict[command] = p.runHere(ctx, command, false)
	}
}

func (p *pass) isCriterion(command string) bool { return slices.Contains(p.commands, command) }

func (p *pass) allPass() bool {
	return !slices.ContainsFunc(p.commands, func(command string) bool { return !p.verdict[command].passes() }) &&
		!slices.ContainsFunc(p.measured, func(m *measured) bool { return m.result.State != protocol.StatePass })
}

func (p *pass) unlessHalted(ctx context.Context, prove func(context.Context)) {
	if p.err != nil {
		return // only an error of the proof's own may be put down to the halt
	}
	proving, cancel := context.WithCancel(ctx)
	defer cancel()
	if p.req.Halt != nil {
		defer context.AfterFunc(p.req.Halt, cancel)()
	}
	if prove(proving); p.err == nil || proving.Err() == nil || ctx.Err() != nil {
		return
	}
	// A paused goal must not show criteria as passing if their old tests do not.
	p.evidence, p.err = goal.Evidence{Tree: p.tree}, nil
	maps.DeleteFunc(p.verdict, func(command string, _ *run) bool { return !p.isCriterion(command) })
	p.addChanges(p.change.tamperings(), p.change.describe(p.replay(ctx)))
}

// prove gathers all that a goal whose criteria pass still needs. It stops at the first step that goes against it.
func (p *pass) prove(ctx context.Context) {
	if p.confirm(ctx); !p.allPass() {
		return
	}
	p.compareSuite(ctx)
	p.addChanges(p.change.tamperings())
	if len(p.evidence.Regressions()) == 0 || p.v.opts.TrialsOnly {
		p.addChanges(p.change.describe(p.control(ctx, p.replay(ctx))))
		p.evidence.Guarded = true
	}
	p.v.passed = maps.Clone(p.tried)
	maps.DeleteFunc(p.v.passed, func(key runKey, r *run) bool { return !r.passes() || key.tree != p.tree })
	p.findUnverified(ctx)
}

// findUnverified names the files that have changed since the tree was frozen. Trials write nothing
// to the project. A run in the project is known to write only what its trial did.
func (p *pass) findUnverified(ctx context.Context) {
	p.evidence.Tree = p.look(ctx, p.v.opts.Tree.Scan)
	outputs := map[string]bool{}
	for key, r := range p.tried {
		for _, name := range r.written {
			outputs[name] = outputs[name] || p.inPlace && key.tree == p.tree
		}
	}
	for _, change := range p.diff(p.tree, p.evidence.Tree) {
		if !outputs[change.Path] {
			p.evidence.Unverified = append(p.evidence.Unverified, change.Path)
		}
	}
}

func (p *pass) addChanges(changes ...[]protocol.TestChange) {
	p.evidence.TestChanges = append(p.evidence.TestChanges, slices.Concat(changes...)...)
}

// unknown records something that could not be checked.
func (p *pass) unknown(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(p.evidence.Unchecked, text) {
		p.evidence.Unchecked = append(p.evidence.Unchecked, text)
	}
}
