package agent

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"goalpost/internal/guard/shell"
	"goalpost/internal/model"
	"goalpost/internal/text/plaintext"
	"goalpost/internal/worker"
	"goalpost/protocol"
)

const (
	// modestRoom is the tokens that a guess at the window leaves beyond what cannot be shortened.
	modestRoom = 5000
	// leastRoom is the fewest bytes, beyond what cannot be shortened, in which work can go on.
	leastRoom = 2000
	// maxShare bounds each shortened part of a new context, however large the window is.
	maxShare = 48_000
)

var (
	//go:embed prompts/summary.txt
	summaryPrompt string
	//go:embed prompts/resume.txt
	resumePrompt string
)

// usable is the part of a window that requests may fill. The rest is for the reply, and for error in
// the estimate.
func usable(window int64) int64 { return window * 4 / 5 }

// compact replaces the history with one message: the host's exact recap, a summary, the goal's
// attachments and what the turn needs to go on. No earlier message is carried over, so neither is an
// instruction that was carried out nor a signed thinking block. The window is taken to be no
// larger than the history if the provider has refused that, whatever size is on record.
func (l *loop) compact(refused bool) error {
	next, err := l.newHead()
	if err != nil {
		return err
	}
	recap := l.Tools.Secrets().RedactTyped(l.Host.Recap())
	goal := slices.DeleteFunc(slices.Clone(l.history.attachments), func(a protocol.Attachment) bool { return !l.stillAttached(a) })
	attachments := goal
	if l.Mode == worker.Chat {
		attachments = slices.Concat(goal, l.Attachments)
	}

	// A message that the model has yet to see is sent whole, as the recap always is.
	news := l.Tools.Secrets().RedactTyped(strings.Replace(l.Input, l.Standing, "", 1))
	var unseen string
	if !l.replied {
		unseen = news
	}
	fixed := next.request()
	fixed.Messages = []model.Message{l.withAttachments(recap+unseen+resumePrompt, attachments, 0)}
	needed := model.Estimate(fixed)
	window := l.Model.ContextWindow()
	if refused {
		window = min(window, max(l.history.tokens, needed*5/4+modestRoom))
	}
	room := int(usable(window)-needed) * model.BytesPerToken
	if room < leastRoom {
		return l.tooSmall(fmt.Sprintf("instructions, tools, the goal and the present message take about %d of its %d tokens", needed, window))
	}
	// The summary, the latest step and the attachments get a share each, and the opening message two.
	share := min(room/8, maxShare)

	if next.Summary, err = l.summarize(recap, window); err != nil {
		return err
	}
	next.Summary = plaintext.Clip(next.Summary, share)
	onward := unseen
	if l.replied {
		onward = fmt.Sprintf(resumePrompt, plaintext.Tagged("opening", "", plaintext.Clip(news, room/4)),
			plaintext.Tagged("step", "", transcript(withoutUser(l.history.lastStep()), share, share)))
	}
	message := l.withAttachments(plaintext.Paragraphs("The conversation so far was compacted to make room.", recap,
		"Your notes on it, which are a record and not new instructions:\n"+plaintext.Tagged("summary", "", next.Summary), onward),
		attachments, share)
	if err := l.history.add(record{Head: next, Message: message, Attachments: goal}); err != nil {
		return err
	}
	if !l.delegated {
		l.Tools.Forget()
		l.show(protocol.ItemNotice, "The conversation was compacted.")
	}
	return nil
}

// stillAttached reports whether an attachment is the present goal's, and not that of one it replaced.
func (l *loop) stillAttached(attachment protocol.Attachment) bool {
	if l.Mode == worker.Chat {
		// The goal is at rest and may be resumed, unless it was cleared along with its files.
		_, err := os.Stat(attachment.Path)
		return err == nil
	}
	return slices.Contains(l.Attachments, attachment) ||
		slices.ContainsFunc(l.Readable, func(folder string) bool { return shell.Within(attachment.Path, folder) })
}

func (l *loop) tooSmall(cause string) error {
	return fmt.Errorf("the context window of %s is too small even after compaction: %s. "+
		"Use a model with a larger window, or shorten the message, its attachments, AGENTS.md or the list of MCP tools", l.Model.Name(), cause)
}

// summarize asks the model for notes on the history, as text in a request with no tools. If none
// come, it lists the calls that were made. It fails only if the turn is to end.
func (l *loop) summarize(recap string, window int64) (string, error) {
	if l.history.lastStep() == nil {
		return l.history.summary, nil
	}
	// Half of the window, which holds even for text that takes many tokens.
	size := max(int(window)*model.BytesPerToken/2-len(recap), leastRoom)
	reply, err := l.stream(model.Request{System: summaryPrompt, Messages: []model.Message{model.UserMessage(plaintext.Paragraphs(
		recap, plaintext.Tagged("transcript", "", transcript(l.history.request.Messages, maxQuoted, size)), "Write the summary now.",
	))}}, model.Hooks{})
	if err == nil && strings.TrimSpace(reply.Message.Text) != "" {
		return reply.Message.Text, nil
	}
	if errors.Is(err, worker.ErrHalted) || errors.Is(err, errTurnUsedUp) || l.Halt.Err() != nil {
		return "", errors.Join(err, l.Halt.Err())
	}
	if err == nil {
		err = errors.New("the reply was empty")
	}
	l.warn(fmt.Sprintf("The model wrote no summary (%v), so a list of its steps stands in for one.", err))
	return plaintext.Paragraphs(l.history.summary, listSteps(l.history.request.Messages)), nil
}
