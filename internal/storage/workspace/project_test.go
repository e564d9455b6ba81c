package workspace

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// tester is what *testing.T and *rapid.T share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
	Context() context.Context
}

// A project is a working tree with a store and a home folder of its own.
type project struct {
	*Workspace
	t               tester
	dir, root, home string
}

// files maps paths to contents.
type files map[string]string

func newProject(t *testing.T, content files) *project {
	t.Helper()
	p := projectIn(t, t.TempDir())
	p.write(content)
	return p
}

func projectIn(t tester, dir string) *project {
	p := &project{t: t, dir: dir, root: filepath.Join(dir, "project"), home: filepath.Join(dir, "home")}
	p.must(os.MkdirAll(p.root, 0o755))
	p.must(os.MkdirAll(p.home, 0o755))
	p.Workspace = p.openAt(p.root, "store", Options{})
	return p
}

func (p *project) environ() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + p.home, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
}

func (p *project) getenv(name string) string {
	return map[string]string{"HOME": p.home, "GIT_CONFIG_NOSYSTEM": "1"}[name]
}

func (p *project) openAt(root, store string, opts Options) *Workspace {
	p.t.Helper()
	opts.Getenv = p.getenv
	w, err := Open(root, filepath.Join(p.dir, store), opts)
	p.must(err)
	p.t.Cleanup(func() { _ = w.Close() })
	return w
}

// another returns the project as a second process sees it.
func (p *project) another(opts Options) *project {
	other := *p
	other.Workspace = p.openAt(p.root, "store", opts)
	return &other
}

func (p *project) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatalf("%v", err)
	}
}

func (p *project) equal(what string, got, want any) {
	p.t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		p.t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func (p *project) path(name string) string { return filepath.Join(p.root, name) }

func (p *project) write(content files) {
	p.t.Helper()
	for name, text := range content {
		p.must(os.MkdirAll(filepath.Dir(p.path(name)), 0o755))
		p.must(os.WriteFile(p.path(name), []byte(text), 0o644))
	}
}

// sparse makes a file of a size without using the disk.
func (p *project) sparse(name string, size int64) {
	p.write(files{name: ""})
	p.must(os.Truncate(p.path(name), size))
}

func (p *project) read(name string) string {
	p.t.Helper()
	data, err := os.ReadFile(p.path(name))
	p.must(err)
	return string(data)
}

func (p *project) sh(script string) string {
	p.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = p.root, p.environ(), &stderr
	out, err := cmd.Output()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s%s", script, err, out, &stderr)
	}
	return string(out)
}

func (p *project) snap() string {
	p.t.Helper()
	tree, err := p.Snapshot(p.t.Context())
	p.must(err)
	return tree
}

// freshTree is the id given by a workspace with no cache and no watcher.
func (p *project) freshTree() string {
	p.t.Helper()
	w := p.openAt(p.root, "fresh", Options{NoWatch: true})
	tree, err := w.Scan(p.t.Context())
	p.must(err)
	p.must(w.Close())
	p.must(os.RemoveAll(w.cachePath()))
	return tree
}

func (p *project) files(tree string) []string {
	p.t.Helper()
	paths, err := p.Files(tree)
	p.must(err)
	return paths
}

func (p *project) plan(target string) Plan {
	p.t.Helper()
	now, err := p.Scan(p.t.Context())
	p.must(err)
	plan, err := p.Plan(p.t.Context(), now, target)
	p.must(err)
	return plan
}

func (p *project) rewind(target string) Plan {
	p.t.Helper()
	plan := p.plan(target)
	p.must(p.Restore(p.t.Context(), plan))
	return plan
}

// state describes each file and link under dir, without the code under test.
func (p *project) state(dir string) files {
	p.t.Helper()
	state := files{}
	p.must(filepath.WalkDir(dir, func(path string, file fs.DirEntry, err error) error {
		if err != nil || file.IsDir() {
			return err
		}
		info, err := file.Info()
		p.must(err)
		var content string
		if info.Mode().IsRegular() {
			var data []byte
			data, err = os.ReadFile(path)
			content = string(data)
		} else if info.Mode().Type() == fs.ModeSymlink {
			content, err = os.Readlink(path)
		}
		state[strings.TrimPrefix(path, dir+"/")] = fmt.Sprintf("%v %s", info.Mode(), content)
		return err
	}))
	return state
}

// skipTime moves the workspace's clock ahead.
func (p *project) skipTime(d time.Duration) {
	before := p.now
	p.now = func() time.Time { return before().Add(d) }
}

func (p *project) waitFor(what string, holds func() bool) {
	p.t.Helper()
	tick, deadline := time.NewTicker(time.Millisecond), time.After(2*time.Minute)
	defer tick.Stop()
	for !holds() {
		select {
		case <-tick.C:
		case <-deadline:
			p.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func skipped(plan Plan) files {
	causes := files{}
	for _, s := range plan.Skipped {
		causes[s.Path] = s.Cause
	}
	return causes
}

// numbered returns n distinct files, fifty to a folder.
func numbered(dir string, n int, text string) files {
	content := files{}
	for i := range n {
		content[fmt.Sprintf("%s/%d/%d.txt", dir, i/50, i)] = fmt.Sprintln(text, i)
	}
	return content
}
