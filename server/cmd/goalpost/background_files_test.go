package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
	"goalpost/protocol"
)

func doing(steps ...modeltest.Step) modeltest.Script {
	return modeltest.Script{Steps: append(steps, modeltest.Text("Done."))}
}

func TestARunsNewIgnoredFilesAreItsWork(t *testing.T) {
	p := repository(t, doing(modeltest.Bash("mkdir lib build; echo money > lib/money.py; echo output > build/app; echo two >> notes.txt"),
		modeltest.Write("src/build/step.py", "step"), modeltest.Bash("echo tool > build/tool.py")))
	p.Write(".gitignore", "lib/\nbuild/\n")
	id := startRun(p, "Add money", "--check", "grep -q two notes.txt && test -f lib/money.py && test -f src/build/step.py")
	waitForRun(t, p, id, protocol.RunComplete)
	p.Run("runs", "rm").Expect(1, "not applied")
	p.Run("runs", "apply").Expect(0, "added lib/money.py", "added src/build/step.py", "a commit will lack them")
	expectFiles(t, p, map[string]string{"lib/money.py": "money\n", "src/build/step.py": "step", "build/app": ""})
	expectFiles(t, p, map[string]string{"build/tool.py": "tool\n"})

	p.Run("rewind", "--yes").Expect(0, "3 removed")
	expectFiles(t, p, map[string]string{"lib/money.py": ""})
	waitForRun(t, p, id, protocol.RunComplete)
	p.Run("runs", "apply").Expect(0, "added lib/money.py")
	p.Run("runs", "rm").Expect(0)
	expectFiles(t, p, map[string]string{"lib/money.py": "money\n"})
}

func TestAnApplyThatWasPartlyUndoneIsNotApplied(t *testing.T) {
	p := repository(t, doing(modeltest.Bash("echo two >> notes.txt; echo done > done.txt")))
	id := startWritingDone(p)
	waitForRun(t, p, id, protocol.RunComplete)
	p.Run("runs", "apply").Expect(0)
	p.Git("checkout", "notes.txt")
	expect.Equal(t, listRuns(t, p)[0].State, protocol.RunComplete)
	p.Run("runs", "rm").Expect(1, "undone: notes.txt")

	p.Run("runs", "apply").Expect(0, "1 file changed")
	p.Write("done.txt", "built on")
	expect.Equal(t, listRuns(t, p)[0].State, protocol.RunApplied)
	p.Run("runs", "rm").Expect(0)
}

func TestARunHasTheCheckoutsEnvironmentAndKeepsWhatItInstalls(t *testing.T) {
	p := repository(t, doing(modeltest.Bash("echo mended > packages/cart/price; echo installed > node_modules/tool/version")))
	p.Write(".gitignore", "node_modules/\n.env\n")
	p.Write(".env", "MODE=test\n")
	p.Write("packages/cart/price", "wrong\n")
	p.Write("node_modules/tool/version", "old\n")
	p.Write("node_modules/.bin/check", "#!/bin/sh\ngrep mended "+p.Dir+"/node_modules/absolute/price &&\n"+
		"grep mended node_modules/cart/price && test -s .env\n")
	expect.OK(t, os.Symlink("../packages/cart", filepath.Join(p.Dir, "node_modules/cart")))
	expect.OK(t, os.Symlink(filepath.Join(p.Dir, "packages/cart"), filepath.Join(p.Dir, "node_modules/absolute")))
	p.Env = append(p.Env, "PATH="+filepath.Join(p.Dir, "node_modules/.bin")+":"+os.Getenv("PATH"))
	waitForRun(t, p, startRun(p, "Mend the price", "--check", "check"), protocol.RunComplete)
	p.Run("runs", "apply").Expect(0, "1 file changed")
	expectFiles(t, p, map[string]string{"packages/cart/price": "mended\n", "node_modules/tool/version": "old\n"})
}

// installEditable makes a virtual environment from which src is imported, and returns its folder of programs.
func installEditable(t *testing.T, p *e2e.Project, venv string) string {
	t.Helper()
	if output, err := exec.Command("python3", "-m", "venv", "--without-pip", venv).CombinedOutput(); err != nil {
		t.Skipf("python3 -m venv: %v: %s", err, output)
	}
	packages, _ := filepath.Glob(filepath.Join(venv, "lib", "*", "site-packages"))
	expect.OK(t, os.WriteFile(filepath.Join(packages[0], "__editable__.cart.pth"), []byte(filepath.Join(p.Dir, "src")+"\n"), 0o644))
	return filepath.Join(venv, "bin")
}

func TestAnEditableInstallLeadsToTheWorktree(t *testing.T) {
	for name, place := range map[string]string{"in the project": ".venv", "elsewhere": "../venv"} {
		t.Run(name, func(t *testing.T) {
			p := repository(t, doing(modeltest.Write("src/cart.py", "price = 'still wrong'\n").HeldAt("working")))
			p.Write(".gitignore", ".venv/\n__pycache__/\n")
			p.Write("src/cart.py", "price = 'wrong'\n")
			p.Env = append(p.Env, "PATH="+installEditable(t, p, filepath.Join(p.Dir, place))+":"+os.Getenv("PATH"))
			id := startRun(p, "Mend the price", "--max-iterations", "1",
				"--check", `python -c "import cart; assert cart.price == 'right', cart.price"`)
			p.Model.WaitHeld(t, "working")
			p.Write("src/cart.py", "price = 'right'\n") // the user's own fix is not the run's
			p.Model.Release("working")
			waitForRun(t, p, id, protocol.RunPaused)
			if report := p.Run("goal", "report", id).Expect(0).Stdout; !strings.Contains(report, "still wrong") {
				t.Errorf("the report is:\n%s", report)
			}
			p.Model.Append(modeltest.Write("src/cart.py", "price = 'right'\n"), modeltest.Text("Done."))
			p.Run("runs", "resume", id).Expect(0)
			waitForRun(t, p, id, protocol.RunComplete)
		})
	}
}
