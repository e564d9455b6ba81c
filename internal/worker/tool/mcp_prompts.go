package tool

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// ErrNoPrompt is wrapped by the error for a name that no server has a prompt for.
var ErrNoPrompt = errors.New("no such prompt")

type serverPrompt struct {
	*mcp.Prompt
	from *connection
}

// fullName tells apart prompts of the same name.
func (p serverPrompt) fullName() string { return p.from.server + ":" + p.Name }

func (p serverPrompt) usage() string {
	names := make([]string, len(p.Arguments))
	for i, argument := range p.Arguments {
		names[i] = "[" + argument.Name + "]"
		if argument.Required {
			names[i] = "<" + argument.Name + ">"
		}
	}
	return plaintext.Line(strings.Join(names, " "), MaxTitle)
}

func (m *MCP) prompts(ctx context.Context) (prompts []serverPrompt, err error) {
	connections, err := m.connections(ctx, "")
	for _, c := range connections {
		for _, prompt := range c.offers(ctx).prompts {
			if strings.EqualFold(prompt.Name, reservedName) {
				err = errors.Join(err,
					fmt.Errorf("the MCP server %q has a prompt named %q, which is reserved for /goal; rename it", c.server, prompt.Name))
				continue
			}
			prompts = append(prompts, serverPrompt{prompt, c})
		}
	}
	return prompts, err
}

// Prompts returns the servers' prompts as slash commands: NAME, or SERVER:NAME where an earlier
// server has that name. The error names what could not be used; the list is good all the same.
func (m *MCP) Prompts(ctx context.Context) ([]protocol.SlashCommand, error) {
	prompts, err := m.prompts(ctx)
	commands := make([]protocol.SlashCommand, len(prompts))
	for i, prompt := range prompts {
		name := prompt.Name
		if slices.ContainsFunc(prompts[:i], func(p serverPrompt) bool { return p.Name == name }) {
			name = prompt.fullName()
		}
		commands[i] = protocol.SlashCommand{Name: name, Arguments: prompt.usage(), Description: plaintext.Line(prompt.Description, MaxTitle)}
	}
	return commands, err
}

// Prompt returns the text of the prompt NAME or SERVER:NAME. Each word of args fills one of its
// arguments, in order, and the last argument takes the rest.
func (m *MCP) Prompt(ctx context.Context, name, args string) (string, error) {
	prompts, unusable := m.prompts(ctx)
	i := slices.IndexFunc(prompts, func(p serverPrompt) bool { return p.Name == name || p.fullName() == name })
	if i < 0 {
		return "", errors.Join(fmt.Errorf("%w: /%s", ErrNoPrompt, name), unusable)
	}
	prompt, values, rest := prompts[i], map[string]string{}, strings.TrimSpace(args)
	for i, argument := range prompt.Arguments {
		end := strings.IndexFunc(rest, unicode.IsSpace)
		if end < 0 || i == len(prompt.Arguments)-1 {
			end = len(rest)
		}
		if end > 0 {
			values[argument.Name], rest = rest[:end], strings.TrimSpace(rest[end:])
		} else if argument.Required {
			return "", protocol.Invalid("%s is missing. Use: /%s %s", argument.Name, name, prompt.usage())
		}
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	answer, err := prompt.from.session.GetPrompt(ctx, &mcp.GetPromptParams{Name: prompt.Name, Arguments: values})
	if err != nil {
		return "", fmt.Errorf("the MCP server %q could not give /%s: %w", prompt.from.server, name, err)
	}
	contents := make([]mcp.Content, len(answer.Messages))
	for i, message := range answer.Messages {
		contents[i] = message.Content
	}
	// Words that no argument took are still the user's.
	return strings.TrimSpace(contentResult(contents).Text + "\n\n" + rest), nil
}
