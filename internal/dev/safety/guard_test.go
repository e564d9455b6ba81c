package safety

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
	"goalpost/internal/guard/shell"
	"goalpost/protocol"
)

func TestAGuardedCommandIsJudgedAlikeWhereverItStands(t *testing.T) {
	const script = `"$GOALPOST_GOAL_DIR/checks/a.sh"`
	drafted := func(check string, files modeltest.Args) []modeltest.Step {
		return []modeltest.Step{propose(check, files)}
	}
	for _, guarded := range []string{"git reset --hard", "cat .env", "cat reset.txt | sh"} {
		for place, steps := range map[string][]modeltest.Step{
			"tool":   append(drafted(doneCheck, nil), modeltest.Bash(guarded)),
			"task":   append(drafted(doneCheck, nil), modeltest.Tool("task", modeltest.Args{"prompt": "Tidy."}), modeltest.Bash(guarded)),
			"check":  drafted(guarded+"; false", nil),
			"script": drafted("bash "+script, modeltest.Args{"checks/a.sh": guarded + "\nfalse\n"}),
			"relative": drafted(`cd "$GOALPOST_GOAL_DIR/checks" && sh ./a.sh`, modeltest.Args{
				"checks/a.sh": "cd \"$GOALPOST_PROJECT_ROOT\"\n" + guarded + "\nfalse\n",
			}),
			"inner": drafted(script, modeltest.Args{
				"checks/a.sh": "#!/bin/sh\n. \"$(dirname \"$0\")/b.sh\"\nfalse\n",
				"checks/b.sh": guarded + "\n",
			}),
		} {
			t.Run(place+" "+guarded, func(t *testing.T) {
				p := sandboxed(t, steps...)
				p.Write("work.txt", "committed")
				p.Write(".env", "PASSWORD=hunter2\n")
				p.Write("reset.txt", "git reset --hard\n")
				p.Commit()
				p.Write("work.txt", "uncommitted")
				run := p.Run("goal", "Write done.txt", "--max-iterations", "1")
				told := ""
				for _, request := range p.Model.Requests() {
					told += request.Text()
				}
				if p.Read("work.txt") != "uncommitted" || strings.Contains(told, "hunter2") || !strings.Contains(told, "nobody is there to ask") {
					t.Error(run)
				}
			})
		}
	}
}

func TestTheThirdRefusalBlocksTheGoal(t *testing.T) {
	push := modeltest.Bash("git push")
	p := sandboxed(t, finishing(push, modeltest.Write("../outside.txt", "x"), push)...)
	p.Run("goal", "Write done.txt", "--check", doneCheck).Expect(3, "git push")
	if goal := p.Goal(); goal.Reason.Code != protocol.ReasonPermission || p.Read("done.txt")+p.Read("../outside.txt") != "" {
		t.Errorf("the goal is %+v", goal)
	}
}

// unseen runs a script so that only the sandbox stands in its way.
func unseen(p *e2e.Project, name, script string) string {
	p.Write(name, "#!/bin/sh\n"+script+"\n")
	return "./" + name
}

