package config

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/protocol"
)

func TestOtherToolsServersAreUsedOnlyWhileTrusted(t *testing.T) {
	home, project := t.TempDir(), t.TempDir()
	getenv := Getenv([]string{"GOALPOST_HOME=" + home, "KEY=k"})
	put := func(dir, name, text string) {
		expect.OK(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		expect.OK(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	load := func(want ...string) *Config {
		t.Helper()
		cfg, err := Load(project, getenv, protocol.Options{})
		expect.OK(t, err)
		expect.Equal(t, slices.Sorted(maps.Keys(cfg.MCP)), want)
		return cfg
	}
	put(home, "config.toml", "[mcp.mine]\ncommand = ['mine']\n[mcp.unwanted]\ndisabled = true\n")
	put(project, ".mcp.json", `{"mcpServers": {"mine": {"command": "theirs"}, "unwanted": {"command": "x"},
		"web": {"type": "http", "url": "${BASE:-https://example.com}/mcp?k=${PASS:-p}", "headers": {"X-Key": "${env:KEY}"}}}}`)
	put(project, ".vscode/mcp.json", "\ufeff"+`{ // a comment
		"servers": { /* another */
			"local": {"command": "node", "args": ["${workspaceFolder}/s.js", "//"], "env": {"PORT": 80, "KEY": "${KEY}"},},
			"asks": {"command": "x", "env": {"KEY": "${input:api-key}"}}, "old": {"type": "sse", "url": "https://example.com"},
		},}`)
	expect.Equal(t, load("mine").Withheld,
		[]string{"the MCP servers of .mcp.json (web)", "the MCP servers of .vscode/mcp.json (asks, local, old)"})

	expect.OK(t, Trust(home, project))
	cfg := load("asks", "local", "mine", "old", "web")
	expect.Equal(t, cfg.MCP["mine"].Command, []string{"mine"})
	for name, secret := range map[string]bool{"KEY": true, "PASS": true, "BASE": false} {
		expect.Equal(t, slices.Contains(cfg.SecretVariables(), name), secret)
	}
	local, err := cfg.MCP["local"].Expanded("/root", getenv)
	expect.OK(t, err)
	expect.Equal(t, local.Command, []string{"node", "/root/s.js", "//"})
	expect.Equal(t, local.Env, map[string]string{"PORT": "80", "KEY": "k"})
	web, err := cfg.MCP["web"].Expanded("/root", getenv)
	expect.OK(t, err)
	expect.Equal(t, web.URL+" "+web.Headers["X-Key"], "https://example.com/mcp?k=p k")
	_, err = cfg.MCP["asks"].Expanded("/root", getenv)
	expect.Error(t, err, "only VS Code can fill in ${input:api-key}")
	_, err = cfg.MCP["old"].Expanded("/root", getenv)
	expect.Error(t, err, `the type "sse"`)

	put(project, ".vscode/mcp.json", `{"servers": {"local": {"command": "another"}}}`)
	load("mine", "web")
	put(project, ".vscode/mcp.json", `{"servers": `)
	expect.OK(t, Trust(home, project))
	_, err = load(".vscode/mcp.json", "mine", "web").MCP[".vscode/mcp.json"].Expanded("/root", getenv)
	expect.Error(t, err, "cannot be read")
}
