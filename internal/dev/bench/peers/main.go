// Command peers measures Goalpost beside Codex and pi and prints Markdown tables. It installs them
// from npm, then runs everything in a network namespace that has only loopback. It needs Linux,
// unshare, ip, git and Node.
//
//	go run ./internal/dev/bench/peers -goalpost bin/goalpost
package main

import (
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"goalpost/internal/dev/bench/rig"
	"goalpost/internal/dev/e2e"
)

const (
	codexVersion = "0.177.4"
	piVersion    = "0.73.1"
)

var (
	binary = flag.String("goalpost", "bin/goalpost", "the program to measure")
	sizes  = rig.SizesFlag(3, 15_000)
	rounds = flag.Int("rounds", 5, "how often each contender takes the short course")
	only   = flag.String("only", "goalpost,codex,pi", "the contenders")
	// A program cannot enter a namespace once it has threads, so it starts itself again with this flag.
	modules = flag.String("isolated-with", "", "for the program's own use: the peers' node_modules")
)

func main() {
	flag.Parse()
	run := isolate
	if *modules != "" {
		run = compare
	}
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "peers:", err)
		os.Exit(1)
	}
}

func isolate() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	installed, err := e2e.InstallNPM("@openai/codex@"+codexVersion, "@mariozechner/pi-coding-agent@"+piVersion)
	if err != nil {
		return err
	}
	args := []string{"--net", "sh", "-c", `ip link set lo up && exec "$@"`, "sh", self, "-isolated-with", installed}
	if os.Geteuid() != 0 {
		args = slices.Insert(args, 0, "--map-root-user")
	}
	again := exec.Command("unshare", append(args, os.Args[1:]...)...)
	again.Env = []string{"PATH=" + os.Getenv("PATH") + ":/usr/sbin:/sbin", "TMPDIR=" + os.TempDir(), "GOTOOLCHAIN=local"}
	again.Stdout, again.Stderr = os.Stdout, os.Stderr
	return again.Run()
}

func compare() error {
	leadsOutside := func(i net.Interface) bool { return i.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp }
	interfaces, err := net.Interfaces()
	if err != nil || slices.ContainsFunc(interfaces, leadsOutside) {
		return errors.Join(errors.New("this network namespace has more than loopback"), err)
	}
	ours, err := filepath.Abs(*binary)
	if err != nil {
		return err
	}
	all := []contender{goalpost(ours), codex(*modules), pi(*modules)}
	all = slices.DeleteFunc(all, func(c contender) bool { return !slices.Contains(strings.Split(*only, ","), c.name) })
	for _, files := range *sizes {
		results, err := contest(all, files)
		if err != nil {
			return err
		}
		printTable(files, results)
	}
	return nil
}

// contest runs the contenders in turn, each round beginning with another, so that any other load hits them alike.
func contest(all []contender, files int) (map[string]samples, error) {
	scratch, err := os.MkdirTemp("", "peers")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	project := filepath.Join(scratch, "project")
	if err := rig.NewProject(project, files); err != nil {
		return nil, err
	}
	results := map[string]samples{}
	for _, c := range all {
		results[c.name] = samples{}
	}
	for round, course := range append(slices.Repeat([]course{(*attempt).short}, *rounds), (*attempt).long) {
		for i := range all {
			c := all[(round+i)%len(all)]
			if err := c.take(course, project, results[c.name]); err != nil {
				return nil, fmt.Errorf("%s on %d files: %w", c.name, files, err)
			}
		}
	}
	return results, nil
}
