package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"goalpost/internal/text/lazy"
)

// MCPServer is an [mcp.NAME] table, with either a command or a URL, or a server of a project's mcp.json.
type MCPServer struct {
	Command []string          `toml:"command"`
	Env     map[string]string `toml:"env"`
	URL     string            `toml:"url"`
	// Headers go with every request to the URL. A variable in one is taken to be a secret.
	Headers map[string]string `toml:"headers"`
	// TokenEnv names the environment variable that holds the URL's bearer token.
	TokenEnv string `toml:"token_env"`
	// These three are for an OAuth server at which a client must be registered beforehand.
	ClientID     string `toml:"client_id"`
	ClientSecret string `toml:"client_secret"`
	CallbackPort int    `toml:"callback_port"`
	// Disabled turns a server off, and with it any of that name in an mcp.json.
	Disabled bool `toml:"disabled"`

	// File is the mcp.json that the server is from, if any. Problem says why it cannot be used.
	File, Problem string `toml:"-"`
}

func (s MCPServer) validate(name string) error {
	switch {
	case s.Disabled:
	case strings.EqualFold(name, "goal"):
		return fmt.Errorf("[mcp.%s]: the name goal is reserved, so rename this server", name)
	case (len(s.Command) == 0) == (s.URL == ""):
		return fmt.Errorf("[mcp.%s] needs either a command or a url", name)
	case s.URL == "" && (len(s.Headers) > 0 || s.ClientID != ""):
		return fmt.Errorf("[mcp.%s] has a command, so it takes env and not headers or client_id", name)
	}
	return nil
}

// reference is ${NAME} or ${NAME:-default}, or one of VS Code's forms such as ${env:NAME}.
var reference = lazy.Regexp(`\$\{(?:(env|input|command|config):)?([\w./-]+?)(:-[^}]*)?\}`)

// Expanded returns the server with its variables filled in, for work in the folder root.
func (s MCPServer) Expanded(root string, getenv func(string) string) (MCPServer, error) {
	if s.Problem != "" {
		return s, errors.New(s.Problem)
	}
	own := map[string]string{
		"workspaceFolder": root, "workspaceRoot": root, "workspaceFolderBasename": filepath.Base(root), "CLAUDE_PROJECT_DIR": root,
		"userHome": UserHome(getenv), "pathSeparator": string(filepath.Separator), "/": string(filepath.Separator),
	}
	var problem error
	expand := func(text string) string {
		return reference().ReplaceAllStringFunc(text, func(whole string) string {
			parts := reference().FindStringSubmatch(whole)
			kind, name, fallback := parts[1], parts[2], parts[3]
			value := cmp.Or(own[name], getenv(name))
			if kind != "" && kind != "env" {
				problem = fmt.Errorf("only VS Code can fill in %s: define the server in config.toml, with a variable in its place", whole)
			} else if value == "" && fallback == "" {
				problem = fmt.Errorf("it needs the variable %s, which is not set", name)
			}
			return cmp.Or(value, strings.TrimPrefix(fallback, ":-"))
		})
	}
	expandAll := func(values map[string]string) map[string]string {
		expanded := map[string]string{}
		for name, value := range values {
			expanded[name] = expand(value)
		}
		return expanded
	}
	s.URL, s.ClientSecret, s.Env, s.Headers = expand(s.URL), expand(s.ClientSecret), expandAll(s.Env), expandAll(s.Headers)
	if given := s.Command; s.File != "" { // In config.toml, a ${NAME} here is for the shell that the command may be.
		s.Command = nil
		for _, word := range given {
			s.Command = append(s.Command, expand(word))
		}
	}
	if s.TokenEnv != "" {
		if s.Headers["Authorization"] = "Bearer " + getenv(s.TokenEnv); getenv(s.TokenEnv) == "" {
			problem = fmt.Errorf("its token_env, %s, is not set", s.TokenEnv)
		}
	}
	return s, problem
}

// secretVariables names the variables that are sent to the server as credentials.
func (s MCPServer) secretVariables() []string {
	_, query, _ := strings.Cut(s.URL, "?") // an error quotes the whole address
	names, values := []string{s.TokenEnv}, s.ClientSecret+query
	for _, value := range s.Headers {
		values += value
	}
	if values == "" {
		return names
	}
	for _, parts := range reference().FindAllStringSubmatch(values, -1) {
		names = append(names, parts[2])
	}
	return names
}
