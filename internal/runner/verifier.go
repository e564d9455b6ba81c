package runner

import (
	"context"
	"fmt"

	"goalpost/internal/goal"
	"goalpost/internal/permit"
	"goalpost/internal/shell"
	"goalpost/internal/verify"
)

// verifierFor returns the verifier of a goal.
func (s *Session) verifierFor(k *kit, state *goal.State) *verify.Verifier {
	if key := fmt.Sprint(state.ID, state.Limits.CheckTimeoutSeconds); k.verifier == nil || k.verifies != key {
		k.verifies = key
		k.verifier = verify.New(verify.Options{
			Root: s.Root, GoalDir: s.host.Home.GoalDir(state.ID), Tree: k.tree, Shell: k.shell,
			Timeout: seconds(state.Limits.CheckTimeoutSeconds), ProjectChecks: k.cfg.Verify.Checks,
			Exec: func(ctx context.Context, command shell.Command) (shell.Result, error) {
				if err := s.authorize(ctx, k, permit.Request{Tool: "bash", Command: command.Script}, command.Readable); err != nil {
					return shell.Result{}, err
				}
				return k.shell.Run(ctx, command)
			},
		})
	}
	return k.verifier
}
