package verify

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"goalpost/internal/goal"
	"goalpost/internal/text/lazy"
	"goalpost/protocol"
)

// leftRunningCause explains a criterion that needed something which the worker had left running.
const leftRunningCause = "it passed only while a background command of the worker's ran, and those are ended before a goal completes. " +
	"The check must start what it needs, which the services of a proposal do"

// A pass is one gathering of evidence.
type pass struct {
	v   *Verifier
	req Request
	// commands are the criteria's checks, each once.
	commands []string
	permits  map[string]*permission
	// tried are the trials so far, so that none runs twice.
	tried map[runKey]*run

	// started is the tree on which the criteria began, and tree the one that the evidence is about.
	started, tree string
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
	p := &pass{v: v, req: req, commands: req.commands(), permits: map[string]*permission{}, tried: map[runKey]*run{}}
	restored, err := p.restore()
	if err == nil {
		err = p.gather(ctx)
	}
	// Files that were saved meanwhile get one more run, which costs less than a turn.
	if err == nil && len(p.evidence.Unverified) > 0 && !v.opts.TrialsOnly {
		err = p.gather(ctx)
	}
	p.evidence.Restored = restored
	return p.evidence, err
}

func (p *pass) restore() ([]string, error) {
	restored, err := p.v.prepare(p.req.Proposal)
	if err != nil || p.req.KeepFiles {
		return restored, err
	}
	tests, err := p.v.Place(p.req.Proposal)
	return append(restored, tests...), err
}

