package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
	"goalpost/protocol"
)

// turns returns a turn for each command.
func turns(commands ...string) (script modeltest.Script) {
	for _, command := range commands {
		script.Steps = append(script.Steps, modeltest.Bash(command), modeltest.Text("A step."))
	}
	return script
}

func TestAValueThatRisesByAPointEachTurnRunsToItsTarget(t *testing.T) {
	p := repository(t, turns(slices.Repeat([]string{"echo line >>n"}, 5)...))
	p.Write("n", strings.Repeat("line\n", 90))
	p.Run("goal", "Raise it", "--measure", "wc -l <n", "--target", ">= 95").
		Expect(0, "90 → 91 → 92 (target >= 95)", "measured 92.", "Complete (verified)")
	expect.Holds(t, p.Model.Requests()[4].LastUser(), "m1: 90 → 91 → 92 (target >= 95)")
	p.Run("goal", "report").Expect(0, "| ✗ 90 | ✓ 95 |")
}

func TestAValueThatTheWorkerWroteItselfIsOnlyPartlyVerified(t *testing.T) {
	p := repository(t, turns("echo 95 >n"))
	p.Write("n", "90\n")
	p.Run("goal", "Raise it", "--measure", "cat n", "--target", ">= 95").
		Expect(0, "Complete (partly verified)", "only repeats a number that the work wrote into n")
}

func TestTheBestTreeOfAGoalThatStopsShortIsOneCommandAway(t *testing.T) {
	p := repository(t, turns("echo 7 >n", "echo 5 >n", "echo 3 >n; touch broken", "echo 6 >n; rm broken"))
	p.Write("n", "9\n")
	p.Run("goal", "Lower it", "--measure", "cat n", "--target", "<= 10%", "--check", "test ! -f broken", "--max-iterations", "4").Expect(4)
	report := p.Run("goal", "report").Expect(0, "Best so far: 5**, after iteration 2").Stdout
	command := regexp.MustCompile("`goalpost (rewind .*?)`").FindStringSubmatch(report)
	if command == nil {
		t.Fatalf("the report gives no way back:\n%s", report)
	}
	p.Run(strings.Fields(command[1])...).Expect(0)
	expect.Equal(t, p.Read("n"), "5\n")
}

func TestClearingOneOfSevenWarningsEachTurnRunsToTheEnd(t *testing.T) {
	var commands []string
	for n := 6; n >= 0; n-- {
		commands = append(commands, fmt.Sprintf("yes unused | head -n %d >a.py; true", n))
	}
	p := repository(t, turns(commands...))
	p.Write("a.py", strings.Repeat("unused\n", 7))
	p.Run("goal", "Clear the warnings", "--check", "! grep -Hn unused a.py | sed 's/:u/: u/' | grep .").Expect(0, "Complete (verified)")
	expect.Equal(t, p.Goal().Iteration, 7)
}

func TestAMeasureAndItsTargetAreCheckedBeforeAnythingStarts(t *testing.T) {
	p := repository(t, modeltest.Script{})
	p.Run("goal", "x", "--measure", "cat n").Expect(2, "needs a target")
	p.Run("goal", "x", "--target", ">= 1").Expect(2, "needs a measure")
	p.Run("goal", "x", "--measure", "cat n", "--target", ">= 95%").Expect(2, "two meanings")
	p.Run("goal", "x", "--measure", "cat n", "--target", ">= 95", "--verify", "report").Expect(2, "cannot be combined")
}

func TestTheTerminalApprovesAProposedMeasureAndShowsItsTrend(t *testing.T) {
	script := turns("echo 78 >n", "echo 84 >n")
	propose := modeltest.Tool("goal_criteria", modeltest.Args{
		"criteria": []modeltest.Args{{"id": "n", "title": "High", "measure": "cat n", "target": ">= 150%"}},
	})
	script.Steps = slices.Concat([]modeltest.Step{propose}, script.Steps, []modeltest.Step{modeltest.Text("Unreachable.").HeldAt("never")})
	p := repository(t, script)
	p.Write("n", "70\n")
	terminal := p.Terminal()
	terminal.WaitFor("/goal")
	terminal.Send("/goal Raise it")
	terminal.WaitFor("$ cat n", "so >= 105", "baseline: 70")
	terminal.Press("Enter")
	terminal.WaitFor("70 → 78 → 84 (target >= 150% of the baseline, so >= 105)")
}

func TestAScheduledJobCanHaveAMeasure(t *testing.T) {
	p := repository(t, turns("echo 0 >n"))
	p.Write("n", "3\n")
	p.Configure(everySecond + "measure = 'cat n'\ntarget = '<= 0'\nkeep = 1\n")
	server := p.Start("jobs", "serve")
	p.Until("a run", func() bool { return len(listRuns(t, p)) > 0 })
	server.Signal(os.Interrupt)
	server.Wait().Expect(0)
	id := listRuns(t, p)[0].ID
	waitForRun(t, p, id, protocol.RunComplete)
	p.Run("goal", "status", id).Expect(0, "3 → 0 (target <= 0)")
}
