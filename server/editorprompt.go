package server

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	lsp "go.lsp.dev/protocol"

	"goalpost/internal/describe"
	"goalpost/internal/plaintext"
	"goalpost/protocol"
)

// ask puts a prompt to a plain editor, once. The goal is nil for one of the session's prompts.
func (e *editor) ask(sessionID string, goal *protocol.Goal, prompt protocol.Prompt) {
	if e.asked[prompt.ID] {
		return
	}
	e.asked[prompt.ID] = true
	text := strings.TrimSpace(prompt.Text + "\n" + prompt.Detail)
	if prompt.Kind == protocol.PromptApproval {
		text = describe.Approval(goal) + "\n" + prompt.Text
	}
	if prompt.AcceptsText {
		text += "\nTo answer in words, use the command goalpost.answer."
	}
	if e.can.ShowMessage == nil || len(prompt.Choices) == 0 {
		e.message(lsp.MessageTypeWarning, text)
		return
	}
	request := lsp.ShowMessageRequestParams{Type: lsp.MessageTypeInfo, Message: "Goalpost: " + plaintext.Clean(text)}
	for _, choice := range prompt.Choices {
		request.Actions = append(request.Actions, lsp.MessageActionItem{Title: choice.Label})
	}
	go func() {
		ctx := e.s.outbox.ctx
		var picked lsp.MessageActionItem
		if _, err := e.s.conn.Call(ctx, lsp.MethodWindowShowMessageRequest, request, &picked); err != nil {
			return
		}
		// A dismissed prompt stays pending, and goalpost.answer settles it.
		if i := slices.IndexFunc(prompt.Choices, func(c protocol.Choice) bool { return c.Label == picked.Title }); i >= 0 {
			answer := protocol.AnswerParams{Target: protocol.Target{SessionID: sessionID}, PromptID: prompt.ID, Choice: prompt.Choices[i].ID}
			if err := e.s.settle(ctx, answer); err != nil {
				e.message(lsp.MessageTypeError, err.Error())
			}
		}
	}()
}

// settle answers whatever prompt is open in a session. A text that names a choice is that choice.
func (s *server) settle(ctx context.Context, answer protocol.AnswerParams) error {
	session, err := s.openSession(ctx, answer.Target)
	if session == nil {
		return cmp.Or(err, errNoSession)
	}
	answer.Target = protocol.Target{SessionID: session.ID}
	prompts := session.Prompts
	if goal := session.Metadata.Goal; goal != nil && goal.Pending != nil {
		prompts = append(slices.Clip(prompts), *goal.Pending)
	}
	index := slices.IndexFunc(prompts, func(p protocol.Prompt) bool { return answer.PromptID == "" || p.ID == answer.PromptID })
	if index < 0 {
		return errors.New("nothing is waiting for an answer")
	}
	prompt := prompts[index]
	answer.PromptID = prompt.ID
	if slices.ContainsFunc(prompt.Choices, func(c protocol.Choice) bool { return c.ID == answer.Text }) {
		answer.Choice, answer.Text = answer.Text, ""
	}
	switch {
	case index < len(session.Prompts):
		_, err = s.answerPrompt(ctx, answer)
	case prompt.Kind == protocol.PromptApproval:
		decision := cmp.Or(protocol.Decision(answer.Choice), protocol.DecisionRewrite)
		_, err = s.approveGoal(ctx, protocol.ApproveParams{Target: answer.Target, Decision: decision, Feedback: answer.Text})
	default:
		_, err = s.answerGoal(ctx, answer)
	}
	return err
}
