// Command peers measures Goalpost beside Codex and pi and prints Markdown tables. It installs them
// from npm, then runs everything in a network namespace that has only loopback. It needs Linux,
// unshare, ip, git and Node.
//
//	go run ./internal/dev/bench/peers -goalpost bin/goalpost
package main

import (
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
	binary = rig.BinaryFlag()
	sizes  = rig.SizesFlag(3, 15_000)
	rounds = flag.Int("rounds", 5, "how often each contender takes the short course")
	only   = flag.String("only", "goalpost,codex,pi", "the contenders")
	// A program cannot enter a namespace once it has threads, so it starts itself again with this flag.
	modules = flag.String("isolated-with", "", "for the program's own use: the peers' node_modules")
)

func main() {
	rig.Main(func() {
		if *modules == "" {
			isolate()
		} else {
			compare()
		}
	})
}

func isolate() {
	self := rig.Must(os.Executable())
	installed := rig.Must(e2e.InstallNPM("@openai/codex@"+codexVersion, "@mariozechner/pi-coding-agent@"+piVersion))
	args := []string{"--net", "sh", "-c", `ip link set lo up && exec "$@"`, "sh", self, "-isolated-with", installed}
	if os.Geteuid() != 0 {
		args = slices.Insert(args, 0, "--map-root-user")
	}
	again := exec.Command("unshare", append(args, os.Args[1:]...)...)
	again.Env = []string{"PATH=" + os.Getenv("PATH") + ":/usr/sbin:/sbin", "TMPDIR=" + os.TempDir(), "GOTOOLCHAIN=local"}
	again.Stdout, again.Stderr = os.Stdout, os.Stderr
	rig.Check(again.Run())
}

func compare() {
	leadsOutside := func(i net.Interface) bool { return i.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp }
	rig.Require(!slices.ContainsFunc(rig.Must(net.Interfaces()), leadsOutside), "this network namespace has more than loopback")
	all := []contender{goalpost(binary()), codex(*modules), pi(*modules)}
	all = slices.DeleteFunc(all, func(c contender) bool { return !slices.Contains(strings.Split(*only, ","), c.name) })
	for _, files := range *sizes {
		printTable(files, contest(all, files))
	}
}

// contest runs the contenders in turn, each round beginning with another, so that any other load hits them alike.
func contest(all []contender, files int) map[string]samples {
	defer rig.During(fmt.Sprint(files, " files"))
	scratch := rig.Scratch()
	defer os.RemoveAll(scratch)
	project := filepath.Join(scratch, "project")
	rig.NewProject(project, files)
	results := map[string]samples{}
	for _, c := range all {
		results[c.name] = samples{}
	}
	for round, course := range append(slices.Repeat([]course{(*attempt).short}, *rounds), (*attempt).long) {
		for i := range all {
			c := all[(round+i)%len(all)]
			c.take(course, project, results[c.name])
		}
	}
	return results
}
