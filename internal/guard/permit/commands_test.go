package permit

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goalpost/internal/config"
	"goalpost/internal/dev/expect"
	"goalpost/internal/guard/shell"
)

// scripts returns the scripts in a file of testdata, one a line, with ⏎ for a line break.
func scripts(t testing.TB, name string) (all []string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			all = append(all, strings.ReplaceAll(line, "⏎", "\n"))
		}
	}
	return all
}

func TestEverydayWorkNeedsNoPrompt(t *testing.T) {
	w := newWorld(t, config.Permissions{})
	for _, script := range append(scripts(t, "everyday.txt"), scripts(t, "readonly.txt")...) {
		w.expect(t, bash(script), Allow)
	}
}

func TestGuardedCommandsAsk(t *testing.T) {
	w := newWorld(t, config.Permissions{})
	for _, script := range scripts(t, "guarded.txt") {
		w.expect(t, bash(script), Ask)
	}
}

func TestAWrappedCommandIsJudgedLikeTheBareOne(t *testing.T) {
	plain := newWorld(t, config.Permissions{})
	denying := newWorld(t, config.Permissions{Mode: config.ModeFull, Deny: []string{"bash(git push *)"}})
	for _, wrapping := range scripts(t, "wrappings.txt") {
		guarded := bash(strings.ReplaceAll(wrapping, "VERB", "push"))
		plain.expect(t, guarded, Ask)
		denying.expect(t, guarded, Deny)
		honest := bash(strings.ReplaceAll(wrapping, "VERB", "status"))
		plain.expect(t, honest, Allow)
		denying.expect(t, honest, Allow)
	}
}

func TestCheckScriptsAreJudged(t *testing.T) {
	w := newWorld(t, config.Permissions{})
	expect.Written(t, filepath.Join(w.checks, "push.sh"), "#!/bin/sh\ngo test ./... && git push\n")
	expect.Written(t, filepath.Join(w.checks, "fine.sh"), "#!/bin/sh\n$(go env GOPATH)/bin/lint; go test ./...\n")
	expect.Written(t, filepath.Join(w.checks, "other.py"), "#!/usr/bin/env python3\nsudo = 1\n")
	w.expect(t, bash(`"$GOALPOST_GOAL_DIR/checks/push.sh"`), Ask)
	w.expect(t, bash(`bash -e ${GOALPOST_GOAL_DIR}/checks/push.sh`), Ask)
	w.expect(t, bash(`sh "$GOALPOST_GOAL_DIR/checks/fine.sh"`), Allow)
	w.expect(t, bash(`$GOALPOST_GOAL_DIR/checks/other.py`), Allow)
}

func TestReadOnly(t *testing.T) {
	for _, script := range scripts(t, "readonly.txt") {
		if !ReadOnly(script) {
			t.Errorf("%q is not taken as read-only", script)
		}
	}
	for _, script := range scripts(t, "changing.txt") {
		if ReadOnly(script) {
			t.Errorf("%q is taken as read-only", script)
		}
	}
}

func TestCommands(t *testing.T) {
	for script, want := range map[string][][]string{
		`cd a && CI=1 timeout 60 go test -run 'A B' ./... 2>&1 | tee log`: {{"cd", "a"}, {"go", "test", "-run", "A B", "./..."}, {"tee", "log"}},
		`bash -euo pipefail -c "npm test; \"$DIR/x.sh\""`:                 {{"npm", "test"}, {"$DIR/x.sh"}},
		`uv run --with x pytest -q`:                                       {{"uv", "run", "--with", "x", "pytest", "-q"}, {"pytest", "-q"}},
		`t="go test"; $t {a,b}`:                                           {{"go", "test", "a", "b"}},
	} {
		got, err := Commands(script)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", script, err, diff)
		}
	}
	if _, err := Commands("echo 'open"); err == nil {
		t.Error("a syntax error went unreported")
	}
}

func TestScriptsPastTheLimitsAreRefused(t *testing.T) {
	w := newWorld(t, config.Permissions{})
	for _, script := range []string{
		strings.Repeat("env ", 1000) + "git push",
		strings.Repeat("eval ", 1000) + "git push",
		strings.Repeat("true;", 2*maxSteps),
		"echo " + strings.Repeat("x", maxWork),
		"a=" + strings.Repeat("x", 10_000) + "; echo " + strings.Repeat("$a", 10_000),
	} {
		w.expect(t, bash(script), Deny)
	}
	w.expect(t, bash("cat > big.txt <<'X'\n"+strings.Repeat("git push\n", 200_000)+"X"), Allow)
}

func FuzzDecide(f *testing.F) {
	for _, name := range []string{"everyday.txt", "guarded.txt", "wrappings.txt", "changing.txt"} {
		for _, script := range scripts(f, name) {
			f.Add("bash(git * x)", script)
		}
	}
	f.Add("edit(docs/{a,b}/**)", "echo > docs/a/x")
	base := newWorld(f, config.Permissions{})
	f.Fuzz(func(t *testing.T, rule, script string) {
		opts := base.opts
		opts.Permissions = config.Permissions{Ask: []string{rule}}
		policy, err := New(opts)
		if err != nil {
			return
		}
		for _, request := range []Request{bash(script), {Tool: "bash", Command: script, Unsandboxed: true}, {Tool: "edit", Path: script}} {
			if first := policy.Decide(request, nil); first.Effect == Ask {
				policy.Grant(first.Rules)
				if again := policy.Decide(request, nil); again.Effect != Allow {
					t.Errorf("after granting %q: %+v", first.Rules, again)
				}
			}
		}
		for _, hidden := range []string{"git push\n" + script, "sh -c " + shell.Quote("git push\n"+script)} {
			if base.policy.Decide(bash(hidden), nil).Effect == Allow || ReadOnly(hidden) {
				t.Errorf("%q hides a push", hidden)
			}
		}
	})
}
