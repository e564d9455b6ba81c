//go:build e2e

package e2e_test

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

// screen stands in for the user interface that headless Neovim lacks: it keeps what would be shown.
const screen = `
shown = {}
vim.notify = function(text) table.insert(shown, text) end
vim.ui.select = function(items, options, choose)
  table.insert(shown, options.prompt)
  pick = function(title) choose(vim.iter(items):find(function(item) return item.title == title end)) end
end
`

const (
	messages    = `table.concat(shown, '\n') .. vim.fn.execute('messages')`
	statusLine  = `vim.api.nvim_eval_statusline(vim.o.statusline, { maxwidth = 200 }).str`
	buffer      = `table.concat(vim.fn.getline(1, '$'), ' ')`
	diagnostics = `'[' .. vim.iter(vim.diagnostic.get(0)):map(function(d) return d.lnum + 1 .. ': ' .. d.message end):join(', ') .. ']'`
)

func TestAGoalInNeovimWithTheDocumentedConfiguration(t *testing.T) {
	t.Parallel()
	criteria := []protocol.CriterionSpec{{ID: "greets", Title: "It greets", Check: "./check.sh"}}
	p := e2e.New(t, modeltest.Script{Steps: []modeltest.Step{
		modeltest.Tool("goal_criteria", protocol.Proposal{Criteria: criteria}),
		modeltest.Write("notes.txt", "Not yet.\n"), modeltest.Text("Begun."),
		modeltest.Text("Thinking.").HeldAt("second turn"),
		modeltest.Tool("read", modeltest.Args{"path": "greeting.txt"}),
		modeltest.Write("greeting.txt", "one\nhello\n"), modeltest.Text("Mended."),
	}})
	p.Env = append(p.Env, "GOALPOST_JUDGE_MODEL=off")
	p.Write("greeting.txt", "one\ngoodbye\n")
	p.Write("check.sh", "#!/bin/sh\ngrep -q hello greeting.txt || { echo 'greeting.txt:2: there is no hello'; exit 1; }\n")
	nvim := startNeovim(t, p, "greeting.txt")

	nvim.command("Goal start Make it say 100% hello")
	nvim.await(messages, "It greets")
	nvim.eval(`pick('Approve')`)
	p.Model.WaitHeld(t, "second turn")
	nvim.await(statusLine, "goal 0/1 · iteration")
	nvim.await(diagnostics, "[2: there is no hello")

	nvim.command("Goal pause")
	nvim.await(messages, "Paused (user)")
	p.Model.Release("second turn")
	nvim.await(`'[' .. vim.g.goal .. ']'`, "[]")

	nvim.command("Goal resume")
	nvim.await(messages, "Complete (verified): Make it say 100% hello")
	nvim.await(diagnostics, "[]")
	nvim.await(buffer, "one hello")
	if goal := p.Goal(); goal.Proof != protocol.ProofVerified {
		t.Errorf("the command line sees %s", goal.Label)
	}

	nvim.command("Goal nonsense")
	nvim.await(messages, `there is no command "goalpost.nonsense"`)
}

type neovim struct {
	t               *testing.T
	p               *e2e.Project
	program, socket string
}

func startNeovim(t *testing.T, p *e2e.Project, file string) *neovim {
	page, err := os.ReadFile("../../../docs/lsp-editors.md")
	expect.OK(t, err)
	_, configuration, _ := strings.Cut(string(page), "```lua\n")
	configuration, _, _ = strings.Cut(configuration, "```")

	user := filepath.Dir(p.Home)
	initFile := filepath.Join(user, "init.lua")
	expect.OK(t, os.WriteFile(initFile, []byte(screen+configuration), 0o600))
	expect.OK(t, os.Symlink(e2e.Binary(t), filepath.Join(user, "goalpost")))

	n := &neovim{t: t, p: p, program: givenPath(t, "GOALPOST_NVIM"), socket: filepath.Join(user, "nvim")}
	editor := exec.Command(n.program, "--headless", "--listen", n.socket, "-n", "-u", initFile, file)
	editor.Dir, editor.Env = p.Dir, append(p.Env, "PATH="+user+string(os.PathListSeparator)+os.Getenv("PATH"))
	expect.OK(t, editor.Start())
	t.Cleanup(func() { _, _ = editor.Process.Kill(), editor.Wait() })
	p.Until("Neovim to listen", func() bool {
		_, err := os.Stat(n.socket)
		return err == nil
	})
	n.await("vim.v.vim_did_enter", "1")
	return n
}

// eval returns the value of a Lua expression.
func (n *neovim) eval(lua string) string {
	n.t.Helper()
	expression := "luaeval('" + strings.ReplaceAll(lua, "'", "''") + "')"
	return run(n.t, n.p.Dir, n.p.Env, n.program, "--headless", "--server", n.socket, "--remote-expr", expression)
}

func (n *neovim) command(line string) {
	n.t.Helper()
	n.eval("vim.cmd([[" + line + "]])")
}

func (n *neovim) await(lua, want string) {
	n.t.Helper()
	if !e2e.Poll(func() bool { return strings.Contains(n.eval(lua), want) }) {
		n.t.Fatalf("gave up waiting for %q in:\n%s\n--- messages\n%s", want, n.eval(lua), n.eval(messages))
	}
}
