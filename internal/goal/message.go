package goal

import (
	"slices"
	"strings"
	"time"

	"goalpost/internal/goal/frame"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// maxMessages is the number of the user's messages that the state lists.
const maxMessages = 20

// A Route says what is done with a message when it arrives.
type Route string

// The routes. All but RoutePause leave the message in the inbox until the worker has it.
const (
	RouteChat    Route = "chat"    // an ordinary turn answers it, and an active goal pauses for that
	RouteSort    Route = "sort"    // it is sorted, and Sorted decides
	RouteAnswer  Route = "answer"  // it answers a blocked goal
	RouteDecline Route = "decline" // it stops a blocked goal, and waits in case it was also the answer
	RoutePause   Route = "pause"   // it is only a word for stopping
	RouteWait    Route = "wait"    // the goal is pausing or queued, so it waits until it has paused or begun
)

// Route returns the route of a message. The state is nil in a session without a goal.
func (s *State) Route(text string, attached bool) Route {
	switch stops := asksToStop(text) && !attached; {
	case s == nil || s.Status == protocol.StatusComplete:
		return RouteChat
	case s.Status == protocol.StatusBlocked && stops:
		return RouteDecline
	case s.Status == protocol.StatusBlocked:
		return RouteAnswer
	case stops:
		return RoutePause
	case s.Stopping != nil || s.queued():
		return RouteWait
	case s.Active() && s.Verify != protocol.VerifyReport, s.wakesOnMessage():
		return RouteSort
	}
	return RouteChat
}

// asksToStop reports whether a message says to stop and nothing else. A judge reads any other.
func asksToStop(text string) bool {
	fillers := []string{"please", "ok", "okay", "now", "just", "for", "the", "this", "it", "here", "goal", "work", "working"}
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return strings.ContainsRune(" \t\r\n.,!", r) })
	words = slices.DeleteFunc(words, func(word string) bool { return slices.Contains(fillers, word) })
	stops := []string{"stop", "pause", "halt", "wait", "cancel", "abort", "hold on", "hang on"}
	return slices.Contains(stops, strings.Join(slices.Compact(words), " "))
}

func (s *State) wakesOnMessage() bool {
	return s.Status == protocol.StatusPaused && s.Reason.Code != protocol.ReasonUser && s.Reason.Code != protocol.ReasonStopped && !s.queued()
}

// An Occasion says how the user came to say something.
type Occasion string

// The occasions. A message that the user simply sent has none.
const (
	OccasionAnswer  Occasion = "answer"  // with an answer to a prompt
	OccasionRewrite Occasion = "rewrite" // to say how the criteria are to be rewritten
)

// Sorted says how a message bears on the goal. The worker gets the message only after this.
type Sorted struct {
	// Entry is the message's place in the conversation.
	Entry    int
	Text     string
	Sent     time.Time
	Occasion Occasion
	// Kind is empty if no judge could say.
	Kind frame.Kind
	// InChat is true if an ordinary turn answers the message, and OtherTask if the conversation has
	// left the goal, so that Kind is about that other task.
	InChat, OtherTask bool
	Setting           Setting
}

func (e Sorted) apply(m *machine) error {
	m.SortedEntry = e.Entry
	// Whoever resumes a goal wants it to go on, whatever they had said before.
	binding := !e.InChat && !e.Sent.Before(m.ResumedAt)
	aboutOther := e.OtherTask && e.Kind != "" && e.Kind != frame.KindNothing
	switch {
	case m.Status == protocol.StatusComplete:
	case e.Kind == frame.KindStop:
		if binding && m.Active() {
			return Pause{ByMessage: true}.apply(m)
		} else if binding {
			m.do(Chat{})
		}
	case aboutOther || e.Kind == frame.KindNewTask && e.Occasion == "":
		if binding {
			defer m.do(Chat{})
			return Stop{protocol.ReasonMessage}.apply(m)
		}
	default:
		m.heed(e)
	}
	return nil
}

// heed takes in a message that is about the goal. Work under way goes on, unless the criteria must change.
func (m *machine) heed(e Sorted) {
	if text := plaintext.Line(e.Text, 500); text != "" {
		m.Messages = withLatest(m.Messages, text, maxMessages)
	}
	woken := !e.InChat && m.wakesOnMessage()
	if woken {
		m.wake(e.Setting)
	}
	stage := m.Stage
	if e.Kind == frame.KindCorrection || e.Kind == "" && e.Occasion == OccasionRewrite {
		m.amend(withAddition(m.Objective, e.Text))
	} else {
		m.Heard = plaintext.Clip(plaintext.Paragraphs(m.Heard, e.Text), MaxObjective)
	}
	switch {
	case !m.Active():
		m.do(UpdateReport{})
	case woken:
		m.advance(m.Stage)
	case m.Stage != stage || stage == StageApproval:
		m.restart(stage)
	}
}

// beginTurnIfUnread begins another turn if the worker has yet to hear something that the user has said, and
// reports whether it did. Until then the goal neither completes nor gives up.
func (m *machine) beginTurnIfUnread() bool {
	if m.Unread {
		m.advance(StageWork)
	}
	return m.Unread
}
