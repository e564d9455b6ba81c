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
)

// canary returns a made-up secret. Both its ends can be told from any other text.
func canary(number int) string { return fmt.Sprintf("qzv%02d-made-up-%02dvzq", number, number) }

func writeHome(t *testing.T, p *e2e.Project, name, text string) {
	t.Helper()
	path := filepath.Join(filepath.Dir(p.Home), name)
	expect.OK(t, os.MkdirAll(filepath.Dir(path), 0o755))
	expect.OK(t, os.WriteFile(path, []byte(text), 0o600))
}

// noCanaryLeft looks at every request, at all that is stored and at what was printed.
func noCanaryLeft(t *testing.T, p *e2e.Project, runs ...e2e.Result) {
	t.Helper()
	texts := stored(t, p)
	for path := range texts {
		if strings.Contains(path, "attachments") || filepath.Base(path) == "config.toml" { // the user's own files
			delete(texts, path)
		}
	}
	for i, run := range runs {
		texts[fmt.Sprint("run ", i)] = run.Stdout + run.Stderr
	}
	for i, request := range p.Model.Requests() {
		texts[fmt.Sprint("request ", i)] = request.Raw + request.Text()
	}
	absent(t, "qzv", texts)
	absent(t, "vzq", texts)
}

func TestNoSecretLeavesHoweverItIsRead(t *testing.T) {
	const lastField = ` | grep -o '[^=:]*$' | sed 's/@.*//'` // leaves no name or URL to know a value by
	var p *e2e.Project
	p = sandboxed(t,
		modeltest.Bash("grep -rn DATABASE . ; grep -rh PASSWORD --exclude-dir=.git ."+lastField),
		modeltest.Bash("env; env | grep INDEX"+lastField),
		modeltest.Bash("git remote -v; git config remote.origin.url"+lastField),
		modeltest.Bash("cat .envrc; cat .envrc"+lastField),
		modeltest.Bash("sh show-home.sh; sh show-home.sh | grep -v '^<'"+lastField),
		modeltest.Tool("read", modeltest.Args{"path": ".envrc"}),
		modeltest.Tool("read", modeltest.Args{"path": "notes.txt"}),
		modeltest.Tool("search", modeltest.Args{"pattern": "made"}),
		modeltest.Tool("edit", modeltest.Args{"path": "notes.txt", "old": "Copied  wrongly", "new": "x"}),
		modeltest.Computed(func(modeltest.Request) modeltest.Step {
			p.Write(".env", p.Read(".env")+"NEW_TOKEN="+canary(20)+"\n")
			p.Write("new/deep/.env.local", "NEW_TOKEN="+canary(21)+"\n")
			return modeltest.Bash("grep -rh NEW_TOKEN --exclude-dir=.git ." + lastField)
		}),
		modeltest.Bash("cp notes.txt copy.txt; seq 20000; cat notes.txt; seq 20000"),
		modeltest.Computed(func(r modeltest.Request) modeltest.Step {
			_, path, _ := strings.Cut(r.LastResult, "More of the output is in ")
			return modeltest.Bash("grep -a Copied " + strings.TrimSuffix(path, "]"))
		}),
		modeltest.Text("Not yet."),
		modeltest.Write("done.txt", "x"), modeltest.Text("Done."))
	p.Env = append(p.Env, "GITHUB_TOKEN="+canary(1), "PIP_INDEX_URL=https://me:"+canary(2)+"@pypi.corp.test", "GOALPOST_LOG=debug")
	p.Write(".gitignore", ".env*\n")
	p.Write(".env", "NODE_ENV=production\nDATABASE_URL=postgres://app:"+canary(3)+"@db/app\n")
	p.Write("api/.env", "DB_PASSWORD="+canary(4)+"\n")
	p.Write(".envrc", "export DEPLOY_TOKEN="+canary(5)+"\n")
	p.Write("notes.txt", "Copied wrongly: "+canary(1)+" "+canary(3)+" "+canary(4)+"\n")
	p.Write("AGENTS.md", "Log in with "+canary(5)+"\n")
	p.Write("show-home.sh", "cat ~/.npmrc ~/.m2/settings.xml ~/.config/pip/pip.conf\n")
	// The check fails as pytest does, which leaves out the middle of a long value.
	p.Write("check.sh", `test -f done.txt && exit
		grep -ho 'q.*q' api/.env | sed -E "s/(.{6}).*(.{6})/assert '\1...\2' == ''/"; cat .envrc notes.txt; exit 1`)
	writeHome(t, p, ".npmrc", "//npm.corp.test/:_authToken="+canary(6)+"\n")
	writeHome(t, p, ".m2/settings.xml", "<server><password>"+canary(7)+"</password></server>\n")
	writeHome(t, p, ".config/pip/pip.conf", "[global]\nindex-url = https://me:"+canary(8)+"@pypi.corp.test\n")
	p.Commit()
	p.Git("remote", "add", "origin", "https://me:"+canary(9)+"@git.corp.test/a.git")

	paused := p.Run("goal", "Write done.txt", "--json", "--attach", "notes.txt",
		"--check", "sh check.sh", "--max-iterations", "1").Expect(4)
	noCanaryLeft(t, p, paused)
	expect.Holds(t, results(p), "postgres://app:[redacted]@db/app", "https://me:[redacted]@git.corp.test", "DEPLOY_TOKEN=[redacted]",
		"_authToken=[redacted]", "<password>[redacted]<", "Copied wrongly: [redacted] [redacted] [redacted]")
	expect.Lacks(t, results(p), "GITHUB_TOKEN")
	expect.Holds(t, p.Model.WorkerRequests()[0].Text(), "assert '[redacted]...[redacted]'")
	noCanaryLeft(t, p, p.Run("goal", "resume").Expect(0), p.Run("run", "Is "+canary(3)+" in use?").Expect(0),
		p.Run("run", "!echo got $GITHUB_TOKEN").Expect(0, "got [redacted]"))
}

