package sessions

import (
	"context"
	"errors"
	"fmt"

	"goalpost/internal/goal"
	"goalpost/internal/guard/permit"
	"goalpost/internal/guard/shell"
	"goalpost/internal/text/plaintext"
	"goalpost/internal/worker"
	"goalpost/protocol"
)

// The choices of a permission prompt.
const (
	choiceOnce    = "once"
	choiceSession = "session"
	choiceRefuse  = "refuse"
)

// refusal is the error of an action that was not permitted.
type refusal struct {
	byUser bool
	why    string
}

func (r *refusal) Error() string { return worker.ErrRefused.Error() + ": " + r.why }
func (r *refusal) Unwrap() error { return worker.ErrRefused }

// authorize applies the permission rules to a tool call or a check, asking the user if need be.
func (t *toolset) authorize(ctx context.Context, request permit.Request, readable []string) error {
	decision := t.policy.Decide(request, readable)
	switch {
	case decision.Effect == permit.Allow:
		return nil
	case decision.Effect == permit.Deny:
		return &refusal{why: decision.Reason}
	case t.s.host.Client.Unattended:
		return &refusal{why: decision.Reason + ", and nobody is there to ask"}
	}
	choices := []protocol.Choice{{ID: choiceOnce, Label: "Allow once"}}
	if len(decision.Rules) > 0 {
		choices = append(choices, protocol.Choice{ID: choiceSession, Label: "Allow for this session"})
	}
	answer, err := t.s.Prompts.ask(ctx, protocol.Prompt{
		Kind: protocol.PromptPermission, Text: fmt.Sprintf("Allow %s? It needs your permission: %s.", request.Tool, decision.Reason),
		Detail:  t.redact(plaintext.Reveal(request.Command + request.Path)),
		Choices: append(choices, protocol.Choice{ID: choiceRefuse, Label: "Refuse"}),
	})
	switch {
	case err != nil:
		return err
	case answer.Choice == choiceRefuse:
		return &refusal{byUser: true, why: "the user refused it"}
	case answer.Choice == choiceSession:
		t.grant(decision.Rules)
	}
	return nil
}

// grant allows what a decision asked about for the rest of the session.
func (t *toolset) grant(rules []string) {
	t.policy.Grant(rules)
	t.s.locked(func() {
		t.s.stored.Grants = append(t.s.stored.Grants, rules...)
		t.s.stored.saveLater()
	})
}

// Authorize implements worker.Guard.
func (t *turn) Authorize(ctx context.Context, request permit.Request) error {
	s := t.s
	t.tools.tree.GiveWay()
	if err := t.forbids(request); err != nil {
		return err
	}
	ctx, cancel := t.untilHalted(ctx)
	defer cancel()
	err := t.tools.authorize(ctx, request, t.readable)
	if err == nil {
		return t.forbids(request) // the user may have begun to type in the file meanwhile
	}
	refused, isRefusal := errors.AsType[*refusal](err)
	if !isRefusal {
		return errors.New("the turn ended before this was allowed, so it did not run")
	}
	call := t.tools.redact(plaintext.Line(request.Tool+" "+request.Command+request.Path, 200))
	what := fmt.Sprintf("`%s` was not permitted: %s.", call, refused.why)
	s.locked(func() { t.tell(goal.Refused{ByUser: refused.byUser, What: what}) })
	if refused.byUser {
		t.halt()
	}
	return err
}

// forbids returns what stands in the way of a call whatever the permissions say. It does not count as a refusal.
func (t *turn) forbids(request permit.Request) error {
	writes := request.Tool == "write" || request.Tool == "edit"
	if t.mode == worker.Draft {
		_, noSandbox := shell.SandboxAvailable()
		unconfined := request.Unsandboxed || request.External || noSandbox != nil
		if writes || request.Command != "" && unconfined && !permit.ReadOnly(request.Command) {
			return &refusal{why: "the project is read-only until the criteria are approved. " +
				"Propose them with goal_criteria, with any scripts in its files"}
		}
	}
	if writes && t.s.host.Unsaved(t.s.Root)(request.Path) {
		return &refusal{why: request.Path + " has unsaved changes in the user's editor. Leave it alone until they have saved it"}
	}
	return nil
}
