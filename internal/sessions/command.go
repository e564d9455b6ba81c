package sessions

import (
	"errors"
	"strings"

	"goalpost/internal/guard/shell"
	"goalpost/internal/sessions/brief"
	"goalpost/internal/storage/store"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// Command runs the user's own shell command, outside the sandbox and with their variables, and shows
// its output to the worker's next turn. What it changes counts as the user's work.
func (s *Session) Command(script string) error {
	if strings.TrimSpace(script) == "" {
		return protocol.Invalid("there is no command after the !")
	}
	if err := checkMessage(script); err != nil {
		return err
	}
	return s.owning(func() error {
		k, err := s.equip()
		if err != nil {
			return err
		}
		typed := "!" + k.shell.Redact(script)
		if err := s.interject(typed); err != nil {
			return err
		}
		if err := s.showTyped(protocol.Item{ID: store.NewID(), Kind: protocol.ItemUser, Text: typed}); err != nil {
			return err
		}
		s.launch(&job{kit: k}, func(j *job) error { return j.runCommand(script) })
		return nil
	})
}

func (j *job) runCommand(script string) error {
	result, err := j.runShown(shell.Command{Script: script, Unsandboxed: true, Env: j.kit.shell.Withheld()})
	j.s.mu.Lock()
	defer j.s.mu.Unlock()
	return errors.Join(err, j.s.record(kindAside, brief.UserCommand(j.kit.shell.Redact(script), result.ExitCode, result.Output)))
}

// runShown runs a command of the user's as a step of the conversation.
func (j *job) runShown(command shell.Command) (shell.Result, error) {
	s, id := j.s, store.NewID()
	step := protocol.ToolStep{Name: "bash", Title: plaintext.Line(j.kit.shell.Redact(command.Script), 200), State: protocol.ToolRunning}
	s.mu.Lock()
	s.show(protocol.Item{ID: id, Kind: protocol.ItemTool, Tool: new(step)})
	s.mu.Unlock()

	result, err := j.kit.shell.Run(j.ctx, command)
	step.State, step.Output = protocol.ToolDone, result.Output
	if err != nil || result.ExitCode != 0 {
		step.State = protocol.ToolFailed
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.show(protocol.Item{ID: id, Kind: protocol.ItemTool, Tool: &step})
	return result, err
}
