package tool

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"goalpost/internal/guard/shell"
	"goalpost/internal/model"
)

// A Background is a command left running, whose end the model has not yet seen.
type Background struct {
	*shell.Execution
	command shell.Command
	// Timeout is how long its call said that it may take, or 0.
	Timeout time.Duration
	// server is true if its call said that it never ends.
	server bool
	// awaited is the longest that Await has waited for it in vain.
	awaited time.Duration
}

// backgroundCommands has the oldest first.
type backgroundCommands struct {
	mu  sync.Mutex
	all []*Background
}

func (c *backgroundCommands) list() []*Background {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.all)
}

func (c *backgroundCommands) add(command *Background) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.all = append(c.all, command)
}

func (c *backgroundCommands) remove(command *Background) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.all = slices.DeleteFunc(c.all, func(other *Background) bool { return other == command })
}

// Unfinished returns the background commands that the model may be waiting for, oldest first.
func (b *Box) Unfinished() []*Background {
	return slices.DeleteFunc(b.background.list(), func(c *Background) bool { return c.server })
}

// Script returns the command as it was run.
func (c *Background) Script() string { return c.command.Script }

// Outlasted reports whether the command has already outlasted such a wait, and so may never end.
func (c *Background) Outlasted(patience time.Duration) bool { return patience <= c.awaited }

// Await waits for the command's end, for patience at most. It reports whether ctx or a message cut the wait short.
func (c *Background) Await(ctx context.Context, message <-chan struct{}, patience time.Duration) (interrupted bool) {
	_, err := c.wait(ctx, message, patience)
	if errors.Is(err, context.DeadlineExceeded) {
		c.awaited = patience
	}
	return errors.Is(err, context.Canceled)
}

func (c *Background) wait(ctx context.Context, message <-chan struct{}, limit time.Duration) (shell.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	go func() {
		select {
		case <-message:
			cancel()
		case <-ctx.Done():
		}
	}()
	return c.Wait(ctx)
}

// Collect returns the call that gives the command's output so far, and its exit code if it has ended.
func (c *Background) Collect() model.ToolCall {
	return model.ToolCall{Name: "bash", Arguments: fmt.Sprintf(`{"command":"wait","job":%q,"timeout":0.001}`, c.ID)}
}

func (in invocation) startBackground(command shell.Command, a bashArguments) (Result, error) {
	execution, err := in.Shell.Start(command)
	if err != nil {
		return Result{}, err
	}
	in.background.add(&Background{Execution: execution, command: command, Timeout: a.timeout(0), server: a.Server})
	if a.Server {
		return Result{Text: fmt.Sprintf(`Started. To see its output: {"command":"peek","job":%q}`, execution.ID)}, nil
	}
	return Result{Text: fmt.Sprintf(`Started. To wait for its end: {"command":"wait","job":%q}`, execution.ID)}, nil
}

// followUp plans a wait for, a look at or the end of a background command.
func (in invocation) followUp(a bashArguments) (step, error) {
	planned, all := step{title: string(a.Command) + " " + a.Job, permitted: true}, in.background.list()
	i := slices.IndexFunc(all, func(c *Background) bool { return c.ID == a.Job || c.ID == "job"+a.Job })
	if i < 0 {
		return planned, fmt.Errorf("there is no job %q: it has ended or was stopped. To run a new command, leave job out", a.Job)
	}
	started := all[i]
	switch a.Command {
	case "peek":
		planned.run = func(context.Context) (Result, error) { return Result{Text: started.Output()}, nil }
	case "kill":
		planned.run = func(context.Context) (Result, error) {
			started.Kill()
			in.background.remove(started)
			return Result{Text: started.Output() + "\n[The job was killed.]"}, nil
		}
	case "wait":
		planned.changes = true
		planned.run = func(context.Context) (Result, error) {
			defer in.seen.ownChanges()()
			if ended, err := started.wait(in.Halt, in.Message, a.timeout(defaultTimeout)); err == nil {
				in.background.remove(started)
				return in.commandResult(started.command, ended), nil
			}
			return Result{Text: started.Output() + "\n[The job has not ended. Wait again, or kill it.]"}, nil
		}
	default:
		return planned, errors.New(`with a job, the command must be "wait", "peek" or "kill". To run a new command, leave job out`)
	}
	return planned, nil
}
