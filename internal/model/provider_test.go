package model

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"goalpost/internal/config"
	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
	"goalpost/protocol"
)

func configWithProviders(pairs ...string) *config.Config {
	cfg := configWith(pairs...)
	cfg.Providers = map[string]config.Provider{
		"local":  {BaseURL: "http://localhost:8080/v1/chat/completions"},
		"router": {BaseURL: "https://openrouter.ai/api/v1", APIKeyEnv: "ROUTER_KEY"},
		"odd":    {BaseURL: "http://localhost", API: "grpc"},
		"lost":   {},
	}
	return cfg
}

func TestChoosingAModel(t *testing.T) {
	for _, test := range []struct{ env, want string }{
		{"ANTHROPIC_API_KEY=a OPENAI_API_KEY=o", "anthropic/claude-sonnet-5-6 anthropic https://api.anthropic.com a"},
		{"OPENAI_API_KEY=o", "openai/gpt-6.2-sol responses https://api.openai.com/v1 o"},
		{"OPENAI_API_KEY=o OPENAI_BASE_URL=https://eu.api.openai.com/v1/", "openai/gpt-6.2-sol responses https://eu.api.openai.com/v1 o"},
		{"GOALPOST_MODEL=openai/org/m:7b OPENAI_BASE_URL=http://box:1/v1", "openai/org/m:7b chat http://box:1/v1 "},
		{"GOALPOST_MODEL=anthropic/m ANTHROPIC_BASE_URL=http://box:1/v1/", "anthropic/m anthropic http://box:1 "},
		{"GOALPOST_MODEL=local/m OPENAI_API_KEY=o", "local/m chat http://localhost:8080/v1 "},
		{"GOALPOST_MODEL=router/a/b ROUTER_KEY=r", "router/a/b chat https://openrouter.ai/api/v1 r"},
	} {
		client, err := New(configWithProviders(strings.Fields(test.env)...), "")
		if err != nil {
			t.Errorf("%s: %v", test.env, err)
			continue
		}
		if e := client.connection; strings.Join([]string{client.Name(), e.api, e.address.String(), e.key}, " ") != test.want {
			t.Errorf("%s: got %s %+v, want %s", test.env, client.Name(), e.endpoint, test.want)
		}
	}
}

func TestWrongChoicesNameTheirCause(t *testing.T) {
	for _, test := range []struct {
		name, env string
		code      protocol.ErrorCode
		want      string
	}{
		{"", "", protocol.CodeNoModel, "No model is set up"},
		{"anthropic/m", "OPENAI_API_KEY=o", protocol.CodeNoModel, "set ANTHROPIC_API_KEY"},
		{"router/m", "", protocol.CodeNoModel, "set ROUTER_KEY"},
		{"gpt-5", "", protocol.CodeInvalid, "openai/gpt-5"},
		{"nobody/m", "", protocol.CodeInvalid, "[providers.nobody]"},
		{"odd/m", "", protocol.CodeInvalid, `"grpc"`},
		{"lost/m", "", protocol.CodeInvalid, "base_url in [providers.lost]"},
		{"openai/m", "OPENAI_BASE_URL=localhost:8080", protocol.CodeInvalid, "OPENAI_BASE_URL must be"},
		{"openai/m", "OPENAI_API_KEY=two\nlines", protocol.CodeInvalid, "OPENAI_API_KEY holds"},
	} {
		_, err := New(configWithProviders(test.env), test.name)
		if coded, ok := errors.AsType[*protocol.Error](err); !ok || coded.Code != test.code || !strings.Contains(coded.Message, test.want) {
			t.Errorf("%q with %q: %v, want code %d and %q", test.name, test.env, err, test.code, test.want)
		}
	}
	if lines := strings.Count(noModelHelp, "\n") + 1; lines != 3 {
		t.Errorf("the help has %d lines", lines)
	}
}

