package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"goalpost/internal/config"
	"goalpost/internal/worker"
	"goalpost/protocol"
)

// Client talks to one model. It is safe for concurrent use.
type Client struct {
	name       string
	connection connection
	asking     asking
	settings   config.Model
	facts      func() facts
	patience   patience

	// quirks are those that the server has shown so far.
	quirks atomic.Uint32
	// statedWindow is the context window that the editor, or a server's error, has named.
	statedWindow atomic.Int64
	// answered means that the server has been reached, so its absence is likely to pass.
	answered                   atomic.Bool
	warnedUsage, warnedDropped atomic.Bool
}

// New returns a client for PROVIDER/NAME, or with no name, for the default model. It does no I/O.
// With no model or no key the error is a *protocol.Error with CodeNoModel.
func New(cfg *config.Config, name string) (*Client, error) {
	if name = cmp.Or(name, cfg.Model, defaultModel(cfg)); name == "" {
		return nil, &protocol.Error{Code: protocol.CodeNoModel, Message: noModelHelp}
	}
	name = strings.TrimSpace(name)
	provider, model, _ := strings.Cut(name, "/")
	if provider == "" || model == "" {
		return nil, protocol.Invalid("the model %q must be written PROVIDER/NAME, such as anthropic/%s or openai/%[2]s",
			name, cmp.Or(provider, model))
	}
	endpoint, err := findEndpoint(cfg, provider)
	if err != nil {
		return nil, err
	}
	if err := endpoint.missingKey(cfg.Providers[provider], name); err != nil {
		return nil, err
	}
	if endpoint.api == apiLent && cfg.Lender == nil {
		return nil, outsideTheEditor(name)
	}
	settings := cfg.Models[name]
	find := func() facts { return findFacts(endpoint.address, model, settings) }
	if endpoint.api == apiLent {
		find = func() facts { return findFacts(endpoint.address, "", settings) } // a plan's prices are not the catalog's
	}
	return &Client{
		name: name, connection: endpoint.connect(), settings: settings, facts: sync.OnceValue(find), patience: patienceWith(endpoint.address),
		asking: asking{model: model, maxOutput: settings.MaxOutputTokens, effort: cfg.Effort},
	}, nil
}

func (c *Client) format() format {
	asking := c.asking
	asking.quirks = quirks(c.quirks.Load())
	switch c.connection.api {
	case apiAnthropic:
		return messagesFormat{asking}
	case apiResponses:
		return responsesFormat{asking}
	case apiLent:
		return lentFormat{asking}
	}
	return chatFormat{asking, c.connection.address.Hostname()}
}

// Name returns PROVIDER/NAME.
func (c *Client) Name() string { return c.name }

// Priced reports whether the model's price is known.
func (c *Client) Priced() bool { return c.facts().priced }

// ContextWindow returns the model's window in tokens. It changes if the server names a smaller one.
func (c *Client) ContextWindow() int64 {
	known, stated := c.facts().window, c.statedWindow.Load()
	if c.connection.api == apiLent {
		known = cmp.Or(c.settings.ContextWindow, stated, known)
	}
	return min(known, cmp.Or(stated, known))
}

// Stream returns the model's next message, waiting out rate limits, overload and broken streams.
// Its error is ctx's, is worker.ErrHalted, wraps ErrOverflow, or tells the user the cause.
func (c *Client) Stream(ctx context.Context, request Request, hooks Hooks) (Reply, error) {
	if request.Cache == nil {
		request.Cache = &Cache{}
	}
	retries := retries{patience: c.patience}
	for {
		if err := ctx.Err(); err != nil {
			return Reply{}, err
		}
		if hooks.Meter != nil && !hooks.Meter.Admit() {
			return Reply{}, worker.ErrHalted
		}
		format, draft := c.format(), &draft{hooks: hooks}
		reply, err := c.attempt(ctx, format, request, draft)
		if err == nil {
			return reply, nil
		}
		f, ok := errors.AsType[*fault](err)
		if !ok {
			return Reply{}, err
		}
		cause := c.connection.explain(f)
		switch {
		case c.learn(f, format, request):
			draft.takeBack()
			continue
		case f.kind == faultOverflow:
			if f.window > 0 {
				c.statedWindow.Store(f.window)
			}
			return Reply{}, fmt.Errorf("%s: %w (%s)", c.name, ErrOverflow, cause)
		case (f.kind == faultNative || f.kind == faultImage) && request.Cache.leaveOut(f.kind):
			if f.kind == faultImage {
				hooks.warn(fmt.Sprintf("%s refused an image, so it goes on without the images so far (%s).", c.name, cause))
			}
			draft.takeBack()
			continue
		}
		until, err := retries.next(f, cause, c.answered.Load())
		if err != nil {
			return Reply{}, fmt.Errorf("%s: %w", c.name, err)
		}
		draft.takeBack()
		hooks.wait(ctx, remedies[f.kind].name+" ("+cause+")", until)
	}
}

// attempt makes one request and accounts for it, whether or not it ends well.
func (c *Client) attempt(ctx context.Context, format format, request Request, draft *draft) (_ Reply, err error) {
	request.Cache.update(c.name, format, request)
	var began bool
	if streamed, overHTTP := format.(streamFormat); overHTTP {
		began, err = c.receive(ctx, streamed, format.body(request.Cache), draft)
	} else {
		began, err = c.borrow(ctx, request, format.body(request.Cache), draft)
	}
	if !began {
		return Reply{}, err
	}
	c.answered.Store(true)
	usage := c.account(request, draft, err == nil)
	if err != nil {
		return Reply{}, err
	}
	draft.endThought()
	message := draft.message(request)
	if len(message.Calls) == 0 {
		if f := callInText(message.Text, request.Tools); f != nil {
			return Reply{}, f
		}
	}
	if message.empty() && len(request.Tools) > 0 && !draft.truncated {
		draft.hooks.warn(c.name + " gave an empty reply.")
	}
	return Reply{Message: message, Usage: usage, Truncated: draft.truncated}, nil
}

func (h Hooks) warn(text string) {
	if h.Warn != nil {
		h.Warn(text)
	}
}
