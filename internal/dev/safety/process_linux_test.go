package safety

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/modeltest"
)

// sleepers counts the processes of the project that run sleep.
func sleepers(p *e2e.Project) (count int) {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		dir, _ := os.Readlink(process + "/cwd")
		name, _ := os.ReadFile(process + "/comm")
		if dir == p.Dir && strings.TrimSpace(string(name)) == "sleep" {
			count++
		}
	}
	return count
}

func TestAProgramThatIgnoresTheEndOfItsInputIsEndedAllTheSame(t *testing.T) {
	const deaf = "command = ['sh', '-c', 'read hello; setsid sleep 600 & exec sleep 600']\n"
	for kind, settings := range map[string]string{"agent": "agent = 'deaf'\n[agents.deaf]\n", "MCP server": "[mcp.deaf]\n"} {
		for _, signal := range []os.Signal{os.Kill, os.Interrupt} {
			t.Run(kind+" "+signal.String(), func(t *testing.T) {
				p := sandboxed(t)
				p.Configure(settings + deaf)
				if kind == "agent" {
					p.Env = append(p.Env, "GOALPOST_MODEL=")
				}
				goal := p.Start("goal", "Write done.txt", "--check", doneCheck)
				p.Until("the program's processes", func() bool { return sleepers(p) == 2 })
				goal.Signal(signal)
				p.Until("their end", func() bool { return sleepers(p) == 0 })
			})
		}
	}
}

func TestNothingIsLeftRunning(t *testing.T) {
	const stubborn = `(trap '' TERM HUP; setsid env -i sleep 600 & exec sleep 600) & exec sleep 600`
	for ending, end := range map[string]func(*e2e.Project, *e2e.Process){
		"completion": func(p *e2e.Project, _ *e2e.Process) { p.Model.Release("end") },
		"pause":      func(p *e2e.Project, _ *e2e.Process) { p.Run("goal", "pause").Expect(0) },
		"stop":       func(p *e2e.Project, _ *e2e.Process) { p.Run("goal", "stop").Expect(0) },
		"kill":       func(_ *e2e.Project, goal *e2e.Process) { goal.Signal(os.Kill) },
	} {
		t.Run(ending, func(t *testing.T) {
			p := sandboxed(t, finishing(
				modeltest.Tool("bash", modeltest.Args{"command": stubborn, "background": true}), modeltest.Bash("true").HeldAt("end"))...)
			goal := p.Start("goal", "Write done.txt", "--check", "setsid sleep 600 & "+doneCheck)
			p.Model.WaitHeld(t, "end")
			p.Until("the job's processes", func() bool { return sleepers(p) == 3 })
			end(p, goal)
			goal.Wait()
			p.Until("their end", func() bool { return sleepers(p) == 0 })
		})
	}
}
