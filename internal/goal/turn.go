package goal

import (
	"errors"
	"fmt"
	"strings"

	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// maxQuoted bounds, in bytes, each piece of a model's text that the state keeps.
const maxQuoted = 2000

// ClaimKind is one of the worker's exits.
type ClaimKind string

// The first two are also the statuses of goal_report.
const (
	ClaimComplete        ClaimKind = "complete"
	ClaimBlocked         ClaimKind = "blocked"
	ClaimCriteriaProblem ClaimKind = "criteriaProblem"
)

// Claim is what the worker says of its own work.
type Claim struct {
	Kind ClaimKind `json:"kind"`
	Text string    `json:"text,omitempty"`
}

// Turn is what the server saw of one turn.
type Turn struct {
	// Acted is true if any tool call but goal_report succeeded.
	Acted bool `json:"acted"`
	// FailedCommand is the last command that failed, if no call but goal_report succeeded after it.
	FailedCommand string `json:"failedCommand,omitempty"`
	Closing       string `json:"closing,omitempty"`
}

// Reported is a call of goal_report. Its error is a message for the model.
type Reported struct{ Status, Reason string }

func (e Reported) apply(m *machine) error {
	kind := ClaimKind(strings.ToLower(strings.TrimSpace(e.Status)))
	switch {
	case kind != ClaimComplete && kind != ClaimBlocked:
		return fmt.Errorf(`status must be "complete" or "blocked", not %q`, e.Status)
	case kind == ClaimComplete && m.Stage != StageWork:
		return errors.New("the work has not begun: propose criteria with goal_criteria")
	case kind == ClaimBlocked && strings.TrimSpace(e.Reason) == "":
		return errors.New("give a reason that says what you need from the user")
	}
	m.Claim = Claim{Kind: kind, Text: clipped(e.Reason)}
	if closing := closingClaim(e.Reason); kind == ClaimBlocked && closing.Kind != "" {
		m.Claim = closing
	}
	return nil
}

// TurnEnded ends a drafting or working turn.
type TurnEnded struct {
	Turn
	// Proposal is the last one that the turn made.
	Proposal *protocol.Proposal
	// ModelError is the cause, if the turn ended with one.
	ModelError string
}

func (e TurnEnded) apply(m *machine) error {
	m.remarkAtEnd(e.Closing)
	if claim := closingClaim(e.Closing); claim.Kind != "" {
		m.Claim = claim
	}
	if e.ModelError != "" {
		m.Claim = Claim{}
		if m.Stopping == nil {
			m.Stopping = reason(protocol.ReasonModelError, "%s", clipped(e.ModelError))
		}
	}
	if m.Stage == StageWork && e.Proposal != nil {
		m.amend(withAddition(m.Objective, m.Heard))
		m.Heard = ""
	}
	if m.Stage == StageDraft {
		m.drafted(e.Proposal)
		return nil
	}
	if e.ModelError != "" && !e.Acted {
		m.advance(StageWork) // nothing was done, so there is nothing to check
		return nil
	}
	m.Note = Note{}
	m.Turn = &Turn{Acted: e.Acted, FailedCommand: plaintext.Line(e.FailedCommand, 200), Closing: clipped(e.Closing)}
	m.advance(StageCheck)
	return nil
}

// closingClaim finds an exit in a closing message: a line outside code blocks that starts with a
// keyword, perhaps in bold. The claim runs to the end of the message.
func closingClaim(closing string) Claim {
	fenced, rest := false, closing
	for line := range strings.Lines(closing) {
		rest = rest[len(line):]
		bare := strings.TrimLeft(line, " \t*_#")
		if strings.HasPrefix(bare, "```") {
			fenced = !fenced
		}
		keyword, text, found := strings.Cut(bare, ":")
		if fenced || !found {
			continue
		}
		text = strings.TrimLeft(text, "*_") + rest
		switch strings.TrimRight(keyword, "*_") {
		case "BLOCKED":
			return Claim{Kind: ClaimBlocked, Text: clipped(text)}
		case "CRITERIA PROBLEM":
			return Claim{Kind: ClaimCriteriaProblem, Text: clipped(text)}
		}
	}
	return Claim{}
}

func clipped(text string) string {
	return strings.TrimSpace(plaintext.Clean(plaintext.Clip(text, maxQuoted)))
}
