package model

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/http/httpguts"

	"goalpost/internal/config"
	"goalpost/protocol"
)

// The values of a provider's api setting.
const (
	apiAnthropic = "anthropic"
	apiResponses = "responses"
	apiChat      = "chat"
	// apiLent is for the editor's models, and cannot be set.
	apiLent = "lent"
)

const anthropicHost, workspaceHeader = "api.anthropic.com", "anthropic-workspace-id"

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
	provider, api    string
	address          *url.URL
	key, keyVariable string
	// headers are the user's own, and headerSecrets the variables' values in them.
	headers       http.Header
	headerSecrets []string
	getenv        func(string) string
	// lender is set for apiLent.
	lender protocol.Lender
}

// defaultModel returns that of the first provider that has a key, or "".
func defaultModel(cfg *config.Config) string {
	for _, provider := range builtIns() {
		if !blank(cfg.Getenv(cmp.Or(cfg.Providers[provider.name].APIKeyEnv, provider.keyVariable))) {
			return provider.name + "/" + provider.defaultModel
		}
	}
	return ""
}

// findEndpoint lays a [providers.NAME] table over the built-in provider of that name, if any.
func findEndpoint(cfg *config.Config, name string) (endpoint, error) {
	base := findBuiltIn(name)
	table, configured := cfg.Providers[name]
	if IsLent(cfg, name) {
		return endpoint{provider: name, api: apiLent, address: &url.URL{}, getenv: cfg.Getenv, lender: cfg.Lender}, nil
	}
	if !configured && base.name == "" {
		known := append([]string{"anthropic", "openai"}, slices.Sorted(maps.Keys(cfg.Providers))...)
		return endpoint{}, protocol.Invalid("unknown model provider %q: use %s, or add [providers.%s] to config.toml",
			name, strings.Join(known, ", "), name)
	}
	e := endpoint{provider: name, keyVariable: cmp.Or(table.APIKeyEnv, base.keyVariable), getenv: cfg.Getenv}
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
	err = e.setHeaders(table.Headers, read)
	return e, err
}

// IsLent reports whether a model or a provider is the editor's, which no other process can reach.
func IsLent(cfg *config.Config, name string) bool {
	provider, _, _ := strings.Cut(name, "/")
	_, configured := cfg.Providers[provider]
	return provider == protocol.LentProvider && !configured
}

func (e *endpoint) setHeaders(given map[string]string, read func(variable string) string) (err error) {
	e.headers = http.Header{}
	for name, value := range given {
		value = config.Expand(value, func(variable string) string {
			secret := read(variable)
			if e.headerSecrets = append(e.headerSecrets, secret); secret == "" {
				err = protocol.Invalid("the header %s in [providers.%s] needs %s, which is not set", name, e.provider, variable)
			}
			return secret
		})
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return protocol.Invalid("the header %q in [providers.%s] has a character that HTTP does not allow", name, e.provider)
		}
		e.headers.Set(name, value)
	}
	return err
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
	return &protocol.Error{Code: protocol.CodeNoModel, Message: what + " needs a key: set " + e.keyVariable}
}
