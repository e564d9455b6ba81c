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
	"goalpost/protocol"
)

// Client talks to one model. It is safe for concurrent use.
type Client struct {
	name       string
	connection connection
	format     format
	facts      func() facts
	patience   patience

	// statedWindow is the context window that the server has named in an error, if it has.
	statedWindow atomic.Int64
	// answered means that the server has been reached, so its absence is likely to pass.
	answered                   atomic.Bool
	warnedUsage, warnedDropped atomic.Bool
}

// New returns a client for PROVIDER/NAME, or with no name, for the default model. It does no I/O.
// With no model or no key the error is a *protocol.Error with CodeNoModel.
func New(cfg *config.Config, name string) (*Client, error) {
	if name == "" {
		var err error
		if name, err = defaultModel(cfg); err != nil {
			return nil, err
		}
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
	settings := cfg.Models[name]
	return &Client{
		name: name, connection: endpoint.connect(), format: endpoint.format(model, settings.MaxOutputTokens),
		facts:    sync.OnceValue(func() facts { return findFacts(endpoint.address, model, settings) }),
		patience: defaultPatience(),
	}, nil
}

// Name returns PROVIDER/NAME.
func (c *Client) Name() string { return c.name }

// Priced reports whether the model's price is known.
func (c *Client) Priced() bool { return c.facts().priced }

// ContextWindow returns the model's window in tokens. It changes if the server names a smaller one.
func (c *Client) ContextWindow() int64 {
	known := c.facts().window
	return min(known, cmp.Or(c.statedWindow.Load(), known))
}

// Stream returns the model's next message, waiting out rate limits, overload and broken streams.
// Its error is ctx's, is ErrHalted, wraps ErrOverflow, or tells the user the cause.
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
			return Reply{}, ErrHalted
		}
		draft := &draft{onText: hooks.Text}
		reply, err := c.attempt(ctx, request, hooks, draft)
		if err == nil {
			return reply, nil
		}
		f, ok := errors.AsType[*fault](err)
		if !ok {
			return Reply{}, err
		}
		cause := c.connection.explain(f)
		switch {
		case f.kind == faultOverflow:
			if f.window > 0 {
				c.statedWindow.Store(f.window)
			}
			return Reply{}, fmt.Errorf("%s: %w (%s)", c.name, ErrOverflow, cause)
		case (f.kind == faultNative || f.kind == faultImage) && request.Cache.leaveOut(f.kind):
			if f.kind == faultImage {
				hooks.warn(fmt.Sprintf("%s refused an image, so it goes on without the images so far (%s).", c.name, cause))
			}
			hooks.restart(draft)
			continue
		}
		until, err := retries.next(f, cause, c.answered.Load())
		if err != nil {
			return Reply{}, fmt.Errorf("%s: %w", c.name, err)
		}
		hooks.restart(draft)
		hooks.wait(ctx, f.kind.remedy().name+" ("+cause+")", until)
	}
}

// attempt makes one request and accounts for it, whether or not it ends well.
func (c *Client) attempt(ctx context.Context, request Request, hooks Hooks, draft *draft) (Reply, error) {
	request.Cache.update(c.name, c.format, request)
	reader := c.format.newReader(draft)
	began, err := c.receive(ctx, c.format.body(request.Cache), reader, draft)
	if !began {
		return Reply{}, err
	}
	c.answered.Store(true)
	usage := c.account(request, draft, err == nil, hooks)
	if err != nil {
		return Reply{}, err
	}
	return Reply{Message: draft.message(reader, request), Usage: usage, Truncated: draft.truncated}, nil
}

func (h Hooks) warn(text string) {
	if h.Warn != nil {
		h.Warn(text)
	}
}

func (h Hooks) restart(failed *draft) {
	if h.Restart != nil && failed.text.Len() > 0 {
		h.Restart()
	}
}