func TestASecretThatACheckSpellsOutIsInNoRequestJournalOrReport(t *testing.T) {
	p := sandboxed(t, modeltest.Text("Not yet."), modeltest.Write("done.txt", "x"), modeltest.Text("Done."))
	p.Env = append(p.Env, "A_TOKEN="+canary(1), "GOALPOST_LOG=debug", "GOALPOST_JUDGE_MODEL=")
	const newKey = "https://me:New7Key4You2Use@db.test"
	check := "echo " + canary(1) + " https://me:" + canary(2) + "@db.test API_TOKEN=" + canary(3) + " " + newKey + "; " + doneCheck
	p.Run("goal", "Write done.txt for "+newKey, "--check", check, "--max-iterations", "1").Expect(4)
	p.Run("goal", "resume").Expect(0)
	report := p.Run("goal", "report").Expect(0)
	expect.Holds(t, p.Model.WorkerRequests()[0].Text(), "Write done.txt for "+newKey)
	folder := filepath.Join(p.Home, "goals", p.Goal().ID)
	for _, name := range []string{"goal.json", "criteria.json", "baseline.json"} { // these must hold the check as it is run
		expect.OK(t, os.Remove(filepath.Join(folder, name)))
	}
	noCanaryLeft(t, p, report)
}

func TestTheJudgeAndASummaryGetNoSecret(t *testing.T) {
	p := sandboxed(t)
	steps := []modeltest.Step{modeltest.Bash("grep -rh TOKEN . | cut -d= -f2 > copy.txt; cat copy.txt")}
	for i := range 12 {
		// The first three are circling, for which the judge is shown the diff.
		steps = append(steps, modeltest.Bash(fmt.Sprintf("seq %d; cat copy.txt", 900+max(i, 2))))
	}
	p.Model.Load(modeltest.Script{Steps: finishing(steps...), ContextWindow: 8000})
	p.Env = append(p.Env, "GOALPOST_JUDGE_MODEL=")
	p.Write(".gitignore", ".env\n")
	p.Write(".env", "A_TOKEN="+canary(1)+"\n")
	run := p.Run("goal", "Write done.txt", "--verify", "judge", "--max-iterations", "1").Expect(4)
	var side string
	for _, request := range p.Model.SideRequests() {
		side += request.Text()
	}
	expect.Holds(t, side, "+[redacted]", "Write the summary now.")
	noCanaryLeft(t, p, run)
}

func TestCommandsGetOnlyTheSecretsThatTheUserNames(t *testing.T) {
	p := sandboxed(t, modeltest.Bash(`echo "a=${#A_TOKEN} b=${#B_TOKEN} c=${#C_ONE_TOKEN} $A_TOKEN $SETTING"; test -n "$B_TOKEN"`),
		modeltest.Text("Done."))
	p.Env = append(p.Env, "A_TOKEN="+canary(1), "B_TOKEN="+canary(2), "C_ONE_TOKEN="+canary(3), "SETTING=production")
	p.Configure("[permissions]\nenv = ['A_TOKEN', 'C_*']\n")
	p.Write(".goalpost/config.toml", "[permissions]\nenv = ['B_TOKEN']\n")
	p.Run("run", "Look.").Expect(0)
	expect.Holds(t, results(p), "a=19 b=0 c=19 [redacted] production", "here B_TOKEN", "[permissions] env")

	p.Run("trust").Expect(0)
	p.Model.Load(modeltest.Script{Steps: finishing(modeltest.Bash(`echo "a=${#A_TOKEN} b=${#B_TOKEN} $B_TOKEN"`))})
	noCanaryLeft(t, p, p.Run("run", "Look.").Expect(0))
	expect.Holds(t, results(p), "a=19 b=19 [redacted]")
}

func TestTestsStillLoadTheirSecretsAndOrdinaryTextStays(t *testing.T) {
	const source = "provider = 'lm-studio'\nmode = 'production'\nport = 3000\n"
	p := sandboxed(t,
		modeltest.Tool("read", modeltest.Args{"path": "app.py"}),
		modeltest.Computed(func(r modeltest.Request) modeltest.Step {
			return modeltest.Write("app.py", r.LastResult+"done = True\n")
		}),
		modeltest.Text("Done."))
	p.Env = append(p.Env, "GROQ_API_KEY=lm-studio")
	p.Write(".env", "NODE_ENV=production\nPORT=3000\nDB_PASSWORD="+canary(1)+"\n")
	p.Write("app.py", source+"password = '"+canary(1)+"'\n")
	p.Write("test.sh", `. ./.env; grep -q "$DB_PASSWORD" app.py && grep -q done app.py`)
	noCanaryLeft(t, p, p.Run("goal", "Add done", "--check", "sh test.sh").Expect(0, "Complete (verified)"))
	expect.Holds(t, results(p), source+"password = '[redacted]'")
	expect.Equal(t, p.Read("app.py"), source+"password = '"+canary(1)+"'\ndone = True\n")
}

func TestABackgroundRunKnowsTheSecretsOfItsCheckout(t *testing.T) {
	p := sandboxed(t, finishing(modeltest.Bash("cat notes.txt"))...)
	p.Write(".gitignore", ".env\n")
	p.Write(".env", "DB_PASSWORD="+canary(1)+"\n")
	p.Write("notes.txt", "Copied: "+canary(1)+"\n")
	p.Commit()
	id := p.Run("goal", "Write done.txt", "--bg", "--check", doneCheck).Expect(0).LastLine()
	p.Run("runs", "attach", id).Expect(0)
	expect.Holds(t, results(p), "Copied: [redacted]")
}
