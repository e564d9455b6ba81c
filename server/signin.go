package server

import (
	"context"
	"maps"
	"slices"
	"strings"

	"goalpost/internal/config"
	"goalpost/internal/worker/tool/mcpauth"
	"goalpost/protocol"
)

// SignIn signs in to one of the project's MCP servers. show is given the address for the user to open.
func (p Process) SignIn(ctx context.Context, name string, show func(address string)) error {
	settings, tokens, err := p.tokensOf(name)
	if err != nil {
		return err
	}
	return tokens.SignIn(ctx, settings, show)
}

// SignOut forgets the tokens of one of the project's MCP servers, and reports whether there were any.
func (p Process) SignOut(name string) (bool, error) {
	_, tokens, err := p.tokensOf(name)
	if err != nil {
		return false, err
	}
	return tokens.Forget()
}

func (p Process) tokensOf(name string) (settings config.MCPServer, tokens mcpauth.Tokens, err error) {
	getenv := config.Getenv(p.Environ)
	project, err := config.FindProject(p.Dir, getenv)
	if err != nil {
		return settings, tokens, err
	}
	cfg, err := config.Load(project, getenv, protocol.Options{})
	if err != nil {
		return settings, tokens, err
	}
	if cfg.MCP[name].URL == "" {
		hint := "those in use are: " + strings.Join(slices.Sorted(maps.Keys(cfg.MCP)), ", ")
		if len(cfg.Withheld) > 0 {
			hint = "some settings are ignored until you run `goalpost trust`"
		} else if len(cfg.MCP) == 0 {
			hint = "none is set up"
		}
		return settings, tokens, protocol.Invalid("there is no MCP server %q with a url; %s", name, hint)
	}
	settings, err = cfg.MCP[name].Expanded(project, getenv)
	return settings, mcpauth.For(cfg.Home, name, settings.URL), err
}
