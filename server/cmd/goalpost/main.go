// Goalpost keeps a coding agent on one objective until it is shown to hold.
package main

import (
	"os"

	"goalpost/internal/ui/cli"
	"goalpost/server"
)

// version is set with -ldflags "-X main.version=…".
var version = "dev"

func main() {
	process := server.Process{Dir: ".", Environ: os.Environ(), Version: version}
	if program, err := os.Executable(); err == nil {
		process.WorkCommand = []string{program, "runs", "work"}
	}
	os.Exit(cli.Main(cli.Program{
		Version: version,
		Serve:   process.Serve, Work: process.Work, ServeJobs: process.ServeJobs, SignIn: process.SignIn, SignOut: process.SignOut,
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv,
	}, os.Args[1:]))
}
