package judge

import (
	"fmt"
	"slices"
	"strings"

	"goalpost/internal/goal"
	"goalpost/internal/guard/permit"
	"goalpost/internal/text/plaintext"
	"goalpost/internal/worker"
	"goalpost/protocol"
)

// driftBytes is as much of one call's arguments as is read for drift.
const driftBytes = 1000

// MayDrift reports whether an action can be unrelated work or break a constraint. Looking around is neither.
func MayDrift(action worker.Action) bool {
	if action.Tool == "bash" {
		return action.Command != "" && !permit.ReadOnly(action.Command)
	}
	return !slices.Contains([]string{"read", "search", "fetch", "todo", "question", "goal_criteria", "goal_report"}, action.Tool)
}

// Drift asks whether the latest actions have left the task. It shows what each edit or command was.
func Drift(task protocol.Frame, actions []worker.Action) Question {
	var list strings.Builder
	actions = slices.DeleteFunc(slices.Clone(actions), func(action worker.Action) bool { return !MayDrift(action) })
	for _, action := range actions[max(len(actions)-goal.DriftInterval, 0):] {
		fmt.Fprintf(&list, "%s  %s\n", listActions([]worker.Action{action}), plaintext.Clip(action.Arguments, driftBytes))
	}
	task.Goal = plaintext.Clip(task.Goal, textBytes)
	return Question{
		name: "turn.drift", answers: []string{"on_course", Drifting},
		evidence: append(taskEvidence(task), exhibit{
			"latest actions, each with its arguments; those that only read are left out", list.String(), 2 * textBytes,
		}),
	}
}
