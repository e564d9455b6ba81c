package goal_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"goalpost/internal/goal"
	"goalpost/internal/goal/frame"
	"goalpost/protocol"
)

var update = flag.Bool("update", false, "rewrite the scenarios with what the rules do now")

// A scenario is a transcript: # comments, > events, and after each event, indented, the effects and
// the goal's state. The events are those of script.event below.
func TestScenarios(t *testing.T) {
	files, err := filepath.Glob("../../testdata/scenarios/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatalf("no scenarios: %v", err)
	}
	var all strings.Builder
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			data, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			got := play(t, string(data))
			all.WriteString(got)
			if *update {
				if err := os.WriteFile(file, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			} else if diff := cmp.Diff(string(data), got); diff != "" {
				t.Errorf("(-recorded +now)\n%s", diff)
			}
		})
	}
	for _, outcome := range strings.Fields(`user stopped interrupted message restart no_action failed model_error
		queued no_progress iteration_limit time_limit budget unjudged needs_user permission criteria_problem verified partial judged reported`) {
		if !strings.Contains(all.String(), "("+outcome+")") {
			t.Errorf("no scenario ends in %s", outcome)
		}
	}
}

type script struct {
	t      *testing.T
	state  goal.State
	now    time.Time
	course goal.Course
}

var token = regexp.MustCompile(`([\w.]+)(?:=("[^"]*"|\S+))?`)

func play(t *testing.T, transcript string) string {
	s := &script{t: t, now: time.Unix(0, 0)}
	var out strings.Builder
	for line := range strings.Lines(transcript) {
		if strings.HasPrefix(line, "  ") {
			continue
		}
		out.WriteString(line)
		if text, isEvent := strings.CutPrefix(line, "> "); isEvent {
			tokens := token.FindAllStringSubmatch(text, -1)
			args := arguments{}
			for _, match := range tokens[1:] {
				args[match[1]] = strings.ReplaceAll(strings.Trim(match[2], `"`), `\n`, "\n")
			}
			for _, result := range s.step(tokens[0][1], args) {
				out.WriteString("  " + result + "\n")
			}
		}
	}
	return out.String()
}

func (s *script) step(name string, args arguments) (lines []string) {
	s.now = s.now.Add(time.Duration(args.number("minutes") * float64(time.Minute)))
	if answer, is := s.inquire(name, args); is {
		return []string{answer}
	}
	before := s.state
	before.Unread = args.has("unread")
	if name == "start" {
		before = goal.State{}
	}
	next, effects, err := goal.Step(before, s.now, s.event(name, args))
	if err != nil {
		return []string{"error: " + err.Error()}
	}
	s.state = next
	for _, effect := range effects {
		switch effect := effect.(type) {
		case goal.Begin:
			line := "run " + string(effect.Stage)
			if note := next.Note; note.Kind != "" && (effect.Stage == goal.StageWork || effect.Stage == goal.StageDraft) {
				line += fmt.Sprintf(" with a note (%s): %q", note.Kind, note.Text)
			}
			lines = append(lines, line)
		case goal.LogIteration:
			lines = append(lines, fmt.Sprintf("log iteration %d, progress %v", effect.Iteration, effect.Progress))
		case goal.KeepBest:
			lines = append(lines, "keep the best tree, "+effect.ID)
		case goal.Announce:
			lines = append(lines, "say: "+effect.Text)
		default:
			lines = append(lines, strings.ToLower(strings.TrimPrefix(fmt.Sprintf("%T", effect), "goal.")))
		}
	}
	return append(lines, summarize(next.View("", nil))...)
}

