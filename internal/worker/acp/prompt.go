package acp

import (
	"context"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"goalpost/internal/model"
	"goalpost/internal/text/plaintext"
	"goalpost/internal/worker"
	"goalpost/internal/worker/tool"
)

const (
	// maxToolCalls stands in for worker.MaxRequests, since an agent does not report its requests.
	maxToolCalls = 3 * worker.MaxRequests
	// maxPrompts is the first prompt of a turn, and those that send criteria back, explain a refusal or bring a late message.
	maxPrompts        = 6
	maxAttachmentText = 200_000
)

var (
	//go:embed prompts/draft.txt
	draftNote string
	//go:embed prompts/work.txt
	workNote string
	//go:embed prompts/refused.txt
	refusedNote string
	//go:embed prompts/shell.txt
	shellNote string

	errTurnUsedUp = errors.New("the turn has made all the calls that it may")
)

// converse sends the turn's message, and whatever the agent must then be told before the turn can end.
func (e *external) converse(ctx context.Context, request worker.Turn) (closing string, err error) {
	next, usedGoalTool := func() []sdk.ContentBlock { return e.opening(request) }, false
	for range maxPrompts {
		if err := e.setMode(request); err != nil {
			return closing, err
		}
		t := newTurn(request, e.Shell.Redact, e.link.CostUSD)
		var stop sdk.StopReason
		if closing, stop, err = e.prompt(t, next()); err != nil || e.link == nil {
			break
		}
		e.noticeUnusedTools(request)
		usedGoalTool = usedGoalTool || t.usedGoalTool.Load()
		e.link.refusals, e.link.refusedIn = t.refusals, request.Mode
		var reply string
		if len(t.refusals) > 0 && (stop == sdk.StopReasonCancelled || stop == sdk.StopReasonEndTurn && !t.wentOn) {
			reply = "Nobody has asked you to stop. Go on." // Some agents take a refusal for an order to.
		} else if call, found := closingCall(request.Mode, closing); found && !usedGoalTool {
			if result := e.tools.Run(ctx, tool.Caller{Turn: request}, call); result.Failed && request.Mode == worker.Draft {
				reply = plaintext.Paragraphs(result.Text, draftNote)
			}
		}
		if reply == "" && e.link.Unread == "" {
			break
		}
		if request.Halt.Err() != nil || !request.Host.Admit() {
			return closing, worker.ErrHalted
		}
		next = func() []sdk.ContentBlock { return []sdk.ContentBlock{e.message(reply)} }
	}
	return closing, err
}

func (e *external) opening(request worker.Turn) []sdk.ContentBlock {
	if e.link.refusedIn != request.Mode {
		e.link.refusals = nil // That the project was read-only would mislead now.
	}
	e.link.Unread = plaintext.Paragraphs(e.link.Unread, request.Host.Steering())
	var recap string
	if e.link.needsRecap {
		recap, e.link.needsRecap = request.Host.Recap(), false
	}
	attached, images := tool.Attach(request.Attachments, maxAttachmentText)
	note := map[worker.Mode]string{worker.Draft: draftNote, worker.Work: workNote}[request.Mode]
	blocks := []sdk.ContentBlock{e.message(recap, request.Input+e.Shell.Redact(attached), note)}
	// An agent that takes no images still has their paths.
	if e.link.can.PromptCapabilities.Image {
		for _, image := range images {
			blocks = append(blocks, sdk.ImageBlock(base64.StdEncoding.EncodeToString(image.Data), image.MediaType))
		}
	}
	return blocks
}

// message adds to paragraphs what the agent has not read and must know of permissions, and takes secrets out.
func (e *external) message(paragraphs ...string) sdk.ContentBlock {
	l := e.link
	paragraphs = append(paragraphs, l.Unread)
	if len(l.refusals) > 0 {
		paragraphs, l.refusals = append(paragraphs, refusedNote+strings.Join(l.refusals, "\n")), nil
	}
	if l.server != nil {
		paragraphs = append(paragraphs, shellNote)
	}
	return sdk.TextBlock(e.Shell.Secrets().RedactTyped(plaintext.Paragraphs(paragraphs...)))
}

