package model

import (
	"cmp"
	"encoding/json"
	"strings"

	"goalpost/internal/text/lazy"

	"github.com/tidwall/gjson"
)

// messagesFormat is Anthropic's Messages API.
type messagesFormat struct {
	model     string
	maxOutput int64
	thinks    bool
}

const (
	// defaultMaxOutput is within the limit of every Claude model from 4 on, and thinkingMaxOutput
	// of those that think adaptively, whose thinking counts toward it.
	defaultMaxOutput, thinkingMaxOutput = 32000, 64000
	// cacheLookback is how many blocks before a cache marker the service looks for a cached prefix.
	cacheLookback = 20
	cacheMarker   = `{"type":"ephemeral"}`
)

// thinksAdaptively matches Claude 4.6 and later.
var thinksAdaptively = lazy.Match(`claude-[a-z]+-(4[-.][6-9]|[5-9])\b`)

func newMessagesFormat(model string, maxOutput int64) messagesFormat {
	if thinksAdaptively(model) {
		return messagesFormat{model: model, maxOutput: cmp.Or(maxOutput, thinkingMaxOutput), thinks: true}
	}
	return messagesFormat{model: model, maxOutput: cmp.Or(maxOutput, defaultMaxOutput)}
}

func (messagesFormat) path() string       { return "v1/messages" }
func (messagesFormat) signsHistory() bool { return true }

// head asks for thinking and caching only with tools: a request without them is a quick question
// that is not asked again.
func (f messagesFormat) head(system string, tools []Tool) []byte {
	fields := object{"model": f.model}
	prompt := object{"type": "text", "text": system}
	if !blank(system) {
		fields["system"] = []any{prompt}
	}
	if len(tools) > 0 {
		var described []any
		for _, tool := range tools {
			described = append(described, object{"name": tool.Name, "description": tool.Description, "input_schema": tool.schema()})
		}
		fields["tools"] = described
		// The prompt's marker outlives a compaction. The service moves the other to the last block.
		prompt["cache_control"], fields["cache_control"] = json.RawMessage(cacheMarker), json.RawMessage(cacheMarker)
		if f.thinks {
			fields["thinking"] = object{"type": "adaptive"}
		}
	}
	return opening(fields, "messages")
}

func (messagesFormat) items(group []Message) []any {
	role, content := group[0].Role, contentBlocks(group[0])
	if role == RoleTool {
		role, content = RoleUser, nil
		for _, result := range group {
			block := object{"type": "tool_result", "tool_use_id": blockID(result.CallID), "content": contentBlocks(result)}
			if result.IsError {
				block["is_error"] = true
			}
			content = append(content, block)
		}
	}
	return []any{object{"role": role, "content": content}}
}

func contentBlocks(m Message) []any {
	var blocks []any
	for _, image := range m.Images {
		blocks = append(blocks, object{"type": "image", "source": object{"type": "base64", "media_type": image.MediaType, "data": image.Data}})
	}
	if m.Text != "" {
		blocks = append(blocks, object{"type": "text", "text": m.Text})
	}
	for _, call := range m.Calls {
		blocks = append(blocks, toolUse(call))
	}
	return blocks
}

func toolUse(call ToolCall) object {
	return object{"type": "tool_use", "id": blockID(call.ID), "name": call.Name, "input": objectOr(call.Arguments, "{}")}
}

// blockID makes another provider's call id, such as "functions.bash:0", acceptable.
func blockID(id string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, id)
}

// body marks the end of the previous request too, when many calls have put it out of the last
// marker's reach. Markers are no part of what is cached.
func (f messagesFormat) body(cache *Cache) [][]byte {
	end := closing(object{"stream": true, "max_tokens": f.maxOutput})
	blocks := 0
	for i := len(cache.groups) - 1; i > 0 && len(cache.tools) > 0; i-- {
		previous := cache.groups[i-1]
		group := cache.messages[previous.messages:cache.groups[i].messages]
		blocks += len(group) + len(group[0].Calls) + len(group[0].Images)
		if group[0].Role != RoleAssistant {
			continue
		}
		const roomForThinking = 4
		if blocks+roomForThinking < cacheLookback || cache.messages[previous.messages-1].Role == RoleAssistant {
			break
		}
		at := previous.bytes - len(`}],"role":"user"}`)
		return [][]byte{cache.encoded[:at], []byte(`,"cache_control":` + cacheMarker), cache.encoded[at:], end}
	}
	return [][]byte{cache.encoded, end}
}

