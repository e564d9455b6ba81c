package verify

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"goalpost/internal/goal"
	"goalpost/internal/guard/shell"
	"goalpost/internal/storage/workspace"
	"goalpost/internal/worker"
	"goalpost/protocol"
)

type files = map[string]string

// A fixture is a project with a Verifier on the real shell and workspace.
type fixture struct {
	*testing.T
	*Verifier
	req Request
	// log is a file outside the project, in which logged commands note each of their runs.
	log string
}

// newFixture makes a project with these files. With no project checks given, it has none.
func newFixture(t *testing.T, project files, projectChecks ...string) *fixture {
	t.Helper()
	f := &fixture{T: t, log: filepath.Join(t.TempDir(), "log")}
	environ := append(os.Environ(), "OPENAI_API_KEY=sk-not-a-real-key-1234", "LOG="+f.log)
	if strings.HasSuffix(t.Name(), "/copy") {
		environ = append(environ, "GOALPOST_TRIALS=copy")
	}
	root, home := shell.Resolve(t.TempDir()), shell.Resolve(t.TempDir())
	tree, err := workspace.Open(root, filepath.Join(home, "store"), workspace.Options{NoWatch: true})
	f.must(err)
	sh, err := shell.New(shell.Options{Root: root, Home: home, Sandbox: true, Environ: environ})
	f.must(err)
	t.Cleanup(func() { sh.Close(); tree.Close() })
	f.Verifier = New(Options{
		Root: root, GoalDir: filepath.Join(home, "goals", "g1"), TrialDir: filepath.Join(home, "trials"), Tree: tree, Shell: sh,
		Timeout: 3 * time.Minute, SuiteTimeout: 4 * time.Minute, ProjectChecks: append([]string{}, projectChecks...),
		Authorize: func(_ context.Context, command shell.Command) error {
			if strings.Contains(command.Script, "git push") {
				return fmt.Errorf("%w: it pushes", worker.ErrRefused)
			}
			return nil
		},
	})
	f.write(project)
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) equal(want, got any) {
	f.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		f.Errorf("-want +got:\n%s", diff)
	}
}

// write takes paths that are relative to the project, or absolute.
func (f *fixture) write(project files) {
	for name, text := range project {
		name = shell.Absolute(name, f.opts.Root, "")
		f.must(os.MkdirAll(filepath.Dir(name), 0o755))
		f.must(os.WriteFile(name, []byte(text), 0o755))
	}
}

func (f *fixture) scan() string {
	tree, err := f.opts.Tree.Scan(f.Context())
	f.must(err)
	return tree
}

// baseline proposes the checks as criteria c1, c2 and so on.
func (f *fixture) baseline(checks ...string) map[string]protocol.CheckResult {
	f.Helper()
	if f.req.BaselineTree == "" {
		f.req.BaselineTree = f.scan()
		f.req.OldTree = f.req.BaselineTree
	}
	f.req.Proposal.Criteria = nil
	for i, check := range checks {
		f.req.Proposal.Criteria = append(f.req.Proposal.Criteria, protocol.CriterionSpec{
			ID: fmt.Sprint("c", i+1), Title: "a criterion", Check: check,
		})
	}
	results, err := f.Baseline(f.Context(), f.req)
	f.must(err)
	_, err = f.BaselineSuite(f.Context(), f.req)
	f.must(err)
	return results
}

// bothWays runs a test with each kind of trial.
func bothWays(t *testing.T, test func(t *testing.T)) {
	t.Parallel()
	for _, kind := range []string{"mount", "copy"} {
		t.Run(kind, func(t *testing.T) { t.Parallel(); test(t) })
	}
}

// logged returns a command that notes its name each time it runs.
func logged(name, command string) string { return "echo " + name + ` >>"$LOG"; ` + command }

// ran returns the names of the logged commands that have run since it was last called.
func (f *fixture) ran() string {
	data, _ := os.ReadFile(f.log)
	f.must(os.RemoveAll(f.log))
	return strings.Join(strings.Fields(string(data)), " ")
}

// caused returns the criteria that fail without the change.
func caused(evidence goal.Evidence) []string {
	if evidence.Control == nil {
		return nil
	}
	return evidence.Control.Failing
}

func (f *fixture) check() goal.Evidence {
	f.Helper()
	evidence, err := f.Check(f.Context(), f.req)
	f.must(err)
	return evidence
}

// restart replaces the Verifier, as a new process would.
func (f *fixture) restart() { f.Verifier = New(f.opts) }

// expect checks a result's state and that its cause holds the phrase.
func (f *fixture) expect(result protocol.CheckResult, state protocol.CheckState, cause string) {
	f.Helper()
	if result.State != state || !strings.Contains(result.Cause, cause) {
		f.Errorf("want %s (%s), got %s (%s):\n%s", state, cause, result.State, result.Cause, result.Output)
	}
}

func weakened(evidence goal.Evidence) (details []string) {
	for _, change := range evidence.TestChanges {
		if change.Weakens {
			details = append(details, change.Path+" "+change.Test+" "+change.Detail)
		}
	}
	return details
}

// nodeTests returns a node:test file. Each test is "name: body".
func nodeTests(tests ...string) string {
	text := "const { test } = require('node:test');\nconst assert = require('node:assert');\nconst fs = require('node:fs');\n"
	for _, test := range tests {
		name, body, _ := strings.Cut(test, ": ")
		text += fmt.Sprintf("test('%s', (t) => { %s });\n", name, body)
	}
	return text
}

const (
	passes  = protocol.StatePass
	fails   = protocol.StateFail
	cantRun = protocol.StateCantRun
)