// inquire performs the lines that are no event of the goal's.
func (s *script) inquire(name string, a arguments) (answer string, is bool) {
	switch name {
	case "next_step":
		return s.state.NextStep(0), true
	case "route":
		return string(s.state.Route(a["text"], false)), true
	case "show":
		return fmt.Sprintf("%q, criteria %v, baselines %v", s.state.Objective, s.criterionIDs(),
			slices.Sorted(maps.Keys(s.state.Baselines))), true
	case "deadline":
		if deadline, due := s.state.Deadline(); due {
			return "in " + deadline.Sub(s.now).String(), true
		}
		return "none", true
	case "holds":
		unverified := s.state.Unverified(a.edits())
		return fmt.Sprintf("%v, with %q unverified", s.state.Holds(len(unverified)), unverified), true
	case "new_turn":
		s.course = goal.Course{}
		return "ok", true
	case "call":
		signs := s.course.Follow(goal.Call{Key: a["run"], Command: a["run"], Tree: a["tree"], OK: !a.has("fails")})
		words := []string{"ok"}
		for word, shown := range map[string]bool{"warn": signs.Warn, "end": signs.End, "stuck": signs.Stuck != nil, "drift?": signs.CheckDrift} {
			if shown {
				words = append(words, word)
			}
		}
		slices.Sort(words[1:])
		return strings.Join(words[min(1, len(words)-1):], " "), true
	}
	return "", false
}

func (s *script) criterionIDs() (ids []string) {
	for _, criterion := range s.state.Proposal.Criteria {
		ids = append(ids, criterion.ID)
	}
	return ids
}

func summarize(view *protocol.Goal) []string {
	status := fmt.Sprintf("= %s (%s%s)", view.Status, view.Phase, view.Proof)
	if view.Reason != nil {
		status = fmt.Sprintf("= %s (%s): %s", view.Status, view.Reason.Code, view.Reason.Text)
	}
	lines := []string{status}
	if view.Pending != nil {
		asks := "asks " + string(view.Pending.Kind) + ":"
		for _, choice := range view.Pending.Choices {
			asks += " " + choice.ID
		}
		for _, criterion := range view.Criteria {
			if criterion.Flag != "" {
				asks += fmt.Sprintf(" [%s %s]", criterion.ID, criterion.Flag)
			}
		}
		lines = append(lines, asks)
	}
	return lines
}

type arguments map[string]string

func (a arguments) has(name string) bool {
	_, given := a[name]
	return given
}

func (a arguments) number(name string) float64 {
	n, _ := strconv.ParseFloat(a[name], 64)
	return n
}

func (a arguments) list(name string) []string { return strings.Fields(a[name]) }

// edits reads unverified="a.go" and prose="README.md".
func (a arguments) edits() goal.Edits {
	return goal.Edits{All: append(a.list("unverified"), a.list("prose")...), Code: a.list("unverified")}
}

func (a arguments) setting() goal.Setting {
	return goal.Setting{
		Attended: a.has("attended"), HasJudge: a.has("judge"),
		RunBudget: goal.Budget{CostUSD: a.number("run_usd")}, RunMinutes: a.number("run_minutes"),
		SessionBudgetUSD: a.number("session_usd"), SessionSpentUSD: a.number("session_spent"),
	}
}

func (a arguments) limits() (changes protocol.LimitChanges) {
	if a.has("max_iterations") {
		changes.MaxIterations = new(int(a.number("max_iterations")))
	}
	if a.has("max_minutes") {
		changes.MaxMinutes = new(a.number("max_minutes"))
	}
	if a.has("max_cost_usd") {
		changes.MaxCostUSD = new(a.number("max_cost_usd"))
	}
	if a.has("max_tokens") {
		changes.MaxTokens = new(int64(a.number("max_tokens")))
	}
	return changes
}

// proposal reads criteria="c1 c2" and unchecked="c3". A criterion's check is its id, or edit=ID gives another.
func (a arguments) proposal() *protocol.Proposal {
	if !a.has("criteria") && !a.has("unchecked") {
		return nil
	}
	proposal := &protocol.Proposal{AllowTestChanges: a.list("allow")}
	for _, id := range a.list("criteria") {
		check := id
		if a["edit"] == id {
			check += " (edited)"
		}
		proposal.Criteria = append(proposal.Criteria, protocol.CriterionSpec{ID: id, Title: id, Check: check})
	}
	for _, id := range a.list("unchecked") {
		proposal.Criteria = append(proposal.Criteria, protocol.CriterionSpec{ID: id, Title: id})
	}
	return proposal
}

