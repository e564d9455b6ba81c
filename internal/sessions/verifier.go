package sessions

import (
	"context"
	"fmt"
	"path/filepath"

	"goalpost/internal/goal"
	"goalpost/internal/guard/permit"
	"goalpost/internal/guard/shell"
	"goalpost/internal/proof/verify"
	"goalpost/protocol"
)

// verifierFor returns the verifier of a goal.
func (s *Session) verifierFor(k *kit, state *goal.State) *verify.Verifier {
	if key := fmt.Sprint(state.ID, state.Limits.CheckTimeoutSeconds, state.Limits.MaxMinutes); k.verifier == nil || k.verifies != key {
		k.verifier, k.verifies = verify.New(s.verifyOptions(k, s.host.Home.GoalDir(state.ID), state.Limits)), key
	}
	return k.verifier
}

func (s *Session) verifyOptions(k *kit, dir string, limits protocol.Limits) verify.Options {
	return verify.Options{
		Root: s.Root, GoalDir: dir, TrialDir: filepath.Join(s.host.Home.ProjectDir(s.Project), "trials"), Tree: k.tree, Shell: k.shell,
		Timeout: seconds(limits.CheckTimeoutSeconds), SuiteTimeout: seconds(limits.MaxMinutes * 60),
		ProjectChecks: k.cfg.Verify.Checks, Reports: k.cfg.Verify.Reports,
		Authorize: func(ctx context.Context, command shell.Command) error {
			return s.authorize(ctx, k, permit.Request{Tool: "bash", Command: command.Script}, command.Readable)
		},
	}
}
