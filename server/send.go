package server

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"goalpost/internal/rpc/action"
	"goalpost/internal/text/describe"
	"goalpost/internal/text/slash"
	"goalpost/protocol"
)

const goalHelp = `Type an objective to set a goal. /goal status, pause, stop, resume, verify and clear control it.`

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
	result.SessionID = params.SessionID
	target := protocol.Target{SessionID: params.SessionID}
	switch command.Kind {
	case slash.Custom:
		if command.Text, err = s.expand(ctx, command); err != nil {
			return result, err
		}
		fallthrough
	case slash.Message, slash.Shell:
		said := action.Said{Kind: command.Kind, Text: command.Text, Attachments: params.Attachments}
		result.SessionID, err = s.say(ctx, params.SessionID, said)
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
		result.SessionID, err = reply(s.attachRun(ctx, command.Text))(func(run *protocol.Session) string { return run.ID })
	case slash.Diff, slash.GoalCommit, slash.GoalPR:
		result.Reply, err = s.sendShipCommand(ctx, command, target)
	case slash.Help:
		result.Reply, err = reply(s.commands(ctx, protocol.None{}))(listCommands)
	default:
		return s.sendGoalCommand(ctx, command, params)
	}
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

func (s *server) sendGoalCommand(ctx context.Context, command slash.Command, params protocol.SendParams) (
	result protocol.SendResult, err error,
) {
	result.SessionID = params.SessionID
	target := protocol.Target{SessionID: params.SessionID}
	var goal *protocol.Goal
	switch command.Kind {
	case slash.GoalStart:
		start := protocol.StartParams{SessionID: params.SessionID, Objective: command.Text, Attachments: params.Attachments}
		if !command.Background {
			goal, err = s.startGoal(ctx, start)
			break
		}
		result.Reply, err = reply(s.runs.Start(ctx, start, nil))(func(run *protocol.Goal) string {
			return fmt.Sprintf("Run %s works in the background. Follow it with /runs attach %[1]s", run.ID)
		})
	case slash.GoalResume:
		if own, _ := s.getGoal(ctx, target); command.Text != "" || own == nil {
			target = protocol.Target{ID: command.Text}
		}
		goal, err = s.resumeGoal(ctx, protocol.ResumeParams{Target: target})
	case slash.GoalMode:
		result.GoalMode = true
		result.Reply, err = reply(s.getGoal(ctx, target))(func(goal *protocol.Goal) string {
			if goal == nil {
				return goalHelp
			}
			return describe.Goal(goal) + "\n\n" + goalHelp
		})
	case slash.GoalStatus:
		result.Reply, err = reply(s.getGoal(ctx, target))(describe.Status)
	case slash.GoalVerify:
		result.Reply, err = reply(s.verifyGoal(ctx, target))(describe.Status)
	case slash.GoalList:
		result.Reply, err = reply(s.listGoals(ctx, protocol.ListParams{}))(describe.Goals)
	case slash.GoalPause:
		result.Reply, err = reply(s.pauseGoal(ctx, target))(silentIfAny)
	case slash.GoalStop:
		result.Reply, err = reply(s.stopGoal(ctx, protocol.StopParams{Target: target}))(silentIfAny)
	case slash.GoalClear:
		if params.SessionID == "" { // the default would be a goal that this conversation does not show
			return result, protocol.Invalid("this session has no goal")
		}
		_, err = s.clearGoal(ctx, target)
	}
	if goal != nil {
		result.SessionID = goal.SessionID
	}
	return result, err
}

// silentIfAny has nothing to add to the notifications, unless there was no goal to act on.
func silentIfAny(goal *protocol.Goal) string {
	if goal == nil {
		return describe.Status(nil)
	}
	return ""
}

func (s *server) say(ctx context.Context, sessionID string, text action.Said) (string, error) {
	session, err := s.sessionFor(sessionID)
	if err != nil {
		return "", err
	}
	if _, err = wake(ctx, s, session, action.Say, text); err != nil && sessionID == "" {
		s.host.Abandon(session, s)
	}
	return session.ID, err
}