// results reads c1=pass, fail, tests:3, build:2, diagnostics:7, passed:5, cant_run and timeout.
func (a arguments) results() map[string]protocol.CheckResult {
	results := map[string]protocol.CheckResult{}
	for id, value := range a {
		if len(id) != 2 || id[0] != 'c' {
			continue
		}
		kind, count, _ := strings.Cut(value, ":")
		n, _ := strconv.Atoi(count)
		results[id] = map[string]protocol.CheckResult{
			"pass":        {State: protocol.StatePass},
			"fail":        {State: protocol.StateFail},
			"tests":       {State: protocol.StateFail, FailedTests: n},
			"build":       {State: protocol.StateFail, BuildErrors: n},
			"diagnostics": {State: protocol.StateFail, Diagnostics: n},
			"passed":      {State: protocol.StateFail, FailedTests: 1, PassedTests: n},
			"cant_run":    {State: protocol.StateCantRun, Cause: "its program is missing"},
			"timeout":     {State: protocol.StateCantRun, Cause: "it timed out", TimedOut: true},
		}[kind]
	}
	return results
}

// results adds to the arguments' results that of a measure: m1=92 or m1=none, and for a timing old=100 noise=5.
func (s *script) results(a arguments) map[string]protocol.CheckResult {
	results := a.results()
	if a["m1"] == "none" {
		results["m1"] = protocol.CheckResult{State: protocol.StateFail}
	} else if a.has("m1") {
		m := &protocol.Measurement{Value: a.number("m1"), Old: a.number("old"), Noise: a.number("noise")}
		result, reference := protocol.CheckResult{State: protocol.StateFail, Tree: a["tree"], Measurement: m}, m.Value
		if a.has("old") {
			m.Runs, reference = 6, m.Old
		} else if baseline := s.state.Baselines["m1"].Measurement; baseline != nil {
			reference = baseline.Value
		}
		criteria := s.state.Proposal.Criteria
		if target, _ := goal.ParseTarget(criteria[len(criteria)-1].Target); target.Meets(m.Value, reference) {
			result.State = protocol.StatePass
		}
		results["m1"] = result
	}
	return results
}

// evidence takes the criteria that failed at baseline to fail without the change too, unless old_code_passes is given.
func (s *script) evidence(a arguments) goal.Evidence {
	evidence := goal.Evidence{Tree: a["tree"], Results: s.results(a), Restored: a.list("restored"), Unverified: a.list("unverified")}
	evidence.Control, evidence.Unchecked, evidence.Guarded = &goal.Control{}, a.list("unknown"), true
	for id, baseline := range s.state.Baselines {
		if baseline.State == protocol.StateFail && !a.has("old_code_passes") {
			evidence.Control.Failing = append(evidence.Control.Failing, id)
		}
	}
	if a.has("regressions") {
		evidence.Project = []goal.ProjectCheck{{Regressions: a.list("regressions")}}
	}
	for _, path := range a.list("weakened") {
		evidence.TestChanges = append(evidence.TestChanges, protocol.TestChange{
			Key: path, Path: path, Detail: "is skipped", Weakens: true, Kind: protocol.TestLost,
		})
	}
	for _, path := range a.list("expects_old") {
		evidence.TestChanges = append(evidence.TestChanges, protocol.TestChange{
			Key: path, Path: path, Test: "TestTotal", Detail: "was 5, is now 7", Weakens: true, Kind: protocol.TestExpectsOld,
		})
	}
	return evidence
}