func TestTheProcessEnvironmentIsIgnored(t *testing.T) {
	for _, name := range []string{
		"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_PROFILE", "OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID",
	} {
		t.Setenv(name, "leaked")
	}
	t.Setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Extra: leaked")
	t.Setenv("OPENAI_CUSTOM_HEADERS", "X-Extra: leaked")
	headers := make(chan http.Header, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		headers <- r.Header
		http.Error(w, "seen", http.StatusBadRequest)
	}))
	defer server.Close()
	for _, provider := range []string{"anthropic", "openai"} {
		converse(t, configWith("GOALPOST_MODEL="+provider+"/m", strings.ToUpper(provider)+"_BASE_URL="+server.URL)).mustFail("seen")
		for name, values := range <-headers {
			if name == "Authorization" || name == "X-Api-Key" || strings.Contains(values[0], "leaked") {
				t.Errorf("%s with no key sent %s: %q", provider, name, values)
			}
		}
	}
}

func TestTheProxyComesFromTheGivenEnvironment(t *testing.T) {
	proxy := serve(t, modeltest.Text("By proxy."))
	c := converse(t, configWith("GOALPOST_MODEL=openai/m", "OPENAI_BASE_URL=http://model.invalid/v1",
		"OPENAI_API_KEY="+modeltest.Key, "http_proxy="+proxy.URL))
	if got := c.step().Message.Text; got != "By proxy." {
		t.Errorf("got %q", got)
	}
}

func TestPricesAndWindows(t *testing.T) {
	const local = "http://127.0.0.1:1/v1"
	flat, dearer := surcharge{}, surcharge{272_000, 2, 1.5}
	for _, test := range []struct {
		address, model string
		settings       config.Model
		want           facts
	}{
		{local, "claude-haiku-4-5", config.Model{}, facts{200000, true, 1, 5, 0.1, 1.25, flat}},
		{local, "gpt-5.6-sol", config.Model{}, facts{272_000, true, 4, 20, 0.4, 5, dearer}},
		{local, "gpt-5.5-2026-04-23", config.Model{}, facts{272_000, true, 5, 30, 0.5, 5, dearer}},
		{local, "gpt-5.6-sol", config.Model{ContextWindow: 900_000}, facts{900_000, true, 4, 20, 0.4, 5, dearer}},
		{local, "openai/o3", config.Model{}, facts{200000, true, 2, 8, 0.5, 2, flat}},
		{local, "gemini-3.7-flash", config.Model{}, facts{1048576, true, 0.75, 3.75, 0.075, 0.75, flat}},
		{"https://api.deepseek.com", "deepseek-v4-flash", config.Model{}, facts{1000000, true, 0.14, 0.28, 0.0028, 0.14, flat}},
		{"https://openrouter.ai/api/v1", "anthropic/claude-sonnet-4", config.Model{}, facts{1000000, true, 3, 15, 0.3, 3.75, flat}},
		{"https://openrouter.ai/api/v1", "anthropic/claude-opus-5.6", config.Model{}, facts{1000000, true, 4, 20, 0.2, 5, flat}},
		{local, "gpt-6.2-sol", config.Model{InputPrice: new(1.0), OutputPrice: new(3.0)}, facts{largeGPTWindow, true, 1, 3, 1, 1, flat}},
		{local, "deepseek-v4-flash", config.Model{}, facts{window: defaultWindow}},
		{local, "claude-unheard-of", config.Model{}, facts{window: defaultClaudeWindow}},
		{local, "m", config.Model{ContextWindow: 8000, InputPrice: new(0.0), OutputPrice: new(0.0)}, facts{window: 8000, priced: true}},
		{local, "m", config.Model{InputPrice: new(2.0), OutputPrice: new(4.0)}, facts{defaultWindow, true, 2, 4, 2, 2, flat}},
		{local, "claude-haiku-4-5", config.Model{CacheReadPrice: new(0.5)}, facts{200000, true, 1, 5, 0.5, 1.25, flat}},
	} {
		address, _ := url.Parse(test.address)
		if got := findFacts(address, test.model, test.settings); got != test.want {
			t.Errorf("%s at %s: %+v, want %+v", test.model, test.address, got, test.want)
		}
	}
}

func TestALongPromptCostsMore(t *testing.T) {
	f := findFacts(&url.URL{}, "gpt-6.2-sol", config.Model{})
	expect.Equal(t, f.cost(protocol.Usage{InputTokens: 2000, CacheReadTokens: 270_000, OutputTokens: 1000}), 0.041)
	expect.Equal(t, f.cost(protocol.Usage{InputTokens: 3000, CacheReadTokens: 270_000, OutputTokens: 1000}), 0.081)
}

