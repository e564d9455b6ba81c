package model

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"goalpost/internal/text/lazy"
	"goalpost/protocol"
)

// chooseInEditor is the extension's command for setting up a worker.
const chooseInEditor = `run "Goalpost: Choose Model or Agent…"`

func outsideTheEditor(name string) error {
	return &protocol.Error{Code: protocol.CodeNoModel, Message: name + " is one of VS Code's models, so it works only in a VS Code " +
		"window. Go on there, or name another worker with --model or --agent"}
}

// lentFormat is protocol.ChatRequest, for the models that an editor lends.
type lentFormat struct{ asking }

func (lentFormat) takesNative(bool) bool { return false }

func (f lentFormat) head(system string, tools []Tool) []byte {
	described := []protocol.ChatTool{}
	for _, tool := range tools {
		described = append(described, protocol.ChatTool{Name: tool.Name, Description: tool.Description, Schema: string(tool.schema())})
	}
	head := opening(object{"model": f.model, "tools": described}, "messages")
	if system != "" {
		head = append(head, encode(protocol.ChatMessage{Text: system})...) // VS Code lets no extension send a system message
	}
	return head
}

func (lentFormat) items(_, group []Message) []any {
	var items []any
	m := group[0]
	if m.Role == RoleTool {
		var results protocol.ChatMessage
		for _, result := range group {
			results.Results = append(results.Results, protocol.ChatOutput{CallID: result.CallID, Text: cmp.Or(result.Text, imageFollows)})
		}
		if items, m = append(items, results), imagesOf(group); m.Images == nil {
			return items
		}
	}
	message := protocol.ChatMessage{Assistant: m.Role == RoleAssistant, Text: m.Text}
	for _, image := range m.Images {
		message.Images = append(message.Images, protocol.ChatImage{MediaType: image.MediaType, Data: image.Data})
	}
	for _, call := range m.Calls {
		message.Calls = append(message.Calls, protocol.ChatCall{ID: call.ID, Name: call.Name, Arguments: call.Arguments})
	}
	return append(items, message)
}

func (lentFormat) body(cache *Cache) [][]byte { return [][]byte{cache.encoded, []byte("]}")} }

// borrow is receive for a lent model.
func (c *Client) borrow(ctx context.Context, request Request, body [][]byte, draft *draft) (began bool, err error) {
	limited, cancel := context.WithTimeout(ctx, c.patience.reply)
	defer cancel()
	var result protocol.ChatResult
	if err = c.fitLent(limited, request); err == nil {
		result, err = c.connection.lender.Chat(limited, bytes.Join(body, nil), draft.write)
	}
	if rest, continues := strings.CutPrefix(result.Text, draft.text.String()); continues {
		draft.write(rest)
	}
	for _, call := range result.Calls {
		draft.addCall(call.ID, call.Name).arguments.WriteString(call.Arguments)
	}
	draft.setChatUsage(gjson.Parse(result.Usage))
	began = draft.text.Len() > 0 || len(draft.calls) > 0
	switch {
	case ctx.Err() != nil:
		return began, ctx.Err()
	case limited.Err() != nil:
		return began, c.patience.tooLong()
	case err != nil:
		return began, err
	case result.Error != nil:
		return began, lentFault(*result.Error)
	}
	return true, nil
}

// fitLent refuses a request that is too long, since a provider may drop messages from it in silence.
func (c *Client) fitLent(ctx context.Context, request Request) error {
	if c.statedWindow.Load() == 0 {
		models, err := c.connection.lender.Models(ctx)
		if err != nil {
			return err
		}
		at := slices.IndexFunc(models, func(m protocol.LentModel) bool { return m.ID == c.asking.model })
		if at < 0 {
			return lentFault(protocol.ChatError{Code: "NotFound"})
		}
		c.statedWindow.Store(models[at].MaxInputTokens)
	}
	if size, window := Estimate(request), c.ContextWindow(); size > window {
		return &fault{kind: faultOverflow, detail: fmt.Sprintf("about %d tokens, of which it takes %d", size, window)}
	}
	return nil
}

var (
	saysSlowDown = lazy.Match(`too many requests|rate.?limit|temporarily`)
	saysPassing  = lazy.Match(`network|fetch failed|timed? ?out|server error|overloaded|failed: 5\d\d|no choices|terminated`)
)

// lentFault knows VS Code's own codes, and the names of Copilot's errors.
func lentFault(e protocol.ChatError) *fault {
	said := strings.ToLower(e.Message)
	switch {
	case e.Code == "NoPermissions":
		return &fault{detail: "VS Code has not let Goalpost use this model. Try again and choose Allow when it asks, or " + chooseInEditor}
	case e.Code == "NotFound":
		return &fault{detail: "VS Code does not offer this model now. Sign in to its provider, or " + chooseInEditor}
	case e.Code == "ChatRateLimited", e.Code != "ChatQuotaExceeded" && saysSlowDown(said):
		return &fault{kind: faultRateLimit, detail: e.Message}
	case e.Code == "ChatQuotaExceeded", e.Code == "Blocked":
		return &fault{detail: "the quota is used up: " + e.Message}
	case saysPassing(said):
		return &fault{kind: faultServer, detail: e.Message}
	}
	return describedFault(0, nil, e.Message)
}
