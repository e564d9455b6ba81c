package modeltest

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
)

const (
	// Key is the only key that a server accepts, unless its script is Keyless.
	Key = "sk-scripted-0123456789abcdef"
	// Model is the name of the model after the provider's. No catalog has a price for it.
	Model = "scripted"
)

// Server is a running scripted model. It is safe for concurrent use.
type Server struct {
	// URL is the server's address, with no path.
	URL  string
	http *http.Server
	done chan struct{}

	mu sync.Mutex
	// changed is closed and replaced after every change to the fields below.
	changed chan struct{}
	progress
	replies   int
	cached    map[string]bool
	malformed []string
}

// progress is all that loading a script starts afresh.
type progress struct {
	script        Script
	taken, looped int
	ruleUses      map[int]int
	released      map[string]bool
	log           []*Request
	count         int
}

// Listen starts a server on a free port of loopback. Go tests use Start.
func Listen(script Script) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Server{URL: "http://" + listener.Addr().String(), done: make(chan struct{}), changed: make(chan struct{}), cached: map[string]bool{}}
	s.Load(script)
	mux := http.NewServeMux()
	mux.Handle("POST /v1/messages", s.answer(Anthropic, anthropicDialect{}))
	mux.Handle("POST /v1/responses", s.answer(Responses, responsesDialect{}))
	mux.Handle("POST /v1/chat/completions", s.answer(Chat, chatDialect{}))
	mux.Handle("POST /v1beta/models/{call}", s.answer(Gemini, geminiDialect{}))
	mux.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, object{"object": "list", "data": []any{object{"id": Model, "object": "model"}}})
	})
	s.addControls(mux)
	s.http = &http.Server{Handler: mux}
	go func() {
		defer close(s.done)
		_ = s.http.Serve(listener)
	}()
	return s, nil
}

// Close stops the server and drops its connections.
func (s *Server) Close() {
	_ = s.http.Close()
	<-s.done
}

// Load replaces the script, clears the log and shuts all gates.
func (s *Server) Load(script Script) {
	s.change(func() { s.progress = progress{script: script, ruleUses: map[int]int{}, released: map[string]bool{}} })
}

// Append adds steps to the script. They come before any more of its loop.
func (s *Server) Append(steps ...Step) {
	s.change(func() { s.script.Steps = slices.Concat(s.script.Steps, steps) })
}

// Release opens a gate for good, whether or not a request has reached it.
func (s *Server) Release(gate string) { s.change(func() { s.released[gate] = true }) }

// Requests returns the log, oldest first.
func (s *Server) Requests() []Request { return s.filter(func(Request) bool { return true }) }

// WorkerRequests returns the requests that offered tools.
func (s *Server) WorkerRequests() []Request {
	return s.filter(func(r Request) bool { return !r.Side() })
}

// SideRequests returns the requests that offered none.
func (s *Server) SideRequests() []Request { return s.filter(Request.Side) }

func (s *Server) filter(wanted func(Request) bool) []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests := []Request{}
	for _, request := range s.log {
		if wanted(*request) {
			requests = append(requests, *request)
		}
	}
	return requests
}

// Remaining returns the number of steps not yet taken.
func (s *Server) Remaining() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.script.Steps) - s.taken
}

// TakeMalformed returns, once, the reasons for refusing requests that no real service would take.
func (s *Server) TakeMalformed() (reasons []string) {
	s.change(func() { reasons, s.malformed = s.malformed, nil })
	return reasons
}

// Env returns the NAME=value pairs that point Goalpost here, speaking Chat Completions.
func (s *Server) Env() []string { return s.EnvFor(Chat) }

// EnvFor is Env for any format. Responses also needs Config in config.toml, because Goalpost speaks
// it unasked only to OpenAI's own address.
func (s *Server) EnvFor(api API) []string {
	if api == Anthropic {
		return []string{"GOALPOST_MODEL=anthropic/" + Model, "ANTHROPIC_BASE_URL=" + s.URL, "ANTHROPIC_API_KEY=" + Key}
	}
	return []string{"GOALPOST_MODEL=openai/" + Model, "OPENAI_BASE_URL=" + s.URL + "/v1", "OPENAI_API_KEY=" + Key}
}

// Config returns the part of config.toml that goes with EnvFor.
func Config(api API) string {
	if api == Anthropic {
		return ""
	}
	return fmt.Sprintf("[providers.openai]\napi = %q\n", api)
}

// Getenv reads the variables of both providers from EnvFor; the model is that of Env.
func (s *Server) Getenv(name string) string {
	for _, pair := range slices.Concat(s.Env(), s.EnvFor(Anthropic)) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

func (s *Server) change(apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	apply()
	close(s.changed)
	s.changed = make(chan struct{})
}

// await waits for a condition, which it tests under the lock. It returns false if ctx ends first.
func (s *Server) await(ctx context.Context, holds func() bool) bool {
	for {
		s.mu.Lock()
		held, changed := holds(), s.changed
		s.mu.Unlock()
		if held {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}

// find waits for the first request that matches.
func (s *Server) find(ctx context.Context, matches func(Request) bool) (found Request, ok bool) {
	ok = s.await(ctx, func() bool {
		at := slices.IndexFunc(s.log, func(r *Request) bool { return matches(*r) })
		if at >= 0 {
			found = *s.log[at]
		}
		return at >= 0
	})
	return found, ok
}
