package ship

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"goalpost/internal/dev/expect"
	"goalpost/internal/storage/workspace"
	"goalpost/protocol"
)

// checkout is a repository on the branch main, in which a test plays the user and the worker.
type checkout struct {
	*testing.T
	top, project, home string
	environ            []string
}

// newCheckout runs a script in a new repository. Its commits are older than any goal.
func newCheckout(t *testing.T, script string) *checkout {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	expect.OK(t, err)
	c := &checkout{T: t, top: filepath.Join(home, "repo"), project: filepath.Join(home, "repo"), home: home}
	c.environ = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GIT_CONFIG_NOSYSTEM=1"}
	expect.OK(t, os.Mkdir(c.top, 0o755))
	c.sh(`git config --global user.name Ada; git config --global user.email ada@example.com; git init -q -b main
		export GIT_COMMITTER_DATE=2020-01-01T00:00:00Z
		` + script)
	return c
}

// sh runs a script at the top of the checkout, and returns what it prints.
func (c *checkout) sh(script string) string {
	c.Helper()
	const helpers = `edit() { sed "$2" "$1" > ../edited; cat ../edited > "$1"; }; commit() { git add -A; git commit -qm "$1"; }; `
	cmd := exec.Command("/bin/sh", "-ec", helpers+script)
	cmd.Dir, cmd.Env = c.top, c.environ
	output, err := cmd.CombinedOutput()
	if err != nil {
		c.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimRight(string(output), "\n")
}

// goal plays a worker's script between two snapshots. The work that it returns is read afresh by each call.
func (c *checkout) goal(script string) func() Work {
	c.Helper()
	return c.goalIn(c.project, script)
}

func (c *checkout) goalIn(root, script string) func() Work {
	c.Helper()
	options := workspace.Options{NoWatch: true, Getenv: func(string) string { return "" }}
	tree, err := workspace.Open(root, filepath.Join(c.home, "store"), options)
	expect.OK(c, err)
	c.Cleanup(func() { _ = tree.Close() })
	started := time.Now().Add(-time.Second)
	from, err := tree.Scan(c.Context())
	expect.OK(c, err)
	c.sh(script)
	to, err := tree.Scan(c.Context())
	expect.OK(c, err)
	ended := time.Now()
	return func() Work {
		change, err := NewChange(tree, from, to)
		expect.OK(c, err)
		return Work{
			Change: change, GoalID: "g1", Project: c.project, Started: started, Ended: ended, Environ: c.environ,
			Title: "Mend the totals", Message: "# Why\n", Report: "# Complete (verified)\n",
		}
	}
}

func (c *checkout) commit(work Work) protocol.Commit {
	c.Helper()
	commit, err := Commit(c.Context(), work)
	expect.OK(c, err)
	return commit
}

// lines returns the lines that a diff of git's adds and removes.
func (c *checkout) lines(command string) string {
	c.Helper()
	return strings.Join(strings.Fields(c.sh("git "+command+` | grep '^[-+][^-+]' || true`)), " ")
}

const twentyLines = "seq 20 > a; seq 3 > b; commit first\n"
