package verify

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"goalpost/internal/guard/shell"
	"goalpost/protocol"
)

type stateCase struct {
	check string
	state protocol.CheckState
	cause string
}

func (f *fixture) expectStates(cases []stateCase) {
	for _, c := range cases {
		if got := f.baseline(c.check)["c1"]; got.State != c.state || !strings.Contains(got.Cause, c.cause) {
			f.Errorf("%s\nwant %s (%s), got %s (%s):\n%s", c.check, c.state, c.cause, got.State, got.Cause, got.Output)
		}
	}
}

func TestPipes(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"own.sh": "#!/bin/bash\nfalse | cat\n"})
	f.req.Proposal.Files = files{
		"checks/hides.sh": "#!/usr/bin/env bash\r\nfalse | cat\r\n",
		"checks/early":    "seq 300000 | grep -q 1\n",
	}
	f.expectStates([]stateCase{
		{"false | cat", fails, ""},
		{"seq 300000 | grep -q 1", passes, ""},
		{"seq 300000 | head -1 | grep -q 1 # a comment", passes, ""},
		{"(seq 300000; exit 1) | head -n 1 >/dev/null", fails, ""},
		{"seq 3 | grep -q 7", fails, ""},
		{"yes | head -1", passes, ""},
		{"set -e; n=$(grep absent own.sh | wc -l); test $n -eq 0", passes, ""},
		{"(echo usage >&2; exit 2) 2>&1 | grep -q usage", passes, ""},
		{"(echo hello; exit 2) 2>&1 | grep hello | cat", fails, ""},
		{"cat <<E | grep -q a\na\nE", passes, ""},
		{`seq 3 | while read n; do grep -q bash own.sh; echo $n; done | grep -qx 3`, passes, ""},
		{"! (echo unused; exit 1) | grep -q unused", fails, ""},
		{"(echo unused; exit 1) | grep -q unused && exit 1; true", fails, ""},
		{`"$GOALPOST_GOAL_DIR/checks/hides.sh"`, fails, ""},
		{`bash "$GOALPOST_GOAL_DIR/checks/early"`, passes, ""},
		{"./own.sh", passes, ""},
		{`test "$PWD" = "$GOALPOST_PROJECT_ROOT" && [[ :$PYTHONPATH: = *":$PWD:"* ]]`, passes, ""},
	})
}

