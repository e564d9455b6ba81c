package server

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"go.uber.org/zap"

	"goalpost/internal/text/slash"
	"goalpost/internal/worker/tool"
	"goalpost/protocol"
)

// expand returns the message that a project's command or an MCP prompt stands for.
func (s *server) expand(ctx context.Context, command slash.Command) (string, error) {
	files, unusable := slash.ReadFiles(s.host.Project)
	for _, file := range files {
		if strings.EqualFold(file.Name, command.Name) {
			return file.Expand(command.Text), nil
		}
	}
	servers, err := s.mcp()
	if err != nil {
		return "", err
	}
	yield(ctx)
	text, err := servers.Prompt(ctx, command.Name, command.Text)
	if errors.Is(err, tool.ErrNoPrompt) {
		return "", errors.Join(protocol.Invalid("there is no command /%s: /help lists them", command.Name), unusable)
	}
	return text, err
}

func (s *server) mcp() (*tool.MCP, error) {
	cfg, err := s.host.Config()
	if err != nil {
		return nil, err
	}
	return s.host.MCP(cfg, s.host.Project)
}

// commands lists what can be used. What cannot is named by a message, so that completion still works.
func (s *server) commands(ctx context.Context, _ protocol.None) ([]protocol.SlashCommand, error) {
	yield(ctx)
	commands := slash.Builtin()
	files, unusable := slash.ReadFiles(s.host.Project)
	for _, file := range files {
		commands = append(commands, file.SlashCommand)
	}
	if servers, err := s.mcp(); err == nil {
		prompts, err := servers.Prompts(ctx)
		commands, unusable = append(commands, prompts...), errors.Join(unusable, err)
	}
	if unusable != nil {
		s.log.Warn("some commands cannot be used", zap.Error(unusable))
		s.editor.warnOnce(unusable.Error())
	}
	return commands, nil
}

func listCommands(commands []protocol.SlashCommand) string {
	var lines []string
	for _, command := range commands {
		lines = append(lines, fmt.Sprintf("%-26s %s", strings.TrimSpace("/"+command.Name+" "+command.Arguments), command.Description))
	}
	return strings.Join(append(lines, fmt.Sprintf("%-26s %s", "!command", "Run a shell command")), "\n")
}
