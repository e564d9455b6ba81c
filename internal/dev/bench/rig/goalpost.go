package rig

import (
	"context"
	"fmt"

	"goalpost/internal/rpc/client"
	"goalpost/protocol"
)

// SetUpGoalpost points Goalpost at the site's model. There is no judge; all else is as by default.
func (s *Site) SetUpGoalpost() {
	s.Env = append(s.Env, "GOALPOST_MODEL=openai/scripted", "GOALPOST_JUDGE_MODEL=off")
	s.Env = append(s.Env, "OPENAI_BASE_URL="+s.Model.URL, "OPENAI_API_KEY=scripted")
}

// Server is a running `goalpost serve` with a client.
type Server struct {
	*Process
	Client *client.Client
}

// Serve starts a server and returns when it has answered initialize.
func (s *Site) Serve(ctx context.Context, binary string) (*Server, error) {
	process, err := s.Start(binary, "serve")
	if err != nil {
		return nil, err
	}
	c, err := client.Connect(ctx, process, s.Project, protocol.Options{DrawsGoals: true, Unattended: true})
	if err != nil {
		process.Kill()
		return nil, err
	}
	return &Server{process, c}, nil
}

// Stop shuts the server down as an editor does.
func (s *Server) Stop(ctx context.Context) error {
	err := s.Client.Close(ctx)
	if err != nil {
		s.Kill()
		return err
	}
	return s.cmd.Wait()
}

// AwaitComplete waits until a session has nothing left to do, and returns its goal, which must be complete.
func (s *Server) AwaitComplete(ctx context.Context) (*protocol.Goal, error) {
	for {
		events, err := s.Client.Wait(ctx)
		if err != nil {
			return nil, err
		}
		for _, event := range events {
			change, _ := event.Params.(protocol.SessionChange)
			switch goal := change.Session.Metadata.Goal; {
			case goal == nil || goal.Status == protocol.StatusActive || change.Session.Busy:
			case goal.Status == protocol.StatusComplete:
				return goal, nil
			default:
				return nil, fmt.Errorf("the goal is %s: %s", goal.Status, goal.Reason.Text)
			}
		}
	}
}

// Bash is a step that runs a command.
func Bash(command string) Step { return Step{Tool: "bash", Arguments: Args{"command": command}} }

// Read is a step that reads a file.
func Read(path string) Step { return Step{Tool: "read", Arguments: Args{"path": path}} }

// Edit is the step that follows so many edits of Note.
func Edit(done int) Step {
	return Step{Tool: "edit", Arguments: Args{"path": Note, "old": NoteText(done), "new": NoteText(done + 1)}}
}