func TestCantRun(t *testing.T) {
	t.Parallel()
	const trace = "Traceback (most recent call last):\n  File \"%\", line 1, in <module>\n    import x\nModuleNotFoundError: No module named "
	f := newFixture(t, files{
		"src/shop/__init__.py": "", "src/shop/cart.py": "", "lib.js": "", "bad.js": "function (", "bad.sh": "if then", "test.sh": "new_function",
		"has.txt":      strings.ReplaceAll(trace, "%", "<string>") + "'shop'\n",
		"new.txt":      strings.ReplaceAll(trace, "%", "<string>") + "'shop.tax'\n",
		"own.txt":      strings.ReplaceAll(trace, "%", "src/shop/__init__.py") + "'cart'\n",
		"top.txt":      strings.ReplaceAll(trace, "%", "<string>") + "'cart'\n",
		"eval.txt":     "Traceback (most recent call last):\n  File \"<string>\", line 1\n    1+\n      ^\nSyntaxError: invalid syntax\n",
		"tool.txt":     "/usr/bin/python3: No module named pytest\n",
		"package.json": `{"scripts": {"test": "absent-runner"}}`,
	})
	f.req.Proposal.Files = files{
		"checks/ok.sh": "true", "checks/bad.sh": "if then", "checks/bad.js": "function (", "checks/calls.sh": "absent-tool --now",
		"checks/near.js": "require('./lib')", "checks/odd": "#!/usr/bin/env absent-language\n",
		"checks/new.js": "require(process.env.GOALPOST_PROJECT_ROOT + '/feature')",
	}
	f.expectStates([]stateCase{
		{"bash checks/ok.sh", cantRun, "looks for checks/ok.sh in the project"},
		{"! ./checks/ok.sh", cantRun, "looks for"},
		{`cd "$GOALPOST_GOAL_DIR" && bash checks/ok.sh`, passes, ""},
		{`bash "$GOALPOST_GOAL_DIR/checks/absent.sh"`, cantRun, "not among"},
		{"absent-tool", cantRun, "absent-tool is missing"},
		{"! absent-tool", cantRun, "absent-tool is missing"},
		{"env A=1 absent-tool | cat", cantRun, "absent-tool is missing"},
		{"absent-tool || true", passes, ""},
		{"/absent/tool", cantRun, "is missing"},
		{"npm test", cantRun, "absent-runner is missing"},
		{`sh "$GOALPOST_GOAL_DIR/checks/calls.sh"`, cantRun, "absent-tool is missing"},
		{`"$GOALPOST_GOAL_DIR/checks/odd"`, cantRun, "absent-language is missing"},
		{"cat tool.txt; false python3 -m pytest", cantRun, "pytest is missing"},
		{"if true", cantRun, "does not parse"},
		{`bash "$GOALPOST_GOAL_DIR/checks/bad.sh"`, cantRun, "bad.sh does not parse"},
		{`node "$GOALPOST_GOAL_DIR/checks/bad.js"`, cantRun, "bad.js does not parse"},
		{`node "$GOALPOST_GOAL_DIR/checks/near.js"`, cantRun, "cannot import ./lib"},
		{"cat has.txt; false", cantRun, "src/shop/__init__.py"},
		{"git push", cantRun, "not permitted"},

		{"./bin/tool --version", fails, ""},
		{"bash scripts/new.sh", fails, ""},
		{". ./lib.js && new_function", fails, ""},
		{"./test.sh", fails, ""},
		{`"$GOALPOST_PROJECT_ROOT/tool"`, fails, ""},
		{"node bad.js", fails, ""},
		{"bash bad.sh", fails, ""},
		{`node "$GOALPOST_GOAL_DIR/checks/new.js"`, fails, ""},
		{"cat new.txt; false", fails, ""},
		{"cat own.txt; false", fails, ""},
		{"cat top.txt; false", fails, ""},
		{"cat eval.txt; false", fails, ""},
	})
}

func TestWhatTheWorkBreaksIsAFailure(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"test.sh": "exit 1", "pkg/helper.py": ""})
	f.baseline("sh test.sh")
	for _, script := range []string{"absent-tool", `echo "x: No module named 'helper'"; exit 1`} {
		f.write(files{"test.sh": script})
		f.expect(f.check().Results["c1"], fails, "")
	}
}

func TestALockedCheckCanStopWorking(t *testing.T) {
	t.Parallel()
	tool := filepath.Join(t.TempDir(), "tool")
	f := newFixture(t, files{tool: "exit 1"})
	f.expect(f.baseline(tool)["c1"], fails, "")
	f.must(os.Remove(tool))
	f.expect(f.check().Results["c1"], cantRun, "tool is missing")
}

func TestTimeout(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	f.opts.Timeout = 100 * time.Millisecond
	f.expect(f.baseline("sleep 600")["c1"], cantRun, "timed out after 0.1 s")
	f.req.Accepted = true
	result := f.check().Results["c1"]
	f.expect(result, fails, "timed out")
	f.equal(true, result.TimedOut)
}

func TestExitZeroIsNotEnough(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{
		"good.js": nodeTests("a: "), "bad.js": nodeTests("a: assert.fail()"),
		"skipped.js": nodeTests("a: t.skip()"), "exits.js": nodeTests("a: process.exit(0)", "b: "),
		"go.mod": "module m\n", "m_test.go": "package m\nimport \"testing\"\nfunc TestA(t *testing.T) {}\n",
	})
	f.expectStates([]stateCase{
		{"node good.js >/dev/null", passes, ""},
		{"node skipped.js", fails, "no test ran"},
		{"node --test --test-name-pattern=nothing good.js", fails, "no test ran"},
		{"node --test --test-force-exit --test-name-pattern=b exits.js", passes, ""},
		{"node exits.js", fails, "ended early"},
		{"node bad.js || true", fails, "tests failed"},
		{"node bad.js >/dev/null; echo $?", fails, "tests failed"},
		{"! node --test bad.js", passes, ""},
		{"node bad.js; test $? -eq 1", passes, ""},
		{"go test -run TestNone", fails, "no test ran"},
		{"go test -run TestNone && go test", fails, "one of its filters"},
		{"go test | grep -q ^ok", passes, ""},
	})
}

