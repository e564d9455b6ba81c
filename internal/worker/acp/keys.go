package acp

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"goalpost/internal/config"
	"goalpost/internal/guard/secret"
	"goalpost/internal/guard/shell"
	"goalpost/internal/worker"
	"goalpost/protocol"
)

// environment is that of a command, which has no secrets, and what the agent needs to reach its model.
func (e *external) environment(request worker.Turn) []string {
	own := slices.DeleteFunc(slices.Clone(e.Environ), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return !needsVariable(e.Name, strings.ToUpper(name))
	})
	return shell.WithVariables(shell.WithVariables(slices.Concat(e.Shell.Environ(), own, request.Env), askingVariables), e.agent.Env)
}

func needsVariable(agent, name string) bool {
	makers := presets[agent].keys
	return makers == nil && secret.IsModelKey(name) || strings.HasSuffix(name, "_PROXY") ||
		strings.HasPrefix(name, strings.ToUpper(strings.ReplaceAll(agent, "-", "_"))+"_") ||
		slices.ContainsFunc(makers, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// explainWithheld adds the remedy to a failure that names a variable which the agent was not given.
func (e *external) explainWithheld(failure string, request worker.Turn) string {
	given := config.Getenv(e.environment(request))
	for _, pair := range e.Environ {
		if name, value, _ := strings.Cut(pair, "="); value != "" && given(name) == "" && strings.Contains(failure, name) {
			return fmt.Sprintf("%s. %s was kept from it as a secret; to pass it on, name it in [permissions] env", failure, name)
		}
	}
	return failure
}

// keyLogin is Codex's way to log in with a key from its environment, which it does not use unasked.
// No other way is tried: they open a browser or, like Gemini's, discard the login that the user has.
const keyLogin = "api-key"

// logIn answers a refusal to open a session by logging in with a key. It returns the refusal if it cannot.
func (e *external) logIn(request worker.Turn, offered []sdk.AuthMethod, refusal error) error {
	getenv := config.Getenv(e.environment(request))
	variable := "CODEX_API_KEY"
	if getenv(variable) == "" && getenv("OPENAI_BASE_URL") == "" { // Another server's key must not go to OpenAI.
		variable = "OPENAI_API_KEY"
	}
	// A refusal that says more is about a login that has lapsed, which a key would replace for good.
	answer, ok := errors.AsType[*sdk.RequestError](refusal)
	hasNoLogin := ok && answer.Code == codeAuthRequired && answer.Message == "Authentication required"
	takesKey := slices.ContainsFunc(offered, func(m sdk.AuthMethod) bool { return m.Agent != nil && m.Agent.Id == keyLogin })
	if !hasNoLogin || !takesKey || getenv(variable) == "" {
		return refusal
	}
	if _, err := exchange[json.RawMessage](e, request, sdk.AgentMethodAuthenticate, sdk.AuthenticateRequest{MethodId: keyLogin}); err != nil {
		return err
	}
	request.Tell(protocol.ItemNotice, e.Name+" had no login, so it was logged in with the key in "+variable+". It keeps that login.")
	return nil
}
