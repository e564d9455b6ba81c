package server

import (
	"context"
	"strings"

	lsp "go.lsp.dev/protocol"

	"goalpost/internal/storage/store"
	"goalpost/internal/text/describe"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// progress is one period in which a goal is active, as LSP work-done progress. Its token is SESSION/RANDOM.
type progress struct {
	token string
	// begun is true once the client has accepted the token.
	begun, ended bool
	latest       progressValue
}

type progressValue struct {
	Kind        string `json:"kind"`
	Title       string `json:"title,omitempty"`
	Cancellable bool   `json:"cancellable,omitzero"`
	Message     string `json:"message,omitempty"`
	Percentage  *int   `json:"percentage,omitempty"`
}

func (e *editor) reportProgress(shown *shown, goal *protocol.Goal) {
	p := shown.progress
	if goal == nil || goal.Status != protocol.StatusActive {
		if p != nil {
			p.ended, shown.progress = true, nil
			e.sendProgress(p, progressValue{Kind: "end"})
		}
		return
	}
	if !e.can.WorkDoneProgress {
		return
	}
	doing := goal.Label
	if goal.Phase == protocol.PhaseChecking {
		doing = plaintext.Line(goal.NextStep, 200)
	}
	value := progressValue{
		Kind: "report", Cancellable: true, Message: describe.Line(goal) + " · " + doing,
		Percentage: new(100 * goal.Passing() / max(len(goal.Criteria), 1)),
	}
	if p == nil {
		p = &progress{token: goal.SessionID + "/" + store.NewID()}
		shown.progress = p
		go e.beginProgress(p)
	}
	if value.Message != p.latest.Message {
		p.latest = value
		e.sendProgress(p, value)
	}
}

func (e *editor) beginProgress(p *progress) {
	create := lsp.WorkDoneProgressCreateParams{Token: lsp.String(p.token)}
	if _, err := e.s.conn.Call(e.s.outbox.ctx, lsp.MethodWindowWorkDoneProgressCreate, create, nil); err != nil {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	p.begun = true
	begin := p.latest
	begin.Kind, begin.Title = "begin", "Goalpost"
	e.sendProgress(p, begin)
	if p.ended {
		e.sendProgress(p, progressValue{Kind: "end"})
	}
}

func (e *editor) sendProgress(p *progress, value progressValue) {
	if p.begun {
		e.s.outbox.notify(lsp.MethodProgress, map[string]any{"token": p.token, "value": value})
	}
}

// cancelProgress is the editor's Stop button.
func (s *server) cancelProgress(ctx context.Context, params lsp.WorkDoneProgressCancelParams) (protocol.None, error) {
	token, _ := params.Token.(lsp.String)
	sessionID, _, ours := strings.Cut(string(token), "/")
	if !ours {
		return protocol.None{}, nil
	}
	return s.interrupt(ctx, protocol.Target{SessionID: sessionID})
}