func (p *pass) gather(ctx context.Context) (err error) {
	p.evidence, p.measured, p.inPlace = goal.Evidence{}, nil, false
	if err := p.runCriteria(ctx); err != nil {
		return err
	}
	if len(p.commands)+len(p.req.measures()) > 0 && p.allPass() && p.req.KillBackground != nil && p.req.KillBackground() {
		if err := p.runCriteria(ctx); err != nil {
			return err
		}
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
	if p.tree, err = look(ctx); err != nil {
		return err
	}
	p.evidence.Tree = p.tree
	change, err := p.divide()
	if err != nil {
		return err
	}
	if err := p.measureAll(ctx, change); err != nil {
		return err
	}
	if p.allPass() {
		err = p.unlessHalted(ctx, change, p.prove)
	} else if slices.ContainsFunc(p.measured, (*measured).improved) {
		err = p.unlessHalted(ctx, change, p.guard)
	}
	if err != nil {
		return err
	}
	p.evidence.TestChanges, p.evidence.Results = append(p.evidence.TestChanges, change.listing()...), map[string]protocol.CheckResult{}
	for _, criterion := range p.req.Proposal.Criteria {
		if r := p.verdict[criterion.Check]; r != nil {
			p.evidence.Results[criterion.ID] = r.Result
		}
	}
	for _, m := range p.measured {
		p.evidence.Results[m.ID] = m.result
	}
	return nil
}

func (p *pass) runCriteria(ctx context.Context) (err error) {
	p.verdict = map[string]*run{}
	if p.started, err = p.v.opts.Tree.Snapshot(ctx); err != nil {
		return err
	}
	p.tree = p.started
	for _, command := range p.commands {
		if p.verdict[command], err = p.runHere(ctx, command, false); err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) allPass() bool {
	return !slices.ContainsFunc(p.commands, func(command string) bool { return !p.verdict[command].passes() }) &&
		!slices.ContainsFunc(p.measured, func(m *measured) bool { return m.result.State != protocol.StatePass })
}

func (p *pass) unlessHalted(ctx context.Context, change *change, prove func(context.Context, *change) error) error {
	proving, cancel := context.WithCancel(ctx)
	defer cancel()
	if p.req.Halt != nil {
		defer context.AfterFunc(p.req.Halt, cancel)()
	}
	err := prove(proving, change)
	if err == nil || proving.Err() == nil || ctx.Err() != nil {
		return err
	}
	// A paused goal must not show criteria as passing if their old tests do not.
	p.evidence = goal.Evidence{Tree: p.tree}
	maps.DeleteFunc(p.verdict, func(command string, _ *run) bool { return !slices.Contains(p.commands, command) })
	findings, err := p.replay(ctx, change)
	p.evidence.TestChanges = append(change.tamperings(), change.describe(findings)...)
	return err
}

// prove gathers all that a goal whose criteria pass still needs. It stops at the first step that goes against it.
func (p *pass) prove(ctx context.Context, change *change) error {
	if err := p.confirm(ctx); err != nil || !p.allPass() {
		return err
	}
	if err := p.compareSuite(ctx, change); err != nil {
		return err
	}
	p.evidence.TestChanges = append(p.evidence.TestChanges, change.tamperings()...)
	if !slices.ContainsFunc(p.evidence.Project, func(c goal.ProjectCheck) bool { return len(c.Regressions) > 0 }) || p.v.opts.TrialsOnly {
		findings, err := p.replay(ctx, change)
		if err != nil {
			return err
		}
		if findings, err = p.control(ctx, change, findings); err != nil {
			return err
		}
		p.evidence.TestChanges, p.evidence.Guarded = append(p.evidence.TestChanges, change.describe(findings)...), true
	}
	p.v.passed = map[runKey]*run{}
	for key, r := range p.tried {
		if r.passes() && key.tree == p.tree {
			p.v.passed[key] = r
		}
	}
	return p.findUnverified(ctx)
}

// findUnverified names the files that have changed since the tree was frozen. Trials write nothing
// to the project. A run in the project is known to write only what its trial did.
func (p *pass) findUnverified(ctx context.Context) error {
	after, err := p.v.opts.Tree.Scan(ctx)
	if err != nil {
		return err
	}
	changes, err := p.v.opts.Tree.Diff(p.tree, after)
	outputs := map[string]bool{}
	for key, r := range p.tried {
		for _, name := range r.written {
			outputs[name] = outputs[name] || p.inPlace && key.tree == p.tree
		}
	}
	for _, change := range changes {
		if !outputs[change.Path] {
			p.evidence.Unverified = append(p.evidence.Unverified, change.Path)
		}
	}
	p.evidence.Tree = after
	return err
}

func (p *pass) checkOf(command string) check {
	c := p.v.suiteCheck(p.req, command)
	if slices.Contains(p.commands, command) {
		c = p.v.checkOf(p.req, command)
	}
	if p.permits[command] == nil {
		p.permits[command] = c.permit
	}
	c.permit = p.permits[command]
	return c
}

// runHere runs a command in the project, where that is allowed.
func (p *pass) runHere(ctx context.Context, command string, uncached bool) (*run, error) {
	c := p.checkOf(command)
	c.uncached = uncached
	return p.alone(ctx, func() (*run, error) {
		if p.v.opts.TrialsOnly {
			r, err := p.v.try(ctx, p.tree, c)
			p.tried[runKey{p.tree, command}] = r
			return r, err
		}
		r, err := p.v.executeInPlace(ctx, c)
		// What a check does to the locked scripts must not reach the next, or be laid to the agent.
		if err == nil && len(c.files) > 0 {
			_, err = p.v.lock(p.req.Proposal)
		}
		return r, err
	})
}

// try runs a command as a trial, unless this pass already has.
func (p *pass) try(ctx context.Context, tree, command string) (r *run, err error) {
	key := runKey{tree, command}
	if r = p.tried[key]; r == nil {
		r, err = p.alone(ctx, func() (*run, error) { return p.v.try(ctx, tree, p.checkOf(command)) })
	}
	if err == nil {
		p.tried[key] = r
	}
	return r, err
}

var contends = lazy.Match(`(?i)address (already )?in use|EADDRINUSE|already (answers|running|exists)|is locked|` +
	`lock (file|held|timeout)|being accessed`)

// alone makes a run, and again once the suite's baseline has ended if the two seem to have wanted one port or database.
func (p *pass) alone(ctx context.Context, execute func() (*run, error)) (*run, error) {
	beside := len(p.v.baselining) > 0
	r, err := execute()
	if err != nil || !beside || r.passes() || !contends(r.Report.Output) {
		return r, err
	}
	if err := p.awaitBaseline(ctx); err != nil {
		return nil, err
	}
	return execute()
}

func (p *pass) awaitBaseline(ctx context.Context) error {
	if len(p.v.baselining) > 0 {
		p.doing("Waiting for the suite's run on the old code")
	}
	_, err := p.v.BaselineSuite(ctx, p.req)
	return err
}

func (p *pass) doing(format string, args ...any) {
	if p.req.Progress != nil {
		p.req.Progress(fmt.Sprintf(format, args...))
	}
}

// unknown records something that could not be checked.
func (p *pass) unknown(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(p.evidence.Unchecked, text) {
		p.evidence.Unchecked = append(p.evidence.Unchecked, text)
	}
}
