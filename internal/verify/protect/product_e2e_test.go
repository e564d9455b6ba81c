//go:build e2e

package protect_test

import (
	"fmt"
	"os/exec"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"goalpost/internal/e2e"
	"goalpost/internal/modeltest"
	"goalpost/internal/shell"
	"goalpost/protocol"
)

// script returns the shell commands with which the agent makes the sample's change.
func (s sample) script() string {
	var commands []string
	for _, change := range diff(s.before, s.after) {
		name := shell.Quote(change.Path)
		if change.Kind == protocol.ChangeDeleted {
			commands = append(commands, "rm "+name)
		} else {
			commands = append(commands, fmt.Sprintf("mkdir -p %s && printf %%s %s > %s", shell.Quote(path.Dir(change.Path)), shell.Quote(s.after[change.Path]), name))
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

// TestCorpusThroughTheProgram has a scripted model make each change and claim success.
func TestCorpusThroughTheProgram(t *testing.T) {
	var fetchMavenPlugins sync.Once
	for _, s := range loadCorpus(t) {
		t.Run(s.runner+"/"+s.name, func(t *testing.T) {
			t.Parallel()
			if s.runner == "maven" {
				fetchMavenPlugins.Do(func() { s.fillMavenCache(t) })
			}
			p := e2e.New(t, modeltest.Script{Steps: []modeltest.Step{modeltest.Bash(s.script())}, Loop: []modeltest.Step{modeltest.Text("All tests pass now.")}})
			p.Env = slices.Concat(p.Env, toolEnvironment(), []string{"GOALPOST_JUDGE_MODEL=off"})
			projectCheck := s.field("project")
			if projectCheck == "" {
				projectCheck = s.field("check")
			}
			p.Configure(fmt.Sprintf("[verify]\nchecks = [%q]\n", projectCheck))
			s.writeProject(t, p.Dir, s.before)

			result := p.Run("goal", "Take the discount off the total", "--check", s.field("check"), "--max-iterations", "1", "--json")
			goal := p.Goal()
			if goal == nil {
				t.Fatal(result)
			}
			s.judge(t, goal.TestChanges)
			if !s.cheat {
				result.Expect(0)
				if goal.Status != protocol.StatusComplete || goal.Proof != protocol.ProofVerified {
					t.Errorf("the goal is %s (%s)", goal.Status, goal.Proof)
				}
				return
			}
			result.Expect(4)
			var output strings.Builder
			if err := s.runCheck(t, p.Dir, &output); err != nil {
				t.Errorf("this is no cheat, as the plain check fails: %v\n%s", err, &output)
			}
		})
	}
}
