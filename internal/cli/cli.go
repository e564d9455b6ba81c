// Package cli is the command line: a client of the protocol that runs its server in-process.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"goalpost/internal/paint"
	"goalpost/internal/plaintext"
	"goalpost/internal/wire"
	"goalpost/protocol"
)

// Program is what main hands to the command line.
type Program struct {
	Version string
	// Serve answers one client, and returns once whatever ran for it is stored as paused.
	Serve func(ctx context.Context, conn io.ReadWriteCloser) error
	// Work is the process of a background run, which takes its order on conn.
	Work func(ctx context.Context, conn io.ReadWriteCloser) error
	// ServeJobs starts the project's jobs as they fall due, until ctx ends.
	ServeJobs func(ctx context.Context, options protocol.Options, report func(string)) error

	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Getenv         func(string) string
}

// exitCode is an error that has been explained already.
type exitCode int

// The exit codes.
const (
	exitOK      exitCode = 0
	exitError   exitCode = 1
	exitUsage   exitCode = 2
	exitBlocked exitCode = 3
	exitPaused  exitCode = 4
)

func (e exitCode) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

// app is one run of the program, with the flags that several commands share.
type app struct {
	Program
	options protocol.Options
	json    bool
	session string
}

// Main runs the command that args give and returns the process's exit code.
func Main(program Program, args []string) int {
	a := &app{Program: program}
	root := a.rootCommand()
	root.SetArgs(args)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	understood := false
	root.PersistentPreRun = func(*cobra.Command, []string) { understood = true }

	command, err := root.ExecuteC()
	if err == nil {
		return int(exitOK)
	}
	if code, explained := errors.AsType[exitCode](err); explained {
		return int(code)
	}
	fmt.Fprintln(a.Stderr, "goalpost:", plaintext.Clean(err.Error()))
	if !understood {
		fmt.Fprintf(a.Stderr, "Run `%s --help` for usage.\n", command.CommandPath())
		return int(exitUsage)
	}
	if coded, ok := errors.AsType[*protocol.Error](err); ok && coded.Code == protocol.CodeInvalid {
		return int(exitUsage)
	}
	return int(exitError)
}

func (a *app) rootCommand() *cobra.Command {
	fresh := false
	root := &cobra.Command{
		Use:   "goalpost",
		Short: "Keep a coding agent on one objective until it is shown to hold",
		Long: `Goalpost keeps a coding agent on one objective until checks show that it holds, or stops and says why.

With no command it opens the terminal interface on this project's latest conversation.`,
		Example: `  goalpost goal "Fix the crash on empty input"
  goalpost goal "Make the tests pass" --check "go test ./..."
  goalpost goal status`,
		Version:       a.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE: func(*cobra.Command, []string) error {
			if !a.interactive() {
				return protocol.Invalid("the terminal interface needs a terminal. In a script, use `goalpost goal \"<objective>\"`; `goalpost --help` lists the rest")
			}
			if fresh {
				return a.openInterface(nil)
			}
			return a.openInterface(new(a.target(nil)))
		},
	}
	root.Flags().BoolVar(&fresh, "new", false, "begin a new conversation")
	a.sessionFlag(root)
	a.workerFlags(root)
	root.AddCommand(a.goalCommand(), a.runCommand(), a.checkpointsCommand(), a.rewindCommand(), a.forkCommand(),
		a.sessionsCommand(), a.runsCommand(), a.attachCommand(), a.jobsCommand(), a.doctorCommand(), a.trustCommand(),
		a.serveCommand())
	return root
}

// group returns a command that only holds others. Unlike cobra's default, a wrong word is an error.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: commands[0].RunE}
	command.AddCommand(commands...)
	return command
}

// terminalOf returns the descriptor of a stream, and whether that is a terminal.
func terminalOf(stream any) (int, bool) {
	file, ok := stream.(*os.File)
	if !ok {
		return 0, false
	}
	return int(file.Fd()), term.IsTerminal(int(file.Fd()))
}

// interactive reports whether somebody is there to see a question and answer it.
func (a *app) interactive() bool {
	_, in := terminalOf(a.Stdin)
	_, out := terminalOf(a.Stdout)
	return in && out && !a.json
}

func (a *app) palette() paint.Palette {
	_, terminal := terminalOf(a.Stdout)
	return paint.Palette(terminal) && paint.For(a.Getenv)
}

func (a *app) say(text string) { fmt.Fprintln(a.Stdout, a.palette().Marks(plaintext.Clean(text))) }

// show prints a result: as the protocol's JSON with --json, and as text without.
func (a *app) show(value any, text string) error {
	if !a.json {
		a.say(text)
		return nil
	}
	data, err := wire.Marshal(value)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(a.Stdout, "%s\n", data)
	return err
}
