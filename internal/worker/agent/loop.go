package agent

import (
	"context"
	"errors"
	"slices"

	"goalpost/internal/model"
	"goalpost/internal/text/plaintext"
	"goalpost/internal/worker"
	"goalpost/internal/worker/tool"
	"goalpost/protocol"
)

// loop is one turn of the root worker, or the whole life of a task worker.
type loop struct {
	Options
	worker.Turn
	history   *history
	delegated bool
	// requests counts the turn's model requests, those of its task workers included.
	requests *int
	// replied is true once the model has answered the turn's opening message.
	replied bool
	step    step
	// news is what became of background commands, until the model is told.
	news string
	// lastFailed is true if the latest call failed.
	lastFailed bool
	// taskErr is what ended a task worker before its time. It ends the root's turn too.
	taskErr error
}

// run takes the turn and returns the text of its last reply.
func (l *loop) run(ctx context.Context) (closing string, err error) {
	if err := errors.Join(l.settle(), l.Halt.Err()); err != nil {
		return "", err
	}
	if err := l.open(); err != nil {
		return "", err
	}
	for l.taskErr == nil {
		reply, err := l.ask()
		if err != nil {
			return closing, err
		}
		closing = l.redact(reply.Text)
		if len(reply.Calls) == 0 {
			if l.news = l.awaitBackground(ctx, closing); l.news == "" {
				return closing, nil
			}
			continue
		}
		final, err := l.takeStep(ctx, reply.Calls)
		if err != nil {
			return closing, err
		}
		if final != nil && l.Halt.Err() == nil {
			if final.Closing != "" {
				l.show(protocol.ItemAssistant, final.Closing)
			}
			return plaintext.Paragraphs(closing, l.redact(final.Closing)), nil
		}
	}
	return closing, l.taskErr
}

const cutResult = "This call was interrupted and its effect is unknown: it may have run fully, " +
	"in part or not at all. Check the present state before you repeat it."

// settle answers the calls that a kill left open. Each result is stored before the next call starts,
// so only the first of them can have had an effect.
func (l *loop) settle() error {
	for i, call := range l.history.unanswered() {
		text := tool.NotRun
		if i == 0 {
			text = cutResult
			l.warn("The call " + l.redact(callLine(call)) + " was interrupted. Its effect is unknown, and it is not run again.")
		}
		if err := l.history.add(record{Message: model.ToolResult(call.ID, text, true)}); err != nil {
			return err
		}
	}
	return nil
}

// open adds the turn's message, and begins a context if there is none.
func (l *loop) open() (err error) {
	var opening record
	text := l.Input
	if l.history.empty() {
		if opening.Head, err = l.newHead(); err != nil {
			return err
		}
		if l.history.inherited {
			text = plaintext.Paragraphs(l.Host.Recap(), text)
		}
	}
	attachments := slices.DeleteFunc(slices.Clone(l.Attachments), func(a protocol.Attachment) bool {
		return slices.Contains(l.history.attachments, a)
	})
	opening.Message = l.userMessage(text, attachments)
	if l.Mode != worker.Chat {
		opening.Attachments = attachments
	}
	return l.history.deliver(opening)
}

// userMessage blanks the known secrets in what the user has typed, and gives the attachments a quarter of the window.
func (l *loop) userMessage(text string, attachments []protocol.Attachment) model.Message {
	if text = l.Tools.Secrets().RedactTyped(text); len(attachments) == 0 {
		return model.UserMessage(text)
	}
	return l.withAttachments(text, attachments, l.windowBytes()/4)
}

func (l *loop) withAttachments(text string, attachments []protocol.Attachment, maxBytes int) model.Message {
	attached, images := tool.Attach(attachments, maxBytes)
	return model.UserMessage(text+l.redact(attached), images...)
}

// ask gets and stores the next reply, making room for it if need be.
func (l *loop) ask() (model.Message, error) {
	// A lone message has nothing to compact, and finding the window's size would delay a first answer.
	if len(l.history.request.Messages) > 1 && l.history.tokens > usable(l.Model.ContextWindow()) {
		if err := l.compact(false); err != nil {
			return model.Message{}, err
		}
	}
	if err := l.mayRequest(); err != nil {
		return model.Message{}, err
	}
	steering := l.steering()
	if l.Halt.Err() != nil {
		return model.Message{}, worker.ErrHalted
	}
	reply, err := l.steerAndStream(steering)
	if errors.Is(err, model.ErrOverflow) {
		if err = l.compact(true); err == nil {
			reply, err = l.steerAndStream(steering)
		}
		if errors.Is(err, model.ErrOverflow) {
			err = l.tooSmall(err.Error())
		}
	}
	if err != nil {
		return model.Message{}, err
	}
	if err := l.history.add(record{Message: reply.Message}); err != nil {
		return model.Message{}, err
	}
	l.replied, l.history.tokens = true, max(l.history.tokens, reply.Usage.Tokens())
	if reply.Truncated && len(reply.Message.Calls) == 0 {
		l.warn("The reply was cut off at the model's output limit.")
	}
	return reply.Message, nil
}

// steering returns what the host, and the user, have to say before the next request.
func (l *loop) steering() model.Message {
	var changedTools string
	changedTools, l.history.tools = l.Tools.News(l.Halt, l.history.tools)
	text := plaintext.Paragraphs(l.news, changedTools, l.Host.Steering())
	l.news = ""
	var attachments []protocol.Attachment
	if !l.delegated {
		var said string
		said, attachments = l.Host.Messages()
		text = plaintext.Paragraphs(text, said)
	}
	return l.userMessage(text, attachments)
}

// maxThought bounds what is shown and stored of one piece of thinking.
const maxThought = 8000

// steerAndStream makes one request, and shows the root worker's reply as it comes.
func (l *loop) steerAndStream(steering model.Message) (model.Reply, error) {
	if steering.Text != "" {
		if err := l.history.deliver(record{Message: steering}); err != nil {
			return model.Reply{}, err
		}
	}
	if l.delegated {
		return l.stream(l.history.request, model.Hooks{})
	}
	live := worker.LiveMessage{Display: l.Host, Redact: l.redact}
	defer live.End()
	showThought := func(text string) { l.show(protocol.ItemThinking, plaintext.Clip(l.redact(text), maxThought)) }
	return l.stream(l.history.request, model.Hooks{Text: live.Extend, Restart: live.Restart, Thought: showThought})
}

func (l *loop) mayRequest() error {
	switch {
	case l.Halt.Err() != nil:
		return worker.ErrHalted
	case *l.requests >= worker.MaxRequests:
		return errTurnUsedUp
	}
	return nil
}

func (l *loop) stream(request model.Request, hooks model.Hooks) (model.Reply, error) {
	if err := l.mayRequest(); err != nil {
		return model.Reply{}, err
	}
	*l.requests++
	hooks.Meter, hooks.Warn = l.Host, l.warn
	return l.Model.Stream(l.Halt, request, hooks)
}

func (l *loop) redact(text string) string { return l.Tools.Secrets().Redact(text) }

func (l *loop) warn(text string) { l.show(protocol.ItemWarning, text) }

func (l *loop) show(kind protocol.ItemKind, text string) {
	l.Tell(kind, plaintext.Clean(l.redact(text)))
}
