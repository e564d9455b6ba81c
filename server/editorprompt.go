package server

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	lsp "go.lsp.dev/protocol"

	"goalpost/internal/text/describe"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// ask puts a prompt to a plain editor, once. The goal is nil for one of the session's prompts.
func (e *editor) ask(sessionID string, goal *protocol.Goal, prompt protocol.Prompt) {
	if !e.asked[prompt.ID] {
		e.asked[prompt.ID] = true
		e.showPrompt(sessionID, goal, prompt)
	}
}

func (e *editor) showPrompt(sessionID string, goal *protocol.Goal, prompt protocol.Prompt) {
	text := strings.TrimSpace(prompt.Text + "\n" + prompt.Detail)
	if prompt.Kind == protocol.PromptApproval {
		text = describe.Approval(goal) + "\n" + prompt.Text
	}
	if e.can.ShowMessage == nil || len(prompt.Choices) == 0 {
		e.message(lsp.MessageTypeWarning, text+"\nUse the command goalpost.answer with "+answersTo(prompt)+".")
		return
	}
	if prompt.AcceptsText {
		text += "\nTo answer in words, dismiss this and use the command goalpost.answer"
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

// answersTo says what the user may type in answer to a prompt.
func answersTo(prompt protocol.Prompt) string {
	var answers []string
	for _, choice := range prompt.Choices {
		answers = append(answers, strconv.Quote(choice.Label))
	}
	if prompt.AcceptsText {
		answers = append(answers, "your own words")
	}
	return strings.Join(answers, " or ")
}

// settle answers whatever prompt is open in a session. A text that names a choice is that choice,
// and an empty answer has the prompt shown again.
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
	for _, choice := range prompt.Choices {
		if strings.EqualFold(choice.ID, answer.Text) || strings.EqualFold(choice.Label, answer.Text) {
			answer.Choice, answer.Text = choice.ID, ""
		}
	}
	switch {
	case answer.Choice == "" && answer.Text == "":
		s.editor.showPrompt(session.ID, session.Metadata.Goal, prompt)
	case answer.Choice == "" && !prompt.AcceptsText:
		err = protocol.Invalid("answer with %s", answersTo(prompt))
	case index < len(session.Prompts):
		_, err = s.answerPrompt(ctx, answer)
	case prompt.Kind == protocol.PromptApproval:
		decision := cmp.Or(protocol.Decision(answer.Choice), protocol.DecisionRewrite)
		_, err = s.approveGoal(ctx, protocol.ApproveParams{Target: answer.Target, PromptID: prompt.ID, Decision: decision, Feedback: answer.Text})
	default:
		_, err = s.answerGoal(ctx, answer)
	}
	return err
}
