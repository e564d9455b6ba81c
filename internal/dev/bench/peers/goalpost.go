package main

import (
	"context"

	"goalpost/internal/dev/bench/rig"
	"goalpost/internal/rpc/client"
	"goalpost/protocol"
)

func goalpost(binary string) contender {
	return contender{
		name:      "goalpost",
		configure: (*rig.Site).SetUpGoalpost,
		start:     func(ctx context.Context, site *rig.Site) agent { return goalpostAgent{site.Serve(ctx, binary)} },
		shell:     rig.Bash, read: rig.Read, edit: rig.Edit,
		complete: []rig.Step{{Tool: "goal_report", Arguments: rig.Args{"status": "complete", "reason": "done"}}},
	}
}

type goalpostAgent struct{ *rig.Server }

// openSession has nothing to do: starting a goal makes its session, and is timed with that.
func (goalpostAgent) openSession(context.Context) {}

// startGoal takes the worker's word for completion, as the peers do.
func (g goalpostAgent) startGoal(ctx context.Context) {
	rig.Must(client.Call(ctx, g.Client, protocol.GoalStart, protocol.StartParams{Objective: objective, Verify: protocol.VerifyReport}))
}

func (g goalpostAgent) awaitEnd(ctx context.Context) { g.AwaitComplete(ctx) }
