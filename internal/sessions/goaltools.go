package sessions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.uber.org/zap"

	"goalpost/internal/goal"
	"goalpost/internal/goal/frame"
	"goalpost/internal/proof/verify"
	"goalpost/internal/sessions/brief"
	"goalpost/internal/sessions/conversation"
	"goalpost/internal/text/describe"
	"goalpost/internal/text/plaintext"
	"goalpost/internal/worker"
	"goalpost/protocol"
)

// The methods here implement worker.Supervisor. Their errors are messages for the model.

func (t *turn) Steering() string {
	t.awaitOffer()
	t.mu.Lock()
	defer t.mu.Unlock()
	notes := t.steering
	t.steering = nil
	// It follows the first step, so that the first request is always the same, and is no use after the proposal.
	if len(t.work.Actions) > 0 && t.proposal == nil {
		notes, t.aboutSuite = append(notes, t.aboutSuite...), nil
	}
	return strings.Join(notes, "\n\n")
}

func (t *turn) Recap() string {
	situation, err := t.situation(false)
	if err != nil {
		t.s.log.Warn("the recap has no progress log", zap.Error(err))
	}
	return brief.Recap(situation)
}

func (t *turn) Propose(proposal protocol.Proposal) (string, error) {
	state := t.goal()
	switch {
	case t.mode == worker.Chat:
		return "", errors.New("no goal is being drafted: only the user can start one")
	case t.mode == worker.Work && state != nil && state.Heard == "": // only the user's words can call for more criteria
		return "", errors.New(`the criteria are locked. If one is wrong, end your turn with a line "CRITERIA PROBLEM: <why>"`)
	}
	if err := verify.ValidateProposal(proposal); err != nil {
		return "", err
	}
	if state == nil || !state.Awaits(t.serial) || t.mode == worker.Work && state.Verify != protocol.VerifyCriteria {
		return "", errors.New("the goal takes no criteria now")
	}
	if err := cmp.Or(state.CheckProposal(proposal), verify.Occupied(t.s.Root, proposal, placedTests(state))); err != nil {
		return "", err
	}
	t.locked(func() { t.proposal = &proposal })
	return "Recorded. End your turn now: the work begins after approval.", nil
}

func (t *turn) Report(status, reason string) (string, error) {
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	if !t.current() {
		return "", errors.New("no goal is active, so there is nothing to report on: answer the user instead")
	}
	if err := t.s.Driver.apply(goal.Reported{Status: status, Reason: t.tools.redact(reason)}); err != nil {
		return "", err
	}
	return "Recorded. End your turn with a short summary.", nil
}

func (t *turn) Todo(changes []frame.TodoChange) (string, error) {
	s := t.s
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.conversation.Branch().Frame
	next, err := now.WithTodos(changes, criteriaIn(now, s.Driver.state))
	if err != nil {
		return "", err
	}
	s.conversation.Reframe(func(frame.Frame) frame.Frame { return next })
	s.stored.saveLater()
	if open := next.Open(); len(open) > 0 {
		return "Open:\n" + strings.Join(open, "\n"), nil
	}
	return fmt.Sprintf("Nothing is open; %s done.", describe.Count(next.Closed(), "item")), nil
}

func (t *turn) Ask(ctx context.Context, question string) (string, error) {
	if t.mode != worker.Chat || t.s.host.Client.Unattended {
		return "", errors.New("nobody can be asked now: make the safe, reversible choice yourself, and say which you made")
	}
	ctx, cancel := t.untilHalted(ctx)
	defer cancel()
	_, err := t.s.Prompts.ask(ctx, protocol.Prompt{
		Kind: protocol.PromptQuestion, Text: plaintext.Clip(plaintext.Clean(question), 4000), AcceptsText: true,
	})
	if err != nil {
		return "", errors.New("the question was not answered")
	}
	if waiting := t.s.conversation.Waiting(); slices.ContainsFunc(waiting, func(m conversation.Message) bool { return m.Attachments != nil }) {
		return "The user's answer follows.", nil // a result cannot carry attachments
	}
	answer, _ := t.takeMessages(brief.AsAnswer)
	return answer, nil
}
