package server

import (
	"cmp"
	"context"
	"slices"

	"goalpost/internal/rpc/action"
	"goalpost/internal/text/describe"
	"goalpost/internal/text/slash"
	"goalpost/protocol"
)

// send takes what the user typed. Each slash command is one of the other methods, put into words.
func (s *server) send(ctx context.Context, params protocol.SendParams) (result protocol.SendResult, err error) {
	command, err := slash.Parse(params.Text)
	if err != nil {
		return result, err
	}
	takesAttachments := []slash.Kind{slash.Message, slash.Custom, slash.GoalStart, slash.GoalMode}
	if len(params.Attachments) > 0 && !slices.Contains(takesAttachments, command.Kind) {
		return result, protocol.Invalid("attachments go with a message or an objective, not with this command")
	}
	target := protocol.Target{SessionID: params.SessionID}
	switch command.Kind {
	case slash.Custom:
		if command.Text, err = s.expand(ctx, command); err != nil {
			return result, err
		}
		fallthrough
	case slash.Message, slash.Shell:
		said := action.Said{Kind: command.Kind, Text: command.Text, Attachments: params.Attachments}
		result.SessionID, _, err = wakeOrCreate(ctx, s, params.SessionID, action.Say, said)
	case slash.Model:
		result, err = s.sendModel(ctx, params.SessionID, command.Worker)
	case slash.ModelList:
		result.Reply, err = s.describeModels(ctx, params.SessionID, command.Text)
	case slash.Compact:
		if params.SessionID == "" {
			return result, protocol.Invalid("there is no conversation to compact yet")
		}
		_, _, err = wakeOrCreate(ctx, s, params.SessionID, action.Compact, protocol.None{})
	case slash.Frame:
		result.Reply, err = reply(s.openSession(ctx, target))(func(session *protocol.Session) string {
			return describe.Frame(cmp.Or(session, &protocol.Session{}).Frame)
		})
	case slash.Checkpoints:
		result.Reply, err = reply(s.listCheckpoints(ctx, target))(describe.Checkpoints)
	case slash.Rewind:
		command.Checkpoint.Target = target
		var preview protocol.RewindPreview
		preview, err = s.previewRewind(ctx, command.Checkpoint)
		result.Rewind = &preview
	case slash.Fork:
		result.SessionID, err = reply(s.fork(ctx, target))(func(fork *protocol.Session) string { return fork.ID })
	case slash.Runs:
		result.Reply, err = reply(s.listRuns(ctx, protocol.None{}))(describe.Runs)
	case slash.RunsAttach:
		result.SessionID, err = reply(s.attachRun(ctx, command.ID))(func(run *protocol.Session) string { return run.ID })
	case slash.Help:
		result.Reply, err = reply(s.commands(ctx, protocol.None{}))(listCommands)
	default:
		result, err = s.sendGoalCommand(ctx, command, params)
	}
	result.SessionID = cmp.Or(result.SessionID, params.SessionID)
	return result, err
}

// reply puts a method's result into words, unless it failed.
func reply[R any](result R, err error) func(func(R) string) (string, error) {
	return func(word func(R) string) (string, error) {
		if err != nil {
			return "", err
		}
		return word(result), nil
	}
}
