package sessions

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"goalpost/internal/guard/network"
	"goalpost/internal/guard/permit"
	"goalpost/protocol"
)

// maxHostWarnings bounds the refused hosts that the user is told of. Each command's output names its own.
const maxHostWarnings = 10

var errHostRefused = errors.New("the user refused it")

// hostJudge applies the permission rules to the hosts that commands reach. It implements network.Judge.
//
// A refusal does not count against the goal: many programs try a host that they can do without.
type hostJudge struct {
	tools *toolset
	// asking admits one question at a time, so that many connections to a host ask once.
	asking chan struct{}

	mu              sync.Mutex
	refused, warned map[string]bool
}

func newHostJudge(tools *toolset) *hostJudge {
	return &hostJudge{tools: tools, asking: make(chan struct{}, 1), refused: map[string]bool{}, warned: map[string]bool{}}
}

func (j *hostJudge) Decide(host string, registry bool) error {
	decision := j.tools.policy.DecideHost(host, registry)
	j.mu.Lock()
	defer j.mu.Unlock()
	switch {
	case decision.Effect == permit.Allow:
		return nil
	case decision.Effect == permit.Deny:
		return errors.New(decision.Reason)
	case j.tools.s.host.Client.Unattended:
		return errors.New(decision.Reason + ", and nobody is there to ask")
	case j.refused[host]:
		return errHostRefused
	}
	return network.ErrUndecided
}

func (j *hostJudge) Ask(ctx context.Context, host string) error {
	select {
	case j.asking <- struct{}{}:
		defer func() { <-j.asking }()
	case <-ctx.Done():
		return network.ErrUndecided
	}
	if err := j.Decide(host, false); !errors.Is(err, network.ErrUndecided) {
		return err
	}
	// A background command may connect while the session has nothing else to do.
	release, err := j.tools.s.Own()
	if err != nil {
		return fmt.Errorf("the user cannot be asked: %w", err)
	}
	defer release()
	decision := j.tools.policy.DecideHost(host, false)
	answer, err := j.tools.s.Prompts.ask(ctx, protocol.Prompt{
		Kind:    protocol.PromptPermission,
		Text:    j.tools.redact(fmt.Sprintf("Allow commands to reach %s? It needs your permission: %s.", host, decision.Reason)),
		Detail:  j.tools.redact(fmt.Sprintf("network(%s)", host)),
		Choices: []protocol.Choice{{ID: choiceSession, Label: "Allow for this session"}, {ID: choiceRefuse, Label: "Refuse"}},
	})
	switch {
	case err != nil:
		return errors.New("the command ended before the user had answered")
	case answer.Choice == choiceSession:
		j.tools.grant(decision.Rules)
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.refused[host] = true
	return errHostRefused
}

func (j *hostJudge) Refused(host, message string) {
	j.mu.Lock()
	news := !j.warned[host] && !j.refused[host] && len(j.warned) < maxHostWarnings
	if news {
		j.warned[host] = true
	}
	j.mu.Unlock()
	if news {
		_ = j.tools.s.owning(func() error { // the command's output says it too
			j.tools.s.conversation.Say(protocol.ItemWarning, "%s.", j.tools.redact(message))
			return nil
		})
	}
}
