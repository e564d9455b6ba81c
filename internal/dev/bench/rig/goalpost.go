package rig

import (
	"context"
	"flag"
	"path/filepath"

	"goalpost/internal/rpc/client"
	"goalpost/protocol"
)

// BinaryFlag defines -goalpost, and returns a function that gives its absolute path.
func BinaryFlag() func() string {
	path := flag.String("goalpost", "bin/goalpost", "the program to measure")
	return func() string { return Must(filepath.Abs(*path)) }
}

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
func (s *Site) Serve(ctx context.Context, binary string) *Server {
	process := s.Start(binary, "serve")
	return &Server{process, Must(client.Connect(ctx, process, s.Project, protocol.Options{DrawsGoals: true, Unattended: true}))}
}

// Stop shuts the server down as an editor does.
func (s *Server) Stop(ctx context.Context) {
	Check(s.Client.Close(ctx))
	Check(s.cmd.Wait())
}

// AwaitComplete waits until a session has nothing left to do, and returns its goal, which must be complete.
func (s *Server) AwaitComplete(ctx context.Context) *protocol.Goal {
	for {
		for _, event := range Must(s.Client.Wait(ctx)) {
			change, _ := event.Params.(protocol.SessionChange)
			if goal := change.Session.Metadata.Goal; goal != nil && goal.Status != protocol.StatusActive && !change.Session.Busy {
				Require(goal.Status == protocol.StatusComplete, "the goal is %s: %v", goal.Status, goal.Reason)
				return goal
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
