package sessions

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"goalpost/internal/proof/judge"
	"goalpost/internal/proof/verify"
	"goalpost/internal/sessions/brief"
	"goalpost/internal/sessions/conversation"
	"goalpost/internal/worker"
	"goalpost/protocol"
)

// maxProceeds is how often a worker that stops short is told to go on, for one message.
const maxProceeds = 2

// beginChat has an ordinary turn answer what waits in the inbox. Rewinding the conversation to that
// turn returns to the entry before, unless that is negative.
func beginChat(s *Session, tools *toolset, before int) {
	s.launch(&operation{tools: tools}, func(op *operation) error {
		waiting := s.conversation.Waiting()
		first := slices.IndexFunc(waiting, conversation.Message.FromUser)
		if first < 0 {
			return nil // the turn that was running has taken it
		}
		if err := op.prepare(); err != nil {
			return err
		}
		t := newTurn(op, worker.Chat, waiting[first].Text)
		if before >= 0 {
			t.before = before
		}
		err := t.chat()
		if t.firstTree != "" && t.firstTree != t.tools.files.Tree() && op.halted.Err() == nil {
			s.locked(t.verifyAfter)
		}
		return err
	})
}

// chat takes a turn and, with no goal in play, follows up on a claim that nothing backs or a step that was announced and not taken.
func (t *turn) chat() error {
	var input string
	if state := t.s.goal(); state != nil && state.Stopped() {
		input = brief.WhilePaused()
	}
	followUp := input == "" && t.tools.judge.IsQuick()
	for proceeds, questioned := 0, false; ; {
		outcome, err := t.take(input, nil)
		if outcome.Ending == worker.Halted {
			return t.failure
		} else if err = errors.Join(err, outcome.Err); err != nil || !followUp || t.s.conversation.Unread() {
			return err
		}
		switch request := strings.Join(t.heard, "\n\n"); {
		case proceeds < maxProceeds && t.stoppedShort(request):
			proceeds++
			input = brief.Proceed()
			t.s.conversation.Say(protocol.ItemNotice, "The worker stopped short, and was told to go on.")
		case !questioned && t.leftUnchecked() && t.rule(t.halted, t, judge.Completion(request, t.work)).Answer == judge.Unbacked:
			questioned = true
			input = brief.Unbacked()
			t.s.conversation.Say(protocol.ItemNotice, "Nothing backs the claim that this is done, so the worker was asked to check.")
		default:
			return nil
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

// leftUnchecked reports whether the turn changed code after its last passing test, build or lint command.
func (t *turn) leftUnchecked() bool {
	changes := t.s.edits.between(cmp.Or(t.checkedTree, t.firstTree), t.tools.files.Tree())
	return slices.ContainsFunc(changes, func(change protocol.FileChange) bool { return !verify.IsProse(change.Path) })
}
