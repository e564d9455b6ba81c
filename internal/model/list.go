package model

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"time"

	"charm.land/catwalk/pkg/embedded"
	"github.com/tidwall/gjson"

	"goalpost/internal/config"
	"goalpost/protocol"
)

const (
	listTimeout  = 15 * time.Second
	maxListBytes = 16 << 20
)

// List returns a provider's models. Those of Anthropic and OpenAI come from the catalog, with no
// need of a key. Any other server is asked.
func List(ctx context.Context, cfg *config.Config, params protocol.ModelsParams) ([]protocol.ModelInfo, error) {
	provider := cmp.Or(params.Provider, "openai")
	e, err := findEndpoint(cfg, provider)
	if err != nil {
		return nil, err
	}
	if params.BaseURL != "" {
		address, err := parseAddress(params.BaseURL, "the server's address")
		if err != nil {
			return nil, err
		}
		if address.Scheme != e.address.Scheme || address.Host != e.address.Host {
			e.key, e.keyVariable, e.headers = "", "", nil // these go only to the server that they were set for
		}
		e.api, e.address = apiChat, address
	}
	if e.api == apiLent {
		return nil, protocol.Invalid("only the editor can list its own models")
	}
	if base := findBuiltIn(provider); base.address == e.address.String() {
		return catalogModels(base), nil
	}
	models, err := servedModels(ctx, e, provider)
	if f, ok := errors.AsType[*fault](err); ok {
		return nil, e.refusal(f, "cannot list the models of "+e.address.Host)
	}
	return models, err
}

func catalogModels(base builtIn) (models []protocol.ModelInfo) {
	known := currentModels(base.name)
	for _, provider := range embedded.GetAll() {
		if string(provider.ID) == base.name {
			known = append(known, provider.Models...)
		}
	}
	for _, m := range known {
		id := base.name + "/" + m.ID
		if !slices.ContainsFunc(models, func(earlier protocol.ModelInfo) bool { return earlier.ID == id }) {
			models = append(models, protocol.ModelInfo{ID: id, Name: m.Name, Default: m.ID == base.defaultModel})
		}
	}
	return models
}

func servedModels(ctx context.Context, e endpoint, provider string) ([]protocol.ModelInfo, error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	address := e.address.JoinPath("models")
	if e.api == apiAnthropic {
		address = e.address.JoinPath("v1/models")
		address.RawQuery = "limit=1000"
	}
	connection := e.connect()
	defer connection.client.CloseIdleConnections()
	response, err := connection.send(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxListBytes))
	if err != nil {
		return nil, networkFault(err)
	}
	data := gjson.GetBytes(body, "data")
	if !gjson.ValidBytes(body) || !data.Exists() {
		return nil, &fault{strange: true, detail: "the answer is not a list of models"}
	}
	models := []protocol.ModelInfo{}
	for _, entry := range data.Array() {
		if id := entry.Get("id").Str; id != "" {
			name := cmp.Or(entry.Get("display_name").Str, entry.Get("name").Str, id)
			models = append(models, protocol.ModelInfo{ID: provider + "/" + id, Name: name, Default: len(models) == 0})
		}
	}
	return models, nil
}
