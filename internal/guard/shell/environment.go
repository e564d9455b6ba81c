package shell

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"goalpost/internal/config/platform"
	"goalpost/internal/guard/secret"
)

// unattended tells programs that nobody is watching. The editor fails rather than accept an empty
// text, but git's succeeds, so that `git rebase --continue` keeps the prepared message.
var unattended = []string{
	"CI=true", "TERM=dumb", "PAGER=cat", "GIT_PAGER=cat", "MANPAGER=cat",
	"EDITOR=false", "VISUAL=false", "GIT_EDITOR=true", "GIT_TERMINAL_PROMPT=0",
	"GCM_INTERACTIVE=never", "DEBIAN_FRONTEND=noninteractive", "PIP_NO_INPUT=1", "PYTHONUNBUFFERED=1",
	"YARN_ENABLE_IMMUTABLE_INSTALLS=false", // CI alone would forbid changes to the lock file
}

// environment is the user's environment with its secrets taken out.
type environment struct {
	clean []string
	// secret are the NAME=value pairs that were taken out, and withheld those of them that are not Goalpost's own keys.
	secret, withheld []string
	redactor         *secret.Redactor
}

func newEnvironment(opts Options) environment {
	keys := opts.SecretVariables
	getenv := environment{clean: opts.Environ}.get
	secrets, own := secret.Variables(opts.Environ, keys), secret.KeyVariables(opts.Environ, keys)
	forInstalls := sync.OnceValue(func() []string { return secret.ForInstalls(opts.Root, getenv("HOME"), getenv) })
	env := environment{redactor: secret.New(func() secret.Sources {
		home := getenv("HOME")
		return secret.Sources{Environ: opts.Environ, Keys: keys, Project: opts.Root, UserHome: home, Files: settingsAround(opts, home)}
	})}
	for _, pair := range opts.Environ {
		name, _, _ := strings.Cut(pair, "=")
		switch {
		case name == "BASH_ENV": // it would run a file before the process has been secured
		case !slices.Contains(secrets, pair), slices.Contains(opts.PassedVariables, name):
			env.clean = append(env.clean, pair)
		case slices.Contains(own, pair): // no pattern gives these away
			env.secret = append(env.secret, pair)
		case secret.Names(opts.PassedVariables, name), secret.Names(forInstalls(), name):
			env.clean = append(env.clean, pair)
		default:
			env.secret, env.withheld = append(env.secret, pair), append(env.withheld, pair)
		}
	}
	return env
}

// settingsAround lists Goalpost's and git's settings, and the secret files at the top of the
// repository, which lies elsewhere for a subfolder or a background run.
func settingsAround(opts Options, userHome string) []string {
	files := []string{filepath.Join(opts.Root, ".goalpost", "config.toml")}
	if opts.Home != "" {
		files = append(files, filepath.Join(opts.Home, "config.toml"))
	}
	git := gitFolder(opts.Root, userHome)
	if git == "" {
		git = filepath.Join(opts.Root, ".git")
	}
	for _, name := range []string{"config", "../.env", "../.env.local", "../.envrc", "../.npmrc"} {
		files = append(files, filepath.Join(git, name))
	}
	return files
}

func (e environment) get(name string) string { return platform.Current.Getenv(e.clean, name) }

// Secrets returns the redactor behind Redact.
func (s *Shell) Secrets() *secret.Redactor { return s.env.redactor }

// Withheld returns the user's secret variables that commands do not get, as NAME=value pairs. They
// are for what the user runs or has set up. The keys of models and MCP servers are not among them.
func (s *Shell) Withheld() []string { return slices.Clone(s.env.withheld) }

// WithVariables returns a copy of an environment with more variables in it.
func WithVariables(env []string, variables map[string]string) []string {
	env = slices.Clone(env)
	for name, value := range variables {
		env = append(env, name+"="+value)
	}
	return env
}

// unsignedCommits lets git commit in the sandbox, where the signing keys are out of reach.
func (e environment) unsignedCommits() string {
	const name = "GIT_CONFIG_PARAMETERS"
	return name + "=" + strings.TrimSpace(e.get(name)+" 'commit.gpgsign=false' 'tag.gpgsign=false'")
}

// withoutAgents drops the addresses of programs outside the sandbox that would act for a command.
func withoutAgents(env []string) []string {
	return platform.Without(env, "SSH_AUTH_SOCK", "SSH_ASKPASS", "GIT_ASKPASS", "DBUS_SESSION_BUS_ADDRESS", "TMUX",
		"VSCODE_GIT_IPC_HANDLE", "VSCODE_IPC_HOOK", "VSCODE_IPC_HOOK_CLI")
}
