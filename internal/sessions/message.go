package sessions

import (
	"strings"
	"unicode/utf8"

	"goalpost/internal/goal"
	"goalpost/internal/goal/frame"
	"goalpost/internal/proof/judge"
	"goalpost/internal/sessions/brief"
	"goalpost/internal/sessions/conversation"
	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

// maxMessage is the longest message, in characters.
const maxMessage = 200_000

func checkMessage(text string) error {
	if length := utf8.RuneCountInString(text); length > maxMessage {
		return protocol.Invalid("the message has %d characters and the limit is 200,000: attach it as a file instead", length)
	}
	return nil
}

// words returns what the user has typed as a message for the inbox, or nil if there is nothing.
func (t *toolset) words(text string, attachments []protocol.Attachment, occasion goal.Occasion) *conversation.Message {
	if strings.TrimSpace(text) == "" && len(attachments) == 0 {
		return nil
	}
	item := protocol.Item{Kind: protocol.ItemUser, Text: t.shell.Secrets().RedactTyped(text), Attachments: attachments}
	return &conversation.Message{Item: item, Occasion: occasion}
}

// Message takes what the user has typed. It answers an open question, and otherwise goes where the goal's rules say.
func (s *Session) Message(text string, sources []protocol.Upload) error {
	if strings.TrimSpace(text) == "" && len(sources) == 0 {
		return protocol.Invalid("the message is empty")
	}
	if err := checkMessage(text); err != nil {
		return err
	}
	uploads, err := store.ReadUploads(s.Project, sources)
	if err != nil {
		return err
	}
	return s.owning(func() error {
		attachments, err := uploads.Save(s.host.Home.SessionDir(s.ID))
		if err != nil {
			return err
		}
		if question := s.Prompts.openQuestion(); question != "" {
			return s.Prompts.settle(protocol.AnswerParams{PromptID: question, Text: text}, attachments)
		}
		return s.router.route(text, attachments)
	})
}

// router takes the user's messages where the goal's rules say.
type router struct {
	s *Session
	// attendAfter is the pause that a message waits for, unless the user has asked for another since.
	attendAfter *protocol.Reason
}

func (r *router) route(text string, attachments []protocol.Attachment) error {
	s, d := r.s, r.s.Driver
	route := d.state.Route(text, len(attachments) > 0)
	switch route {
	case goal.RouteAnswer:
		return d.answer(protocol.AnswerParams{Text: text}, attachments)
	case goal.RouteDecline:
		return d.answer(protocol.AnswerParams{Choice: goal.ChoiceStop, Text: text}, nil)
	case goal.RoutePause:
		if err := s.conversation.Show(protocol.Item{Kind: protocol.ItemUser, Text: text}); err != nil {
			return err
		}
		return d.pause(goal.Pause{ByMessage: true})
	}
	var limits protocol.LimitChanges
	if route == goal.RouteChat {
		limits.MaxCostUSD = new(0.0) // the goal's budget does not cover an ordinary turn, so that needs no prices
	}
	tools, _, err := d.prepare(limits)
	if err != nil {
		return err
	}
	words := tools.words(text, attachments, "")
	if err := s.stored.markUsed(words.Text); err != nil {
		return err
	}
	if route == goal.RouteChat {
		if err := r.makeWay(); err != nil {
			return err
		}
	}
	before := s.conversation.Head()
	if len(s.operations) > 0 {
		before = -1 // a rewind must not take their work with it
	}
	var earlier []conversation.Message
	if d.state != nil && d.state.Status != protocol.StatusComplete {
		earlier = s.conversation.Waiting() // an ordinary turn takes these too, so the goal must hear of them
	}
	message, err := s.conversation.Post(*words)
	if err == nil {
		r.attend(route, append(earlier, message), tools, before)
	}
	return err
}

// attend does what a route says with messages that are in the inbox. Before is as for beginChat.
func (r *router) attend(route goal.Route, messages []conversation.Message, tools *toolset, before int) {
	s, d, sorter := r.s, r.s.Driver, &operation{tools: tools, parallel: true}
	switch route {
	case goal.RouteWait:
		r.attendAfter = d.state.Stopping
	case goal.RouteSort:
		sorter.goalID = d.state.ID
		s.launch(sorter, func(op *operation) error { return op.sortAll(s.conversation.Waiting(), false) })
	case goal.RouteChat:
		tools.warnIgnored()
		beginChat(s, tools, before)
		s.launch(sorter, func(op *operation) error { return op.sortAll(messages, true) })
	default: // a blocked goal waits for an answer, which words from before its question are not
	}
}

// attendAfterPause treats what the user said while the goal was pausing as if they had said it now.
func (r *router) attendAfterPause() {
	d, pause := r.s.Driver, r.attendAfter
	if r.attendAfter = nil; pause != nil && d.state.Reason != nil && *pause == *d.state.Reason && r.s.conversation.Unread() {
		r.attend(d.state.Route("", false), r.s.conversation.Waiting(), r.s.toolsets.current, -1)
	}
}

// makeWay pauses an active goal for an ordinary turn or a command of the user's.
func (r *router) makeWay() error {
	if !r.s.Driver.active() {
		return nil
	}
	return r.s.Driver.apply(goal.Stop{Code: protocol.ReasonMessage})
}

// sortAll sorts those of some messages that the goal has not heard of. One operation does so at a time,
// so that they take effect in order.
func (op *operation) sortAll(messages []conversation.Message, inChat bool) error {
	select {
	case op.s.sorter <- struct{}{}:
		defer func() { <-op.s.sorter }()
	case <-op.halted.Done():
		return nil
	}
	for _, message := range messages {
		state := op.s.goal()
		if ours := inChat || state != nil && state.ID == op.goalID; !ours || !message.FromUser() {
			continue
		}
		if state == nil || message.Posted > state.SortedEntry {
			if err := op.sort(message, taskOf(op.s.conversation, state), inChat); err != nil {
				return err
			}
		}
	}
	return nil
}

// sort finds how a message bears on the task, tells the goal, and revises the frame.
func (op *operation) sort(message conversation.Message, task protocol.Frame, inChat bool) error {
	s, d := op.s, op.s.Driver
	var revision frame.Revision
	switch {
	case judge.SaysNothing(message.Text) || strings.TrimSpace(message.Text) == "":
		revision.Kind = frame.KindNothing
	case op.tools.judge.IsQuick():
		if ruling := op.rule(op.halted, quietMeter{op}, judge.Frame(task, message.Text)); ruling.Answer != protocol.NoAnswer {
			revision = frame.Revision{Kind: frame.Kind(ruling.Answer), Summary: ruling.Next, Quotes: ruling.Quotes, Lifted: ruling.Lifted}
		}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if op.halted.Err() != nil && !inChat {
		return nil // it is sorted when the goal goes on
	}
	if d.state != nil && d.state.Status != protocol.StatusComplete {
		sorted := goal.Sorted{
			Entry: message.Posted, Text: message.Text, Sent: message.Time, Occasion: message.Occasion, Kind: revision.Kind,
			InChat: inChat, OtherTask: s.conversation.Branch().Frame.GoalID != d.state.ID, Setting: s.toolsets.setting(op.tools),
		}
		if err := d.applyWaking(sorted, nil); err != nil {
			return err
		}
	}
	switch {
	case revision.Kind == "" && task.Goal == "":
		revision.Kind = frame.KindNewTask
	case revision.Kind == frame.KindNewTask && d.active():
		revision.Kind = frame.KindSubgoal
	case revision.Kind == "" || revision.Kind == frame.KindNothing || revision.Kind == frame.KindStop:
		return nil
	}
	s.conversation.Reframe(func(f frame.Frame) frame.Frame { return f.Revised(revision, message.ID, message.Text) })
	s.stored.saveLater()
	return nil
}

// Messages implements worker.Supervisor.
func (t *turn) Messages() (text string, attachments []protocol.Attachment) {
	return t.takeMessages(brief.MidTurn)
}

// Arrived implements worker.Supervisor.
func (t *turn) Arrived() <-chan struct{} { return t.s.conversation.Arrived() }

// takeMessages hands over what waits in the inbox. A goal hears of each message first, and may end the turn instead.
func (t *turn) takeMessages(moment brief.Moment) (text string, attachments []protocol.Attachment) {
	s := t.s
	waiting := s.conversation.Waiting()
	if len(waiting) == 0 {
		return "", nil
	}
	if t.goalID != "" {
		_ = t.sortAll(waiting, false) // a failure has stopped the goal
	}
	state := s.goal()
	messages := s.conversation.Take(func(m conversation.Message) bool {
		if t.goalID == "" {
			return t.halted.Err() == nil && (state == nil || !state.Active() || m.Posted <= state.SortedEntry)
		}
		return t.halted.Err() == nil && state != nil && (!m.FromUser() || m.Posted <= state.SortedEntry)
	})
	var parts []brief.Message
	for _, m := range messages {
		parts = append(parts, brief.Message{Text: m.Text, Sent: m.Time, FromUser: m.FromUser(), Occasion: m.Occasion})
		if attachments = append(attachments, m.Attachments...); m.FromUser() {
			t.locked(func() { t.heard = append(t.heard, m.Text) })
		}
	}
	if t.goalID == "" {
		state = nil
	}
	return brief.Messages(parts, state, moment), attachments
}
