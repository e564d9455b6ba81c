package sessions

import (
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
		k, err := s.staff(0)
		if err != nil {
			return err
		}
		text := k.shell.Secrets().RedactTyped(text)
		attachments, err := uploads.Save(s.host.Home.SessionDir(s.ID))
		if err != nil {
			return err
		}
		if s.goal != nil && s.goal.Status == protocol.StatusBlocked {
			return s.answer(protocol.AnswerParams{Text: text}, attachments)
		}
		if err := s.interject(text); err != nil {
			return err
		}
		before, queued := s.journal.Head(), len(s.jobs) > 0
		message := protocol.Item{ID: store.NewID(), Kind: protocol.ItemUser, Text: text, Attachments: attachments}
		if err := s.showTyped(message); err != nil {
			return err
		}
		s.warnIgnored(k)
		s.launch(&job{kit: k}, func(j *job) error {
			if err := j.prepare(); err != nil {
				return err
			}
			t := newTurn(j, worker.Chat, text)
			if !queued {
				t.before = before
			}
			return t.converse(message)
		})
		return s.journal.Sync()
	})
}

// interject makes way for something that the user has typed.
func (s *Session) interject(text string) error {
	if err := s.markUsed(text); err != nil || !s.goalActive() {
		return err
	}
	return s.apply(goal.Stop{Code: protocol.ReasonMessage})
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
	laterWork := slices.ContainsFunc(s.jobs, func(other *job) bool { return other != t.job && !other.aside })
	if err != nil || !finished || t.halted.Err() != nil || laterWork || s.goal == nil || !s.goal.WakesOnMessage() || kind == "" || kind == frame.KindNewTask {
		return err
	}
	return s.resume(protocol.ResumeParams{})
}

// answerFully takes a turn and, with no goal in play, follows up on a claim that nothing backs or a
// step that was announced and not taken. It reports whether the worker finished by itself.
func (t *turn) answerFully(message protocol.Item) (finished bool, err error) {
	input, attachments := message.Text, message.Attachments
	t.s.mu.Lock()
	unfinishedGoal := t.s.goal != nil && t.s.goal.Stopped()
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
		case unfinishedGoal || t.kit.judge == nil:
			return true, nil
		case proceeds < maxProceeds && t.stoppedShort(message.Text):
			proceeds++
			input = brief.Proceed()
			t.Show(protocol.Item{Kind: protocol.ItemNotice, Text: "The worker stopped short, and was told to go on."})
		case !questioned && t.leftUnchecked() && t.rule(t, judge.Completion(message.Text, t.work)).Answer == judge.Unbacked:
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
	ruling := t.rule(t, judge.Continue(request, t.work))
	return ruling.Answer == judge.Proceed && judge.Reversible(ruling.Next)
}

// leftUnchecked reports whether the turn changed code after its last passing test, build or lint run.
func (t *turn) leftUnchecked() bool {
	s := t.s
	s.mu.Lock()
	defer s.mu.Unlock()
	since := t.checkedTree
	if since == "" && t.checkpoint != 0 {
		point, _ := s.checkpointAt(t.checkpoint) // with no tree there are no changes
		since = point.Tree
	}
	return slices.ContainsFunc(paths(s.changes(since, s.branch.tree)), func(path string) bool { return !verify.IsProse(path) })
}

// reframe has a message sorted and revises the frame. It returns "" if no judge could say.
func (j *job) reframe(message protocol.Item, mayBeNewTask bool) frame.Kind {
	s := j.s
	s.mu.Lock()
	task := s.frameView()
	s.mu.Unlock()

	var revision frame.Revision
	switch {
	case judge.SaysNothing(message.Text):
		revision.Kind = frame.KindNothing
	case j.kit.judge != nil:
		ruling := j.rule(offstage{j}, judge.Frame(task, message.Text))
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
	s.setFrame(s.branch.frame.Revised(revision, message.ID, message.Text))
	return kind
}
