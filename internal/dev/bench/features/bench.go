package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"goalpost/internal/dev/bench/rig"
	"goalpost/internal/rpc/client"
	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

// A bench is one part at one size.
type bench struct {
	ctx     context.Context
	project string
	site    *rig.Site
	server  *rig.Server

	// features are the keys of times, in the order in which they were first timed.
	features []string
	times    map[string][]time.Duration
}

// setUp makes a project and starts a server in it, with a model of the given context window.
func (b *bench) setUp(files, window int) {
	rig.NewProject(b.project, files)
	b.site = rig.NewSite(b.project)
	b.site.SetUpGoalpost()
	b.site.Write(".goalpost/config.toml", fmt.Sprintf(
		"goal = {max_iterations = 0, max_stale_iterations = 0}\nverify.checks = []\nmodels.\"openai/scripted\".context_window = %d\n", window))
	b.restart()
}

func (b *bench) home() store.Home { return store.Home(filepath.Join(b.site.Home, ".goalpost")) }

// restart replaces the server with a new process.
func (b *bench) restart() {
	if b.server != nil {
		b.server.Stop(b.ctx)
	}
	b.server = b.site.Serve(b.ctx, binary())
}

func call[P, R any](b *bench, method protocol.Request[P, R], params P) R {
	return rig.Must(client.Call(b.ctx, b.server.Client, method, params))
}

// finished are the steps that satisfy the check of goalParams and end the turn.
var finished = []rig.Step{{Tool: "write", Arguments: rig.Args{"path": "done.cfg", "content": "done\n"}}, {Text: "Done."}}

var goalParams = protocol.StartParams{Objective: "Do the work, then write done.cfg.", Checks: []string{"test -f done.cfg"}}

// achieve runs a goal that takes the steps and ends verified.
func (b *bench) achieve(steps ...rig.Step) (*protocol.Goal, []rig.Exchange) {
	log := b.site.Model.Play(b.ctx, append(steps, finished...), func() { call(b, protocol.GoalStart, goalParams) })
	goal := b.server.AwaitComplete(b.ctx)
	rig.Require(goal.Proof == protocol.ProofVerified, "the goal's proof is %s", goal.Proof)
	return goal, log
}

func (b *bench) add(feature string, times ...time.Duration) {
	if b.times[feature] == nil {
		b.features = append(b.features, feature)
	}
	b.times[feature] = append(b.times[feature], times...)
}

func (b *bench) time(feature string, action func()) {
	start := time.Now()
	action()
	b.add(feature, time.Since(start))
}

// request times one request to the server that is running.
func request[P, R any](b *bench, note string, method protocol.Request[P, R], params P) (result R) {
	b.time("`"+method.Name+"`"+note, func() { result = call(b, method, params) })
	return result
}

// command times a command from its start to its exit. It must print wanted.
func (b *bench) command(note, line, wanted string) {
	b.time("`goalpost "+line+"`"+note, func() {
		output := b.goalpost(strings.Fields(line)...)
		rig.Require(strings.Contains(output, wanted), "goalpost %s did not print %q:\n%.1000s", line, wanted, output)
	})
}

func (b *bench) goalpost(args ...string) string {
	return b.site.Run(append([]string{binary()}, args...)...)
}
