package verify

import (
	"cmp"
	"context"
	"fmt"

	"goalpost/internal/storage/workspace"
	"goalpost/internal/text/lazy"
	"goalpost/protocol"
)

// fail keeps an error, unless there has been one already.
func (p *pass) fail(err error) { p.err = cmp.Or(p.err, err) }

// look returns the working tree's id.
func (p *pass) look(ctx context.Context, at func(context.Context) (string, error)) (tree string) {
	if p.err == nil {
		tree, p.err = at(ctx)
	}
	return tree
}

func (p *pass) mix(tree string, edits []workspace.Edit) string {
	tree, err := p.v.mix(tree, edits)
	p.fail(err)
	return tree
}

func (p *pass) diff(from, to string) []protocol.FileChange {
	changes, err := p.v.opts.Tree.Diff(from, to)
	p.fail(err)
	return changes
}

func (p *pass) checkOf(command string) check {
	c := p.v.checkOf(p.req, command)
	if !p.isCriterion(command) {
		c.timeout = p.v.opts.SuiteTimeout
	}
	c.answers = p.answers
	return c
}

// runHere runs a command in the project, where that is allowed.
func (p *pass) runHere(ctx context.Context, command string, uncached bool) *run {
	c := p.checkOf(command)
	if c.uncached = uncached; p.v.opts.TrialsOnly {
		return p.remember(p.tree, command, p.tryAfresh(ctx, p.tree, c))
	}
	return p.alone(ctx, func() (*run, error) {
		r, err := p.v.executeInPlace(ctx, c)
		// What a check does to the locked scripts must not reach the next, or be laid to the agent.
		if err == nil && len(c.files) > 0 {
			_, err = p.v.lock(p.req.Proposal)
		}
		return r, err
	})
}

// try runs a command as a trial, unless this pass already has.
func (p *pass) try(ctx context.Context, tree, command string) *run {
	if r := p.tried[runKey{tree, command}]; r != nil {
		return r
	}
	return p.remember(tree, command, p.tryAfresh(ctx, tree, p.checkOf(command)))
}

func (p *pass) tryAfresh(ctx context.Context, tree string, c check) *run {
	return p.alone(ctx, func() (*run, error) { return p.v.try(ctx, tree, c) })
}

func (p *pass) remember(tree, command string, r *run) *run {
	if p.err == nil {
		p.tried[runKey{tree, command}] = r
	}
	return r
}

var contends = lazy.Match(`(?i)address (already )?in use|EADDRINUSE|already (answers|running|exists)|is locked|` +
	`lock (file|held|timeout)|being accessed`)

// alone makes a run, and again once the suite's baseline has ended if the two seem to have wanted one port or database.
func (p *pass) alone(ctx context.Context, execute func() (*run, error)) *run {
	beside := len(p.v.baselining) > 0
	if r := p.attempt(execute); !beside || r.passes() || !contends(r.Report.Output) {
		return r
	}
	p.awaitBaseline(ctx)
	return p.attempt(execute)
}

// attempt makes a run. From the first error on, it gives one that could not run.
func (p *pass) attempt(execute func() (*run, error)) (r *run) {
	if p.err == nil {
		r, p.err = execute()
	}
	if p.err != nil {
		return notRun(p.err.Error())
	}
	return r
}

func (p *pass) awaitBaseline(ctx context.Context) {
	if len(p.v.baselining) > 0 {
		p.doing("Waiting for the suite's run on the old code")
	}
	if p.err == nil {
		_, p.err = p.v.BaselineSuite(ctx, p.req)
	}
}

func (p *pass) doing(format string, args ...any) {
	if p.req.Progress != nil && p.err == nil {
		p.req.Progress(fmt.Sprintf(format, args...))
	}
}
