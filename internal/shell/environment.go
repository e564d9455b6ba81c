package shell

import (
	"cmp"
	"slices"
	"strings"
)

const (
	// minSecretBytes keeps placeholder keys, such as the "ollama" that a local server wants, from
	// being blanked out of ordinary text.
	minSecretBytes = 8
	// minRealKeyBytes keeps longer ones, such as "lm-studio", from costing the user their PATH.
	minRealKeyBytes = 20

	redacted = "[redacted]"
)

// modelKeys are the variables in which well-known model providers expect a key.
var modelKeys = []string{
	"AI_GATEWAY_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS",
	"ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_OAUTH_TOKEN", "AWS_BEARER_TOKEN_BEDROCK",
	"AZURE_OPENAI_AD_TOKEN", "AZURE_OPENAI_API_KEY", "CEREBRAS_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN",
	"CODEX_API_KEY", "COHERE_API_KEY", "CO_API_KEY", "DASHSCOPE_API_KEY", "DEEPINFRA_API_KEY",
	"DEEPSEEK_API_KEY", "FIREWORKS_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY",
	"GOOGLE_GENERATIVE_AI_API_KEY", "GROQ_API_KEY", "HF_TOKEN", "HUGGING_FACE_HUB_TOKEN",
	"LITELLM_API_KEY", "MINIMAX_API_KEY", "MISTRAL_API_KEY", "MOONSHOT_API_KEY", "NVIDIA_API_KEY",
	"OLLAMA_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY",
	"PERPLEXITY_API_KEY", "REPLICATE_API_TOKEN", "TOGETHER_API_KEY", "XAI_API_KEY", "ZAI_API_KEY",
}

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
	// secret are the NAME=value pairs that were taken out, and values is longest first.
	secret, values []string
}

func newEnvironment(opts Options) environment {
	environ, secretNames := opts.Environ, opts.SecretVariables
	var env environment
	isSecret := func(name string) bool {
		same := func(other string) bool { return strings.EqualFold(name, other) }
		return slices.ContainsFunc(modelKeys, same) || slices.ContainsFunc(secretNames, same)
	}
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		if value = strings.TrimSpace(value); isSecret(name) && len(value) >= minSecretBytes {
			env.values = append(env.values, value)
		}
	}
	slices.SortFunc(env.values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		switch {
		case isSecret(name) || env.holdsKey(value):
			env.secret = append(env.secret, pair)
		case name != "BASH_ENV": // it would run a file before the process has been secured
			env.clean = append(env.clean, pair)
		}
	}
	return env
}

// holdsKey reports whether another variable's value is a copy of a key, or has one in it.
func (e environment) holdsKey(value string) bool {
	return slices.ContainsFunc(e.values, func(key string) bool {
		return value == key || len(key) >= minRealKeyBytes && strings.Contains(value, key)
	})
}

func (e environment) get(name string) string {
	for _, pair := range slices.Backward(e.clean) {
		if key, value, _ := strings.Cut(pair, "="); key == name {
			return value
		}
	}
	return ""
}

func (e environment) redact(text string) string {
	for _, value := range e.values {
		text = withoutPieces(strings.ReplaceAll(text, value, redacted), value)
	}
	return text
}

// withoutPieces blanks what is left of a key that something has cut or wrapped: any piece of at
// least minRealKeyBytes. Each such piece holds a whole one of the key's blocks of half that size.
func withoutPieces(text, key string) string {
	const block = minRealKeyBytes / 2
	for at := 0; len(key) > minRealKeyBytes && at+block <= len(key); at += block {
		var kept strings.Builder
		done := 0
		for from := 0; ; {
			found := strings.Index(text[from:], key[at:at+block])
			if found < 0 {
				break
			}
			found += from
			start, end, shift := found, found+block, at-found
			for start > done && start+shift > 0 && text[start-1] == key[start+shift-1] {
				start--
			}
			for end < len(text) && end+shift < len(key) && text[end] == key[end+shift] {
				end++
			}
			if from = found + 1; end-start >= minRealKeyBytes {
				kept.WriteString(text[done:start] + redacted)
				done, from = end, end
			}
		}
		if done > 0 {
			text = kept.String() + text[done:]
		}
	}
	return text
}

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
	return slices.DeleteFunc(env, func(pair string) bool {
		switch name, _, _ := strings.Cut(pair, "="); name {
		case "SSH_AUTH_SOCK", "SSH_ASKPASS", "GIT_ASKPASS", "DBUS_SESSION_BUS_ADDRESS", "TMUX",
			"VSCODE_GIT_IPC_HANDLE", "VSCODE_IPC_HOOK", "VSCODE_IPC_HOOK_CLI":
			return true
		}
		return false
	})
}
