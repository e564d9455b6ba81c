// Goalpost keeps a coding agent on one objective until it is shown to hold.
package main

import (
	"context"
	"io"
	"os"

	"goalpost/internal/ui/cli"
	"goalpost/protocol"
	"goalpost/server"
)

// version is set with -ldflags "-X main.version=…".
var version = "dev"

func main() {
	os.Exit(cli.Main(cli.Program{
		Version: version,
		Serve:   func(ctx context.Context, conn io.ReadWriteCloser) error { return server.Serve(ctx, conn, options()) },
		Work:    func(ctx context.Context, conn io.ReadWriteCloser) error { return server.Work(ctx, conn, options()) },
		ServeJobs: func(ctx context.Context, client protocol.Options, report func(string)) error {
			return server.ServeJobs(ctx, options(), client, report)
		},
		SignIn: func(ctx context.Context, name string, show func(string)) error {
			return server.SignIn(ctx, options(), name, show)
		},
		SignOut: func(name string) (bool, error) { return server.SignOut(options(), name) },
		Stdin:   os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv,
	}, os.Args[1:]))
}

func options() server.Options {
	options := server.Options{Dir: ".", Environ: os.Environ(), Version: version}
	if program, err := os.Executable(); err == nil {
		options.WorkCommand = []string{program, "runs", "work"}
	}
	return options
}
