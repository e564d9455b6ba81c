package main

import (
	"context"
	"path/filepath"

	"goalpost/internal/dev/bench/rig"
)

// pi has no goals, sandbox or checkpoints. Its goal is one prompt.
func pi(modules string) contender {
	return contender{
		name: "pi",
		configure: func(site *rig.Site) {
			site.Env = append(site.Env, "PI_OFFLINE=1", "PI_SKIP_VERSION_CHECK=1", "PI_TELEMETRY=0")
			site.Write(".pi/agent/models.json", rig.JSON(rig.Args{"providers": rig.Args{"scripted": rig.Args{
				"api": "openai-completions", "baseUrl": site.Model.URL, "apiKey": "scripted",
				"models": []rig.Args{{"id": "scripted", "contextWindow": 1_000_000}},
			}}}))
		},
		start: func(ctx context.Context, site *rig.Site) agent {
			program := filepath.Join(modules, "@mariozechner/pi-coding-agent/dist/cli.js")
			l := startLines(site, "node", program, "--mode", "rpc", "--provider", "scripted", "--model", "scripted")
			l.ask(ctx, rig.Args{"type": "get_state"})
			return piAgent{l}
		},
		shell: rig.Bash, read: rig.Read,
		edit: func(done int) rig.Step {
			change := rig.Args{"oldText": rig.NoteText(done), "newText": rig.NoteText(done + 1)}
			return rig.Step{Tool: "edit", Arguments: rig.Args{"path": rig.Note, "edits": []rig.Args{change}}}
		},
	}
}

type piAgent struct{ *lines }

func (piAgent) openSession(context.Context) {}

func (p piAgent) startGoal(ctx context.Context) {
	p.ask(ctx, rig.Args{"type": "prompt", "message": objective})
}

func (p piAgent) awaitEnd(ctx context.Context) {
	p.await(ctx, "type", "agent_end")
}
