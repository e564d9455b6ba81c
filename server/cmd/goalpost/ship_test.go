package main

import (
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
	"goalpost/protocol"
)

func TestARunSaysThatItHasEndedAndIsCommittedBeforeOrAfterAnApply(t *testing.T) {
	p := repository(t, doing(modeltest.Bash(`printf 'caf\351\r\n' > done.txt`)))
	p.Git("config", "user.name", "Ada")
	p.Git("config", "user.email", "ada@example.com")
	heard := func() string { return p.Read("../user/.goalpost/heard") }
	p.Configure(`[notify]
command = ["sh", "-c", "cat >> heard"]`)
	id := startWritingDone(p)
	p.Until("the notice", func() bool { return strings.Contains(heard(), `"proof":"verified"`) })
	waitForRun(t, p, id, protocol.RunComplete)
	expect.Holds(t, p.Run("goal", "diff", id).Expect(0).Stdout, "+caf\xe9\r\n")

	p.Run("goal", "commit", id).Expect(0, "Committed 1 file on goal-write-done-txt-"+id, "checkout is untouched", "git merge goal-write")
	expect.Equal(t, p.Read("done.txt"), "")
	p.Run("goal", "pr", id).Expect(1, "no remote")
	for _, command := range [][]string{{"goal", "status", id}, {"attach", id}} {
		p.Run(command...).Expect(0, "`goalpost runs apply "+id+"`")
	}
	p.Run("runs", "apply", id).Expect(0)
	for _, command := range [][]string{{"goal", "status", id}, {"attach", id}} {
		p.Run(command...).Expect(0, "The run is applied")
	}
	p.Run("goal", "commit", id).Expect(0, "Committed 1 file on "+p.Git("branch", "--show-current"))
	expect.Equal(t, strings.Count(heard(), "\n"), 1)
}
