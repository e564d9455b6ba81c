package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
)

// turns returns a turn for each command.
func turns(commands ...string) (script modeltest.Script) {
	for _, command := range commands {
		script.Steps = append(script.Steps, modeltest.Bash(command), modeltest.Text("A step."))
	}
	return script
}

func TestAValueThatRisesByAPointEachTurnRunsToItsTarget(t *testing.T) {
	p := repository(t, turns("echo 91 >n", "echo 92 >n", "echo 93 >n", "echo 94 >n", "echo 95 >n"))
	p.Write("n", "90\n")
	p.Run("goal", "Raise it", "--measure", "cat n", "--target", ">= 95").
		Expect(0, "90 → 91 → 92 (target >= 95)", "Complete (verified)")
	expect.Holds(t, p.Model.Requests()[4].LastUser(), "m1: 90 → 91 → 92 (target >= 95)")
	p.Run("goal", "report").Expect(0, "| ✗ 90 | ✓ 95 |")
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
