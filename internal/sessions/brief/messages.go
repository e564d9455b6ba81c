package brief

import (
	"cmp"
	"time"

	"goalpost/internal/goal"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// A Message is the user's words, or a note of Goalpost's own.
type Message struct {
	Text     string
	Sent     time.Time
	FromUser bool
	Occasion goal.Occasion
}

// A Moment says when messages reach the worker.
type Moment int

// The moments.
const (
	AtOpening Moment = iota
	MidTurn
	AsAnswer // as the result of the question tool
)

// Messages returns messages as the worker reads them. The state is nil in an ordinary turn, whose opening is just the user's words.
func Messages(messages []Message, state *goal.State, moment Moment) string {
	var parts []string
	var unprompted bool
	for _, m := range messages {
		heading, tag := "The user says:", "message"
		switch {
		case !m.FromUser || state == nil && moment != MidTurn:
			parts = append(parts, m.Text)
			continue
		case m.Occasion == goal.OccasionAnswer:
			heading, tag = "The user answers:", "answer"
		case m.Occasion == goal.OccasionRewrite:
			heading, tag = "The user says of the criteria:", "feedback"
		case state != nil && m.Sent.Before(state.ResumedAt):
			heading = "The user said this, and has since set the goal going:"
		}
		parts, unprompted = append(parts, heading+"\n"+cmp.Or(tagged(tag, m.Text), "(only what is attached)")), unprompted || m.Occasion == ""
	}
	if unprompted && state != nil {
		parts = append(parts, prompt("message"))
		if state.Stage == goal.StageWork && state.Verify == protocol.VerifyCriteria {
			parts[len(parts)-1] += " " + prompt("addition")
		}
	}
	return plaintext.Paragraphs(parts...)
}
