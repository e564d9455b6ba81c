package model

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/protocol"
)

// scriptedLender gives its results in order, and streams the first half of each text.
type scriptedLender struct {
	results  []protocol.ChatResult
	requests []protocol.ChatRequest
}

func (*scriptedLender) Models(context.Context) ([]protocol.LentModel, error) {
	return []protocol.LentModel{{ID: "copilot/gpt-5.4", MaxInputTokens: 9000}}, nil
}

func (l *scriptedLender) Chat(_ context.Context, encoded json.RawMessage, onText func(string)) (protocol.ChatResult, error) {
	var request protocol.ChatRequest
	err := json.Unmarshal(encoded, &request)
	result := l.results[len(l.requests)]
	l.requests = append(l.requests, request)
	onText(result.Text[:len(result.Text)/2])
	return result, err
}

func lend(t *testing.T, name string, results ...protocol.ChatResult) (*conversation, *scriptedLender) {
	lender, cfg := &scriptedLender{results: results}, configWith("GOALPOST_MODEL=vscode/copilot/"+name)
	cfg.Lender = lender
	return converse(t, cfg), lender
}

func failing(code, message string) protocol.ChatResult {
	return protocol.ChatResult{Error: &protocol.ChatError{Code: code, Message: message}}
}

func TestALentModel(t *testing.T) {
	call := protocol.ChatCall{ID: "a", Name: "bash", Arguments: `{"command":"ls"}`}
	c, lender := lend(t, "gpt-5.4", protocol.ChatResult{Text: "Looking.", Calls: []protocol.ChatCall{call}},
		protocol.ChatResult{Text: "Done.", Usage: `{"prompt_tokens":70,"completion_tokens":3}`})
	first := c.step()
	expect.Equal(t, c.streamed, "Looking.")
	c.request.Messages[2] = ToolResult("a", "shot.png", false, pixel)
	second := c.step()
	expect.Equal(t, lender.requests[1].Messages, []protocol.ChatMessage{
		{Text: "Be brief."},
		{Text: "Go."},
		{Assistant: true, Text: "Looking.", Calls: []protocol.ChatCall{call}},
		{Results: []protocol.ChatOutput{{CallID: "a", Text: "shot.png"}}},
		{Text: imagesOf(nil).Text, Images: []protocol.ChatImage{{MediaType: "image/png", Data: pixel.Data}}},
	})
	expect.Equal(t, lender.requests[1].Tools[0].Name, "bash")
	if !first.Usage.Estimated || !first.Usage.Unpriced || second.Usage.Tokens() != 73 || len(c.warnings) > 0 {
		t.Errorf("usage %+v, then %+v; warnings %q", first.Usage, second.Usage, c.warnings)
	}

	c.add(UserMessage(strings.Repeat("word ", 9000)))
	if _, err := c.try(); !errors.Is(err, ErrOverflow) || c.client.ContextWindow() != 9000 || len(lender.requests) != 2 {
		t.Errorf("a request that is too long gives %v", err)
	}
}

func TestALentModelsErrors(t *testing.T) {
	for want, result := range map[string]protocol.ChatResult{
		"choose Allow":                 failing("NoPermissions", "Language model 'x' cannot be used by 'goalpost.goalpost'."),
		"quota is used up: No more.":   failing("ChatQuotaExceeded", "No more."),
		"quota is used up: Not today.": failing("Blocked", "Not today."),
		ErrOverflow.Error():            failing("Error", "Message exceeds token limit."),
		"Model is not supported":       failing("Error", "Request Failed: 400 Model is not supported"),
	} {
		c, _ := lend(t, "gpt-5.4", result)
		c.mustFail(want)
	}
	c, _ := lend(t, "gone")
	c.mustFail("does not offer this model now", "Choose Model")

	cut := failing("Error", "fetch failed")
	cut.Text = "Half a"
	c, _ = lend(t, "gpt-5.4", failing("ChatRateLimited", "Wait."), cut, failing("Error", "This model does not support images."),
		failing("Blocked", "The extension has been temporarily blocked due to making too many requests."), protocol.ChatResult{Text: "Ok."})
	c.add(UserMessage("See.", pixel))
	c.step()
	if c.streamed != "Ok." || len(c.waits) != 3 || len(c.warnings) != 1 {
		t.Errorf("streamed %q after waits %v and warnings %q", c.streamed, c.waits, c.warnings)
	}
}

func TestALentModelNeedsItsEditor(t *testing.T) {
	_, err := New(configWith(), "vscode/copilot/gpt-5.4")
	expect.Error(t, err, "only in a VS Code window", "--model")
}
