package model

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"goalpost/internal/config"
	"goalpost/protocol"
)

// The values of a provider's api setting.
const (
	apiAnthropic = "anthropic"
	apiResponses = "responses"
	apiChat      = "chat"
)

const anthropicHost = "api.anthropic.com"

const noModelHelp = `No model is set up. For a hosted one, set ANTHROPIC_API_KEY or OPENAI_API_KEY.
For a local server, set OPENAI_BASE_URL (such as http://localhost:11434/v1) and GOALPOST_MODEL=openai/NAME.
To use a coding agent that you already have, pass --agent NAME; "goalpost doctor" lists those it finds.`

// builtIn is a provider that needs no configuration.
type builtIn struct {
	name, api, address           string
	keyVariable, addressVariable string
	// defaultModel has a known price, so that budgets work without further settings.
	defaultModel string
}

// builtIns are in order of preference.
func builtIns() []builtIn {
	return []builtIn{
		{"anthropic", apiAnthropic, "https://" + anthropicHost, "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "claude-sonnet-5-6"},
		{"openai", "", "https://api.openai.com/v1", "OPENAI_API_KEY", "OPENAI_BASE_URL", "gpt-6.2-sol"},
	}
}

func findBuiltIn(name string) builtIn {
	for _, provider := range builtIns() {
		if provider.name == name {
			return provider
		}
	}
	return builtIn{}
}

// endpoint is where a provider's requests go.
type endpoint struct {
	api              string
	address          *url.URL
	key, keyVariable string
	getenv           func(string) string
}

func defaultModel(cfg *config.Config) (string, error) {
	if cfg.Model != "" {
		return cfg.Model, nil
	}
	for _, provider := range builtIns() {
		if !blank(cfg.Getenv(cmp.Or(cfg.Providers[provider.name].APIKeyEnv, provider.keyVariable))) {
			return provider.name + "/" + provider.defaultModel, nil
		}
	}
	return "", &protocol.Error{Code: protocol.CodeNoModel, Message: noModelHelp}
}

// findEndpoint lays a [providers.NAME] table over the built-in provider of that name, if any.
func findEndpoint(cfg *config.Config, name string) (endpoint, error) {
	base := findBuiltIn(name)
	table, configured := cfg.Providers[name]
	if !configured && base.name == "" {
		known := append([]string{"anthropic", "openai"}, slices.Sorted(maps.Keys(cfg.Providers))...)
		return endpoint{}, protocol.Invalid("unknown model provider %q: use %s, or add [providers.%s] to config.toml",
			name, strings.Join(known, ", "), name)
	}
	e := endpoint{keyVariable: cmp.Or(table.APIKeyEnv, base.keyVariable), getenv: cfg.Getenv}
	read := func(variable string) string {
		if variable == "" {
			return ""
		}
		return strings.TrimSpace(cfg.Getenv(variable))
	}
	address, source := table.BaseURL, "base_url in [providers."+name+"]"
	if address == "" && base.name != "" {
		address, source = cmp.Or(read(base.addressVariable), base.address), base.addressVariable
	}
	var err error
	if e.address, err = parseAddress(address, source); err != nil {
		return endpoint{}, err
	}
	e.api = cmp.Or(table.API, base.api, apiChat)
	if table.API == "" && name == "openai" && isOpenAI(e.address.Hostname()) {
		e.api = apiResponses
	}
	switch e.api {
	case apiAnthropic:
		e.address.Path = strings.TrimSuffix(e.address.Path, "/v1") // the API's paths start with it
	case apiResponses, apiChat:
	default:
		return endpoint{}, protocol.Invalid(`api in [providers.%s] is %q: use "chat", "responses" or "anthropic"`, name, e.api)
	}
	e.key = read(e.keyVariable)
	if strings.ContainsFunc(e.key, unicode.IsControl) {
		return endpoint{}, protocol.Invalid("%s holds a line break or another control character", e.keyVariable)
	}
	return e, nil
}

func parseAddress(text, source string) (*url.URL, error) {
	address, err := url.Parse(text)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, protocol.Invalid("%s must be an address such as http://localhost:8080/v1", source)
	}
	address.Path = strings.TrimSuffix(strings.TrimRight(address.Path, "/"), "/chat/completions")
	return address, nil
}

// isOpenAI includes the regional hosts, such as eu.api.openai.com.
func isOpenAI(host string) bool { return strings.HasSuffix("."+host, ".api.openai.com") }

// missingKey returns an error if the key is absent and the server is sure to want one.
func (e endpoint) missingKey(table config.Provider, what string) error {
	host := e.address.Hostname()
	if e.key != "" || e.keyVariable == "" || table.APIKeyEnv == "" && !isOpenAI(host) && host != anthropicHost {
		return nil
	}
	return &protocol.Error{Code: protocol.CodeNoModel, Message: fmt.Sprintf("%s needs a key: set %s", what, e.keyVariable)}
}

func (e endpoint) format(model string, maxOutput int64) format {
	switch e.api {
	case apiAnthropic:
		return newMessagesFormat(model, maxOutput)
	case apiResponses:
		return responsesFormat{model: model, maxOutput: maxOutput}
	}
	return chatFormat{model: model, maxOutput: maxOutput, host: e.address.Hostname()}
}
