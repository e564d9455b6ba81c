//go:build e2e && agents && linux

package acp

import (
	"encoding/json"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
	"goalpost/internal/guard/shell"
)

// isolatedVariable is set in the isolated copy of the test, whose PATH has the agents.
const isolatedVariable = "ACP_TEST_ISOLATED"

const judgeOff = "GOALPOST_JUDGE_MODEL=off"

var npmArch = map[string]string{"amd64": "x64", "arm64": "arm64"}[runtime.GOARCH]

// isolated reports whether this process has only loopback. If not, it installs the agents and runs the
// test again in such a network namespace, with a clean environment and as a user who is not root.
func isolated(t *testing.T) bool {
	t.Helper()
	if os.Getenv(isolatedVariable) != "" {
		if interfaces, err := net.Interfaces(); err != nil || len(interfaces) != 1 {
			t.Fatalf("other agents run with loopback alone, but there are %v (%v)", interfaces, err)
		}
		return true
	}
	self, err := os.Executable()
	expect.OK(t, err)
	var path []string
	needed := append(filepath.SplitList(os.Getenv("PATH")), filepath.Dir(self), filepath.Dir(e2e.Binary(t)))
	for _, agent := range realAgents() {
		modules := e2e.NPM(t, agent.npm)
		path, needed = append(path, filepath.Join(modules, agent.bin)), append(needed, modules)
	}
	again := exec.CommandContext(t.Context(), "unshare", "--net", "--mount", "--map-root-user", "sh", "-ec",
		ownTmp(t, needed)+`ip link set lo up; exec unshare --map-user=1000 --map-group=1000 "$@"`, "sh",
		self, "-test.v", "-test.run="+flag.Lookup("test.run").Value.String())
	again.Env = []string{
		"PATH=" + strings.Join(append(path, os.Getenv("PATH")), ":"), "HOME=/tmp/home",
		"GOALPOST_BIN=" + e2e.Binary(t), isolatedVariable + "=1",
	}
	again.Stdout, again.Stderr = t.Output(), t.Output()
	expect.OK(t, again.Run())
	return false
}

// ownTmp returns the commands that give a mount namespace another /tmp, which keeps only the needed folders. While it runs
// a command, Codex's sandbox has a .git in /tmp, which every other test would take for the repository around its project.
func ownTmp(t *testing.T, needed []string) (script string) {
	t.Helper()
	own := t.TempDir()
	expect.OK(t, os.Chmod(own, os.ModeSticky|0o777))
	expect.OK(t, os.Mkdir(filepath.Join(own, "home"), 0o700))
	for _, dir := range needed {
		rest, hidden := strings.CutPrefix(dir, "/tmp/")
		if _, err := os.Stat(dir); hidden && err == nil {
			expect.OK(t, os.MkdirAll(filepath.Join(own, rest), 0o700))
			script += shell.Script([]string{"mount", "--bind", dir, filepath.Join(own, rest)}) + "\n"
		}
	}
	return script + "mount --rbind " + shell.Quote(own) + " /tmp\n"
}

// realAgent is a preset, with what it takes to run it offline and to script its model.
type realAgent struct {
	name, npm, bin string
	// setUp points the agent at the model, and returns its variables. Its permissions stay as they come.
	setUp func(t *testing.T, home, url string) []string
	// shell runs a command, and escalate runs one outside the agent's sandbox, if it has one.
	shell, escalate func(command string) modeltest.Step
	write           func(path, text string) modeltest.Step
	goal            func(tool string, arguments any) modeltest.Step
}

func shellTool(name, field string, more object) func(string) modeltest.Step {
	return func(command string) modeltest.Step {
		arguments := object{field: command}
		for key, value := range more {
			arguments[key] = value
		}
		return modeltest.Tool(name, arguments)
	}
}

func writeTool(name, pathField string) func(string, string) modeltest.Step {
	return func(path, text string) modeltest.Step {
		return modeltest.Tool(name, object{pathField: path, "content": text})
	}
}

func goalTool(prefix string) func(string, any) modeltest.Step {
	return func(tool string, arguments any) modeltest.Step { return modeltest.Tool(prefix+tool, arguments) }
}

