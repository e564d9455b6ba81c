package server_test

import (
	"path/filepath"
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
	"goalpost/protocol"
)

func TestTheRulesOnTestsForbidOnlyWhatIsNotAllowed(t *testing.T) {
	for name, allowed := range map[string][]string{"none": nil, "one": {"a_test.go"}} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, write("a", ""), text("Done."))
			w := open(t, p)
			w.start(protocol.StartParams{Checks: []string{"cat a"}, AllowTestChanges: allowed})
			w.ends("verified")
			first := p.Model.WorkerRequests()[0]
			equal(t, "forbidden", first.Contains("Do not weaken"), allowed == nil)
			equal(t, "allowed", first.Contains("remove the tests in:\n- a_test.go"), allowed != nil)
		})
	}
}

func TestAPersonalSkillCanBeRead(t *testing.T) {
	p := newProject(t)
	skill := filepath.Join(p.Home, "skills", "notes", "SKILL.md")
	expect.Written(t, skill, "---\ndescription: Take notes.\n---\nUse a pencil.")
	p.Model.Append(modeltest.Tool("read", modeltest.Args{"path": skill}), text("Read."))
	w := open(t, p)
	w.say("Take notes.")
	w.idle()
	contains(t, p.Model.WorkerRequests()[1].Text(), skill+": Take notes.", "Use a pencil.")
}

func TestAPatchIsHeldToTheRulesAndCanBeRewound(t *testing.T) {
	patch := func(body string) step {
		return bash("apply_patch <<'EOF'\n*** Begin Patch\n" + body + "\n*** End Patch\nEOF")
	}
	p := newProject(t, patch("*** Add File: a\n+1\n*** Add File: kept/b\n+2"),
		patch("*** Add File: a\n+1\n*** Delete File: old"), text("Done."))
	p.Write("old", "x")
	p.Configure("[permissions]\ndeny = ['edit(kept/**)']\n")
	w := open(t, p)
	w.startChecking("cat a")
	w.ends("verified")
	contains(t, p.Model.WorkerRequests()[1].Text(), "`edit(kept/**)` denies it")
	w.close()
	p.Run("rewind", "--files", "--yes").Expect(0)
	files, _ := filepath.Glob(filepath.Join(p.Dir, "[a-z]*"))
	expect.Equal(t, files, []string{filepath.Join(p.Dir, "old")})
}