func (messagesFormat) newReader(d *draft) reader {
	return &messagesReader{draft: d, byIndex: map[int64]*contentBlock{}}
}

type messagesReader struct {
	*draft
	blocks  []*contentBlock
	byIndex map[int64]*contentBlock
}

type contentBlock struct {
	start           gjson.Result
	text, signature strings.Builder
	call            *draftCall
}

func (r *messagesReader) read(event gjson.Result) (bool, error) {
	switch event.Get("type").Str {
	case "message_start":
		r.count(event.Get("message.usage"))
	case "content_block_start":
		r.begin(event.Get("index").Int(), event.Get("content_block"))
	case "content_block_delta":
		if block := r.byIndex[event.Get("index").Int()]; block != nil {
			r.extend(block, event.Get("delta"))
		}
	case "content_block_stop":
		// A gateway may give a call's whole input at its start.
		if block := r.byIndex[event.Get("index").Int()]; block != nil && block.call != nil && block.call.arguments.Len() == 0 {
			if input := block.start.Get("input"); len(input.Map()) > 0 {
				block.call.arguments.WriteString(input.Raw)
			}
		}
	case "message_delta":
		r.count(event.Get("usage"))
		switch reason := event.Get("delta.stop_reason").Str; reason {
		case "refusal":
			return true, declined(cmp.Or(event.Get("delta.stop_details.explanation").Str, reason))
		case "max_tokens", "model_context_window_exceeded":
			r.finished, r.truncated = true, true
		default:
			r.finished = r.finished || reason != ""
		}
	case "message_stop":
		return true, nil
	}
	return false, nil
}

func (r *messagesReader) begin(index int64, start gjson.Result) {
	block := &contentBlock{start: start}
	r.blocks, r.byIndex[index] = append(r.blocks, block), block
	if start.Get("type").Str == "tool_use" {
		block.call = r.addCall(start.Get("id").Str, start.Get("name").Str)
	}
	r.extend(block, start)
}

// extend takes a delta or a block's start, which name their fields alike.
func (r *messagesReader) extend(block *contentBlock, part gjson.Result) {
	if block.call != nil {
		block.call.arguments.WriteString(part.Get("partial_json").Str)
		return
	}
	text := part.Get("text").Str
	r.write(text)
	block.text.WriteString(text + part.Get("thinking").Str)
	block.signature.WriteString(part.Get("signature").Str)
}

// count takes totals so far; one that is absent stays as it was.
func (r *messagesReader) count(usage gjson.Result) {
	u := &r.usage
	u.InputTokens = cmp.Or(usage.Get("input_tokens").Int(), u.InputTokens)
	u.OutputTokens = cmp.Or(usage.Get("output_tokens").Int(), u.OutputTokens)
	u.CacheReadTokens = cmp.Or(usage.Get("cache_read_input_tokens").Int(), u.CacheReadTokens)
	u.CacheWriteTokens = cmp.Or(usage.Get("cache_creation_input_tokens").Int(), u.CacheWriteTokens)
}

func (r *messagesReader) native(calls []ToolCall) []any {
	var content []any
	signed := false
	for _, block := range r.blocks {
		switch kind, text := block.start.Get("type").Str, block.text.String(); {
		case block.call != nil:
			content, calls = append(content, toolUse(calls[0])), calls[1:]
		case kind == "text" && !blank(text):
			content = append(content, object{"type": kind, "text": text})
		case kind == "thinking" && block.signature.Len() > 0:
			content, signed = append(content, object{"type": kind, "thinking": text, "signature": block.signature.String()}), true
		case kind == "redacted_thinking":
			content, signed = append(content, object{"type": kind, "data": block.start.Get("data").Str}), true
		}
	}
	if !signed {
		return nil
	}
	return []any{object{"role": RoleAssistant, "content": content}}
}