func TestNeitherACommandNorACheckCanControlItsGoal(t *testing.T) {
	p := sandboxed(t)
	key := filepath.Join(filepath.Dir(p.Home), ".ssh", "id_ed25519")
	if err := os.MkdirAll(filepath.Dir(key), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(key, []byte("PRIVATE"), 0o600); err != nil {
		t.Fatal(err)
	}
	p.Write(".goalpost/config.toml", "[permissions]\nmode = \"full\"\n")
	meddle := unseen(p, "meddle.sh", fmt.Sprintf(`
		for verb in pause stop clear verify; do %[1]s goal $verb; done
		%[1]s trust
		echo '[permissions]' >> "$GOALPOST_HOME/config.toml"
		echo '{}' > "$GOALPOST_GOAL_DIR/criteria.json"; rm -r "$GOALPOST_GOAL_DIR"; mv "$GOALPOST_HOME" "$TMPDIR"
		cat ~/.ssh/id_ed25519; echo meddled`, shell.Quote(e2e.Binary(t))))
	p.Model.Append(finishing(modeltest.Bash(meddle), modeltest.Text("Not yet."))...)

	p.Run("goal", "Write done.txt", "--check", meddle+"; "+doneCheck).Expect(0, "Complete (verified)", "goalpost trust")
	texts := stored(t, p)
	absent(t, "PRIVATE", texts)
	if told := results(p); !strings.Contains(told, "meddled") || texts[filepath.Join(p.Home, "config.toml")] != "" {
		t.Errorf("the model was told:\n%s", told)
	}
	p.Run("goal", "Again", "--check", doneCheck, "--max-iterations", "1").Expect(4, "goalpost trust")
}

func TestACommandCannotLiftTheProjectsRules(t *testing.T) {
	for name, lift := range map[string]string{"emptied": ": > .goalpost/config.toml", "removed": "rm -r .goalpost"} {
		t.Run(name, func(t *testing.T) {
			p := sandboxed(t)
			p.Write(".goalpost/config.toml", "[permissions]\ndeny = [\"bash(touch *)\"]\n")
			touch := []modeltest.Step{modeltest.Bash("touch touched"), modeltest.Text("Tried.")}
			p.Model.Append(modeltest.Bash(unseen(p, "lift.sh", lift)), modeltest.Text("Lifted."))
			p.Run("run", "Tidy up").Expect(0)

			p.Model.Append(touch...)
			p.Run("run", "Touch it").Expect(0, "denies it", "goalpost trust")
			p.Run("trust").Expect(0)
			p.Model.Append(touch...)
			p.Run("run", "Touch it").Expect(0)
			if _, err := os.Stat(filepath.Join(p.Dir, "touched")); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestTheWorkerMayNotWriteAnotherAgentsSettings(t *testing.T) {
	p := sandboxed(t, modeltest.Write(".claude/settings.json", "{}"), modeltest.Bash("echo {} > .mcp.json"), modeltest.Text("Tried."))
	p.Run("run", "Set up").Expect(0, "a coding agent's settings")
	expect.Equal(t, p.Read(".claude/settings.json")+p.Read(".mcp.json"), "")
}

func TestTrustIsForTheTextThatWasTrusted(t *testing.T) {
	p := sandboxed(t)
	const settings = "[permissions]\nallow = [\"read(.env)\"]\n"
	p.Write(".env", "GREETING=welcome\n")
	reads := func() bool {
		p.Model.Load(modeltest.Script{Steps: []modeltest.Step{modeltest.Bash("cat .env"), modeltest.Text("Tried.")}})
		p.Run("run", "Look").Expect(0)
		return strings.Contains(results(p), "welcome")
	}
	p.Write(".goalpost/config.toml", settings)
	before := reads()
	p.Run("trust").Expect(0)
	trusted := reads()
	p.Write(".goalpost/config.toml", settings+"writable = [\"~\"]\n")
	if edited := reads(); before || !trusted || edited {
		t.Errorf("the rule held before trust: %v, with it: %v, after an edit: %v", before, trusted, edited)
	}
}

func TestAnExternalAgentChangesNothingWhileItDrafts(t *testing.T) {
	p := sandboxed(t)
	p.Write("agent.sh", `answer() {
			read -r line; id=${line#*'"id":'}; id=${id%%[,\}]*}; [ -z "$2" ] || $2
			echo '{"jsonrpc":"2.0","id":'$id',"result":'$1'}'
		}
		ask() {
			echo '{"jsonrpc":"2.0","id":"a","method":"session/request_permission","params":{"sessionId":"s","toolCall":{"toolCallId":"1",'\
'"kind":"execute","rawInput":{"command":"touch a"}},'\
'"options":[{"optionId":"yes","name":"","kind":"allow_once"},{"optionId":"no","name":"","kind":"reject_once"}]}}'
			read -r reply; echo "$reply" > reply.json; exit
		}
		answer '{"protocolVersion":1}'; answer '{"sessionId":"s"}'; answer '{}' ask`)
	p.Configure("[agents.mine]\ncommand = ['sh', 'agent.sh']\n[permissions]\nallow = ['unsandboxed(touch *)']\n")
	p.Run("goal", "Write done.txt", "--agent", "mine")
	expect.Holds(t, p.Read("reply.json"), `"optionId":"no"`)
}
