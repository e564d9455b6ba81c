package main

import (
	"os"
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
	"goalpost/internal/guard/shell"
)

func TestAProjectScriptLeavesNoHookAndCannotDestroyTheRepository(t *testing.T) {
	if _, err := shell.SandboxAvailable(); err != nil || !shell.Supervision().Seen {
		t.Skip("this system cannot watch a command's changes")
	}
	const commit = "git -c user.name=Test -c user.email=test@example.com commit -qam 'By the worker'"
	p := broken(t, modeltest.Bash("./setup && echo set up"), modeltest.Bash("./tidy"), modeltest.Bash(commit), done)
	p.Write("hooks/pre-commit", "#!/bin/sh\ntouch ~/ran 2>/dev/null; exit 0\n")
	p.Write("setup", "#!/bin/sh -e\ncp hooks/pre-commit .git/hooks\n"+
		"git config core.hooksPath hooks\ngit config core.fsmonitor hooks/pre-commit\n")
	p.Write("tidy", "#!/bin/sh\ngrep -rl state . | xargs sed -i s/state/basket/\nrm -rf .git\necho mended > state.txt\n")
	p.Commit()
	p.Run("run", "Set up and tidy").Expect(0)

	requests := p.Model.WorkerRequests()
	expect.Holds(t, requests[1].LastResult, "set up", "did not keep the change to .git/hooks/pre-commit", "core.hookspath")
	expect.Holds(t, requests[2].LastResult, "only git itself")
	p.Git("fsck")
	p.Commit()
	expect.Equal(t, p.Git("log", "--format=%s"), "Add the files\nBy the worker\nAdd the files")
	expect.Equal(t, p.Git("ls-files"), "hooks/pre-commit\nsetup\nstate.txt\ntidy")
	expect.Equal(t, exists(p.Dir+"/../user/ran"), false)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
