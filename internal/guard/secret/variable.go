package secret

import (
	"path/filepath"
	"slices"
	"strings"

	"goalpost/internal/config/platform"
	"goalpost/internal/text/lazy"
	"goalpost/internal/text/plaintext"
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

// IsModelKey reports whether a well-known model provider expects its key in a variable.
func IsModelKey(name string) bool { return isKey(name, nil) }

func isKey(name string, keys []string) bool { return Names(modelKeys, name) || Names(keys, name) }

// inVariable returns the secrets in a variable.
func inVariable(name, value string, keys []string) []string {
	if isKey(name, keys) {
		return secretsIn(value, certain)
	}
	return secretsIn(value, secrecyOf(name))
}

// Names reports whether one of the patterns, in which * stands for any text, matches a variable's name.
func Names(patterns []string, name string) bool {
	name = strings.ToUpper(name)
	return slices.ContainsFunc(patterns, func(pattern string) bool { return plaintext.Wildcard(strings.ToUpper(pattern), name) })
}

// Variables returns the NAME=value pairs that hold a secret, or a copy of one. Model keys and
// those that keys name are among them, whatever they hold.
func Variables(environ, keys []string) []string {
	return withCopies(environ, func(name, value string) ([]string, bool) {
		secrets := inVariable(name, value, keys)
		return secrets, len(secrets) > 0 || isKey(name, keys) || secrecyOf(name) == certain && !isSwitch(value) && !isPlace(value)
	})
}

// KeyVariables returns the model keys, the pairs that keys name, and those that hold a copy of one of these.
func KeyVariables(environ, keys []string) []string {
	return withCopies(environ, func(name, value string) ([]string, bool) {
		if !isKey(name, keys) {
			return nil, false
		}
		return secretsIn(value, certain), true
	})
}

func withCopies(environ []string, judge func(name, value string) (secrets []string, isSecret bool)) (found []string) {
	var values, others []string
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		if secrets, isSecret := judge(name, value); isSecret {
			found, values = append(found, pair), append(values, secrets...)
		} else {
			others = append(others, pair)
		}
	}
	for _, pair := range others {
		_, value, _ := strings.Cut(pair, "=")
		// A short password may well be part of a folder's name, which must not cost the user their PATH.
		if slices.ContainsFunc(values, func(secret string) bool {
			return value == secret && isDistinctive(secret) || len(secret) >= longPiece && strings.Contains(value, secret)
		}) {
			found = append(found, pair)
		}
	}
	return found
}

func isSwitch(value string) bool {
	return len(value) < 2 || slices.Contains([]string{"true", "false", "yes", "no", "on", "off"}, strings.ToLower(value))
}

func isPlace(value string) bool { return isPath(value) || strings.Contains(value, "://") }

// installVariables are those in which package managers and git look for a registry, a proxy or the
// right to download from one. Those that only publish, such as TWINE_PASSWORD, are not here.
var installVariables = strings.Fields(`HTTP_PROXY HTTPS_PROXY ALL_PROXY GOPROXY GOSUMDB GOAUTH PIP_* PIPENV_PYPI_MIRROR
	UV_INDEX* UV_DEFAULT_INDEX UV_EXTRA_INDEX_URL UV_FIND_LINKS POETRY_HTTP_BASIC_* PDM_PYPI_* NPM_CONFIG_* YARN_NPM_*
	YARN_REGISTRY COREPACK_NPM_* BUN_CONFIG_* CARGO_REGISTRIES_* CARGO_HTTP_PROXY MAVEN_OPTS MAVEN_ARGS MVNW_* GRADLE_OPTS
	JAVA_TOOL_OPTIONS BUNDLE_* COMPOSER_AUTH NUGETPACKAGESOURCECREDENTIALS_* GIT_CONFIG_*`)

// projectMayName are the variables that a project's own settings can claim for an install. A
// project is not trusted to choose among all the user's secrets.
var projectMayName = strings.Fields("*NPM* NODE_AUTH_TOKEN YARN_* *REGISTRY* ARTIFACTORY_* NEXUS_* CODEARTIFACT_*")

var reference = lazy.Regexp(`\$\{?(?:env\.)?([A-Za-z_]\w*)`)

// ForInstalls returns patterns for the names of the variables that installing from a private
// registry needs: package managers' own, and those that their settings refer to.
func ForInstalls(project, userHome string, getenv func(string) string) []string {
	names := slices.Clone(installVariables)
	add := func(file string, allowed ...string) {
		text := readSmall(file)
		if !strings.Contains(text, "$") {
			return
		}
		for _, match := range reference().FindAllStringSubmatch(text, -1) {
			if Names(allowed, match[1]) {
				names = append(names, match[1])
			}
		}
	}
	for _, file := range platform.Paths(installSettings, getenv, userHome) {
		add(file, "*")
	}
	for _, name := range []string{".npmrc", ".yarnrc.yml", "bunfig.toml"} {
		add(filepath.Join(project, name), projectMayName...)
	}
	return names
}
