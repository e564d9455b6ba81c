package server

import (
	"strings"
	"sync"

	lsp "go.lsp.dev/protocol"

	"goalpost/internal/text/describe"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// editor shows goals through LSP's standard messages. Every client gets diagnostics. One that does
// not draw goals itself also gets progress, messages and prompts, so it needs no plug-in.
type editor struct {
	s     *server
	plain bool
	can   windowCapabilities

	mu    sync.Mutex
	shown map[string]*shown // by session
	marks map[string]marks  // by working tree
	// asked holds the ids of the prompts that have been put to the user, and the texts of warnings.
	asked map[string]bool
}

// shown is what the editor has been told about one session.
type shown struct {
	status   protocol.Status
	progress *progress
	// opened is true while the client has asked to see the session, and not merely started work in it.
	opened bool
	// answer is the worker's latest message outside a goal, until the turn ends.
	answer string
}

func newEditor(s *server, plain bool, can windowCapabilities) *editor {
	return &editor{s: s, plain: plain, can: can, shown: map[string]*shown{}, marks: map[string]marks{}, asked: map[string]bool{}}
}

func (e *editor) of(sessionID string) *shown {
	if e.shown[sessionID] == nil {
		e.shown[sessionID] = &shown{}
	}
	return e.shown[sessionID]
}

// opened shows a session's goal, unless a notification has done so since the view was taken.
func (e *editor) opened(session protocol.Session) {
	e.mu.Lock()
	shown := e.of(session.ID)
	fresh := shown.status == "" || !shown.opened && session.Metadata.Goal != nil && session.Metadata.Goal.Background
	shown.opened = true
	e.mu.Unlock()
	if fresh {
		e.goalChanged(session.ID, session.Metadata.Goal)
		e.sessionChanged(session)
	}
}

func (e *editor) closed(sessionID string) {
	e.goalChanged(sessionID, nil)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.of(sessionID).opened = false
}

func (e *editor) goalChanged(sessionID string, goal *protocol.Goal) {
	e.mu.Lock()
	defer e.mu.Unlock()
	shown := e.of(sessionID)
	e.publishDiagnostics(sessionID, goal)
	was := shown.status
	if shown.status = ""; goal != nil {
		shown.status = goal.Status
	}
	if !e.plain {
		return
	}
	e.reportProgress(shown, goal)
	switch {
	case goal == nil:
	case goal.Pending != nil:
		e.ask(sessionID, goal, *goal.Pending)
	case was == protocol.StatusActive && goal.Status == protocol.StatusComplete:
		level, text := lsp.MessageTypeInfo, goal.Label+": "+plaintext.Line(goal.Objective, 100)
		if caveats := describe.Caveats(goal); len(caveats) > 0 {
			level, text = lsp.MessageTypeWarning, text+"\n"+strings.Join(caveats, "\n")
		}
		e.message(level, text)
	case was == protocol.StatusActive && goal.Reason != nil:
		e.message(lsp.MessageTypeWarning, describe.State(goal)+". "+goal.Reason.Text+" "+goal.NextStep)
	}
}

func (e *editor) sessionChanged(session protocol.Session) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.plain {
		return
	}
	for _, prompt := range session.Prompts {
		e.ask(session.ID, nil, prompt)
	}
	if shown := e.of(session.ID); !session.Busy && shown.answer != "" {
		e.message(lsp.MessageTypeInfo, shown.answer)
		shown.answer = ""
	}
}

func (e *editor) itemChanged(change protocol.ItemChange) {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch shown := e.of(change.SessionID); {
	case !e.plain:
	case change.Item.Kind == protocol.ItemWarning:
		e.message(lsp.MessageTypeWarning, change.Item.Text)
	case change.Item.Kind == protocol.ItemAssistant && shown.status != protocol.StatusActive:
		shown.answer = change.Item.Text
	}
}

func (e *editor) message(level lsp.MessageType, text string) {
	e.s.outbox.notify(lsp.MethodWindowShowMessage, lsp.ShowMessageParams{Type: level, Message: "Goalpost: " + plaintext.Clean(text)})
}

// warnOnce tells any client of a fault in the set-up.
func (e *editor) warnOnce(text string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.asked[text] {
		e.asked[text] = true
		e.message(lsp.MessageTypeWarning, text)
	}
}
