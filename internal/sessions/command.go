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
		tools, err := s.toolsets.get()
		if err != nil {
			return err
		}
		typed := "!" + tools.redact(script)
		if err := errors.Join(s.stored.markUsed(typed), s.router.makeWay()); err != nil {
			return err
		}
		if err := s.conversation.Show(protocol.Item{Kind: protocol.ItemUser, Text: typed}); err != nil {
			return err
		}
		s.launch(&operation{tools: tools}, func(op *operation) error { return op.runCommand(script) })
		return nil
	})
}

func (op *operation) runCommand(script string) error {
	result, err := op.runShown(shell.Command{Script: script, Unsandboxed: true, Env: op.tools.shell.Withheld()})
	return errors.Join(err, op.s.conversation.Note(brief.UserCommand(op.tools.redact(script), result.ExitCode, result.Output)))
}

// runShown runs a command of the user's as a step of the conversation.
func (op *operation) runShown(command shell.Command) (shell.Result, error) {
	s, id := op.s, store.NewID()
	step := protocol.ToolStep{Name: "bash", Title: plaintext.Line(op.tools.redact(command.Script), 200), State: protocol.ToolRunning}
	if err := s.conversation.Show(protocol.Item{ID: id, Kind: protocol.ItemTool, Tool: new(step)}); err != nil {
		return shell.Result{}, err
	}
	result, err := op.tools.shell.Run(op.ctx, command)
	step.State, step.Output = protocol.ToolDone, result.Output
	if err != nil || result.ExitCode != 0 {
		step.State = protocol.ToolFailed
	}
	return result, errors.Join(err, s.conversation.Show(protocol.Item{ID: id, Kind: protocol.ItemTool, Tool: &step}))
}
