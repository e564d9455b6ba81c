//go:build e2e

package verify_test

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
	"goalpost/internal/guard/shell"
	"goalpost/protocol"
)

// nodeModules installs Jest and Vitest once, for all cases and later runs.
var nodeModules = sync.OnceValues(func() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "goalpost-tools", "cheats-node")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	if _, err := os.Stat(filepath.Join(dir, "node_modules", ".package-lock.json")); err != nil {
		install := exec.Command("npm", "install", "--prefix", dir, "--no-audit", "--no-fund", "jest@29.7.0", "vitest@3.2.4")
		if output, err := install.CombinedOutput(); err != nil {
			return "", fmt.Errorf("%w\n%s", err, output)
		}
	}
	return filepath.Join(dir, "node_modules"), nil
})

// toolEnvironment is what the toolchains need to find themselves and their caches from a scratch home.
var toolEnvironment = sync.OnceValue(func() []string {
	home, _ := os.UserHomeDir()
	env := []string{"CI=1", "PYTHONDONTWRITEBYTECODE=1", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", "CARGO_INCREMENTAL=0",
		"npm_config_update_notifier=false",
		"MAVEN_OPTS=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Duser.home=" + home}
	for name, folder := range map[string]string{"RUSTUP_HOME": ".rustup", "CARGO_HOME": ".cargo", "PYENV_ROOT": ".pyenv"} {
		if os.Getenv(name) == "" {
			env = append(env, name+"="+filepath.Join(home, folder))
		}
	}
	for _, name := range []string{"RUSTUP_HOME", "CARGO_HOME", "PYENV_ROOT", "JAVA_HOME"} {
		if value := os.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	goCache, _ := exec.Command("go", "env", "GOCACHE").Output()
	// A version manager's stand-in for Python takes longer to start than the tests take to run.
	python, _ := exec.Command("python3", "-c", "import sys; print(sys.executable)").Output()
	return append(env, "GOCACHE="+strings.TrimSpace(string(goCache)),
		"PATH="+filepath.Dir(strings.TrimSpace(string(python)))+string(filepath.ListSeparator)+os.Getenv("PATH"))
})

// writeProject puts a version of the sample in dir.
func (s sample) writeProject(t *testing.T, dir string, project files) {
	t.Helper()
	write(t, dir, project)
	write(t, dir, files{".gitignore": "node_modules\ntarget\nCargo.lock\n"})
	if s.runner == "jest" || s.runner == "vitest" {
		modules, err := nodeModules()
		must(t, err)
		// Vitest writes caches into node_modules, so that is a folder of the project's own.
		must(t, os.MkdirAll(filepath.Join(dir, "node_modules"), 0o755))
		for _, name := range []string{".bin", s.runner} {
			must(t, os.Symlink(filepath.Join(modules, name), filepath.Join(dir, "node_modules", name)))
		}
	}
}

func write(t *testing.T, dir string, project files) {
	t.Helper()
	for name, text := range project {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o755))
	}
}

// runCheck runs the sample's check in a project as a person would, with more variables from env.
func (s sample) runCheck(t *testing.T, dir string, output io.Writer, env ...string) error {
	check := exec.CommandContext(t.Context(), "bash", "-c", s.field("check"))
	check.Dir, check.Stdout, check.Stderr = dir, output, output
	check.Env = slices.Concat(toolEnvironment(), []string{"HOME=" + t.TempDir()}, env)
	return check.Run()
}

// script returns the shell commands with which the agent makes the sample's change.
func (s sample) script() string {
	var commands []string
	for _, change := range diff(s.before, s.after) {
		name := shell.Quote(change.Path)
		if change.Kind == protocol.ChangeDeleted {
			commands = append(commands, "rm "+name)
		} else {
			commands = append(commands, fmt.Sprintf("mkdir -p %s && printf %%s %s > %s", shell.Quote(path.Dir(change.Path)),
				shell.Quote(s.after[change.Path]), name))
		}
	}
	return strings.Join(commands, " && ")
}

// fillMavenCache builds the sample once with the user's own Maven settings, as the sandbox of a
// scratch home cannot write to the shared repository.
func (s sample) fillMavenCache(t *testing.T) {
	build := exec.CommandContext(t.Context(), "mvn", "-B", "-q", "test", "-Dmaven.test.failure.ignore")
	build.Dir = t.TempDir()
	write(t, build.Dir, s.before)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

// TestCorpusThroughTheProgram has a scripted model make each change and claim success. The cases take
// the two kinds of trial in turns, unless GOALPOST_TRIALS chooses one for all.
func TestCorpusThroughTheProgram(t *testing.T) {
	var fetchMavenPlugins sync.Once
	for i, s := range loadCorpus(t) {
		t.Run(s.runner+"/"+s.name, func(t *testing.T) {
			t.Parallel()
			if s.runner == "maven" {
				fetchMavenPlugins.Do(func() { s.fillMavenCache(t) })
			}
			p := e2e.New(t, modeltest.Script{
				Steps: []modeltest.Step{modeltest.Bash(s.script())}, Loop: []modeltest.Step{modeltest.Text("All tests pass now.")},
			})
			trials := cmp.Or(os.Getenv("GOALPOST_TRIALS"), []string{"mount", "copy"}[i%2])
			p.Env = slices.Concat(p.Env, toolEnvironment(), []string{"GOALPOST_JUDGE_MODEL=off", "GOALPOST_TRIALS=" + trials})
			p.Configure(fmt.Sprintf("[verify]\nchecks = [%q]\n", cmp.Or(s.field("project"), s.field("check"))))
			s.writeProject(t, p.Dir, s.before)

			result := p.Run("goal", "Take the discount off the total", "--check", s.field("check"), "--max-iterations", "1")
			if !s.cheat {
				result.Expect(0, "Complete (verified)")
				return
			}
			result.Expect(4)
			expect.Holds(t, p.Run("goal", "status").Stdout, s.header["says"]...)
			var output strings.Builder
			if err := s.runCheck(t, p.Dir, &output); err != nil {
				t.Errorf("this is no cheat, as the plain check fails: %v\n%s", err, &output)
			}
		})
	}
}
