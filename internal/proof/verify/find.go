package verify

import (
	"context"
	"slices"

	"goalpost/internal/config/platform"
	"goalpost/internal/proof/suite"
	"goalpost/internal/text/plaintext"
)

// project describes a tree to package suite.
func (v *Verifier) project(tree string, checks []string) (suite.Project, error) {
	files, err := v.opts.Tree.Files(tree)
	read := func(name string) string {
		data, _ := v.opts.Tree.ReadFile(tree, name) // a file that is absent says nothing
		return plaintext.Decode(data)
	}
	return suite.Project{Files: files, Read: read, Root: v.opts.Root, System: platform.Current, Installed: v.installed, Checks: checks}, err
}

// findIn returns a tree's suite, in today's environment.
func (v *Verifier) findIn(tree string, req Request) ([]string, error) {
	commands := req.commands()
	for _, criterion := range req.measures() {
		commands = append(commands, criterion.Measure)
	}
	project, err := v.project(tree, commands)
	if err != nil {
		return nil, err
	}
	return suite.Find(project), nil
}

// A lineup is the suite as it stands when the work is judged.
type lineup struct {
	// old are the old side's commands, of which the new tree no longer calls for those in removed.
	old, removed []string
	// added are those that only the new tree calls for.
	added []string
}

// lineUp follows a suite that was found to what has happened since. The work can add to it, but takes nothing away.
func (p *pass) lineUp(ctx context.Context, first []string) (l lineup) {
	if p.v.opts.ProjectChecks != nil || len(p.req.Proposal.Suite) > 0 && p.req.Accepted {
		return lineup{old: first}
	}
	was, err := p.v.findIn(p.req.OldTree, p.req)
	p.fail(err)
	is, err := p.v.findIn(p.tree, p.req)
	p.fail(err)
	// The old side is found in another way once there is an environment or a launcher, or the user has
	// edited it. A command then gives way if it shows nothing there.
	for _, command := range first {
		if slices.Contains(was, command) || slices.Contains(p.req.Proposal.Suite, command) || p.before(ctx, command).blindSpot() == "" {
			l.old = append(l.old, command)
		}
	}
	if len(l.old) < len(first) || p.req.OldTree != p.req.BaselineTree {
		l.old = append(l.old, without(was, first)...)
	}
	l.removed, l.added = without(was, is), without(without(is, was), first)
	return l
}

func without(commands, others []string) []string {
	return slices.DeleteFunc(slices.Clone(commands), func(command string) bool { return slices.Contains(others, command) })
}

// covered returns, for each project check whose tests a criterion runs anyway on a tree, that criterion's check.
func (v *Verifier) covered(req Request, tree string, checks []string) (map[string]string, error) {
	commands, by := req.commands(), map[string]string{}
	if len(commands) == 0 || len(checks) == 0 {
		return by, nil
	}
	project, err := v.project(tree, commands)
	for _, check := range checks {
		if at := slices.IndexFunc(commands, func(command string) bool { return suite.Covers(command, check, project) }); at >= 0 {
			by[check] = commands[at]
		}
	}
	return by, err
}
