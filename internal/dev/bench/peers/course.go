package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"goalpost/internal/dev/bench/rig"
)

const (
	objective = "Make the tests pass without changing them."
	// settling is how long a program is left alone before it counts as idle.
	settling = 1500 * time.Millisecond
	patience = 5 * time.Minute
)

// A contender is an agent's program, with the steps that call its tools.
type contender struct {
	name      string
	configure func(*rig.Site)
	// start returns when the program has answered its first request.
	start       func(context.Context, *rig.Site) agent
	shell, read func(string) rig.Step
	edit        func(done int) rig.Step
	// complete ends a goal. A program without goals has none, and takes a single turn.
	complete []rig.Step
}

// An agent is a contender that is running.
type agent interface {
	// openSession does whatever must come before a goal can be started.
	openSession(context.Context)
	startGoal(context.Context)
	// awaitEnd waits until the goal is complete.
	awaitEnd(context.Context)
	Resident() int64
	Kill()
}

// An attempt is one contender on one course, as a new user.
type attempt struct {
	contender
	site    *rig.Site
	agent   agent
	samples samples
}

type course func(*attempt, context.Context)

func (c contender) take(course course, project string, into samples) {
	defer rig.During(c.name)
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	site := rig.NewSite(project)
	defer os.RemoveAll(site.Home)
	defer site.Close()
	c.configure(site)
	course(&attempt{contender: c, site: site, agent: c.start(ctx, site), samples: into}, ctx)
}

// short takes every figure but those of a long goal.
func (a *attempt) short(ctx context.Context) {
	// The first start, which sets up the home, is not timed.
	a.agent.Kill()
	began := time.Now()
	a.agent = a.start(ctx, a.site)
	a.samples.time(firstAnswer, time.Since(began))
	a.agent.openSession(ctx)
	time.Sleep(settling)
	a.samples.add(idleMemory, a.agent.Resident())

	const steps = 10
	steady := a.shell("true")
	script := []rig.Step{steady}
	for done := range steps { // the same call again and again would be stopped as circling
		script = append(script, a.shell(fmt.Sprint("true ", done)).Tagged(shellStep))
	}
	script = append(script, a.read(rig.Note), a.edit(0).Tagged(firstEdit))
	for done := range steps {
		script = append(script, a.edit(1+done).Tagged(editStep))
	}
	if a.complete != nil {
		script = append(script, slices.Repeat([]rig.Step{{Text: "More to do.", Tag: betweenTurns}, steady}, 2)...)
	}
	began = time.Now()
	log := a.play(ctx, script)
	a.samples.time(firstRequest, log[0].Arrived.Sub(began))
	a.samples.add(firstBytes, int64(log[0].Bytes))
	for _, figure := range []string{firstEdit, shellStep, editStep, betweenTurns} {
		a.samples.time(figure, rig.Gaps(log, figure)...)
	}
	for i, exchange := range log {
		if exchange.Step.Tag == betweenTurns {
			a.samples.add(turnBytes, int64(log[i+1].Bytes-exchange.Bytes))
		}
	}
	a.site.CheckNote(1 + steps)
}

// long takes 200 steps, commands and edits in turn.
func (a *attempt) long(ctx context.Context) {
	const edits = 100
	script := []rig.Step{a.read(rig.Note)}
	for done := range edits {
		script = append(script, a.shell("true").Tagged(lateStep), a.edit(done))
	}
	a.agent.openSession(ctx)
	log := a.play(ctx, script)
	a.samples.add(lateMemory, a.agent.Resident())
	a.samples.time(lateStep, rig.Gaps(log, lateStep)[edits-20:]...)
	a.site.CheckNote(edits)
}

// play runs a goal to its end. The program is asked nothing while steps are being timed.
func (a *attempt) play(ctx context.Context, script []rig.Step) []rig.Exchange {
	ending := a.complete
	if ending == nil {
		ending = []rig.Step{{Text: "Done."}}
	}
	log := a.site.Model.Play(ctx, slices.Concat(script, ending), func() { a.agent.startGoal(ctx) })
	a.agent.awaitEnd(ctx)
	return log
}
