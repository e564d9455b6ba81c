package background

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/internal/guard/shell"
	"goalpost/internal/storage/git"
	"goalpost/internal/storage/store"
)

// fixture is a repository with one commit. Goalpost's own git has no identity there.
type fixture struct {
	t        *testing.T
	runs     Runs
	checkout string
	run      *Run
	unsaved  string
	merged   bool
	// meanwhile, if it is set, is called between an apply's merge and its writes.
	meanwhile func()
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	t.Parallel()
	dir := shell.Resolve(t.TempDir())
	f := &fixture{t: t, checkout: filepath.Join(dir, "my project"), runs: Runs{
		Home:    store.Home(filepath.Join(dir, "home")),
		Environ: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Join(dir, "user"), "GIT_CONFIG_NOSYSTEM=1"},
	}}
	expect.OK(t, os.Mkdir(f.checkout, 0o755))
	f.user(`git init -q -b main --template=; seq 20 > a; seq 21 40 > b; mkdir dir; echo c > dir/c; echo '*.log' > .gitignore
		git add .; git commit -qm First`)
	return f
}

// sh runs a script, in which `edit FILE LINE TEXT` replaces a line.
func (f *fixture) sh(dir, script string) string {
	f.t.Helper()
	cmd := exec.Command("sh", "-ec", `edit() { text=$(sed "$2s/.*/$3/" "$1"); echo "$text" > "$1"; }; `+script)
	cmd.Dir = dir
	cmd.Env = append(git.Unbound(f.runs.Environ),
		"GIT_AUTHOR_NAME=T", "GIT_AUTHOR_EMAIL=t@example.com", "GIT_COMMITTER_NAME=T", "GIT_COMMITTER_EMAIL=t@example.com")
	output, err := cmd.CombinedOutput()
	if err != nil {
		f.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (f *fixture) user(script string) string   { f.t.Helper(); return f.sh(f.checkout, script) }
func (f *fixture) worker(script string) string { f.t.Helper(); return f.sh(f.run.Worktree, script) }

func (f *fixture) create() error {
	f.run = &Run{Project: f.checkout}
	return f.runs.Create(f.t.Context(), f.run, func() error { return nil })
}

func (f *fixture) start() {
	f.t.Helper()
	expect.OK(f.t, f.create())
	expect.OK(f.t, f.runs.Fill(f.t.Context(), f.run))
	_, err := f.runs.Prepared(f.t.Context(), f.run)
	expect.OK(f.t, err)
}

// apply returns the changes and the notes, one a line.
func (f *fixture) apply() (string, error) {
	outcome, err := f.runs.Apply(f.t.Context(), f.run, Guard{
		Unsaved: func(path string) bool { return path == f.unsaved },
		Checkpoint: func(change func() error) (func(string) bool, error) {
			if f.meanwhile != nil {
				f.meanwhile()
			}
			return func(string) bool { return true }, change()
		},
	})
	f.merged = outcome.Merged
	var lines []string
	for _, file := range outcome.Files {
		lines = append(lines, string(file.Kind)+" "+file.Path)
	}
	return strings.Join(append(lines, outcome.Notes...), "\n"), err
}

func (f *fixture) mustApply() string {
	f.t.Helper()
	before := f.gitState()
	changes, err := f.apply()
	expect.OK(f.t, err)
	if f.gitState() != before {
		f.t.Error("applying changed the index or the branch")
	}
	return changes
}

func (f *fixture) removable() error { return f.runs.CheckRemovable(f.t.Context(), f.run) }

func (f *fixture) gitState() string {
	f.t.Helper()
	return f.user("cksum .git/index .git/HEAD .git/config; git rev-parse HEAD")
}

// contents lists every file and link below dir, with its run bit and its bytes.
func contents(t *testing.T, dir string) string {
	t.Helper()
	var all strings.Builder
	expect.OK(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.Contains(path+"/", "/.git/") {
			return err
		}
		info, err := entry.Info()
		data, _ := os.ReadFile(path) // a link may lead nowhere
		target, _ := os.Readlink(path)
		fmt.Fprintf(&all, "%q %v %q %q\n", path[len(dir):], info.Mode()&0o100, target, data)
		return err
	}))
	return all.String()
}