func (s *script) event(name string, a arguments) goal.Event {
	fromStage := func(event goal.Event) goal.Event { return goal.From{Serial: s.state.Serial, Event: event} }
	verdict := protocol.Verdict{Answer: a["answer"], Reason: a["reason"]}
	switch name {
	case "start":
		start := goal.Start{
			ID: "g", Objective: "an objective", Verify: protocol.VerifyCriteria, Checks: a.list("checks"), AllowTestChanges: a.list("allow"),
			Limits: protocol.Limits{MaxIterations: 20, MaxStaleIterations: 3, MaxMinutes: 120}.With(a.limits()), Setting: a.setting(),
			Draft: a.has("draft"),
		}
		if a.has("measure") {
			start.Measures = []protocol.Measure{{Measure: "m1", Target: a["measure"]}}
		}
		if a.has("verify") {
			start.Verify = protocol.VerifyMode(a["verify"])
		}
		return start
	case "pause":
		return goal.Pause{ByMessage: a.has("by_message")}
	case "stop":
		return goal.Stop{Code: protocol.ReasonCode(a["reason"])}
	case "crash":
		return goal.Restarted{}
	case "resume":
		return goal.Resume{Setting: a.setting(), Limits: a.limits(), AllowTestChanges: a.list("allow")}
	case "decide":
		return goal.Decided{Decision: protocol.Decision(a["decision"]), Edited: a.proposal(), Setting: a.setting()}
	case "answer":
		return goal.Answered{Choice: a["choice"], InWords: a["text"] != "", Setting: a.setting()}
	case "verify":
		return goal.Verified{Evidence: s.evidence(a), Edits: a.edits()}
	case "request":
		return fromStage(goal.Admit{})
	case "sorted":
		return goal.Sorted{
			Text: a["text"], Kind: frame.Kind(a["kind"]), Occasion: goal.Occasion(a["occasion"]), Setting: a.setting(),
			Sent: s.now.Add(-time.Duration(a.number("ago")) * time.Minute), InChat: a.has("in_chat"), OtherTask: a.has("other_task"),
		}
	case "edit":
		return goal.Edited{Objective: a["objective"], Setting: a.setting()}
	case "tick":
		return goal.Tick{}
	case "spent":
		return goal.Spent{Usage: protocol.Usage{CostUSD: a.number("usd"), InputTokens: int64(a.number("tokens"))}}
	case "wait":
		return fromStage(goal.Waiting{Wait: &protocol.Wait{Cause: "rate limit"}})
	case "waited":
		return fromStage(goal.Waiting{})
	case "refused":
		return fromStage(goal.Refused{ByUser: a.has("by_user"), What: "git push was not permitted."})
	case "goal_report":
		return fromStage(goal.Reported{Status: a["status"], Reason: a["reason"]})
	case "turn":
		turn := goal.Turn{Acted: !a.has("idle"), FailedCommand: a["failed"], Closing: a["closing"]}
		return fromStage(goal.TurnEnded{Turn: turn, Proposal: a.proposal(), ModelError: a["error"]})
	case "reviewed":
		return fromStage(goal.Reviewed{Missing: a["missing"]})
	case "baseline":
		return fromStage(goal.Baselined{Results: s.results(a)})
	case "checked":
		return fromStage(goal.Checked{
			Evidence: s.evidence(a), Edits: a.edits(), OpenItems: a.list("open"), ClosedItems: int(a.number("closed")),
		})
	case "judged":
		return fromStage(goal.Judged{Verdict: verdict, Next: a["next"]})
	case "inspected":
		inspected := goal.Inspected{Verdict: verdict, Finding: a["finding"], Moved: a.has("moved")}
		for _, state := range a.list("probes") {
			inspected.Probes = append(inspected.Probes, goal.Probe{Result: protocol.CheckResult{State: protocol.CheckState(state)}})
		}
		return fromStage(inspected)
	case "queued":
		return fromStage(goal.Queued{Why: a["why"]})
	case "server_failed":
		return fromStage(goal.ServerFailed{Cause: a["cause"]})
	}
	s.t.Fatalf("unknown event %q", name)
	return nil
}
