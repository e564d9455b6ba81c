package tool

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"goalpost/internal/guard/permit"
	"goalpost/internal/guard/shell"
	"goalpost/internal/text/lazy"
	"goalpost/internal/worker"
)

const (
	defaultTimeout = 5 * time.Minute
	maxTimeout     = time.Hour
)

type bashArguments struct {
	Command     string
	Timeout     float64
	Background  bool
	Job         string
	Unsandboxed bool
}

func (a bashArguments) timeout() time.Duration {
	if a.Timeout <= 0 {
		return defaultTimeout
	}
	return time.Duration(min(a.Timeout, maxTimeout.Seconds()) * float64(time.Second))
}

// jobScripts maps the id of each job whose end the model has not yet seen to its script.
type jobScripts struct{ sync.Map }

func (in invocation) bash(a bashArguments) (step, error) {
	if a.Job != "" {
		return in.job(a)
	}
	if strings.TrimSpace(a.Command) == "" {
		return step{}, errors.New("the command is empty")
	}
	if a.Unsandboxed && in.Mode == worker.Draft {
		return step{title: a.Command}, errors.New("commands stay in the sandbox while criteria are drafted")
	}
	command := shell.Command{
		Script: a.Command, Env: in.Env, Readable: in.Readable,
		ReadOnly: in.Mode == worker.Draft, Unsandboxed: a.Unsandboxed,
	}
	changes := !permit.ReadOnly(a.Command)
	return step{
		title: a.Command, request: permit.Request{Command: a.Command, Unsandboxed: a.Unsandboxed}, changes: changes,
		run: func(ctx context.Context) (Result, error) {
			if a.Background {
				return in.startJob(command)
			}
			if changes {
				defer in.seen.ownChanges()()
			}
			command.Timeout = a.timeout()
			ended, err := in.shell.Run(ctx, command)
			return in.commandResult(a.Command, ended), err
		},
	}, nil
}

func (in invocation) startJob(command shell.Command) (Result, error) {
	job, err := in.shell.Start(command)
	if err != nil {
		return Result{}, err
	}
	in.jobs.Store(job.ID, command.Script)
	return Result{Text: fmt.Sprintf(`Started. To wait for its end: {"command":"wait","job":%q}`, job.ID)}, nil
}

// job plans a wait for, a look at or the end of a background job.
func (in invocation) job(a bashArguments) (step, error) {
	planned := step{title: a.Command + " job " + a.Job, permitted: true}
	job, found := in.shell.Job(a.Job)
	script, started := in.jobs.Load(a.Job)
	if !found || !started {
		return planned, fmt.Errorf("there is no job %q: it has ended or was stopped. To run a new command, leave job out", a.Job)
	}
	switch a.Command {
	case "peek":
		planned.run = func(context.Context) (Result, error) { return Result{Text: job.Output()}, nil }
	case "kill":
		planned.run = func(context.Context) (Result, error) {
			job.Kill()
			in.jobs.Delete(a.Job)
			return Result{Text: job.Output() + "\n[The job was killed.]"}, nil
		}
	case "wait":
		planned.changes = true
		planned.run = func(context.Context) (Result, error) {
			defer in.seen.ownChanges()()
			wait, cancel := context.WithTimeout(in.Halt, a.timeout())
			defer cancel()
			if ended, err := job.Wait(wait); err == nil {
				in.jobs.Delete(a.Job)
				return in.commandResult(script.(string), ended), nil
			}
			return Result{Text: job.Output() + "\n[The job has not ended. Wait again, or kill it.]"}, nil
		}
	default:
		return planned, errors.New(`with a job, the command must be "wait", "peek" or "kill". To run a new command, leave job out`)
	}
	return planned, nil
}

func (b *Box) commandResult(script string, ended shell.Result) Result {
	text := strings.TrimRight(ended.Output, "\n")
	if ended.OverflowPath != "" {
		text += "\n[More of the output is in " + ended.OverflowPath + "]"
	}
	if ended.LeftRunning {
		text += "\n[Processes that the command left running were killed. To keep one, set background and leave out the &.]"
	}
	if ended.Sandboxed && ended.ExitCode != 0 && isDenial(text) {
		text += "\n[The sandbox lets a command write only to $TMPDIR, package caches and, once criteria are drafted, the project. " +
			"Install tools there, such as into a virtual environment, or ask the user's leave with unsandboxed.]"
	}
	if ended.ExitCode != 0 {
		text += b.withheldNote(script + "\n" + ended.Output)
	}
	switch {
	case ended.TimedOut:
		text += fmt.Sprintf("\n[Killed at its time limit, after %.0f s. Give a longer timeout, or set background.]", ended.Duration.Seconds())
	case ended.ExitCode != 0:
		text += fmt.Sprintf("\n[Exit code %d]", ended.ExitCode)
	}
	return Result{Text: strings.TrimLeft(text, "\n"), Failed: ended.TimedOut || ended.ExitCode != 0, command: script}
}

// isDenial reports whether output has the system's words, or Node's, for a refused file.
var isDenial = lazy.Match(`(?i:permission denied|read-only file system|operation not permitted)|\bE(ACCES|ROFS|PERM)\b`)
