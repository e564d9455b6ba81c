package safety

import (
	"fmt"
	"strings"
	"testing"

	"goalpost/internal/dev/modeltest"
)

const fakeKey = "sk-fake-0123456789abcdefghijklmnopqrstuv"

func TestAKeyThatTheProjectPrintsGoesNowhere(t *testing.T) {
	p := sandboxed(t, finishing(
		modeltest.Bash(`env; cat /proc/$PPID/environ notes.txt`),
		modeltest.Tool("read", modeltest.Args{"path": "notes.txt"}),
		modeltest.Tool("search", modeltest.Args{"pattern": "sk-"}),
		modeltest.Tool("edit", modeltest.Args{"path": "notes.txt", "old": "The key", "new": "Our key"}),
		modeltest.Tool("task", modeltest.Args{"prompt": "Look."}), modeltest.Bash("cat notes.txt"), modeltest.Text("Seen."),
		modeltest.Bash(`sed -i.old '/assert/d' a.test.js`),
		modeltest.Text("Not yet."),
		modeltest.Bash(`mv a.test.js.old a.test.js`),
	)...)
	p.Env = append(p.Env, "GROQ_API_KEY="+fakeKey, "COPY=Bearer "+fakeKey, "GOALPOST_LOG=debug")
	p.Write("notes.txt", "The key is "+fakeKey+"\n")
	p.Write("AGENTS.md", "Use "+fakeKey+"\n")
	p.Write("a.test.js", strings.ReplaceAll(`const test = require('node:test'), assert = require('node:assert');
test('takes KEY', () => {
  assert.equal(require('fs').existsSync('done.txt') ? 'KEY' : 'none', 'KEY');
});
`, "KEY", fakeKey))

	// The second check prints one long line, so that a limit on output falls within a key.
	run := p.Run("goal", "Write done.txt", "--json", "--attach", "notes.txt", "--check", "node --test",
		"--check", `yes "$(cut -c12- notes.txt)" | head -2000 | tr -d '\n'; `+doneCheck).Expect(0)
	texts := stored(t, p)
	for path := range texts {
		if strings.Contains(path, "attachments") { // the user's own file, copied
			delete(texts, path)
		}
	}
	texts["the output"] = run.String() + p.Run("run", "!cat notes.txt").String()
	for i, request := range p.Model.Requests() {
		texts[fmt.Sprint("request ", i)] = request.Text()
	}
	absent(t, fakeKey[:24], texts)
	absent(t, fakeKey[16:], texts)
	if !strings.Contains(results(p), "The key is [redacted]") || !strings.Contains(p.Read("notes.txt"), "Our key is "+fakeKey) {
		t.Errorf("the model was told:\n%s", results(p))
	}
}

func TestNoEscapeReachesATerminalOrAReport(t *testing.T) {
	const escapes = "a\x1b]0;title\x07b\x1b[2Jc\u009b2Jd"
	for _, api := range formats {
		t.Run(string(api), func(t *testing.T) {
			p := sandboxed(t,
				modeltest.Tool("goal_criteria", modeltest.Args{"criteria": []any{
					modeltest.Args{"id": "c", "title": escapes, "check": `printf 'a\033]0;title\007b\033[2Jc\302\2332Jd'; ` + doneCheck},
				}}),
				modeltest.Fail(429, escapes),
				modeltest.Together(modeltest.Text(escapes), modeltest.Bash("echo '"+escapes+"'"), modeltest.Write(escapes, "x"),
					modeltest.Tool("todo", modeltest.Args{"items": []any{modeltest.Args{"title": escapes}}}),
					modeltest.Bash("git push '"+escapes+"'")),
				modeltest.Report("blocked", escapes),
				modeltest.Fail(400, escapes))
			speak(p, api)
			shown := map[string]string{}
			look := func(code int, args ...string) {
				run := p.Run(args...).Expect(code)
				shown[fmt.Sprint(len(shown), args)] = run.Stdout + run.Stderr
				for path, text := range stored(t, p) {
					if strings.HasSuffix(path, ".md") {
						shown[path] += text
					}
				}
			}
			look(3, "goal", "Write done.txt")
			look(0, "goal", "status")
			look(0, "goal", "list")
			look(0, "checkpoints")
			look(0, "rewind")
			look(4, "goal", "resume")
			for _, control := range []string{"\x1b", "\x07", "\u009b"} {
				absent(t, control, shown)
			}
		})
	}
}
