// Package acp makes a worker of any program that speaks the Agent Client Protocol. The agent keeps
// its own model, tools and keys; this package shows its work, puts its permission requests to the
// host and offers it the goal's tools and a sandboxed shell.
package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"goalpost/internal/config"
	"goalpost/internal/guard/shell"
	"goalpost/internal/worker"
	"goalpost/internal/worker/tool"
)

const (
	// defaultPatience outlasts a long command, during which an agent may send nothing.
	defaultPatience = 15 * time.Minute
	startPatience   = 90 * time.Second
)

// Options configure a worker.
type Options struct {
	// Name is a preset's or an [agents.NAME] table's.
	Name   string
	Config *config.Config
	// Root is the tree that is worked in. A relative command starts at Project, which defaults to it.
	Root, Project string
	// Environ is the user's whole environment, of whose secrets the agent gets only its own keys.
	Environ []string
	// Shell keeps the agent from outliving this process, and removes secrets from what it reports.
	Shell  *shell.Shell
	Memory worker.Memory
	// Branch names this branch of this conversation. The agent's own session cannot fork or rewind,
	// so it is reloaded only under the name that it was started with.
	Branch string
}

type external struct {
	Options
	agent config.Agent
	// startIn is the folder of the agent's process, as Root is that of its session.
	startIn string
	// tools is nil for a judge.
	tools *tool.Box
	// patience is how long the agent may be silent before it counts as hung.
	patience time.Duration
	// answerWithin is how long a call to the tool server may go unanswered.
	answerWithin time.Duration
	// link is nil until the first turn, and after a failure.
	link *link
	// turn is nil between prompts, when whatever the agent sends is dropped.
	turn atomic.Pointer[turn]
}

// New returns a worker whose program starts with its first turn.
func New(options Options) (worker.Worker, error) {
	e, err := newExternal(options)
	if err != nil {
		return nil, err
	}
	e.tools = tool.NewBox(tool.Options{Root: options.Root, Shell: options.Shell})
	return e, nil
}

func newExternal(options Options) (*external, error) {
	agent, err := find(options.Config, cmp.Or(options.Project, options.Root), options.Name)
	return &external{Options: options, agent: agent, startIn: options.Root, patience: defaultPatience, answerWithin: defaultAnswerWithin}, err
}

// Run implements worker.Worker.
func (e *external) Run(ctx context.Context, request worker.Turn) worker.Outcome {
	closing, err := e.run(ctx, request)
	if ctx.Err() != nil {
		// Only the agent's end makes sure that its commands end.
		e.disconnect()
	}
	switch {
	case err == nil:
		return worker.Outcome{Ending: worker.Finished, Closing: closing}
	case errors.Is(err, worker.ErrHalted) || request.Halt.Err() != nil:
		return worker.Outcome{Ending: worker.Halted, Closing: closing}
	}
	failure := e.explainWithheld(fmt.Sprintf("the agent %s failed: %v", e.Name, err), request)
	return worker.Outcome{Ending: worker.Failed, Err: errors.New(e.Shell.Redact(failure))}
}

func (e *external) run(ctx context.Context, request worker.Turn) (closing string, err error) {
	if request.Halt.Err() != nil || !request.Host.Admit() {
		return "", worker.ErrHalted
	}
	// The agent changes files without asking, at any moment of its turn.
	done, err := request.Host.Changing(ctx)
	if err != nil {
		return "", err
	}
	defer done()
	if err := e.connect(request); err != nil {
		return "", err
	}
	return e.converse(ctx, request)
}

// Close implements worker.Worker.
func (e *external) Close() error {
	e.disconnect()
	return nil
}
