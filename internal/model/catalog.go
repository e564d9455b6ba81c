package model

import (
	"cmp"
	"net"
	"net/url"
	"path"
	"runtime/debug"
	"strings"
	"sync"

	"charm.land/catwalk/pkg/catwalk"
	"charm.land/catwalk/pkg/embedded"

	"goalpost/internal/config"
	"goalpost/internal/text/lazy"
	"goalpost/protocol"
)

// The context windows of models that neither the settings nor the catalog know.
const (
	defaultWindow       = 128_000
	defaultClaudeWindow = 200_000
)

// facts is what is known about a model. Prices are US dollars for a million tokens.
type facts struct {
	window                               int64
	priced                               bool
	input, output, cacheRead, cacheWrite float64
	long                                 surcharge
}

func (f facts) cost(u protocol.Usage) float64 {
	if !f.priced {
		return 0
	}
	prompt := float64(u.InputTokens)*f.input + float64(u.CacheReadTokens)*f.cacheRead + float64(u.CacheWriteTokens)*f.cacheWrite
	reply := float64(u.OutputTokens) * f.output
	if f.long.above > 0 && u.Tokens()-u.OutputTokens > f.long.above {
		prompt, reply = prompt*f.long.input, reply*f.long.output
	}
	return (prompt + reply) / 1e6
}

// findFacts lays the user's settings over the catalog.
func findFacts(address *url.URL, model string, settings config.Model) facts {
	var f facts
	ownPrice := settings.InputPrice != nil && settings.OutputPrice != nil
	if query := newCatalogQuery(address, model); query.answerable() && (!ownPrice || settings.ContextWindow == 0) {
		f = query.ask()
	}
	if ownPrice {
		f.priced, f.cacheRead, f.cacheWrite, f.long = true, *settings.InputPrice, *settings.InputPrice, surcharge{}
	}
	for price, given := range map[*float64]*float64{
		&f.input: settings.InputPrice, &f.output: settings.OutputPrice,
		&f.cacheRead: settings.CacheReadPrice, &f.cacheWrite: settings.CacheWritePrice,
	} {
		if given != nil {
			*price = *given
		}
	}
	fallback := int64(defaultWindow)
	if strings.Contains(model, "claude") {
		fallback = defaultClaudeWindow
	}
	// Work is compacted before it reaches a higher price, unless the user asks for a larger window.
	f.window = cmp.Or(settings.ContextWindow, f.long.above, f.window, fallback)
	return f
}

// catalogQuery finds a model under the service at its host, or failing that under its maker, whose
// prices a gateway is taken to pass on.
type catalogQuery struct{ host, maker, model string }

func newCatalogQuery(address *url.URL, model string) catalogQuery {
	query := catalogQuery{model: model}
	if isHosted(address) {
		query.host = address.Hostname()
	}
	switch name := path.Base(model); {
	case strings.HasPrefix(name, "claude-"):
		query.maker = "anthropic"
	case strings.HasPrefix(name, "gemini-"):
		query.maker = "gemini"
	case isOpenAIName(name):
		query.maker = "openai"
	}
	return query
}

// isHosted is false for what looks like a server of the user's own.
func isHosted(address *url.URL) bool {
	return address.Scheme == "https" && strings.Contains(address.Hostname(), ".") && net.ParseIP(address.Hostname()) == nil
}

var isOpenAIName = lazy.Match(`^(gpt-|o)\d`)

// answerable is false for a local server's own models, which spares them the catalog's load time.
func (q catalogQuery) answerable() bool { return q.host != "" || q.maker != "" }

// answers holds the facts for each catalogQuery that was asked. The catalog itself is not kept.
var answers sync.Map

func (q catalogQuery) ask() facts {
	if f := q.listed(currentModels(q.maker), q.makersName()); f.window > 0 {
		return f
	}
	answer, asked := answers.Load(q)
	if !asked {
		answer = q.search(embedded.GetAll())
		answers.Store(q, answer)
		go debug.FreeOSMemory()
	}
	return answer.(facts)
}

// makersName undoes a gateway's spelling, such as anthropic/claude-sonnet-4.6.
func (q catalogQuery) makersName() string {
	if q.maker == "anthropic" {
		return strings.ReplaceAll(path.Base(q.model), ".", "-")
	}
	return path.Base(q.model)
}

func (q catalogQuery) search(providers []catwalk.Provider) facts {
	var byMaker facts
	for _, provider := range providers {
		if address, err := url.Parse(provider.APIEndpoint); err == nil && q.host != "" && address.Hostname() == q.host {
			if f := q.listed(provider.Models, q.model); f.window > 0 {
				return f
			}
		}
		if string(provider.ID) == q.maker {
			byMaker = q.listed(provider.Models, q.makersName())
		}
	}
	return byMaker
}

func (q catalogQuery) listed(models []catwalk.Model, name string) facts {
	var found catwalk.Model
	for _, m := range models {
		if m.ID == name || found.ID == "" && undated(m.ID) == undated(name) {
			found = m
		}
	}
	f := facts{
		window: found.ContextWindow, priced: found.CostPer1MIn > 0 || found.CostPer1MOut > 0, long: surchargeOf(q.maker, found),
		input: found.CostPer1MIn, output: found.CostPer1MOut, cacheRead: found.CostPer1MIn, cacheWrite: found.CostPer1MIn,
	}
	// The catalog's two cached prices mean different things from one entry to the next. A read is
	// always cheaper than plain input, and a write, where it is priced at all, dearer.
	for _, price := range []float64{found.CostPer1MInCached, found.CostPer1MOutCached} {
		if price > 0 {
			f.cacheRead = min(f.cacheRead, price)
		}
	}
	f.cacheWrite = max(f.cacheWrite, found.CostPer1MInCached)
	return f
}

// undated removes a date such as -20251001 or -2026-04-23.
func undated(name string) string { return dateEnding().ReplaceAllString(name, "") }

var dateEnding = lazy.Regexp(`-20\d\d-?\d\d-?\d\d$`)
