package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"goalpost/internal/dev/bench/rig"
	"goalpost/internal/rpc/client"
	"goalpost/protocol"
)

// A bench is one part at one size. Its methods end the part at the first error, as a test's would.
type bench struct {
	ctx     context.Context
	project string
	site    *rig.Site
	server  *rig.Server

	// features are the keys of times, in the order in which they were first timed.
	features []string
	times    map[string][]time.Duration
}

type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// require guards against timing something that did not do its job.
func require(holds bool, format string, args ...any) {
	if !holds {
		check(fmt.Errorf(format, args...))
	}
}

// finish cleans up and turns a failure into an error. It must be deferred.
func (b *bench) finish(err *error) {
	if b.server != nil {
		b.server.Kill()
	}
	if b.site != nil {
		b.site.Close()
	}
	cause := recover()
	if failed, ok := cause.(failure); ok {
		*err = failed.error
	} else if cause != nil {
		panic(cause)
	}
}

// setUp makes a project and starts a server in it, with a model of the given context window.
func (b *bench) setUp(files, window int) {
	check(rig.NewProject(b.project, files))
	b.site = must(rig.NewSite(b.project))
	b.site.SetUpGoalpost()
	check(b.site.Write(".goalpost/config.toml", fmt.Sprintf(
		"goal = {max_iterations = 0, max_stale_iterations = 0}\nverify.checks = []\nmodels.\"openai/scripted\".context_window = %d\n", window)))
	b.server = must(b.site.Serve(b.ctx, *binary))
}

// finished are the steps that satisfy the check of goalParams and end the turn.
var finished = []rig.Step{{Tool: "write", Arguments: rig.Args{"path": "done.cfg", "content": "done\n"}}, {Text: "Done."}}

var goalParams = protocol.StartParams{Objective: "Do the work, then write done.cfg.", Checks: []string{"test -f done.cfg"}}

// achieve runs a goal that takes the steps and ends verified.
func (b *bench) achieve(steps ...rig.Step) []rig.Exchange {
	log := must(b.site.Model.Play(b.ctx, append(steps, finished...), func() error {
		_, err := client.Call(b.ctx, b.server.Client, protocol.GoalStart, goalParams)
		return err
	}))
	goal := must(b.server.AwaitComplete(b.ctx))
	require(goal.Proof == protocol.ProofVerified, "the goal's proof is %s", goal.Proof)
	return log
}

func (b *bench) add(feature string, took time.Duration) {
	if b.times[feature] == nil {
		b.features = append(b.features, feature)
	}
	b.times[feature] = append(b.times[feature], took)
}

// command times a command from its start to its exit. It must print wanted.
func (b *bench) command(line, wanted string) {
	began := time.Now()
	output := b.goalpost(strings.Fields(line)...)
	b.add("`goalpost "+line+"`", time.Since(began))
	require(strings.Contains(output, wanted), "goalpost %s did not print %q:\n%.1000s", line, wanted, output)
}

func (b *bench) goalpost(args ...string) string {
	return must(b.site.Run(append([]string{*binary}, args...)...))
}
