package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"strings"
	"time"

	"goalpost/internal/guard/permit"
	"goalpost/internal/guard/shell"
	"goalpost/internal/worker"
)

const (
	defaultTimeout = 5 * time.Minute
	maxTimeout     = time.Hour
	// leastMilliseconds is the timeout from which a model must mean those, as other agents' tools do.
	leastMilliseconds = 10_000
	// maxPathWords is how many words of a command are taken for paths.
	maxPathWords = 40
)

// A script may also be sent as a list of words.
type script string

func scriptOf(list []any) script {
	words := make([]string, len(list))
	for i, word := range list {
		words[i] = fmt.Sprint(word)
	}
	if len(words) == 1 {
		return script(words[0])
	}
	return script(shell.Script(words))
}

type bashArguments struct {
	Command            script
	Workdir            string
	Timeout, TimeoutMS float64
	Background, Server bool
	Job                string
	Unsandboxed        bool
}

func (a bashArguments) timeout(otherwise time.Duration) time.Duration {
	seconds := cmp.Or(a.Timeout, a.TimeoutMS/1000, otherwise.Seconds())
	if a.Timeout >= leastMilliseconds {
		seconds /= 1000
	}
	return time.Duration(min(seconds, maxTimeout.Seconds()) * float64(time.Second))
}

func (in invocation) bash(a bashArguments) (step, error) {
	if a.Job != "" {
		return in.followUp(a)
	}
	text := string(a.Command)
	folder, err := in.workdir(a.Workdir)
	planned := step{title: text, paths: pathsIn(text, in.display(folder))}
	if err != nil {
		return planned, err
	} else if strings.TrimSpace(text) == "" {
		return planned, errors.New("the command is empty")
	}
	if patch, within, err := patchInScript(text); err != nil {
		return planned, err
	} else if patch != "" {
		return in.applyPatch(patchArguments{patch, in.absoluteFrom(folder, within)})
	}
	if folder != in.Root {
		// As part of the script, the folder is seen by the permission rules and by the user. The dot keeps CDPATH out of it.
		name := in.display(folder)
		if name != folder {
			name = "./" + name
		}
		enter := "cd " + shell.Quote(name) + " && "
		planned.title, text = enter+text, enter+"{\n"+text+"\n}"
	}
	if a.Unsandboxed && in.Mode == worker.Draft {
		return planned, errors.New("commands stay in the sandbox while criteria are drafted")
	}
	command := shell.Command{
		Script: text, Env: in.Env, Readable: in.Readable,
		ReadOnly: in.Mode == worker.Draft, Unsandboxed: a.Unsandboxed,
	}
	changes := !permit.ReadOnly(text)
	planned.requests, planned.changes = []permit.Request{{Command: text, Unsandboxed: a.Unsandboxed}}, changes
	planned.run = func(ctx context.Context) (Result, error) {
		if a.Background || a.Server {
			return in.startBackground(command, a)
		}
		if changes {
			defer in.seen.ownChanges()()
		}
		command.Timeout = a.timeout(defaultTimeout)
		ended, err := in.Shell.Run(ctx, command)
		return in.commandResult(command, ended), err
	}
	return planned, nil
}

// workdir returns the absolute path of the folder that a call is for.
func (in invocation) workdir(given string) (string, error) {
	folder := in.absolute(given)
	if folder == in.Root {
		return folder, nil
	} else if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return folder, fmt.Errorf("nothing was run: the workdir %s is not a folder", in.display(folder))
	}
	return folder, nil
}

// pathsIn returns a command's folder, and its first words as if each were a path from there.
func pathsIn(script, folder string) []string {
	paths := []string{folder}
	for word := range strings.FieldsFuncSeq(script, func(r rune) bool { return strings.ContainsRune(" \t\n;&|<>()'\"=:", r) }) {
		if len(paths) > maxPathWords {
			break
		} else if !path.IsAbs(word) {
			word = path.Join(folder, word)
		}
		paths = append(paths, word)
	}
	return paths
}

func (b *Box) commandResult(command shell.Command, ended shell.Result) Result {
	text := strings.TrimRight(ended.Output, "\n")
	if ended.LeftRunning {
		text += "\n[Processes that the command left running were killed. To keep one, set background or server and leave out the &.]"
	}
	if ended.Sandboxed && ended.ExitCode != 0 {
		text += b.sandboxNote(command, ended.Output)
	}
	if ended.ExitCode != 0 {
		text += b.withheldNote(command.Script + "\n" + ended.Output)
	}
	switch {
	case ended.TimedOut:
		text += fmt.Sprintf("\n[Killed at its time limit, after %.0f s. Give a longer timeout, or set background.]", ended.Duration.Seconds())
	case ended.ExitCode != 0:
		text += fmt.Sprintf("\n[Exit code %d]", ended.ExitCode)
	}
	return Result{
		Text: strings.TrimLeft(text, "\n"), Failed: ended.TimedOut || ended.ExitCode != 0, command: command.Script, whole: ended.OverflowPath,
	}
}
