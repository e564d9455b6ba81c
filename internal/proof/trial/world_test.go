//go:build linux

package trial

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/internal/guard/shell"
	"goalpost/internal/storage/workspace"
)

// A world is a project, a GOALPOST_HOME and a user's home, side by side in a temporary folder.
type world struct {
	*testing.T
	top, root, home string
	env             []string
	mounted         bool
	sandbox         bool

	tree  *workspace.Workspace
	shell *shell.Shell
	site  *Site
}

// everyWay runs a test with mounts and without, in the sandbox and out of it.
func everyWay(t *testing.T, test func(w *world)) {
	t.Helper()
	for _, mode := range []string{"mounts", "copy"} {
		for _, permissions := range []string{"sandbox", "full"} {
			t.Run(mode+"/"+permissions, func(t *testing.T) {
				if _, err := shell.SandboxAvailable(); err != nil && permissions == "sandbox" {
					t.Skip(err)
				}
				if mode == "mounts" && exec.Command("unshare", "-Urm", "true").Run() != nil {
					t.Skip("this system allows no user namespaces")
				}
				test(newWorld(t, mode, permissions == "sandbox"))
			})
		}
	}
}

func newWorld(t *testing.T, mode string, sandbox bool) *world {
	top := shell.Resolve(t.TempDir())
	w := &world{T: t, top: top, root: top + "/code/shop", home: top + "/state", mounted: mode == "mounts", sandbox: sandbox}
	w.env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + top + "/user", modeVariable + "=" + mode, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=A", "GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_NAME=A", "GIT_COMMITTER_EMAIL=a@example.com",
	}
	expect.OK(t, os.MkdirAll(w.root, 0o755))
	expect.OK(t, os.MkdirAll(top+"/user", 0o755))
	return w
}

// withTinyBudgets makes every ignored folder count as a large one, where there is a choice.
func (w *world) withTinyBudgets() {
	packages, output := packagesBudget, outputBudget
	w.Cleanup(func() { packagesBudget, outputBudget = packages, output })
	packagesBudget.names, outputBudget.names = 4, 4
}

func (w *world) write(pairs ...string) {
	w.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		expect.Written(w, filepath.Join(w.root, pair[0]), pair[1])
	}
}

// user runs a script in the real project.
func (w *world) user(script string) string {
	w.Helper()
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir, cmd.Env = w.root, w.env
	output, err := cmd.CombinedOutput()
	if err != nil {
		w.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (w *world) snapshot() string {
	w.Helper()
	if w.tree == nil {
		var err error
		opts := workspace.Options{Getenv: variables(w.env).get}
		if shell.Within(w.home, w.root) {
			opts.Exclude = []string{w.home}
		}
		w.tree, err = workspace.Open(w.root, w.home+"/store", opts)
		expect.OK(w, err)
		w.shell, err = shell.New(shell.Options{Root: w.root, Home: w.home, Sandbox: w.sandbox, Environ: w.env})
		expect.OK(w, err)
		w.Cleanup(func() {
			expect.OK(w, w.shell.Close())
			expect.OK(w, w.tree.Close())
		})
		w.site = w.newSite()
	}
	tree, err := w.tree.Scan(w.Context())
	expect.OK(w, err)
	return tree
}

func (w *world) newSite() *Site {
	return New(Options{Root: w.root, Dir: w.home + "/trials", Tree: w.tree, Shell: w.shell})
}

func (w *world) open(tree string) *Trial {
	w.Helper()
	trial, err := w.site.Open(w.Context(), tree)
	expect.OK(w, err)
	w.Cleanup(func() { expect.OK(w, trial.Close()) })
	expect.Equal(w, trial.Exact, w.mounted)
	return trial
}

func (w *world) attempt(trial *Trial, script string) shell.Result {
	w.Helper()
	result, err := w.shell.Run(w.Context(), trial.Aim(shell.Command{Script: "set -e\n" + script}))
	expect.OK(w, err)
	return result
}

// run returns the output of a script that must succeed.
func (w *world) run(trial *Trial, script string) string {
	w.Helper()
	result := w.attempt(trial, script)
	if result.ExitCode != 0 {
		w.Fatalf("%s\nexited with %d: %s", script, result.ExitCode, result.Output)
	}
	return strings.TrimSpace(result.Output)
}

// try is run in a trial of its own.
func (w *world) try(tree, script string) string {
	w.Helper()
	trial := w.open(tree)
	output := w.run(trial, script)
	expect.OK(w, trial.Close())
	return output
}

// fingerprint describes every name under a folder, with its time and content.
func (w *world) fingerprint(dir string) string {
	return w.user("cd " + shell.Quote(dir) + `; find . -path ./.git/objects -prune -o -printf '%p %m %T@ %l\n' | sort
		find . -type f -print0 | sort -z | xargs -0 cksum`)
}
