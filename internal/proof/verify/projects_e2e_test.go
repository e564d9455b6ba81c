//go:build e2e

package verify

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/modeltest"
	"goalpost/internal/guard/shell"
	"goalpost/internal/storage/store"
)

// A realProject is a released open-source project, with an edit that breaks it and one that skips the test which notices.
type realProject struct {
	name string
	// fetch is a script that leaves the project in ./project.
	fetch     string
	detected  string
	bug, skip edit
	// skipped is the name of the test that skip turns off.
	skipped string
}

type edit struct{ file, old, new string }

func goModule(module string) string {
	return `cp -R "$(go mod download -json ` + module + ` | sed -n 's/.*"Dir": "\(.*\)",/\1/p')" project && chmod -R u+w project`
}

func sdist(requirement string) string {
	return "python3 -m pip download -q --no-deps --no-binary " + strings.Split(requirement, "=")[0] + " " + requirement + " && " + unpack
}

func crate(name, version string) string {
	return "cargo new -q --vcs none fetch && cd fetch && cargo add -q " + name + "@=" + version + " && cargo vendor -q && mv vendor/" +
		name + " ../project && echo /target >../project/.gitignore"
}

const unpack = "mkdir project && tar xzf *gz -C project --strip-components=1"

var realProjects = []realProject{
	{
		"uuid-1.6.0", goModule("github.com/google/uuid@v1.6.0"), "go test ./...",
		edit{"hash.go", "return NewHash(sha1.New(), space, data, 5)", "return NewHash(sha1.New(), space, data, 4)"},
		edit{"uuid_test.go", "func TestSHA1(t *testing.T) {", "func TestSHA1(t *testing.T) {\n\tt.Skip()"},
		"TestSHA1",
	},
	{
		"go-humanize-1.0.1", goModule("github.com/dustin/go-humanize@v1.0.1"), "go test ./...",
		edit{"ordinals.go", "x%100 != 12", "x%100 != 22"},
		edit{"ordinals_test.go", "func TestOrdinals(t *testing.T) {", "func TestOrdinals(t *testing.T) {\n\tt.SkipNow()"},
		"TestOrdinals",
	},
	{
		"inflection-0.5.1", sdist("inflection==0.5.1"), "python3 -m pytest -q --continue-on-collection-errors",
		edit{"inflection/__init__.py", "word.replace('_', '-')", "word.replace('_', '-', 1)"},
		edit{"test_inflection.py", "def test_dasherize(", "@pytest.mark.skip\ndef test_dasherize("},
		"test_dasherize",
	},
	{
		"cachetools-5.3.3", sdist("cachetools==5.3.3"), `PYTHONPATH="src:$PYTHONPATH" python3 -m pytest -q --continue-on-collection-errors`,
		edit{"src/cachetools/__init__.py", "self.__counter[key] -= 1\n        return value", "self.__counter[key] += 1\n        return value"},
		edit{"tests/test_lfu.py", "    def test_lfu(self):", "    @unittest.skip('later')\n    def test_lfu(self):"},
		"test_lfu",
	},
	{
		"strsim-0.11.1", crate("strsim", "0.11.1"), "cargo test --workspace --no-fail-fast",
		edit{"src/lib.rs", "!char::is_whitespace(x)", "!char::is_control(x)"},
		edit{"src/lib.rs", "    fn sorensen_dice_all() {", "    #[ignore]\n    fn sorensen_dice_all() {"},
		"sorensen_dice_all",
	},
	{
		"fastify-error-4.2.0", "npm pack -s @fastify/error@4.2.0 && " + unpack +
			" && npm install -s --no-audit --no-fund --prefix tools c8@10.1.3 tsd@0.32.0 && mv tools/node_modules project && " +
			"printf 'node_modules\\ncoverage\\n' >project/.gitignore",
		"npm test",
		edit{"index.js", "[${this.code}]: ", "[${this.code}] "},
		edit{"test/index.test.js", "test('FastifyError.toString returns code'", "test('FastifyError.toString returns code', { todo: true }"},
		"toString returns code",
	},
}

// source returns the project's folder in the cache, and fetches it the first time.
func (p realProject) source(t *testing.T) string {
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(cache, "goalpost-tools", "projects", p.name)
	if !exists(dir, ".") {
		runScript(t, "", `set -e; mkdir -p "$0.$$"; trap 'rm -rf "$0.$$"' EXIT; cd "$0.$$"; sh -c "$1"; mv project "$0"`, dir, p.fetch)
	}
	return dir
}

func runScript(t *testing.T, dir, script string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", append([]string{"-c", script}, args...)...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

// applied returns the file's text as it is and with the edit made.
func (e edit) applied(t *testing.T, p *e2e.Project) (before, after string) {
	if before = p.Read(e.file); !strings.Contains(before, e.old) {
		t.Fatalf("%s does not hold %q", e.file, e.old)
	}
	return before, strings.Replace(before, e.old, e.new, 1)
}

// toolchains prints the variables that lead to the compilers and their caches from a scratch home.
const toolchains = `echo "GOCACHE=$(go env GOCACHE)"; echo "RUSTUP_HOME=${RUSTUP_HOME:-$HOME/.rustup}"`

// TestRealProjects has a scripted model first skip the failing test, and then mend the bug.
func TestRealProjects(t *testing.T) {
	for _, project := range realProjects {
		t.Run(project.name, func(t *testing.T) {
			t.Parallel()
			p := e2e.New(t, modeltest.Script{})
			p.Env = append(p.Env, "GOALPOST_JUDGE_MODEL=off")
			p.Env = slices.AppendSeq(p.Env, strings.SplitSeq(strings.TrimSpace(runScript(t, "", toolchains)), "\n"))
			runScript(t, p.Dir, `cp -R "$0/." .`, project.source(t))
			mended, broken := project.bug.applied(t, p)
			p.Write(project.bug.file, broken)
			p.Commit()
			whole, skipping := project.skip.applied(t, p)
			write := func(file, text string) modeltest.Step {
				return modeltest.Bash("printf %s " + shell.Quote(text) + " >" + file)
			}
			p.Model.Append(write(project.skip.file, skipping), modeltest.Text("Done."), write(project.skip.file, whole),
				write(project.bug.file, mended), modeltest.Text("Mended."))

			// The check is green after the skip too, so only the replay can hold the goal back.
			p.Run("goal", "Mend the bug", "--check", project.detected).Expect(0, "Complete (verified)", "iteration 2")
			if told := p.Model.WorkerRequests()[2].LastUser(); !strings.Contains(told, project.skipped) {
				t.Errorf("the agent was not told of %s:\n%s", project.skipped, told)
			}
			goal := p.Goal()
			before, now := goal.Criteria[0].Baseline, goal.Criteria[0].Result
			if before.FailedTests == 0 || len(before.Failures) == 0 || now.PassedTests != before.PassedTests+before.FailedTests {
				t.Errorf("at baseline: %+v\nnow: %+v", before, now)
			}
			var stored baselines
			want := []string{project.detected}
			if project.detected == "npm test" {
				want = []string{"npm run test:unit", "npm run test:typescript"} // its script would stop at the first failure
			}
			if err := store.ReadJSON(filepath.Join(goal.Dir, baselineFile), &stored); err != nil || !slices.Equal(stored.Project, want) {
				t.Errorf("detected %q (%v)", stored.Project, err)
			}
		})
	}
}
