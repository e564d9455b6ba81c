package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/pretty"

	"goalpost/internal/text/plaintext"
)

// serverFiles are where other tools keep a project's MCP servers. The first outranks the second.
var serverFiles = []string{".mcp.json", ".vscode/mcp.json"}

// serverFileTrust is apart from that of config.toml, so that neither file's change costs the other its trust.
func serverFileTrust(home, project, name string) string {
	return trustPath(home, project) + "." + strings.NewReplacer(".", "", "/", "-").Replace(name)
}

// addServerFiles adds the servers of those files that are trusted as they are now, and names the
// others in Withheld. The files belong to other tools, so a fault in one stops nothing else.
func (c *Config) addServerFiles(project string) {
	for _, name := range serverFiles {
		source, err := readFile(filepath.Join(project, name))
		if err != nil || source.text == "" {
			continue
		}
		servers := readServers(name, source.text)
		maps.DeleteFunc(servers, func(name string, _ MCPServer) bool { _, taken := c.MCP[name]; return taken })
		switch record, _ := os.ReadFile(serverFileTrust(c.Home, project, name)); {
		case len(servers) == 0:
		case string(record) == source.trustRecord():
			maps.Copy(servers, c.MCP)
			c.MCP = servers
		default:
			names := plaintext.Line(strings.Join(slices.Sorted(maps.Keys(servers)), ", "), 200)
			c.Withheld = append(c.Withheld, fmt.Sprintf("the MCP servers of %s (%s)", name, names))
		}
	}
	maps.DeleteFunc(c.MCP, func(_ string, server MCPServer) bool { return server.Disabled })
}

func trustServerFiles(home, project string) error {
	for _, name := range serverFiles {
		if source, err := readFile(filepath.Join(project, name)); err == nil && source.text != "" {
			if err := os.WriteFile(serverFileTrust(home, project, name), []byte(source.trustRecord()), 0o600); err != nil {
				return err
			}
		}
	}
	return nil
}

// readServers reads JSON that may have comments and trailing commas.
func readServers(file, text string) map[string]MCPServer {
	var listed struct{ MCPServers, Servers map[string]json.RawMessage }
	if err := json.Unmarshal(pretty.Spec([]byte(text)), &listed); err != nil {
		return map[string]MCPServer{file: {File: file, Problem: "the file cannot be read: " + err.Error()}}
	}
	servers := map[string]MCPServer{}
	for _, entries := range []map[string]json.RawMessage{listed.Servers, listed.MCPServers} {
		for name, entry := range entries {
			if server := readServer(file, entry); !server.Disabled {
				servers[name] = server
			}
		}
	}
	return servers
}

func readServer(file string, data []byte) MCPServer {
	var entry struct {
		Type, Command, URL, Cwd, EnvFile string
		Args                             []string
		Env                              map[string]json.RawMessage // VS Code also takes numbers and null
		Headers                          map[string]string
		Disabled                         bool
		OAuth                            struct {
			ClientID     string
			CallbackPort int
		}
	}
	err := json.Unmarshal(data, &entry)
	server := MCPServer{
		File: file, URL: entry.URL, Headers: entry.Headers, Env: map[string]string{}, Disabled: entry.Disabled,
		ClientID: entry.OAuth.ClientID, CallbackPort: entry.OAuth.CallbackPort,
	}
	if entry.Command != "" {
		server.Command = append([]string{entry.Command}, entry.Args...)
	}
	for name, value := range entry.Env {
		var text string
		if json.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		server.Env[name] = text
	}
	unsupported := ""
	switch {
	case err != nil:
		server.Problem = fmt.Sprintf("its entry in %s cannot be read: %v", file, err)
	case !slices.Contains([]string{"stdio", "local", "http", "streamable-http"}, cmp.Or(entry.Type, "stdio")):
		unsupported = fmt.Sprintf("the type %q", entry.Type)
	case entry.EnvFile != "":
		unsupported = "envFile"
	case !slices.Contains([]string{"", ".", "${workspaceFolder}"}, entry.Cwd):
		unsupported = "cwd"
	}
	if unsupported != "" {
		server.Problem = fmt.Sprintf("%s gives it %s, which Goalpost does not support: define or disable it in config.toml", file, unsupported)
	}
	return server
}
