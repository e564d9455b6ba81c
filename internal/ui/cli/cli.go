// Package cli is the command line: a client of the protocol that runs its server in-process.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"goalpost/internal/text/plaintext"
	"goalpost/internal/text/slash"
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
	// SignIn and SignOut get and forget the OAuth tokens of an MCP server.
	SignIn  func(ctx context.Context, name string, show func(address string)) error
	SignOut func(name string) (had bool, err error)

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

// failUnless gives exit code 1 to a result that has been shown, with that error, unless it is good.
func failUnless(good bool, showing error) error {
	if good {
		return showing
	}
	return errors.Join(showing, exitError)
}

// app is one run of the program, with the flags that several commands share.
type app struct {
	Program
	// out and log are how Stdout and Stderr are printed to.
	out, log *stream
	// understood says that the command line was parsed, so an error is not one of usage.
	understood bool

	options protocol.Options
	json    bool
	session string
}

func newApp(program Program) *app {
	return &app{Program: program, out: newStream(program.Stdout), log: newStream(program.Stderr)}
}

// Main runs the command that args give and returns the process's exit code.
func Main(program Program, args []string) int {
	a := newApp(program)
	root := a.rootCommand()
	root.SetArgs(args)
	command, err := root.ExecuteC()
	if err == nil || errors.Is(err, exitOK) {
		err = a.out.failure
	}
	if err == nil {
		return int(exitOK)
	}
	if code, explained := errors.AsType[exitCode](err); explained {
		return int(code)
	}
	fmt.Fprintln(a.log, "goalpost:", plaintext.Clean(err.Error()))
	if !a.understood && a.out.failure == nil {
		fmt.Fprintf(a.log, "Run `%s --help` for usage.\n", command.CommandPath())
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
		Args:          noArguments,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			err := slash.ConflictingFlags(command.Flags())
			a.understood = err == nil
			return err
		},
		RunE: func(*cobra.Command, []string) error {
			if !a.interactive() {
				return protocol.Invalid("the terminal interface needs a terminal. " +
					"In a script, use `goalpost goal \"<objective>\"`; `goalpost --help` lists the rest")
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
	root.AddCommand(a.goalCommand(), a.checkCommand(), a.runCommand(), a.checkpointsCommand(), a.rewindCommand(), a.forkCommand(),
		a.sessionsCommand(), a.runsCommand(), a.attachCommand(), a.jobsCommand(), a.doctorCommand(), a.trustCommand(),
		a.mcpCommand(), a.serveCommand())
	root.SetOut(a.out)
	root.SetErr(a.log)

	// Left as they are, cobra's own commands exit 0 after a wrong word.
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, own := range root.Commands() {
		switch own.Name() {
		case "help":
			own.Args = func(_ *cobra.Command, words []string) error {
				topic, rest, err := root.Find(words)
				return cmp.Or(err, noArguments(topic, rest))
			}
		case "completion":
			own.Args, own.Run = noArguments, own.HelpFunc()
		}
	}
	return root
}

// bareCommand returns a command that takes no arguments.
func bareCommand(name, short string, run func() error) *cobra.Command {
	return &cobra.Command{Use: name, Short: short, Args: noArguments, RunE: func(*cobra.Command, []string) error { return run() }}
}

// plainCommand is bareCommand with --json.
func (a *app) plainCommand(name, short string, run func() error) *cobra.Command {
	return a.withJSON(bareCommand(name, short, run))
}

// group returns a command that holds others, and on its own runs the first.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, Args: noArguments, RunE: commands[0].RunE}
	command.AddCommand(commands...)
	return command
}
