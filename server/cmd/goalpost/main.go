// Goalpost keeps a coding agent on one objective until it is shown to hold.
package main

import (
	"context"
	"io"
	"os"

	"goalpost/internal/cli"
	"goalpost/server"
)

// version is set with -ldflags "-X main.version=…".
var version = "dev"

func main() {
	os.Exit(cli.Main(cli.Program{
		Version: version, Serve: serve,
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv,
	}, os.Args[1:]))
}

func serve(ctx context.Context, conn io.ReadWriteCloser) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	return server.Serve(ctx, conn, server.Options{Dir: dir, Environ: os.Environ(), Version: version})
}
