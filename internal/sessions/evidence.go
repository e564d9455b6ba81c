package sessions

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"goalpost/internal/goal"
	"goalpost/internal/proof/verify"
	"goalpost/internal/sessions/brief"
	"goalpost/internal/ship"
	"goalpost/internal/storage/workspace"
	"goalpost/internal/text/lazy"
	"goalpost/internal/worker"
	"goalpost/protocol"
)

// baselineTree returns the goal's baseline, taking it now if it has none. Nothing may change the
// working tree for the goal before this has returned.
func (op *operation) baselineTree(ctx context.Context) (string, error) {
	s := op.s
	s.Driver.baselining.Lock()
	defer s.Driver.baselining.Unlock()
	state := op.goal()
	if state == nil {
		return "", context.Canceled
	}
	if state.BaselineTree != "" {
		return state.BaselineTree, nil
	}
	tree, err := op.tools.files.Scan(ctx)
	if err != nil {
		return "", err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !op.ofGoal() {
		return "", context.Canceled
	}
	if err := errors.Join(op.tools.tree.Pin(pinName(state.ID), tree), op.tools.verifier(state).Reset()); err != nil {
		return "", err
	}
	return tree, s.Driver.apply(goal.TreeRecorded{Tree: tree})
}

// baselineSuite runs the project's suite on the baseline beside the work. A drafting turn hears
// what was found. The worker and the user both hear if it cannot be run, which puts "verified" out of reach.
func (g stage) baselineSuite(t *turn) {
	s := g.s
	s.mu.Lock()
	defer s.mu.Unlock()
	if g.state.Verify == protocol.VerifyReport || !g.current() || g.tools.isBriefed(briefingOf(g.state)) {
		return
	}
	s.launch(&operation{tools: g.tools, goalID: g.goalID, parallel: true}, func(op *operation) error {
		// Whatever goes wrong here goes wrong again when the suite is needed, which reports it.
		tree, err := op.baselineTree(op.ctx)
		if err != nil {
			return nil //nolint:nilerr // see above
		}
		req := request(g.state, tree)
		if suite, err := g.verifier.Suite(req); err == nil && t.mode == worker.Draft && g.state.Baselines == nil {
			t.locked(func() { t.aboutSuite = append(t.aboutSuite, brief.SuiteFound(suite)) })
		}
		taken, _ := g.verifier.BaselineSuite(op.ctx, req)
		for _, check := range taken {
			if state := op.goal(); check.Unknown != "" && state != nil && state.Active() {
				_ = s.conversation.Note(brief.SuiteUnusable(check, state.Stage == goal.StageDraft)) // the session has heard of a failure
				s.conversation.Say(protocol.ItemNotice, "The suite's command `%s` %s. "+
					"Unless that changes, the goal can be only partly verified. "+
					"To avoid that, name commands that work under [verify] checks, and start the goal again.", check.Command, check.Unknown)
			}
		}
		return nil
	})
}

func request(state *goal.State, baselineTree string) verify.Request {
	return verify.Request{
		Proposal: state.Proposal, BaselineTree: baselineTree, OldTree: cmp.Or(state.EditedTree, baselineTree), Baselines: state.Baselines,
		Accepted: state.Approval == goal.ApprovalGiven || state.Approval == goal.ApprovalUser || state.Drafting.Edited,
		Placed:   placedTests(state), Allowed: state.Allows, Late: state.Drafting.Extends && state.Iteration > 0,
	}
}

// placedTests returns the tests that criteria which have since been unlocked put in the project.
func placedTests(state *goal.State) map[string]string {
	placed := map[string]string{}
	if maps.Copy(placed, state.Promised.Tests()); state.Unlocked != nil {
		maps.Copy(placed, state.Unlocked.Tests())
	}
	if state.Approval != "" {
		maps.Copy(placed, state.Proposal.Tests())
	}
	return placed
}

// placeTests puts the locked tests in the project before a turn.
func (g stage) placeTests() error {
	if len(g.verifier.Misplaced(g.state.Proposal)) == 0 {
		return nil
	}
	return g.checking(g.ctx, func(state *goal.State) error {
		_, err := g.verifier.Place(state.Proposal)
		return err
	})
}

// checking calls run with the goal as it is once the user's latest edits are known. What run changes
// in the project is nobody's edit.
func (g stage) checking(ctx context.Context, run func(*goal.State) error) error {
	if _, err := g.baselineTree(ctx); err != nil {
		return err
	}
	done, err := g.tools.files.BeginChecks(ctx, g.tools)
	if err != nil {
		return err
	}
	defer g.tools.files.SettledTree(ctx) // the operation must outlast the observation that done begins
	defer done()
	state := g.goal()
	if state == nil {
		return context.Canceled
	}
	return run(state)
}

func (g stage) baseline() (goal.Event, error) {
	var baselined goal.Baselined
	err := g.checking(g.ctx, func(state *goal.State) (err error) {
		baselined.Results, err = g.verifier.Baseline(g.ctx, request(state, state.BaselineTree))
		return err
	})
	return baselined, err
}

func (g stage) check() (goal.Event, error) {
	// A pause waits for the criteria, but not for the suite.
	pausing, pause := context.WithCancel(g.ctx)
	defer pause()
	pauseIfAsked := func() {
		if state := g.goal(); state != nil && state.Awaits(g.serial) && state.Pausing() {
			pause()
		}
	}
	pauseIfAsked()
	defer context.AfterFunc(g.halted, pauseIfAsked)()
	evidence, edits, err := g.gather(g.ctx, func(req *verify.Request) {
		req.Halt, req.KillBackground = pausing, g.tools.shell.KillBackground
		req.Progress = func(doing string) {
			g.s.mu.Lock()
			defer g.s.mu.Unlock()
			if g.current() {
				g.s.Driver.applyAndSaveSoon(goal.Progressing{Doing: doing})
			}
		}
	})
	if err != nil {
		return nil, err
	}
	diff, err := g.testDiff(evidence)
	todos := g.s.conversation.Branch().Frame
	return goal.Checked{Evidence: evidence, Edits: edits, TestDiff: diff, OpenItems: todos.Open(), ClosedItems: todos.Closed()}, err
}

// gather runs whatever checks the goal has.
func (g stage) gather(ctx context.Context, adjust func(*verify.Request)) (evidence goal.Evidence, edits goal.Edits, err error) {
	err = g.checking(ctx, func(state *goal.State) (err error) {
		if state.Verify == protocol.VerifyReport {
			evidence.Tree, err = g.tools.tree.Snapshot(ctx)
			return err
		}
		req := request(state, state.BaselineTree)
		adjust(&req)
		evidence, err = g.verifier.Check(ctx, req)
		return err
	})
	if err == nil {
		g.s.locked(func() {
			g.s.edits.seen = evidence.Tree
			edits = g.s.edits.list()
		})
	}
	return evidence, edits, err
}

func (g stage) testDiff(evidence goal.Evidence) (string, error) {
	var paths []string
	for _, change := range evidence.TestChanges {
		if change.Weakens && change.Path != "" && !slices.Contains(paths, change.Path) {
			paths = append(paths, change.Path)
		}
	}
	if len(paths) == 0 {
		return "", nil
	}
	patch, err := g.tools.tree.Patch(g.state.OldTree(), evidence.Tree, paths, 3, 16<<10)
	return g.tools.redact(gitHeaders().ReplaceAllString(patch, "")), err
}

// gitHeaders matches the lines of a patch that would only push the change out of a person's sight.
var gitHeaders = lazy.Regexp(`(?m)^diff --git .*\n(.* mode .*\n)*index .*\n`)

// Verify runs the goal's checks now, records their results and changes nothing else.
func (d *Driver) Verify(ctx context.Context) (*protocol.Goal, error) {
	op := &operation{parallel: true, awaited: true}
	_, err := d.control(func() (err error) {
		state := d.state
		op.goalID, op.tools = state.ID, d.s.toolsets.current
		if err = state.CanVerify(); err == nil && !d.active() {
			op.tools, err = d.s.toolsets.get()
		}
		if err != nil {
			return err
		}
		d.s.launch(op, func(*operation) error {
			defer context.AfterFunc(ctx, op.kill)()
			return op.stage(state).verifyAgain()
		})
		return nil
	})
	if err == nil {
		err = op.wait()
	}
	if err != nil {
		return nil, err
	}
	return d.Goal(ctx)
}

// verifyAfter follows an ordinary turn that has changed files, so that a complete goal is not shown as holding in error.
func (t *turn) verifyAfter() {
	log, before := t.s.conversation, t.s.Driver.state
	if before == nil || !before.VerifiesAfterTurn() {
		return
	}
	log.Say(protocol.ItemNotice, "Files have changed, so the goal's checks run again.")
	t.s.launch(&operation{tools: t.tools, goalID: before.ID}, func(op *operation) error {
		err := op.stage(before).verifyAgain()
		if state := op.goal(); err == nil && state != nil && state.Outdated() != "" {
			log.Say(protocol.ItemWarning, "The goal no longer holds. %s", state.Outdated())
		}
		return err
	})
}

func (g stage) verifyAgain() error {
	own, tree := g.state.OwnChange(), g.tools.tree
	before, _ := ship.NewChange(tree, own.From, own.To) // one that is pruned has no files
	evidence, edits, err := g.gather(g.ctx, func(req *verify.Request) { req.KeepFiles = true })
	if err != nil {
		return err
	}
	// What was put back and the checks have made again is their output, which the user could otherwise never be rid of.
	var outputs []workspace.Edit
	for _, path := range before.PutBackFrom(evidence.Tree) {
		outputs = append(outputs, workspace.Edit{Path: path, From: own.From})
	}
	verified := goal.Verified{Evidence: evidence, Edits: edits}
	if len(outputs) > 0 {
		if verified.LessOutputs, err = tree.Mix(own.To, outputs); err != nil {
			return err
		}
	}
	g.s.mu.Lock()
	defer g.s.mu.Unlock()
	if !g.ofGoal() {
		return nil
	} else if g.s.Driver.state.OwnChange() != own { // a turn has worked meanwhile
		verified.LessOutputs = ""
	}
	return errors.Join(g.s.Driver.apply(verified), tree.Keep(evidence.Tree, verified.LessOutputs))
}
