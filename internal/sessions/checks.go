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
	"goalpost/internal/text/lazy"
	"goalpost/internal/worker"
	"goalpost/protocol"
)

// baselineTree returns the goal's baseline, taking it now if it has none. Nothing may change the
// working tree for the goal before this has returned.
func (j *job) baselineTree(ctx context.Context) (string, error) {
	s := j.s
	s.observing.Lock()
	defer s.observing.Unlock()
	s.mu.Lock()
	state, ours := s.goal, j.ofGoal()
	s.mu.Unlock()
	if !ours {
		return "", context.Canceled
	}
	if state.BaselineTree != "" {
		return state.BaselineTree, nil
	}
	tree, err := s.observe(ctx, j.kit.tree.Scan)
	if err != nil {
		return "", err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !j.ofGoal() {
		return "", context.Canceled
	}
	if err := errors.Join(j.kit.tree.Pin(pinName(state), tree), s.verifierFor(j.kit, state).Reset()); err != nil {
		return "", err
	}
	return tree, s.apply(goal.TreeRecorded{Tree: tree})
}

// baselineSuiteAside runs the project's suite on the baseline beside the work. A drafting turn hears
// what was found, and the user if that puts "verified" out of reach.
func (g stage) baselineSuiteAside(t *turn) {
	s := g.s
	s.mu.Lock()
	defer s.mu.Unlock()
	if g.state.Verify == protocol.VerifyReport || !g.current() || g.kit.briefed == (briefing{g.state.ID, g.state.Stage}) {
		return
	}
	tellDrafter := func(text string) {
		if t.mode == worker.Draft && g.state.Baselines == nil {
			t.aboutSuite = append(t.aboutSuite, text)
		}
	}
	s.launch(&job{kit: g.kit, goalID: g.goalID, aside: true}, func(j *job) error {
		// Whatever goes wrong here goes wrong again when the suite is needed, which reports it.
		tree, err := j.baselineTree(j.ctx)
		if err != nil {
			return nil //nolint:nilerr // see above
		}
		req := request(g.state, tree)
		if suite, err := g.verifier.Suite(req); err == nil {
			s.mu.Lock()
			tellDrafter(brief.SuiteFound(suite))
			s.mu.Unlock()
		}
		taken, _ := g.verifier.BaselineSuite(j.ctx, req)
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, check := range taken {
			if check.Unknown != "" && j.ofGoal() && s.goal.Active() {
				tellDrafter(brief.SuiteUnusable(check))
				s.say(protocol.ItemNotice, "The suite's command `%s` %s. Unless that changes, the goal can be only partly verified. "+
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
		Placed:   placedTests(state), Allowed: state.Allows,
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
	done, err := g.s.beginChecking(ctx, g.kit)
	if err != nil {
		return err
	}
	defer g.s.settledTree(ctx) // the job must outlast the observation that done begins
	defer done()
	g.s.mu.Lock()
	state, ours := g.s.goal, g.ofGoal()
	g.s.mu.Unlock()
	if !ours {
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
		g.s.mu.Lock()
		defer g.s.mu.Unlock()
		if g.current() && g.s.goal.Pausing() {
			pause()
		}
	}
	pauseIfAsked()
	defer context.AfterFunc(g.halted, pauseIfAsked)()
	evidence, err := g.gather(g.ctx, func(req *verify.Request) {
		req.Halt, req.EndJobs = pausing, g.kit.shell.KillJobs
		req.Progress = func(doing string) {
			g.s.mu.Lock()
			defer g.s.mu.Unlock()
			if g.current() {
				g.s.count(goal.Progressing{Doing: doing})
			}
		}
	})
	if err != nil {
		return nil, err
	}
	checked := goal.Checked{Evidence: evidence}
	if checked.TestDiff, err = g.testDiff(evidence); err != nil {
		return nil, err
	}
	g.s.mu.Lock()
	defer g.s.mu.Unlock()
	checked.OpenItems, checked.ClosedItems = g.s.branch.frame.Open(), g.s.branch.frame.Closed()
	return checked, nil
}

// gather runs whatever checks the goal has.
func (g stage) gather(ctx context.Context, adjust func(*verify.Request)) (evidence goal.Evidence, err error) {
	err = g.checking(ctx, func(state *goal.State) (err error) {
		if state.Verify == protocol.VerifyReport {
			evidence.Tree, err = g.kit.tree.Snapshot(ctx)
			return err
		}
		req := request(state, state.BaselineTree)
		adjust(&req)
		evidence, err = g.verifier.Check(ctx, req)
		return err
	})
	if err != nil {
		return evidence, err
	}
	g.s.mu.Lock()
	defer g.s.mu.Unlock()
	g.s.files.seen = evidence.Tree
	exercised := slices.ContainsFunc(evidence.Project, func(check goal.ProjectCheck) bool {
		return check.Skipped == "" && (check.Result.State == protocol.StatePass || check.Result.PassedTests > 0)
	})
	if !g.state.HasChecks() && !exercised {
		evidence.Unverified = g.s.unverified()
	}
	return evidence, nil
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
	patch, err := g.kit.tree.Patch(g.state.OldTree(), evidence.Tree, paths, 3, 16<<10)
	return g.kit.shell.Redact(gitHeaders().ReplaceAllString(patch, "")), err
}

// gitHeaders matches the lines of a patch that would only push the change out of a person's sight.
var gitHeaders = lazy.Regexp(`(?m)^diff --git .*\n(.* mode .*\n)*index .*\n`)

// Verify runs the goal's checks now, records their results and changes nothing else.
func (s *Session) Verify(ctx context.Context) (*protocol.Goal, error) {
	j := &job{aside: true}
	failure := context.Canceled // unless the job gets to run
	_, err := s.control(func() (err error) {
		switch state := s.goal; {
		case state.Verify == protocol.VerifyReport:
			return errors.New("this goal takes the worker's word (verify = report), so it has no checks to run")
		case state.Approval == "" || state.Stage == goal.StageBaseline:
			return errors.New("this goal's criteria are not locked yet, so there is nothing to verify")
		}
		if j.kit = s.kit; !s.goal.Active() {
			if j.kit, err = s.equip(); err != nil {
				return err
			}
		}
		j.goalID = s.goal.ID
		g := stage{j, s.goal, s.verifierFor(j.kit, s.goal)}
		s.launch(j, func(j *job) error {
			defer context.AfterFunc(ctx, j.kill)()
			evidence, err := g.gather(j.ctx, func(req *verify.Request) { req.KeepFiles = true })
			s.mu.Lock()
			defer s.mu.Unlock()
			if failure = err; err == nil && j.ofGoal() {
				failure = errors.Join(s.apply(goal.Verified{Evidence: evidence}), j.kit.tree.Keep(evidence.Tree))
			}
			return nil
		})
		return nil
	})
	if err != nil {
		return nil, err
	}
	if <-j.done; failure != nil {
		return nil, failure
	}
	return s.Goal(ctx)
}
