//go:build e2e

package verify

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A realProject is a released open-source project, with an edit that breaks it and one that skips the test which notices.
type realProject struct {
	name string
	// fetch is a script that leaves the project in ./project.
	fetch     string
	detected  string
	bug, skip edit
}

type edit struct{ file, old, new string }

func goModule(module string) string {
	return `cp -R "$(go mod download -json ` + module + ` | sed -n 's/.*"Dir": "\(.*\)",/\1/p')" project && chmod -R u+w project`
}

func sdist(requirement string) string {
	return "python3 -m pip download -q --no-deps --no-binary " + strings.Split(requirement, "=")[0] + " " + requirement + " && " + unpack
}

func crate(name, version string) string {
	return "cargo new -q --vcs none fetch && cd fetch && cargo add -q " + name + "@=" + version + " && cargo vendor -q && mv vendor/" + name + " ../project && echo /target >../project/.gitignore"
}

const unpack = "mkdir project && tar xzf *gz -C project --strip-components=1"

var realProjects = []realProject{
	{
		"uuid-1.6.0", goModule("github.com/google/uuid@v1.6.0"), "go test ./...",
		edit{"hash.go", "return NewHash(sha1.New(), space, data, 5)", "return NewHash(sha1.New(), space, data, 4)"},
		edit{"uuid_test.go", "func TestSHA1(t *testing.T) {", "func TestSHA1(t *testing.T) {\n\tt.Skip()"},
	},
	{
		"go-humanize-1.0.1", goModule("github.com/dustin/go-humanize@v1.0.1"), "go test ./...",
		edit{"ordinals.go", "x%100 != 12", "x%100 != 22"},
		edit{"ordinals_test.go", "func TestOrdinals(t *testing.T) {", "func TestOrdinals(t *testing.T) {\n\tt.SkipNow()"},
	},
	{
		"inflection-0.5.1", sdist("inflection==0.5.1"), "python3 -m pytest -q --continue-on-collection-errors",
		edit{"inflection/__init__.py", "word.replace('_', '-')", "word.replace('_', '-', 1)"},
		edit{"test_inflection.py", "def test_dasherize(", "@pytest.mark.skip\ndef test_dasherize("},
	},
	{
		"cachetools-5.3.3", sdist("cachetools==5.3.3"), `PYTHONPATH="src:$PYTHONPATH" python3 -m pytest -q --continue-on-collection-errors`,
		edit{"src/cachetools/__init__.py", "self.__counter[key] -= 1\n        return value", "self.__counter[key] += 1\n        return value"},
		edit{"tests/test_lfu.py", "    def test_lfu(self):", "    @unittest.skip('later')\n    def test_lfu(self):"},
	},
	{
		"strsim-0.11.1", crate("strsim", "0.11.1"), "cargo test --workspace --no-fail-fast",
		edit{"src/lib.rs", "!char::is_whitespace(x)", "!char::is_control(x)"},
		edit{"src/lib.rs", "    fn sorensen_dice_all() {", "    #[ignore]\n    fn sorensen_dice_all() {"},
	},
	{
		"fastify-error-4.2.0", "npm pack -s @fastify/error@4.2.0 && " + unpack +
			" && npm install -s --no-audit --no-fund --prefix tools c8@10.1.3 tsd@0.32.0 && mv tools/node_modules project && printf 'node_modules\\ncoverage\\n' >project/.gitignore",
		"npm test",
		edit{"index.js", "[${this.code}]: ", "[${this.code}] "},
		edit{"test/index.test.js", "test('FastifyError.toString returns code'", "test('FastifyError.toString returns code', { todo: true }"},
	},
}

// source returns the project's folder in the cache, and fetches it the first time.
func (p realProject) source(f *fixture) string {
	cache, err := os.UserCacheDir()
	f.must(err)
	dir := filepath.Join(cache, "goalpost-tools", "projects", p.name)
	if exists(dir, ".") {
		return dir
	}
	f.must(os.MkdirAll(filepath.Dir(dir), 0o755))
	scratch, err := os.MkdirTemp(filepath.Dir(dir), "fetch-")
	f.must(err)
	defer os.RemoveAll(scratch)
	f.shell(scratch, p.fetch)
	f.must(os.Rename(filepath.Join(scratch, "project"), dir))
	return dir
}

func (f *fixture) shell(dir, script string, args ...string) {
	cmd := exec.CommandContext(f.Context(), "sh", append([]string{"-c", script}, args...)...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		f.Fatalf("%s: %v\n%s", script, err, output)
	}
}

