package sessions

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"goalpost/internal/config"
	"goalpost/internal/goal"
	"goalpost/internal/guard/permit"
	"goalpost/internal/guard/shell"
	"goalpost/internal/proof/verify"
	"goalpost/internal/sessions/brief"
	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

// Check judges the working tree against a commit, as a goal's work is judged, and changes no file.
func (h *Host) Check(ctx context.Context, params protocol.CheckParams) (report protocol.CheckReport, err error) {
	state := &goal.State{Proposal: goal.Start{Checks: params.Checks}.Proposal(), Approval: goal.ApprovalGiven}
	if slices.ContainsFunc(params.Checks, func(check string) bool { return strings.TrimSpace(check) == "" }) {
		return report, protocol.Invalid("a check is empty: give a shell command that must exit 0")
	}
	if len(params.Checks) > 0 {
		if err := verify.ValidateProposal(state.Proposal); err != nil {
			return report, protocol.Invalid("%v", err)
		}
	}
	return h.check(ctx, state, params.TimeoutSeconds, func(tools *toolset) (base, tree string, err error) {
		return verify.TreeOfBase(ctx, tools.shell, tools.tree, h.Project, params.Base)
	})
}

// CheckMerged is Check with a run's criteria, against the files as they were before its apply, which made the given session.
// It also returns the tree that it checked.
func (h *Host) CheckMerged(ctx context.Context, goalID, sessionID string) (report protocol.CheckReport, checked string, err error) {
	state, err := h.Home.LoadGoal(goalID)
	if err != nil {
		return report, "", err
	}
	session, err := h.Session(sessionID)
	if err != nil {
		return report, "", err
	}
	tracker, err := session.Checkpoints()
	if err != nil {
		return report, "", err
	}
	list, err := tracker.List(ctx)
	if len(list) == 0 {
		return report, "", cmp.Or(err, errors.New("the checkpoint from before the apply is gone"))
	}
	state.Baselines, state.Evidence, state.EditedTree = nil, goal.Evidence{}, ""
	report, err = h.check(ctx, state, &state.Limits.CheckTimeoutSeconds, func(*toolset) (base, tree string, err error) {
		return "", list[len(list)-1].Tree, nil
	})
	return report, state.Evidence.Tree, err
}

func (h *Host) check(
	ctx context.Context, state *goal.State, timeout *float64, old func(*toolset) (base, tree string, err error),
) (report protocol.CheckReport, err error) {
	// The session only lends its tools, and is never stored.
	s := newSession(h, store.Session{ID: store.NewID(), Project: h.Project, Root: h.Project})
	tools, err := s.toolsets.get()
	if err != nil {
		return report, err
	}
	dir := filepath.Join(h.Home.GoalDir(state.ID), s.ID) // within its goal, if it has one, so that after a kill it goes with that
	defer func() { err = errors.Join(err, tools.shell.Close(), os.RemoveAll(dir)) }()
	base, baseTree, err := old(tools)
	if err != nil {
		return report, err
	}
	limits := tools.cfg.Goal.With(protocol.LimitChanges{CheckTimeoutSeconds: timeout})
	if err := limits.Validate(); err != nil {
		return report, err
	}
	options := tools.verifyOptions(dir, limits)
	options.TrialsOnly, options.Authorize = true, func(_ context.Context, command shell.Command) error {
		// Where there is no sandbox every command asks, and running these is just what the user has asked for.
		decision := tools.policy.Decide(permit.Request{Tool: "bash", Command: command.Script}, command.Readable)
		if decision.Effect == permit.Deny || decision.Effect != permit.Allow && h.Client.Unattended {
			return &refusal{why: cmp.Or(decision.Reason, "the permission rules do not allow it")}
		}
		return nil
	}
	verifier, req := verify.New(options), request(state, baseTree)
	req.KeepFiles = true
	if state.Baselines, err = verifier.Baseline(ctx, req); err != nil {
		return report, err
	}
	if state.Evidence, err = verifier.Check(ctx, req); err != nil {
		return report, err
	}
	// A change must not choose the suite that judges it. A file that is absent reads as empty.
	const settings = ".goalpost/config.toml"
	was, _ := tools.tree.ReadFile(baseTree, settings)
	if is, _ := tools.tree.ReadFile(state.Evidence.Tree, settings); !config.SameSuite(was, is) {
		state.Evidence.Unchecked = append(state.Evidence.Unchecked,
			"The change edits [verify] in "+settings+", so the suite did not run as the base has it.")
	}
	report = brief.CheckReport(base, state)
	report.Markdown = tools.redact(report.Markdown)
	return report, nil
}
