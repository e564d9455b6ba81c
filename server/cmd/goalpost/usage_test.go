package main

import (
	"fmt"
	"strings"
	"testing"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/modeltest"
)

func TestWrongUseExitsTwoAndChangesNothing(t *testing.T) {
	t.Parallel()
	p := e2e.New(t, modeltest.Script{})
	for _, c := range []struct {
		args  []string
		cause string
	}{
		{nil, "needs a terminal"},
		{[]string{"gaol"}, "`goalpost goal`?"},
		{[]string{"fix the bug"}, "goes after `goalpost goal`"},
		{[]string{"help", "lost"}, "unknown command"},
		{[]string{"completion", "csh"}, "unknown command"},
		{[]string{"doctor", "now"}, "no arguments"},
		{[]string{"goal", "statsu"}, "`goalpost goal status`?"},
		{[]string{"goal", "x", "--model", "openai/a", "--agent", "codex"}, "not both"},
		{[]string{"rewind", "--yes", "--session", ""}, "id is empty"},
		{[]string{"runs", "lost"}, "unknown command"},
		{[]string{"goal"}, "give an objective"},
		{[]string{"goal", " "}, "objective"},
		{[]string{"goal", strings.Repeat("é", 10001)}, "10,000"},
		{[]string{"goal", "x", "--nope"}, "--nope"},
		{[]string{"goal", "x", "--max-iterations", "-1"}, "--max-iterations"},
		{[]string{"goal", "x", "--max-tokens", "1.5"}, "--max-tokens"},
		{[]string{"goal", "x", "--max-cost-usd", "NaN"}, "--max-cost-usd"},
		{[]string{"goal", "x", "--max-minutes", "Inf"}, "--max-minutes"},
		{[]string{"goal", "x", "--check-timeout", "soon"}, "--check-timeout"},
		{[]string{"goal", "x", "--verify", "trust"}, "criteria, judge, report"},
		{[]string{"goal", "x", "--permissions", "all"}, "auto, ask, full"},
		{[]string{"goal", "x", "--attach", "absent.png"}, "absent.png"},
		{[]string{"goal", "resume", "--max-iterations", "many"}, "--max-iterations"},
		{[]string{"goal", "stop", "the", "leak"}, "quote them"},
		{[]string{"goal", "clear", ""}, "id is empty"},
		{[]string{"run"}, "message is empty"},
		{[]string{"run", "--command", "goal", "resume"}, "`goalpost goal`"},
		{[]string{"run", "--command", "goal", "fix it"}, "`goalpost goal`"},
		{[]string{"run", "/goal fix it"}, "`goalpost goal`"},
		{[]string{"rewind", "0"}, "checkpoint's number"},
	} {
		p.Run(c.args...).Expect(2, c.cause)
	}
	p.Pipe(strings.Repeat("x", 2<<20), "goal", "-").Expect(2, "over 1 MB")
	if goal, requests := p.Goal(), p.Model.Requests(); goal != nil || len(requests) > 0 {
		t.Errorf("wrong use left the goal %v and made %d model requests", goal, len(requests))
	}
}

func TestCommandsWithNoGoal(t *testing.T) {
	t.Parallel()
	p := e2e.New(t, modeltest.Script{})
	p.Run("--version").Expect(0, "goalpost version")
	p.Run("goal", "--help").Expect(0, "--check", "Exit codes")
	p.Run("help", "goal", "resume").Expect(0, "--max-tokens")
	p.Run("completion", "bash").Expect(0, "bash completion")
	p.Run("__complete", "goal", "x", "--verify", "").Expect(0, "criteria\njudge\nreport")
	p.Run("goal", "status").Expect(0, "No goal")
	p.Run("run", "--command", "goal").Expect(0, "No goal")
	p.Run("goal", "clear").Expect(0, "No goal")
	p.Run("goal", "list", "--json").Expect(0, "[]")
	p.Run("goal", "resume").Expect(1, "no goal")
	p.Run("goal", "verify").Expect(1, "no goal")
	p.Run("doctor").Expect(0, modeltest.Model)
}

func TestNoModelAndBadSettingsAreNamed(t *testing.T) {
	t.Parallel()
	p := e2e.New(t, modeltest.Script{})
	p.Env = append(p.Env, "GOALPOST_MODEL=", "OPENAI_API_KEY=", "OPENAI_BASE_URL=")
	p.Run("goal", "Anything").Expect(1, "ANTHROPIC_API_KEY")
	p.Run("doctor").Expect(1, "✗")

	p.Configure("[goal]\nmax_iteration = 3\n")
	if result := p.Run("goal", "Anything"); result.Code == 0 || !strings.Contains(result.Stderr, "max_iteration") {
		t.Errorf("want the bad key named: %v", result)
	}
}

func TestDoctorFindsWhatWouldStopAGoal(t *testing.T) {
	t.Parallel()
	p := e2e.New(t, modeltest.Script{})
	for settings, cause := range map[string]string{
		"[judge]\nfallback = 'nowhere/x'":                          `provider "nowhere"`,
		"[goal]\nmax_cost_usd = 5":                                 "input_price",
		"agent = 'mine'\n[agents.mine]\ncommand = ['no-such-one']": "no-such-one",
	} {
		p.Configure(settings)
		p.Run("doctor").Expect(1, cause)
	}
}

func TestServeSurvivesAMalformedMessage(t *testing.T) {
	t.Parallel()
	var input strings.Builder
	for _, body := range []string{
		`{"jsonrpc":`,
		`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"capabilities":{}}}`,
		`{"jsonrpc":"2.0","method":"exit"}`,
	} {
		fmt.Fprintf(&input, "Content-Length: %d\r\n\r\n%s", len(body), body)
	}
	result := e2e.New(t, modeltest.Script{}).Pipe(input.String(), "serve")
	if !strings.Contains(result.Stdout, `"code":-32700`) || !strings.Contains(result.Stdout, `"capabilities"`) {
		t.Errorf("want a parse error and then the answer to initialize: %v", result)
	}
}
