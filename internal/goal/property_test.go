package goal_test

import (
	"encoding/json"
	"flag"
	"testing"
	"time"

	"pgregory.net/rapid"

	"goalpost/internal/goal"
	"goalpost/internal/goal/frame"
	"goalpost/protocol"
)

// Whatever happens in whatever order, including results from stages that were killed long ago.
func TestInvariantsHoldInAnyOrder(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "600"} {
		if err := flag.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
	reached := map[string]bool{}
	rapid.Check(t, func(t *rapid.T) {
		now := time.Unix(0, 0)
		state, _, err := goal.Step(goal.State{}, now, drawStart(t))
		if err != nil {
			t.Fatal(err)
		}
		userPaused, judgedMet := false, false
		for range 40 {
			now = now.Add(time.Duration(rapid.IntRange(0, 8).Draw(t, "minutes")) * time.Minute)
			event := drawEvent(t, &state)
			state.Unread = rarely(t, true)
			stored := encode(t, state)
			next, effects, err := goal.Step(state, now, event)
			if encode(t, state) != stored {
				t.Fatalf("%#v changed the state that it was given", event)
			}
			if err != nil {
				continue
			}
			switch event.(type) {
			case goal.Pause:
				userPaused = state.Active() || userPaused
			case goal.Resume, goal.Decided, goal.Answered:
				userPaused = userPaused && next.Stopping != nil
			case goal.Sorted, goal.Edited: // these go on from a crash or an interruption, though it cut a pause short
				userPaused = userPaused && (state.Active() || state.Reason.Code == protocol.ReasonUser)
			case goal.Restarted:
				if next.Active() {
					t.Fatal("active after a restart")
				}
			}
			if from, is := event.(goal.From); is && state.Awaits(from.Serial) {
				judged, _ := from.Event.(goal.Judged)
				judgedMet = judged.Verdict.Answer == goal.AnswerMet || judgedMet && state.Stage == goal.StageInspect
			}
			if next.Proof == protocol.ProofJudged && state.Proof == "" && !judgedMet {
				t.Fatal("judged, though no judge has said that this work meets the goal")
			}
			checkStep(t, &state, &next, effects, userPaused)
			reached[string(next.Proof)] = true
			// Going on from the stored form shows that nothing needed is left out of it.
			state = goal.State{}
			if err := json.Unmarshal([]byte(encode(t, next)), &state); err != nil {
				t.Fatal(err)
			}
		}
	})
	for _, proof := range []string{"verified", "partial", "judged", "reported"} {
		if !reached[proof] {
			t.Errorf("no run was completed as %s, so the test shows nothing about that", proof)
		}
	}
}

func checkStep(t *rapid.T, before, after *goal.State, effects []goal.Effect, userPaused bool) {
	reported := false
	for _, effect := range effects {
		switch effect := effect.(type) {
		case goal.Begin:
			if userPaused && effect.Stage.AsksModel() {
				t.Fatalf("%s began after an acknowledged pause", effect.Stage)
			}
			if effect.Stage == goal.StageWork && after.Approval == "" {
				t.Fatal("work began on criteria that are not locked")
			}
		case goal.WriteReport:
			reported = true
		}
	}
	if userPaused && after.Admits(after.Serial) {
		t.Fatal("a model request is admitted after an acknowledged pause")
	}
	if before.Active() && !after.Active() && !reported {
		t.Fatal("a stop wrote no report")
	}
	if after.Stopped() != (after.Reason != nil) || (after.Status == protocol.StatusComplete) != (after.Proof != "") {
		t.Fatalf("status %s with reason %v and proof %q", after.Status, after.Reason, after.Proof)
	}
	if most := after.Limits.MaxIterations; after.Period.Iterations > most {
		t.Fatalf("%d iterations with a limit of %d", after.Period.Iterations, most)
	}
	if before.Status == protocol.StatusComplete || after.Status != protocol.StatusComplete {
		return
	}
	for _, criterion := range after.Criteria() {
		if criterion.State != protocol.StatePass || criterion.Check == "" && after.Proof == protocol.ProofVerified {
			t.Fatalf("complete (%s) with criterion %+v", after.Proof, criterion)
		}
	}
	evidence := after.Evidence
	proved := evidence.Control != nil && len(evidence.Control.Failing) > 0 && len(evidence.Unchecked) == 0
	if facts := after.Facts(); len(facts) > 0 || after.Unread || after.Proof == protocol.ProofVerified && !proved || userPaused {
		t.Fatalf("complete (%s) with facts %q, evidence %+v, paused %v", after.Proof, facts, evidence, userPaused)
	}
}