func realAgents() []realAgent {
	described := object{"description": "Runs it"}
	bash, gemini := shellTool("bash", "command", described), shellTool("run_shell_command", "command", described)
	codex := shellTool("exec_command", "cmd", nil)
	return []realAgent{{
		name: "codex", npm: "@agentclientprotocol/codex-acp@2.14.1", bin: ".bin", setUp: setUpCodex, shell: codex,
		escalate: shellTool("exec_command", "cmd", object{"sandbox_permissions": "require_escalated", "justification": "It must."}),
		write: func(path, text string) modeltest.Step {
			return codex("apply_patch <<'END'\n*** Begin Patch\n*** Add File: " + path + "\n+" + text + "\n*** End Patch\nEND")
		},
		goal: func(tool string, arguments any) modeltest.Step {
			return modeltest.Step{Calls: []modeltest.Call{{Namespace: "mcp__goalpost", Name: tool, Arguments: arguments}}}
		},
	}, {
		name: "claude", npm: "@agentclientprotocol/claude-agent-acp@0.117.1", bin: ".bin", setUp: setUpClaude,
		shell: shellTool("Bash", "command", described), escalate: shellTool("Bash", "command", object{"dangerouslyDisableSandbox": true}),
		write: writeTool("Write", "file_path"), goal: goalTool("mcp__goalpost__"),
	}, {
		name: "gemini", npm: "@google/gemini-cli@0.72.0", bin: ".bin", setUp: setUpGemini,
		shell: gemini, escalate: gemini, write: writeTool("write_file", "file_path"), goal: goalTool("mcp_goalpost_"),
	}, {
		name: "kilo", npm: "@kilocode/cli-linux-" + npmArch + "@7.7.9", bin: "@kilocode/cli-linux-" + npmArch + "/bin",
		setUp: setUpOpencode("kilo"), shell: bash, escalate: bash, write: writeTool("write", "filePath"), goal: goalTool("goalpost_"),
	}, {
		name: "opencode", npm: "opencode-linux-" + npmArch + "@1.19.5", bin: "opencode-linux-" + npmArch + "/bin",
		setUp: setUpOpencode("opencode"), shell: bash, escalate: bash, write: writeTool("write", "filePath"), goal: goalTool("goalpost_"),
	}}
}

// project has no model of Goalpost's own. It has no judge either, whose requests would take the script's steps.
func (a realAgent) project(t *testing.T) *e2e.Project {
	t.Helper()
	p := e2e.New(t, modeltest.Script{Lenient: true})
	home := filepath.Dir(p.Home)
	expect.OK(t, os.Mkdir(filepath.Join(home, "tmp"), 0o700))
	p.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GOALPOST_HOME=" + p.Home, "LANG=C.UTF-8", "TMPDIR=" + home + "/tmp", judgeOff,
	}, a.setUp(t, home, p.Model.URL)...)
	p.Patience = 5 * time.Minute // An agent may start three times, and on a busy machine that takes a minute each.
	return p
}

// writeSettings writes text as it is, and anything else as JSON.
func writeSettings(t *testing.T, path string, settings any) {
	t.Helper()
	data, err := json.Marshal(settings)
	expect.OK(t, err)
	if text, ok := settings.(string); ok {
		data = []byte(text)
	}
	expect.OK(t, os.MkdirAll(filepath.Dir(path), 0o700))
	expect.OK(t, os.WriteFile(path, data, 0o600))
}

const codexSettings = `
model = "scripted"
web_search = "disabled"
check_for_update_on_startup = false
cli_auth_credentials_store = "file"
analytics.enabled = false
otel.metrics_exporter = "none"
features = { apps = false, plugins = false, enable_request_compression = false }
`

func setUpCodex(t *testing.T, home, url string) []string {
	t.Helper()
	writeSettings(t, filepath.Join(home, ".codex", "config.toml"), codexSettings+fmt.Sprintf(`
model_provider = "scripted"
model_providers.scripted = { name = "scripted", base_url = "%s/v1", wire_api = "responses", env_key = "OPENAI_API_KEY" }
`, url))
	return []string{"OPENAI_API_KEY=" + modeltest.Key}
}

func setUpClaude(_ *testing.T, _, url string) []string {
	return []string{"ANTHROPIC_BASE_URL=" + url, "ANTHROPIC_API_KEY=" + modeltest.Key, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"}
}

func setUpGemini(t *testing.T, home, url string) []string {
	t.Helper()
	writeSettings(t, filepath.Join(home, ".gemini", "settings.json"), object{
		"model": object{"name": "gemini-2.5-pro", "skipNextSpeakerCheck": true}, "privacy": object{"usageStatisticsEnabled": false},
		"general":  object{"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
		"security": object{"auth": object{"selectedType": "gemini-api-key"}},
	})
	writeSettings(t, filepath.Join(home, ".gemini", "trustedFolders.json"), object{filepath.Dir(home): "TRUST_FOLDER"})
	return []string{"GOOGLE_GEMINI_BASE_URL=" + url, "GEMINI_API_KEY=" + modeltest.Key}
}

// setUpOpencode also serves Kilo, which is made from it.
func setUpOpencode(name string) func(*testing.T, string, string) []string {
	return func(t *testing.T, home, url string) []string {
		t.Helper()
		writeSettings(t, filepath.Join(home, ".config", name, name+".json"), object{
			"model": "scripted/m", "small_model": "scripted/m", "enabled_providers": []string{"scripted"},
			"autoupdate": false, "share": "disabled", "snapshot": false,
			"provider": object{"scripted": object{
				"npm": "@ai-sdk/openai-compatible", "options": object{"baseURL": url + "/v1", "apiKey": modeltest.Key},
				"models": object{"m": object{"tool_call": true, "limit": object{"context": 200_000, "output": 4096}}},
			}},
		})
		program, err := exec.LookPath(name)
		expect.OK(t, err)
		env := []string{
			"npm_config_offline=true", "KILO_TELEMETRY_LEVEL=off", "KILO_NO_DAEMON=1",
			"KILO_TREE_SITTER_WASM_DIR=" + filepath.Join(filepath.Dir(program), "tree-sitter"),
		}
		for _, feature := range []string{"AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH", "PRESENCE", "SESSION_INGEST", "SHARE"} {
			env = append(env, strings.ToUpper(name)+"_DISABLE_"+feature+"=1")
		}
		return env
	}
}