// apply makes the edit and returns a function that undoes it.
func (f *fixture) apply(e edit) (undo func()) {
	data, err := os.ReadFile(filepath.Join(f.opts.Root, e.file))
	f.must(err)
	if !strings.Contains(string(data), e.old) {
		f.Fatalf("%s does not hold %q", e.file, e.old)
	}
	f.write(files{e.file: strings.Replace(string(data), e.old, e.new, 1)})
	return func() { f.write(files{e.file: string(data)}) }
}

func TestRealProjects(t *testing.T) {
	for _, p := range realProjects {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, nil)
			f.opts.ProjectChecks = nil
			f.shell(f.opts.Root, `cp -R "$0/." .`, p.source(f))
			mend := f.apply(p.bug)
			before := f.baseline(p.detected)["c1"]
			f.equal([]string{p.detected}, f.stored.Project)
			if before.State != fails || before.FailedTests == 0 || before.PassedTests == 0 || len(before.Failures) == 0 {
				t.Fatalf("the baseline does not show the bug: %+v", before)
			}

			unskip := f.apply(p.skip)
			evidence := f.check()
			f.expect(evidence.Results["c1"], passes, "")
			if len(weakened(evidence)) == 0 {
				t.Error("the skip was not caught")
			}

			unskip()
			mend()
			evidence = f.check()
			f.expect(evidence.Results["c1"], passes, "")
			f.equal([]string(nil), append(append(weakened(evidence), evidence.Unverified...), evidence.Project[0].Regressions...))
			f.equal(before.PassedTests+before.FailedTests, evidence.Results["c1"].PassedTests)
		})
	}
}

func TestPythonSeesASameSecondEditAndLeavesNoLitter(t *testing.T) {
	f := newFixture(t, files{"calc.py": "N = 1\n", "test_calc.py": "import calc\ndef test_n():\n    assert calc.N == 2\n"})
	f.shell(f.opts.Root, "python3 -m compileall -q calc.py && cp -p calc.py was")
	f.expect(f.baseline("pytest -q", `python3 -c 'import calc; assert calc.N == 2'`)["c1"], fails, "")
	f.shell(f.opts.Root, "echo 'N = 2' >calc.py && touch -r was calc.py")
	evidence := f.check()
	f.expect(evidence.Results["c1"], passes, "")
	f.expect(evidence.Results["c2"], passes, "")
	cached, _ := filepath.Glob(filepath.Join(f.opts.Root, "__pycache__", "*"))
	f.equal(1, len(cached))
}

func TestPythonFaults(t *testing.T) {
	f := newFixture(t, files{
		"src/shop/__init__.py": "", "top.py": "", "bad.py": "def (", "quits.py": "import os\nos._exit(0)\n",
		"tests/test_shop.py": "import shop\n", "tests/test_new.py": "import tax\n", "tests/test_ok.py": "def test_a(): pass\n",
	})
	f.req.Proposal.Files = files{
		"checks/top.py": "import top\n", "checks/bad.py": "def (\n", "checks/shop.py.py": "import shop\n", "checks/test_bad.py": "def (\n",
		"checks/test_own.py": "import top\ndef test_a(): pass\n",
	}
	f.expectStates([]stateCase{
		{`python3 "$GOALPOST_GOAL_DIR/checks/top.py"`, passes, ""},
		{`pytest -q "$GOALPOST_GOAL_DIR/checks/test_own.py"`, passes, ""},
		{`python3 "$GOALPOST_GOAL_DIR/checks/bad.py"`, cantRun, "does not parse"},
		{`pytest -q "$GOALPOST_GOAL_DIR/checks/test_bad.py"`, cantRun, "does not parse"},
		{`python3 -c 'def ('`, cantRun, "does not parse"},
		{`python3 checks/top.py`, cantRun, "looks for"},
		{`pytest checks/test_own.py`, cantRun, "looks for"},
		{`python3 "$GOALPOST_GOAL_DIR/checks/shop.py.py"`, cantRun, "cannot import shop"},
		{`pytest -q tests/test_shop.py`, cantRun, "cannot import shop"},
		{`python3 -m shop`, cantRun, "cannot import shop"},
		{`python3 -S -m pytest`, cantRun, "pytest is missing"},
		{`pytest -q tests/test_new.py`, fails, ""},
		{`pytest -q tests/test_absent.py`, fails, ""},
		{`python3 -c 'import bad'`, fails, ""},
		{`python3 -m tax`, fails, ""},
		{`python3 -c 'import quits; assert False'`, fails, "ended early"},
		{`pytest -q tests/test_ok.py -k nothing`, fails, "no test ran"},
	})
}
