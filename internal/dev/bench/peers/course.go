package main

import (
	"context"
	"fmt"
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
	configure func(*rig.Site) error
	// start returns when the program has answered its first request.
	start       func(context.Context, *rig.Site) (agent, error)
	shell, read func(string) rig.Step
	edit        func(done int) rig.Step
	// complete ends a goal. A program without goals has none, and takes a single turn.
	complete []rig.Step
}

// An agent is a contender that is running.
type agent interface {
	// openSession does whatever must come before a goal can be started.
	openSession(context.Context) error
	startGoal(context.Context) error
	// awaitEnd waits until the goal is complete.
	awaitEnd(context.Context) error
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

type course func(*attempt, context.Context) error

func (c contender) take(course course, project string, into samples) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	site, err := rig.NewSite(project)
	if err != nil {
		return err
	}
	defer site.Close()
	a := &attempt{contender: c, site: site, samples: into}
	if err := c.configure(site); err != nil {
		return err
	}
	if a.agent, err = c.start(ctx, site); err != nil {
		return err
	}
	defer func() { a.agent.Kill() }()
	return course(a, ctx)
}

// short takes every figure but those of a long goal.
func (a *attempt) short(ctx context.Context) error {
	// The first start, which sets up the home, is not timed.
	a.agent.Kill()
	began := time.Now()
	again, err := a.start(ctx, a.site)
	if err != nil {
		return err
	}
	a.agent = again
	a.samples.time(firstAnswer, time.Since(began))
	if err := a.agent.openSession(ctx); err != nil {
		return err
	}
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
	log, err := a.play(ctx, script)
	if err != nil {
		return err
	}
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
	return a.site.CheckNote(1 + steps)
}

// long takes 200 steps, commands and edits in turn.
func (a *attempt) long(ctx context.Context) error {
	const edits = 100
	script := []rig.Step{a.read(rig.Note)}
	for done := range edits {
		script = append(script, a.shell("true").Tagged(lateStep), a.edit(done))
	}
	if err := a.agent.openSession(ctx); err != nil {
		return err
	}
	log, err := a.play(ctx, script)
	if err != nil {
		return err
	}
	a.samples.add(lateMemory, a.agent.Resident())
	a.samples.time(lateStep, rig.Gaps(log, lateStep)[edits-20:]...)
	return a.site.CheckNote(edits)
}

// play runs a goal to its end. The program is asked nothing while steps are being timed.
func (a *attempt) play(ctx context.Context, script []rig.Step) ([]rig.Exchange, error) {
	ending := a.complete
	if ending == nil {
		ending = []rig.Step{{Text: "Done."}}
	}
	log, err := a.site.Model.Play(ctx, slices.Concat(script, ending), func() error { return a.agent.startGoal(ctx) })
	if err != nil {
		return nil, err
	}
	return log, a.agent.awaitEnd(ctx)
}