func TestALocalModelNeverLoadsTheCatalog(t *testing.T) {
	for _, text := range []string{"http://localhost:11434/v1", "https://10.0.0.5/v1", "http://gpu.lan/v1"} {
		address, _ := url.Parse(text)
		for _, model := range []string{"m", "gpt-oss:20b", "olmo", "qwen3"} {
			if newCatalogQuery(address, model).answerable() {
				t.Errorf("%s at %s would load it", model, text)
			}
		}
	}
}

func TestDefaultModelsArePricedAndListed(t *testing.T) {
	for _, provider := range builtIns() {
		client, err := New(configWith(provider.keyVariable+"=k"), "")
		if err != nil || !client.Priced() {
			t.Fatalf("%s: no priced default (%v)", provider.name, err)
		}
		models, err := List(t.Context(), configWith(), protocol.ModelsParams{Provider: provider.name})
		if err != nil || !slices.ContainsFunc(models, func(m protocol.ModelInfo) bool { return m.Default && m.ID == client.Name() }) {
			t.Errorf("%s lists %v (%v)", provider.name, models, err)
		}
	}
}

func TestListingAServersModels(t *testing.T) {
	server := serve(t)
	for _, api := range []modeltest.API{modeltest.Anthropic, modeltest.Chat} {
		cfg := configFor(server, api)
		provider, _, _ := strings.Cut(cfg.Model, "/")
		models, err := List(t.Context(), cfg, protocol.ModelsParams{Provider: provider})
		if err != nil || len(models) != 1 || models[0].ID != cfg.Model {
			t.Errorf("%s lists %v (%v)", api, models, err)
		}
	}
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, `{"data":[{"id":"`+cmp.Or(r.Header.Get("Authorization"), "no key")+`"}]}`)
	}))
	defer other.Close()
	models, err := List(t.Context(), configFor(server, modeltest.Chat), protocol.ModelsParams{BaseURL: other.URL})
	if err != nil || models[0].ID != "openai/no key" {
		t.Errorf("another server lists %v (%v)", models, err)
	}
	_, err = List(t.Context(), configWith(), protocol.ModelsParams{BaseURL: server.URL})
	if err == nil || !strings.Contains(err.Error(), "try "+server.URL+"/v1") {
		t.Errorf("an address without /v1 gives %v", err)
	}
}

func TestHeaders(t *testing.T) {
	const refusal = "anthropic-workspace-id is required when authenticating with an identity-linked API key"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(workspaceHeader) == "" {
			http.Error(w, refusal, http.StatusBadRequest)
		} else {
			http.Error(w, "seen "+r.Header.Get(workspaceHeader)+" "+r.Header.Get("X-Token"), http.StatusBadRequest)
		}
	}))
	defer server.Close()
	cfg := configWith("GOALPOST_MODEL=anthropic/m", "ANTHROPIC_BASE_URL="+server.URL, "TOKEN=0123456789")
	converse(t, cfg).mustFail(`headers = { anthropic-workspace-id = "wrkspc_…" } under [providers.anthropic]`)

	headers := map[string]string{workspaceHeader: "wrkspc_1", "x-token": "$5 ${TOKEN}"}
	cfg.Providers = map[string]config.Provider{"anthropic": {Headers: headers}}
	converse(t, cfg).mustFail("seen wrkspc_1 $5 [key]")
	expect.Equal(t, slices.Contains(cfg.SecretVariables(), "TOKEN"), true)
	for value, want := range map[string]string{"${UNSET}": "needs UNSET", "a\nb": "does not allow"} {
		headers["x-token"] = value
		_, err := New(cfg, "")
		expect.Error(t, err, want)
	}
}

func TestTryingAModel(t *testing.T) {
	eachAPI(t, func(t *testing.T, api modeltest.API) {
		endless := modeltest.Step{Thinking: "Hm", Stall: "never"}
		server := modeltest.Start(t, modeltest.Script{Rules: []modeltest.Rule{modeltest.When("OK", endless)}})
		c := converse(t, configFor(server, api))
		if err := c.client.Try(t.Context()); err != nil {
			t.Error(err)
		}
		c.client.connection.key = "wrong"
		err := c.client.Try(t.Context())
		coded, ok := errors.AsType[*protocol.Error](err)
		if !ok || coded.Code != protocol.CodeNoModel || strings.Contains(coded.Message, "_KEY") {
			t.Errorf("a wrong key gives %v", err)
		}
	})
}
