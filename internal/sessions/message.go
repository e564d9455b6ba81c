package sessions

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"goalpost/internal/goal"
	"goalpost/internal/goal/frame"
	"goalpost/internal/proof/judge"
	"goalpost/internal/proof/verify"
	"goalpost/internal/sessions/brief"
	"goalpost/internal/storage/store"
	"goalpost/internal/worker"
	"goalpost/protocol"
)

// maxMessage is the longest message, in characters.
const maxMessage = 200_000

// maxProceeds is how often a worker that stops short is told to go on, for one message.
const maxProceeds = 2

func checkMessage(text string) error {
	if length := utf8.RuneCountInString(text); length > maxMessage {
		return protocol.Invalid("the message has %d characters and the limit is 200,000: attach it as a file instead", length)
	}
	return nil
}

// Message takes an ordinary message. It pauses an active goal and answers a blocked one.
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
		tools, err := s.toolsets.withWorker(0)
		if err != nil {
			return err
		}
		text := tools.shell.Secrets().RedactTyped(text)
		attachments, err := uploads.Save(s.host.Home.SessionDir(s.ID))
		if err != nil {
			return err
		}
		if s.Driver.state != nil && s.Driver.state.Status == protocol.StatusBlocked {
			return s.Driver.answer(protocol.AnswerParams{Text: text}, attachments)
		}
		if err := s.interject(text); err != nil {
			return err
		}
		before, queued := s.conversation.Head(), len(s.operations) > 0
		message := protocol.Item{ID: store.NewID(), Kind: protocol.ItemUser, Text: text, Attachments: attachments}
		if err := s.conversation.Show(message); err != nil {
			return err
		}
		s.toolsets.warnIgnored(tools)
		s.launch(&operation{tools: tools}, func(op *operation) error {
			if err := op.prepare(); err != nil {
				return err
			}
			t := newTurn(op, worker.Chat, text)
			if !queued {
				t.before = before
			}
			return t.converse(message)
		})
		return s.conversation.Sync()
	})
}

// interject makes way for something that the user has typed.
func (s *Session) interject(text string) error {
	if err := s.stored.markUsed(text); err != nil || !s.Driver.active() {
		return err
	}
	return s.Driver.apply(goal.Stop{Code: protocol.ReasonMessage})
}

// converse answers a message, and then sets a goal going again if the message was about it.
func (t *turn) converse(message protocol.Item) error {
	sorted := make(chan frame.Kind, 1)
	go func() { sorted <- t.reframe(message, true) }()
	finished, err := t.answerFully(message)
	kind := <-sorted

	s := t.s
	s.mu.Lock()
	defer s.mu.Unlock()
	laterWork := slices.ContainsFunc(s.operations, func(other *operation) bool { return other != t.operation && !other.parallel })
	if err != nil || !finished || t.halted.Err() != nil || laterWork || s.Driver.state == nil || !s.Driver.state.WakesOnMessage() || kind == "" || kind == frame.KindNewTask {
		return err
	}
	return s.Driver.resume(protocol.ResumeParams{})
}

// answerFully takes a turn and, with no goal in play, follows up on a claim that nothing backs or a
// step that was announced and not taken. It reports whether the worker finished by itself.
func (t *turn) answerFully(message protocol.Item) (finished bool, err error) {
	input, attachments := message.Text, message.Attachments
	t.s.mu.Lock()
	unfinishedGoal := t.s.Driver.state != nil && t.s.Driver.state.Stopped()
	t.s.mu.Unlock()
	if unfinishedGoal {
		input = brief.WhilePaused(input)
	}
	for proceeds, questioned := 0, false; ; attachments = nil {
		outcome, err := t.take(input, attachments)
		if err = errors.Join(err, outcome.Err); outcome.Ending == worker.Halted {
			return false, t.failure
		} else if err != nil {
			return false, err
		}
		switch {
		case unfinishedGoal || t.tools.judge == nil:
			return true, nil
		case proceeds < maxProceeds && t.stoppedShort(message.Text):
			proceeds++
			input = brief.Proceed()
			t.Show(protocol.Item{Kind: protocol.ItemNotice, Text: "The worker stopped short, and was told to go on."})
		case !questioned && t.leftUnchecked() && t.rule(t.halted, t, judge.Completion(message.Text, t.work)).Answer == judge.Unbacked:
			questioned = true
			input = brief.Unbacked()
			t.Show(protocol.Item{Kind: protocol.ItemNotice, Text: "Nothing backs the claim that this is done, so the worker was asked to check."})
		default:
			return true, nil
		}
	}
}

func (t *turn) stoppedShort(request string) bool {
	if !judge.MayHaveStoppedShort(t.work.Closing) {
		return false
	}
	ruling := t.rule(t.halted, t, judge.Continue(request, t.work))
	return ruling.Answer == judge.Proceed && judge.Reversible(ruling.Next)
}

// leftUnchecked reports whether the turn changed code after its last passing test, build or lint run.
func (t *turn) leftUnchecked() bool {
	changes := t.s.edits.between(cmp.Or(t.checkedTree, t.firstTree), t.s.files.Tree())
	return slices.ContainsFunc(changes, func(change protocol.FileChange) bool { return !verify.IsProse(change.Path) })
}

// reframe has a message sorted and revises the frame. It returns "" if no judge could say.
func (op *operation) reframe(message protocol.Item, mayBeNewTask bool) frame.Kind {
	s := op.s
	s.mu.Lock()
	task := s.Driver.frame()
	s.mu.Unlock()

	var revision frame.Revision
	switch {
	case judge.SaysNothing(message.Text):
		revision.Kind = frame.KindNothing
	case op.tools.judge != nil:
		ruling := op.rule(op.halted, quietMeter{op}, judge.Frame(task, message.Text))
		if ruling.Answer != protocol.NoAnswer {
			revision = frame.Revision{Kind: frame.Kind(ruling.Answer), Summary: ruling.Next, Quotes: ruling.Quotes, Lifted: ruling.Lifted}
		}
	}
	kind := revision.Kind
	switch {
	case kind == "" && task.Goal == "":
		revision.Kind = frame.KindNewTask
	case kind == frame.KindNewTask && !mayBeNewTask:
		revision.Kind = frame.KindSubgoal
	case kind == "" || kind == frame.KindNothing:
		return kind
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.conversation.Reframe(func(f frame.Frame) frame.Frame { return f.Revised(revision, message.ID, message.Text) })
	s.saveLater()
	return kind
}
