package server

import (
	"context"
	"slices"
	"strings"

	lsp "go.lsp.dev/protocol"

	"goalpost/internal/text/describe"
	"goalpost/protocol"
)

func editorCommands() []string {
	var commands []string
	for _, name := range strings.Fields("start status list pause stop resume verify clear approve answer report check send") {
		commands = append(commands, "goalpost."+name)
	}
	return commands
}

// commandParams are workspace/executeCommand's. Every command here takes only texts.
type commandParams struct {
	Command   string   `json:"command"`
	Arguments []string `json:"arguments"`
}

// executeCommand gives a plain editor the goal controls. Its result is the text that was shown, if any.
func (s *server) executeCommand(ctx context.Context, params commandParams) (shown string, err error) {
	text := strings.Join(params.Arguments, " ")
	name := strings.TrimPrefix(params.Command, "goalpost.")
	if text != "" && slices.Contains(strings.Fields("status list pause stop verify clear"), name) {
		return "", protocol.Invalid("%s takes no arguments", params.Command)
	}
	switch name {
	case "start":
		start := protocol.StartParams{Objective: text}
		if len(params.Arguments) > 1 {
			start.Objective, start.Checks = params.Arguments[0], params.Arguments[1:]
		}
		_, err = s.startGoal(ctx, start)
	case "status", "list", "pause", "stop", "resume", "verify":
		shown, err = reply(s.send(ctx, protocol.SendParams{Text: "/goal " + name + " " + text}))(replyText)
	case "clear":
		_, err = s.clearGoal(ctx, protocol.Target{})
	case "approve":
		_, err = s.approveGoal(ctx, protocol.ApproveParams{})
	case "answer":
		err = s.settle(ctx, protocol.AnswerParams{Text: strings.TrimSpace(text)})
	case "report":
		shown, err = reply(s.goalReport(ctx, protocol.Target{}))(func(report *protocol.Report) string {
			if report == nil {
				return "There is no report yet."
			}
			return report.Markdown
		})
	case "check":
		shown, err = reply(s.check(ctx, protocol.CheckParams{Base: strings.TrimSpace(text)}))(func(report protocol.CheckReport) string {
			return report.Markdown
		})
	case "send":
		send := protocol.SendParams{Text: text}
		if latest, _ := s.find(protocol.Target{}, sessionIfAny); latest != nil {
			send.SessionID = latest.ID
		}
		shown, err = reply(s.send(ctx, send))(replyText)
	default:
		err = protocol.Invalid("there is no command %q: there are %s", params.Command, strings.Join(editorCommands(), ", "))
	}
	if shown != "" {
		s.editor.message(lsp.MessageTypeInfo, shown)
	}
	return shown, err
}

func replyText(result protocol.SendResult) string {
	if result.Rewind != nil {
		return describe.Rewind(*result.Rewind) + "\nTo rewind, run `goalpost rewind` in a terminal."
	}
	return result.Reply
}
