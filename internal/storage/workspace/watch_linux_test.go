package workspace

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"
)

func watchedProject(t *testing.T) *project {
	p := newProject(t, files{"a/b/c": "1", "d/e": "1"})
	if p.snap(); p.watcher == nil {
		t.Skip("the temporary folder cannot be watched")
	}
	return p
}

func TestTheWatcherFollowsEveryKindOfChange(t *testing.T) {
	p := watchedProject(t)
	for _, script := range []string{
		"echo 2 >a/b/c.tmp; mv a/b/c.tmp a/b/c",
		"mv a z", "echo 3 >z/b/c",
		"mkdir -p a/b; echo 4 >a/b/c", "echo 5 >a/b/c",
		"rm -r a; mkdir -p a/b; echo 6 >a/b/c", "echo 7 >a/b/c",
		"mv z ../away; mv a z", "echo 8 >z/b/c; echo 9 >../away/b/c",
		"mv ../away d/back", "echo 10 >d/back/b/c",
		"echo d >.gitignore", "rm -r d/back; mkdir -p d/back/b", "rm .gitignore", "echo 11 >d/back/b/c",
		"mv ../project ../old; cp -R ../old ../project", "echo 12 >z/b/c",
	} {
		p.sh(script)
		p.equal(script, p.snap(), p.freshTree())
	}
	if p.watcher == nil {
		t.Error("the watcher was given up")
	}
}

func TestOnlyScanSeesWhatTheWatcherCannot(t *testing.T) {
	p := watchedProject(t)
	p.sh("ln d/e ../outside")
	p.skipTime(time.Minute)
	before := p.snap()
	p.sh("echo unreported >../outside")
	p.equal("a snapshot looks only where it has hints", p.snap(), before)
	tree, err := p.Scan(t.Context())
	p.must(err)
	p.equal("a scan", tree, p.freshTree())
}

func TestEventsOverflow(t *testing.T) {
	p := watchedProject(t)
	text, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	queue, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || queue > 1<<20 {
		t.Skip("the event queue is too long to fill")
	}
	stalled := p.watcher
	stalled.mu.Lock()
	for i := range queue + 5000 { // fsnotify holds up to 4096 more
		p.must(os.Chmod(p.path([]string{"a/b/c", "d/e"}[i%2]), 0o644))
	}
	p.write(files{"lost/event": "1"})
	stalled.mu.Unlock()
	p.equal("id", p.snap(), p.freshTree())
	if p.watcher == stalled || p.watcher == nil {
		t.Fatal("the watcher was not replaced")
	}
	p.write(files{"lost/event": "2"})
	p.equal("id afterwards", p.snap(), p.freshTree())
}

// The real limit is shared with every other program of the user, so closing the watcher stands in
// for it: both make adding a watch fail.
func TestAFolderCannotBeWatched(t *testing.T) {
	p := watchedProject(t)
	p.must(p.watcher.events.Close())
	p.watcher.arrived <- struct{}{}
	p.write(files{"new/file": "1"})
	tree, err := p.Scan(t.Context())
	p.must(err)
	p.equal("id", tree, p.freshTree())
	if p.watcher != nil {
		t.Fatal("a watcher with a gap is still in use")
	}
	p.write(files{"new/file": "2"})
	p.equal("id afterwards", p.snap(), p.freshTree())
}

func TestNotify(t *testing.T) {
	for _, noWatch := range []bool{false, true} {
		t.Run(fmt.Sprint("NoWatch=", noWatch), func(t *testing.T) {
			t.Parallel()
			p := newProject(t, files{"a": "1"}).another(Options{NoWatch: noWatch})
			calls, cancelled := make(chan struct{}, 100), make(chan struct{}, 100)
			p.Notify(cancelled)()
			defer p.Notify(calls)()
			p.snap()
			for i := range 2 {
				p.write(files{"new/deep/.keep": fmt.Sprint(i)})
				p.waitFor("a call", func() bool { return len(calls) > i })
			}
			p.equal("calls after cancel", len(cancelled), 0)
		})
	}
}
