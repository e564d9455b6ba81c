package modeltest

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// dialect is one wire format.
type dialect interface {
	key(header http.Header) string
	parse(p *parsing, body gjson.Result, header http.Header)
	// reply returns a step's events, apart from those that end it, and then those.
	reply(p *parsing, step Step, id string) (body, end []string)
	overflow(tokens, window int64) Step
	errorBody(step Step) any
}

func (s *Server) answer(api API, d dialect) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		p := &parsing{Request: Request{API: api, Connection: r.RemoteAddr, Arrived: time.Now()}}
		raw, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		p.Raw = string(raw)
		p.require(gjson.Valid(p.Raw) && utf8.Valid(raw), "the body is not valid JSON")
		p.require(r.Header.Get("Content-Type") == "application/json", "the content type must be application/json")
		body := gjson.Parse(p.Raw)
		p.Model = body.Get("model").Str
		p.require(p.Model != "", "model: Field required")
		p.require(body.Get("stream").Bool(), "this server only streams")
		d.parse(p, body, r.Header)
		p.finish()

		step, logged := s.admit(p, d, d.key(r.Header))
		finished := func() { s.change(func() { logged.Finished = cmp.Or(logged.Finished, time.Now()) }) }
		defer finished()
		for s.pass(r.Context(), step.Hold, logged) {
			if step.Func != nil {
				step = step.Func(p.Request)
				continue
			}
			select {
			case <-time.After(time.Duration(step.DelayMs) * time.Millisecond):
			case <-r.Context().Done():
			}
			start, end := s.begin(w, p, d, step)
			if step.Cut || step.Stall != "" {
				_, _ = io.WriteString(w, start)
				_ = http.NewResponseController(w).Flush()
				start = ""
			}
			if !s.pass(r.Context(), step.Stall, logged) || step.Cut {
				break
			}
			finished()
			_, _ = io.WriteString(w, start+end)
			return
		}
		panic(http.ErrAbortHandler) // net/http's way to drop a connection
	}
}

// admit logs a request and returns its step, which may be a refusal.
func (s *Server) admit(p *parsing, d dialect, key string) (step Step, logged *Request) {
	s.change(func() {
		if s.script.Lenient {
			p.Refused = ""
		}
		switch window := s.script.ContextWindow; {
		case key != Key && !s.script.Keyless:
			step = Step{Status: http.StatusUnauthorized, Error: "Incorrect API key provided: " + key}
			p.Refused = step.Error
		case p.Refused != "":
			step, s.malformed = Step{Status: http.StatusBadRequest, Error: p.Refused}, append(s.malformed, p.Refused)
		case window > 0 && p.Tokens > window:
			step = d.overflow(p.Tokens, window)
			p.Refused = step.Error
		case p.Side():
			step = s.ruleStep(p.Text())
		default:
			step = s.nextStep()
		}
		logged = new(p.Request)
		s.log, s.count = append(s.log, logged), s.count+1
		if limit := s.script.LogLimit; limit > 0 && len(s.log) > limit {
			s.log = slices.Delete(s.log, 0, 1)
		}
	})
	return step, logged
}

func (s *Server) nextStep() Step {
	switch script := s.script; {
	case s.taken < len(script.Steps):
		s.taken++
		return script.Steps[s.taken-1]
	case len(script.Loop) > 0:
		s.looped++
		return script.Loop[(s.looped-1)%len(script.Loop)]
	}
	return Text("Script over.")
}

func (s *Server) ruleStep(text string) Step {
	for i, rule := range s.script.Rules {
		if len(rule.Steps) > 0 && strings.Contains(text, rule.Match) {
			s.ruleUses[i]++
			return rule.Steps[min(s.ruleUses[i], len(rule.Steps))-1]
		}
	}
	return Text("Side answer")
}

// pass waits at a gate, if one is named. It returns false if the client has left.
func (s *Server) pass(ctx context.Context, gate string, logged *Request) bool {
	if gate == "" {
		return true
	}
	s.change(func() { logged.Gate = gate })
	return s.await(ctx, func() bool { return s.released[gate] })
}

// begin writes the headers and returns the body in two parts.
func (s *Server) begin(w http.ResponseWriter, p *parsing, d dialect, step Step) (start, end string) {
	status, kind := cmp.Or(step.Status, http.StatusOK), "text/event-stream"
	switch {
	case step.Raw != "":
		start = step.Raw
	case status != http.StatusOK:
		step.Error = cmp.Or(step.Error, http.StatusText(status), "Overloaded")
		start = encode(d.errorBody(step))
	default:
		id := s.complete(p, &step)
		body, last := d.reply(p, step, id)
		start, end = strings.Join(body, ""), strings.Join(last, "")
	}
	if status != http.StatusOK {
		kind = "application/json"
	}
	w.Header().Set("Content-Type", kind)
	for name, value := range step.Headers {
		w.Header().Set(name, value)
	}
	w.WriteHeader(status)
	return start, end
}

// complete gives a step its usage and its calls their ids, and returns the reply's id.
func (s *Server) complete(p *parsing, step *Step) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replies++
	size := len(step.Text) + len(step.Thinking)
	step.Calls = slices.Clone(step.Calls)
	for i, call := range step.Calls {
		id := fmt.Sprintf("call_%d_%d", s.replies, i)
		if step.Thinking != "" {
			id += reasonedCall
		}
		step.Calls[i].ID, size = cmp.Or(call.ID, id), size+len(call.JSON())
	}
	if step.Usage == nil {
		step.Usage = new(p.useCache(s.cached))
		step.Usage.Output = int64(size/4 + 1)
	}
	return fmt.Sprint(s.replies)
}

func (s Step) reason(ended, called, truncated string) string {
	switch {
	case s.Truncated:
		return truncated
	case len(s.Calls) > 0:
		return called
	}
	return ended
}

// pieces splits text in two, so that a client has to join deltas.
func pieces(text string) []string {
	runes := []rune(text)
	halves := []string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
	return slices.DeleteFunc(halves, func(half string) bool { return half == "" })
}

func named(event object) string {
	return fmt.Sprintf("event: %s\ndata: %s\n\n", event["type"], encode(event))
}
