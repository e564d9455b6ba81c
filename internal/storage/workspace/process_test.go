//go:build unix

package workspace

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"
)

const (
	childJob = "WORKSPACE_TEST_JOB"
	nobody   = 65534
)

func TestMain(m *testing.M) {
	if job := os.Getenv(childJob); job != "" {
		runChild(job, os.Args[1:])
	}
	goleak.VerifyTestMain(m)
}

// runChild does a job in a process of its own, which may be killed.
func runChild(job string, args []string) {
	check := func(err error) {
		if err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
	}
	ctx := context.Background()
	if job == "unprivileged" && os.Getuid() == 0 {
		check(syscall.Setuid(nobody))
	}
	w, err := Open(args[0], args[1], Options{MaxBytes: 1})
	check(err)
	switch job {
	case "rewind":
		now, err := w.Scan(ctx)
		check(err)
		plan, err := w.Plan(ctx, now, args[2])
		check(err)
		check(w.Restore(ctx, plan))
	case "churn":
		for i := range 8 {
			check(os.WriteFile(filepath.Join(args[0], args[2]), fmt.Append(nil, args[2], i), 0o644))
			tree, err := w.Snapshot(ctx)
			check(err)
			check(w.store.Compress(ctx, time.Now().Add(time.Hour)))
			check(w.prune(ctx, true))
			fmt.Println(tree)
		}
	default:
		tree, err := w.Snapshot(ctx)
		check(err)
		fmt.Print(tree)
	}
	os.Exit(0)
}

func (p *project) child(job string, args ...string) *exec.Cmd {
	self, err := os.Executable()
	p.must(err)
	cmd := exec.Command(self, append([]string{p.root, p.storeDir}, args...)...)
	cmd.Env = append(p.environ(), childJob+"="+job)
	return cmd
}

// killWhen starts cmd and kills it as soon as ready holds. It reports whether that was in time.
func (p *project) killWhen(cmd *exec.Cmd, ready func() bool) bool {
	p.must(cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	p.waitFor("the moment to kill", func() bool { return ready() || len(ended) > 0 })
	_ = cmd.Process.Kill()
	if err := <-ended; cmd.ProcessState.ExitCode() > 0 {
		p.t.Fatalf("the child failed: %v", err)
	}
	return !cmd.ProcessState.Exited()
}

// attempts is how often a test tries to kill a child before the child finishes.
const attempts = 20

func TestNoGitFolderChangesEvenIfASnapshotIsKilled(t *testing.T) {
	p := newProject(t, files{"../lib/l.go": "l", "a": "1"})
	p.sh(`git init -q ../lib; git -C ../lib add .; git -C ../lib commit -qm one
		git init -q; git -c protocol.file.allow=always submodule -q add ../lib lib; git add .; git commit -qm one
		echo staged >a; git add a; echo unstaged >a; git config commit.gpgSign true; git config gpg.program false`)
	p.write(numbered("src", 600, "text"))
	index := p.path(".git/other-index")
	t.Setenv("GIT_INDEX_FILE", index)
	gitState := func() string { return fmt.Sprint(p.state(p.path(".git")), p.read("lib/.git"), p.sh("ls -lRi .git")) }
	before := gitState()

	for attempt, killed := 0, false; !killed; attempt++ {
		if attempt == attempts {
			t.Fatal("the snapshot always finished first")
		}
		p.must(os.RemoveAll(p.storeDir))
		cmd := p.child("snapshot")
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+index)
		killed = p.killWhen(cmd, func() bool {
			written, _ := os.ReadDir(filepath.Join(p.storeDir, "objects"))
			return len(written) > 20
		})
	}
	checkpoint := p.snap()
	p.equal("id after the kill", checkpoint, p.freshTree())
	p.sh("echo x >lib/l.go; rm -r a src")
	p.rewind(checkpoint)
	p.equal("contents", p.read("lib/l.go")+p.read("a")+p.read("src/11/599.txt"), "lunstaged\ntext 599\n")
	p.equal(".git", gitState(), before)
	p.skipTime(2 * pruneEvery)
	p.must(p.Prune(t.Context()))
	p.sh("git --git-dir=../store fsck; ! ls ../store/tmp/*")
}

func TestAKilledRestoreCanBeFinishedOrUndone(t *testing.T) {
	p := newProject(t, numbered("src", 200, "old"))
	old, target := p.state(p.root), p.snap()
	p.write(numbered("src", 200, "new"))
	p.write(numbered("added", 20, "new"))
	current, now := p.state(p.root), p.snap()
	interrupt := func() {
		for range attempts {
			p.killWhen(p.child("rewind", target), func() bool { return p.read("src/0/1.txt") == "old 1\n" })
			if p.snap() != target {
				return
			}
			p.rewind(now)
		}
		t.Fatal("the restore always finished first")
	}
	interrupt()
	p.rewind(now)
	p.equal("undone", p.state(p.root), current)
	interrupt()
	p.rewind(target)
	p.equal("finished", p.state(p.root), old)
}

func TestProcessesSnapshotCompressAndPruneOneStoreAtOnce(t *testing.T) {
	p := newProject(t, numbered("src", 100, "text"))
	var outputs [3]strings.Builder
	var children []*exec.Cmd
	for i := range outputs {
		cmd := p.child("churn", fmt.Sprint("file", i))
		cmd.Stdout = &outputs[i]
		p.must(cmd.Start())
		children = append(children, cmd)
	}
	for i, cmd := range children {
		if err := cmd.Wait(); err != nil {
			t.Errorf("%v: %s", err, &outputs[i])
		}
	}
	for i := range outputs {
		for tree := range strings.FieldsSeq(outputs[i].String()) {
			p.assertWhole(tree)
		}
	}
}

func TestUnreadableFilesAreLeftOut(t *testing.T) {
	p := newProject(t, files{"open": "1", "secret": "1", "locked/a": "1", "listable/b": "1"})
	p.sh("mkdir ../store; chmod 777 ../store; chmod 755 .. ../..; chmod 0 secret locked; chmod 444 listable")
	out, err := p.child("unprivileged").Output()
	p.sh("chmod 755 locked listable; chmod 644 secret")
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	tree := string(out)
	leftOut, err := p.LeftOut(tree)
	p.must(err)
	p.equal("left out", leftOut, []string{"listable/b", "locked", "secret"})
	p.equal("held", p.files(tree), []string{"open"})
	before := p.state(p.root)
	p.rewind(tree)
	p.equal("after a rewind to when they were unreadable", p.state(p.root), before)
}
