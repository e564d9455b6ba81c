//go:build darwin || linux

package shell

import (
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
)

func TestSeatbeltPathsStayOutOfTheProfile(t *testing.T) {
	const odd = `/tmp/a/") (allow default`
	arguments := seatbeltArguments(zones{{"/", readable}, {"/tmp", writable}, {odd, hidden}}, nil)
	if want := []string{"-DP0=/tmp", "-DP1=" + odd, "-DP2=/tmp/a", "-p"}; !slices.Equal(arguments[:4], want) {
		t.Fatalf("got %q", arguments)
	}
	rest := arguments[4]
	for _, rule := range []string{
		`(allow file-read-data file-write* (subpath (param "P0")))`,
		`(deny file-read-data file-write* (subpath (param "P1")))`,
		`(deny file-write-unlink (literal (param "P2")))`,
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, rule); !found {
			t.Fatalf("%s is missing or out of order in\n%s", rule, arguments[4])
		}
	}
}

func TestSeatbeltAllowsOnlyWhatItNames(t *testing.T) {
	shell := newWorld(t).open(t)
	scratch, err := shell.TempDir()
	expect.OK(t, err)
	all := shell.layout().zones(Command{}, scratch)
	confined, _, err := shell.confine(all, scratch, false)
	expect.OK(t, err)
	defer confined.end()
	arguments := seatbeltArguments(all, confined)
	profile := regexp.MustCompile(`(?m)^ *;.*\n`).ReplaceAllString(arguments[len(arguments)-1], "")
	expect.Equal(t, strings.HasPrefix(profile, "(version 1)\n(deny default)\n"), true)
	expect.Equal(t, strings.Count(profile, "("), strings.Count(profile, ")"))
	wide := regexp.MustCompile(`\(allow (default|mach-lookup|network\S*|file-write\S*)\)|remote ip "\*|no-sandbox|launchservices|dnssd`)
	expect.Equal(t, wide.FindString(profile), "")
}

func TestWhichSocketsInTemporaryFoldersAreClosed(t *testing.T) {
	for path, closed := range map[string]bool{
		"/private/tmp/com.apple.launchd.a1/Listeners": true, "/private/tmp/tmux-501/default": true,
		"/private/var/folders/a/T/vscode-git-1.sock": true, "/private/var/folders/a/T/podman/machine-api.sock": true,
		"/private/tmp/.s.PGSQL.5432": false, "/private/tmp/mysql.sock": false,
	} {
		expect.Equal(t, regexp.MustCompile(agentSockets).MatchString(path), closed)
	}
}

//go:embed swift.sh
var swiftScript []byte

func TestSwiftIsToldToStartNoSandbox(t *testing.T) {
	shims, programs := t.TempDir(), filepath.Join(t.TempDir(), "with space")
	expect.OK(t, os.Mkdir(programs, 0o700))
	expect.OK(t, os.WriteFile(filepath.Join(shims, "swift"), swiftScript, 0o700))
	expect.OK(t, os.WriteFile(filepath.Join(programs, "swift"), []byte("#!/bin/sh\nprintf '<%s>' \"$@\""), 0o700))
	cmd := exec.Command("/bin/sh", "-c", "swift test --filter 'a b'; swift main.swift")
	cmd.Env = []string{"PATH=" + shims + ":" + programs}
	output, err := cmd.CombinedOutput()
	expect.OK(t, err)
	expect.Equal(t, string(output), "<test><--disable-sandbox><--filter><a b><main.swift>")
}