func encode(t *rapid.T, state goal.State) string {
	data, err := json.Marshal(state)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func pick[T any](t *rapid.T, options ...T) T { return rapid.SampledFrom(options).Draw(t, "option") }

// rarely returns the value one time in six.
func rarely[T any](t *rapid.T, value T) (zero T) {
	if rapid.IntRange(0, 5).Draw(t, "rare") == 3 {
		return value
	}
	return zero
}

func drawSetting(t *rapid.T) goal.Setting {
	return goal.Setting{Attended: pick(t, true, false), HasJudge: pick(t, true, false)}
}

func drawStart(t *rapid.T) goal.Start {
	start := goal.Start{
		ID: "g", Objective: "x", Verify: pick(t, protocol.VerifyCriteria, protocol.VerifyJudge, protocol.VerifyReport), Setting: drawSetting(t),
		Limits: protocol.Limits{MaxIterations: 3, MaxStaleIterations: 2, MaxMinutes: 100, MaxTokens: 100},
	}
	if start.Verify != protocol.VerifyReport {
		start.Checks = pick(t, nil, []string{"a"}, []string{"a", "b"})
	}
	return start
}

func drawProposal(t *rapid.T) *protocol.Proposal {
	return &protocol.Proposal{Criteria: []protocol.CriterionSpec{{ID: "c1", Check: pick(t, "a", "b")}, {ID: "c2", Check: pick(t, "c", "")}}}
}

func drawResults(t *rapid.T, state *goal.State, usual protocol.CheckState) map[string]protocol.CheckResult {
	results := map[string]protocol.CheckResult{}
	for _, criterion := range state.Proposal.Criteria {
		if criterion.Check != "" {
			state := pick(t, usual, usual, usual, protocol.StatePass, protocol.StateFail, protocol.StateCantRun)
			results[criterion.ID] = protocol.CheckResult{State: state}
		}
	}
	return results
}

func drawEvidence(t *rapid.T, state *goal.State) goal.Evidence {
	return goal.Evidence{
		Tree: pick(t, "t1", "t2", "t3"), Results: drawResults(t, state, protocol.StatePass),
		Control:   pick(t, &goal.Control{Failing: []string{"c1"}}, &goal.Control{Failing: []string{"c1"}}, &goal.Control{}, nil),
		Unchecked: pick(t, nil, []string{"The suite cannot run."}),
		Restored:  rarely(t, []string{"checks/x"}), Unverified: rarely(t, []string{"x.go"}),
		TestChanges: rarely(t, []protocol.TestChange{{Key: "k", Path: "x_test.go", Weakens: true}}),
		Project:     rarely(t, []goal.ProjectCheck{{Regressions: []string{"TestX"}}}),
	}
}

// drawEvent mostly ends the stage under way, so that runs get far enough to complete.
func drawEvent(t *rapid.T, state *goal.State) goal.Event {
	serial := state.Serial - rarely(t, 1)
	if state.Active() && state.Stage != goal.StageApproval && pick(t, true, true, false) {
		return goal.From{Serial: serial, Event: drawEnding(t, state)}
	}
	return pick[goal.Event](t,
		goal.Resume{Setting: drawSetting(t)},
		goal.Decided{Decision: pick(t, protocol.DecisionApprove, protocol.DecisionRewrite, protocol.DecisionCancel),
			Edited: rarely(t, drawProposal(t)), Setting: drawSetting(t)},
		goal.Answered{Choice: pick(t, "", goal.ChoiceMend, goal.ChoiceContinue, goal.ChoiceAllow, goal.ChoiceAccept, goal.ChoiceStop),
			InWords: true, Setting: drawSetting(t)},
		goal.From{Serial: serial, Event: goal.Reported{Status: pick(t, "complete", "blocked"), Reason: "why"}},
		goal.Edited{Objective: pick(t, "x", "y"), Setting: drawSetting(t)},
		goal.Sorted{
			Text: "words", Sent: state.UpdatedAt, Setting: drawSetting(t), InChat: rarely(t, true),
			Kind: pick(t, "", frame.KindNothing, frame.KindCorrection, frame.KindStop, frame.KindNewTask),
		},
		goal.Pause{}, goal.Restarted{}, goal.Stop{Code: pick(t, protocol.ReasonStopped, protocol.ReasonInterrupted, protocol.ReasonMessage)},
		goal.Spent{Usage: protocol.Usage{InputTokens: 60}}, goal.Verified{Evidence: drawEvidence(t, state)},
		goal.From{Serial: serial, Event: pick[goal.Event](t,
			goal.Admit{}, goal.Tick{}, goal.Refused{ByUser: pick(t, true, false)}, goal.Waiting{Wait: &protocol.Wait{}}, goal.ServerFailed{})},
	)
}

func drawEnding(t *rapid.T, state *goal.State) goal.Event {
	switch state.Stage {
	case goal.StageReview:
		return goal.Reviewed{Missing: rarely(t, "a part")}
	case goal.StageBaseline:
		return goal.Baselined{Results: drawResults(t, state, protocol.StateFail)}
	case goal.StageCheck:
		return goal.Checked{Evidence: drawEvidence(t, state), OpenItems: rarely(t, []string{"t1"})}
	case goal.StageJudge:
		return goal.Judged{Verdict: protocol.Verdict{Answer: pick(t, goal.AnswerMet, goal.AnswerContinue, goal.AnswerNeedsUser, "junk")}}
	case goal.StageInspect:
		return goal.Inspected{Finding: rarely(t, "special case"), Moved: rarely(t, true)}
	}
	ended := goal.TurnEnded{ModelError: rarely(t, "401"), Turn: goal.Turn{
		Acted: !rarely(t, true), FailedCommand: rarely(t, "false"), Closing: rarely(t, pick(t, "BLOCKED: x", "CRITERIA PROBLEM: y")),
	}}
	if state.Stage == goal.StageDraft && !rarely(t, true) {
		ended.Proposal = drawProposal(t)
	}
	return ended
}
