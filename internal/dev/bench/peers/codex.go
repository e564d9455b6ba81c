package main

import (
	"context"
	"fmt"
	"path/filepath"

	"goalpost/internal/dev/bench/rig"
)

// codexConfig keeps Codex's sandbox on, and turns off all that would reach for the network.
const codexConfig = `model = "gpt-5.5"
model_provider = "scripted"
sandbox_mode = "workspace-write"
approval_policy = "never"
cli_auth_credentials_store = "file"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"

[model_providers.scripted]
name = "scripted"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
base_url = %q

[features]
api_key_model_discovery = false
apps = false
daemon_auto_start = false
daemon_updates = false
in_app_updates = false
model_catalog_lookup = false
plugins = false
remote_plugin = false
system_proxy_fallback = false
tool_suggest = false
`

func codex(modules string) contender {
	shell := func(command string) rig.Step {
		return rig.Step{Tool: "exec_command", Arguments: rig.Args{"cmd": command}}
	}
	return contender{
		name: "codex",
		configure: func(site *rig.Site) {
			site.Env = append(site.Env, "SCRIPTED_KEY=scripted")
			site.Write(".codex/config.toml", fmt.Sprintf(codexConfig, site.Model.URL))
		},
		start: func(ctx context.Context, site *rig.Site) agent { return startCodex(ctx, site, modules) },
		shell: shell,
		read:  func(path string) rig.Step { return shell("cat " + path) },
		edit: func(done int) rig.Step {
			return rig.Step{Tool: "apply_patch", Arguments: fmt.Sprintf(
				"*** Begin Patch\n*** Update File: %s\n@@\n-%s\n+%s\n*** End Patch\n", rig.Note, rig.NoteText(done), rig.NoteText(done+1))}
		},
		complete: []rig.Step{{Namespace: "goals", Tool: "update_goal", Arguments: rig.Args{"status": "complete"}}, {Text: "Done."}},
	}
}

type codexAgent struct {
	*lines
	project, thread string
}

// startCodex runs the native program, so that the time and memory of its Node launcher do not count.
func startCodex(ctx context.Context, site *rig.Site, modules string) agent {
	programs, _ := filepath.Glob(filepath.Join(modules, "@openai/codex-linux-*/vendor/*/bin/codex"))
	rig.Require(len(programs) > 0, "%s has no Codex for Linux", modules)
	l := startLines(site, programs[0], "app-server")
	client := rig.Args{"clientInfo": rig.Args{"name": "bench", "version": "1"}}
	l.ask(ctx, rig.Args{"method": "initialize", "params": client})
	l.send(rig.Args{"method": "initialized"})
	return &codexAgent{lines: l, project: site.Project}
}

func (c *codexAgent) openSession(ctx context.Context) {
	answer := c.ask(ctx, rig.Args{"method": "thread/start", "params": rig.Args{"cwd": c.project}})
	c.thread = answer.Get("result.thread.id").Str
}

func (c *codexAgent) startGoal(ctx context.Context) {
	goal := rig.Args{"threadId": c.thread, "objective": objective, "origin": "user"}
	c.ask(ctx, rig.Args{"method": "thread/goal/set", "params": goal})
}

func (c *codexAgent) awaitEnd(ctx context.Context) {
	c.await(ctx, "params.goal.status", "complete")
	c.await(ctx, "method", "turn/completed")
}