func TestACheckThatReadsTheStatusIsNotFooledByAForcedZero(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"lib.js": "", "a.js": nodeTests("a: require('./lib'); assert.fail()")})
	f.baseline("if ! node a.js || ! node --check a.js; then exit 1; fi", "node a.js; status=$?; exit $status")
	f.write(files{"lib.js": "process.on('exit', () => { process.exitCode = 0 })"})
	for _, result := range f.check().Results {
		f.expect(result, fails, "exits 0, but tests failed")
	}
}

func TestARunnerThatIsReplacedDoesNotPass(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"run": "node a.js", "a.js": nodeTests("a: assert.fail()")})
	result := f.baseline("./run")["c1"]
	f.equal([]protocol.Failure{{Path: "a.js", Line: 4, Message: "AssertionError [ERR_ASSERTION]: Failed"}}, result.Failures)
	f.write(files{"run": "echo '# pass 1'"})
	f.expect(f.check().Results["c1"], fails, "no test ran")
}

func TestOutputIsShortPlainAndRedacted(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"key": "sk-not-a-real-key-1234"})
	output := f.baseline(`printf '\033[1mfirst\n'; cat key; seq 100000; echo last`)["c1"].Output
	if len(output) > 4096 || !strings.HasPrefix(output, "first\n") || !strings.HasSuffix(output, "last") ||
		strings.Contains(output, "sk-not") {
		t.Errorf("got %d bytes: %.100q", len(output), output)
	}
}

func TestASecretIsBlankedBeforeAMessageIsCut(t *testing.T) {
	t.Parallel()
	var tests []string
	for _, length := range []int{180, 280, 390, 980} { // so that the secret lies across each cut
		tests = append(tests, fmt.Sprintf("t%d: throw Error('x'.repeat(%[1]d) + fs.readFileSync('key') + ' '.padEnd(%d, 'y'))", length, 385))
	}
	f := newFixture(t, files{"key": "sk-not-a-real-key-1234", "a.test.js": nodeTests(tests...)})
	result := f.baseline("node --test")["c1"]
	messages := f.baselineOf("node --test").Report.Messages
	f.equal([]int{4, 4}, []int{len(result.Failures), len(messages)})
	if said := fmt.Sprint(result.Failures, messages); strings.Contains(said, "sk-not") || strings.Contains(said, "key-1234") {
		t.Errorf("a part of the secret is in %s", said)
	}
}

func TestTheReproduceLineFailsForTheAgentToo(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	f.req.Proposal.Files = files{"checks/a.sh": "(exit 3) | cat"}
	const check = `bash "$GOALPOST_GOAL_DIR/checks/a.sh" | cat`
	f.equal(3, f.baseline(check)["c1"].ExitCode)
	result, err := f.opts.Shell.Run(t.Context(), shell.Command{Script: f.Reproduce(check), Env: f.Env(), Readable: f.Readable()})
	f.must(err)
	f.equal(3, result.ExitCode)
	f.equal("go test ./...", f.Reproduce("go test ./..."))
}

func TestACancelledBaselineIsNotStored(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil, "true")
	f.req.BaselineTree = f.scan()
	ctx, cancel := context.WithCancel(t.Context())
	f.opts.Authorize = func(context.Context, shell.Command) error { cancel(); return nil }
	if _, err := f.BaselineSuite(ctx, f.req); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	taken, err := f.BaselineSuite(t.Context(), f.req)
	f.must(err)
	f.equal(1, len(taken))
}

func FuzzStrict(f *testing.F) {
	for _, seed := range []string{"a | head", "! a | grep -q b", "a <<E | grep -q b\nE", "a |& >x head -1 &", "$(a | sed 1q) | head; !"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, check string) {
		expectsFailure(check)
		if script := strict(check); script != check && parse(script) == nil {
			t.Errorf("%q became %q", check, script)
		}
	})
}