// prompt runs one of the agent's turns and returns its closing message, and why it stopped if it did so by itself.
func (e *external) prompt(t *turn, blocks []sdk.ContentBlock) (string, sdk.StopReason, error) {
	l := e.link
	// The blocks have what is unread, but it stays on record until the agent shows that it has them.
	if err := e.Memory.Reset(l.record); err != nil {
		return "", "", err
	}
	stored := l.record
	t.steerable, t.outbox.store = l.steerable, func(unread string) {
		stored.Unread = unread
		_ = e.Memory.Reset(worker.Delivery{Record: stored}) // a failure stops the session
	}
	e.turn.Store(t)
	answered := send[sdk.PromptResponse](l, sdk.AgentMethodSessionPrompt, sdk.PromptRequest{SessionId: l.Session, Prompt: blocks})
	if l.steerable {
		go e.steerUntilEnd(l, t)
	}
	response, err := await(t.Halt, answered, func() error {
		switch {
		case !t.Host.Admit():
			return worker.ErrHalted
		case t.callsMade.Load() >= maxToolCalls:
			return errTurnUsedUp
		case t.waitsForHost.Load() > 0:
			l.touch()
		}
		return l.trouble(e.patience)
	})
	if errors.Is(err, worker.ErrHalted) || errors.Is(err, errTurnUsedUp) {
		t.cancel()
		response = e.cancel(answered)
	} else if err != nil {
		err = e.drop(err)
	}
	e.turn.Store(nil)
	closing, cost := t.end(response.Usage)
	if unread, received := t.outbox.promptEnded(response.StopReason); received {
		l.CostUSD, l.Unread = cost, unread
		if err := e.Memory.Reset(worker.Delivery{Record: l.record}); err != nil {
			return closing, "", err
		}
	}
	switch {
	case errors.Is(err, errTurnUsedUp):
		t.WarnUsedUp(maxToolCalls, "tool calls")
		return closing, "", nil
	case response.StopReason == sdk.StopReasonRefusal:
		return closing, "", errors.New("its model refused the request")
	}
	return closing, response.StopReason, err
}

// cancel asks the agent to end its turn, and ends an agent that does not.
func (e *external) cancel(answered <-chan answer[sdk.PromptResponse]) sdk.PromptResponse {
	l := e.link
	go func() {
		// A failure shows as a missing answer.
		_ = l.conn.SendNotification(context.Background(), sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: l.Session})
	}()
	select {
	case a := <-answered:
		return a.value
	case <-time.After(cancelGrace):
		e.disconnect()
		return sdk.PromptResponse{}
	}
}

// closingCall reads a closing message as a call to a goal tool. The session itself reads "BLOCKED:".
func closingCall(mode worker.Mode, closing string) (call model.ToolCall, found bool) {
	switch mode {
	case worker.Draft:
		// Only a fence on a line of its own counts: JSON strings hold no line ends, but may hold fences.
		for _, part := range slices.Backward(strings.Split("\n"+closing, "\n```")) {
			_, block, _ := strings.Cut(part, "\n")
			if block = strings.TrimSpace(block); strings.HasPrefix(block, "{") && strings.Contains(block, `"criteria"`) {
				return model.ToolCall{Name: "goal_criteria", Arguments: block}, true
			}
		}
	case worker.Work:
		for line := range strings.Lines(closing) {
			if reason, ok := strings.CutPrefix(strings.TrimLeft(line, "* "), "COMPLETE:"); ok {
				arguments, _ := json.Marshal(map[string]string{"status": "complete", "reason": strings.Trim(reason, "* \r\n")})
				return model.ToolCall{Name: "goal_report", Arguments: string(arguments)}, true
			}
		}
	}
	return model.ToolCall{}, false
}
