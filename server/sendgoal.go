package server

import (
	"context"
	"path/filepath"
	"strings"

	"goalpost/internal/config"
	"goalpost/internal/text/describe"
	"goalpost/internal/text/slash"
	"goalpost/protocol"
)

const goalHelp = `Type an objective to set a goal. /goal status, pause, stop, resume, edit, verify, clear and undo control it.`

func (s *server) sendGoalCommand(ctx context.Context, command slash.Command, params protocol.SendParams) (
	result protocol.SendResult, err error,
) {
	target := protocol.Target{SessionID: params.SessionID}
	if command.ID != "" {
		target = protocol.Target{ID: command.ID}
	}
	commit := protocol.CommitParams{Target: target, Unfinished: command.Unfinished}
	var goal *protocol.Goal
	switch command.Kind {
	case slash.GoalStart:
		return s.sendObjective(ctx, command, params)
	case slash.GoalResume:
		resume := command.Resume
		resume.Target, resume.Worker = target, command.Worker
		if s.ownGoal(ctx, target.SessionID) == nil {
			resume.SessionID = ""
		}
		goal, err = s.resumeGoal(ctx, resume)
	case slash.GoalEdit:
		switch own := s.ownGoal(ctx, params.SessionID); {
		case own == nil:
			err = protocol.Invalid("this session has no goal to edit. To start one with these words, put -- before them")
		case command.Text == "":
			result.EditObjective = own.Objective
		default:
			_, err = s.editGoal(ctx, protocol.EditParams{Target: target, Objective: command.Text})
		}
	case slash.GoalUndo:
		goal, err = s.undoGoal(ctx, target)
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
	case slash.Diff:
		result.Reply, err = reply(s.goalDiff(ctx, target))(describe.Diff)
	case slash.GoalCommit:
		result.Reply, err = reply(s.commitGoal(ctx, commit))(describe.Commit)
	case slash.GoalPR:
		result.Reply, err = reply(s.openPullRequest(ctx, commit))(describe.PullRequest)
	case slash.GoalClear:
		if params.SessionID == "" { // the default would be a goal that this conversation does not show
			return result, protocol.Invalid("this session has no goal")
		}
		if result.Confirm = s.confirmation(ctx, "Clear", params); result.Confirm == "" {
			_, err = s.clearGoal(ctx, target)
		}
	}
	if goal != nil {
		result.SessionID = goal.SessionID
	}
	return result, err
}

func (s *server) sendObjective(ctx context.Context, command slash.Command, params protocol.SendParams) (
	result protocol.SendResult, err error,
) {
	start := command.Start
	start.SessionID, start.Objective, start.Worker = params.SessionID, command.Text, command.Worker
	for i, upload := range start.Attachments {
		if below, found := strings.CutPrefix(upload.Path, "~/"); found { // no shell has done this
			start.Attachments[i].Path = filepath.Join(config.UserHome(s.host.Getenv), below)
		}
	}
	start.Attachments = append(start.Attachments, params.Attachments...)
	if start.InBackground() {
		options, err := s.optionsOf(params.SessionID)
		if err != nil {
			return result, err
		}
		start.Worker = options.With(start.Worker).Worker()
		result.Reply, err = reply(s.runs.Start(ctx, start, nil))(func(run *protocol.Goal) string {
			return describe.Started(run, start) + " Follow it with /runs attach " + run.ID
		})
		return result, err
	}

	if command.Resembles != "" {
		if own := s.ownGoal(ctx, params.SessionID); own != nil && own.Status != protocol.StatusComplete {
			return result, slash.Mistaken(command.Resembles)
		}
	}
	if result.Confirm = s.confirmation(ctx, "Replace", params); result.Confirm != "" {
		_, _, err = s.host.ReadStart(start) // nobody is asked about what would be refused
		return result, err
	}
	result.SessionID, err = reply(s.startGoal(ctx, start))(func(goal *protocol.Goal) string { return goal.SessionID })
	return result, err
}

// ownGoal returns the goal of a session, and never another's. One that cannot be read counts as none.
func (s *server) ownGoal(ctx context.Context, sessionID string) *protocol.Goal {
	if sessionID == "" {
		return nil
	}
	goal, _ := s.getGoal(ctx, protocol.Target{SessionID: sessionID})
	return goal
}

// confirmation returns what the user must agree to before a goal is dropped, or "".
func (s *server) confirmation(ctx context.Context, verb string, params protocol.SendParams) string {
	if !s.host.Client.Confirms || params.Confirmed {
		return ""
	}
	// A run's goal cannot be replaced, and nobody is asked about what would be refused.
	if own := s.ownGoal(ctx, params.SessionID); own != nil && own.HoldsWork && (verb != "Replace" || !own.Background) {
		return describe.Dropping(verb, own)
	}
	return ""
}

// silentIfAny has nothing to add to the notifications, unless there was no goal to act on.
func silentIfAny(goal *protocol.Goal) string {
	if goal == nil {
		return describe.Status(nil)
	}
	return ""
}
