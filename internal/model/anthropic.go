package model

import (
	"cmp"
	"encoding/json"
	"strings"

	"goalpost/internal/text/lazy"

	"github.com/tidwall/gjson"
)

// messagesFormat is Anthropic's Messages API.
type messagesFormat struct{ asking }

const (
	// defaultMaxOutput is within the limit of every Claude model from 4 on, and thinkingMaxOutput
	// of those that think adaptively, whose thinking counts toward it.
	defaultMaxOutput, thinkingMaxOutput = 32000, 64000
	// cacheLookback is how many blocks before a cache marker the service looks for a cached prefix.
	cacheLookback = 20
	cacheMarker   = `{"type":"ephemeral"}`
	// hourMarker outlasts a slow check or an approval. Its writes cost 2 times the input price instead
	// of 1.25, which one lapse of the five-minute cache outweighs.
	hourMarker = `{"type":"ephemeral","ttl":"1h"}`
)

// thinksAdaptively matches Claude 4.6 and later.
var thinksAdaptively = lazy.Match(`claude-[a-z]+-(4[-.][6-9]|[5-9])\b`)

func (messagesFormat) path() string { return "v1/messages" }

// takesNative is strict, since a thinking block is signed together with all that came before it.
func (messagesFormat) takesNative(sameHistory bool) bool { return sameHistory }

func (f messagesFormat) marker() string {
	if f.quirks.has(refusesHourCache) {
		return cacheMarker
	}
	return hourMarker
}

// head asks for caching only with tools: a request without them is a quick question that is not asked again.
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
		prompt["cache_control"] = json.RawMessage(f.marker()) // this one outlives a compaction
	}
	return opening(fields, "messages")
}

func (messagesFormat) items(_, group []Message) []any {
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
func blockID(id string) string { return unsafeInID().ReplaceAllString(id, "_") }

var unsafeInID = lazy.Regexp(`[^\w-]`)

// body puts markers on blocks, since Bedrock and Vertex refuse the one for a whole request. Markers
// are no part of what is cached.
func (f messagesFormat) body(cache *Cache) [][]byte {
	var pieces [][]byte
	from := 0
	for _, group := range groupsToMark(cache) {
		at := group.bytes - len(`}],"role":"user"}`)
		pieces, from = append(pieces, cache.encoded[from:at], []byte(`,"cache_control":`+f.marker())), at
	}
	fields := object{"stream": true, "max_tokens": cmp.Or(f.maxOutput, defaultMaxOutput)}
	thinks := thinksAdaptively(f.model)
	if thinks {
		fields["max_tokens"] = cmp.Or(f.maxOutput, thinkingMaxOutput)
	}
	if thinks && len(cache.tools) > 0 {
		// By default the newer models hide their thinking, and with it their notes on progress.
		fields["thinking"] = object{"type": "adaptive", "display": "summarized"}
		if f.quirks.has(refusesSummaries) {
			fields["thinking"] = object{"type": "adaptive"}
		}
	}
	if effort := f.effortFor(cache, thinks); effort != "" {
		fields["output_config"] = object{"effort": effort}
	}
	return append(pieces, cache.encoded[from:], closing(fields))
}

// groupsToMark returns the last group, and before it the end of the previous request if many calls
// have put that out of the last marker's reach.
func groupsToMark(cache *Cache) []mark {
	isReply := func(end mark) bool { return cache.messages[end.messages-1].Role == RoleAssistant }
	if len(cache.tools) == 0 || len(cache.groups) == 0 || isReply(cache.end()) {
		return nil
	}
	blocks := 0
	for i := len(cache.groups) - 1; i > 0; i-- {
		previous := cache.groups[i-1]
		group := cache.messages[previous.messages:cache.groups[i].messages]
		blocks += len(group) + len(group[0].Calls) + len(group[0].Images)
		if group[0].Role != RoleAssistant {
			continue
		}
		const roomForThinking = 4
		if blocks+roomForThinking < cacheLookback || isReply(previous) {
			break
		}
		return []mark{previous, cache.end()}
	}
	return []mark{cache.end()}
}

func (f messagesFormat) newReader(d *draft) reader {
	d.hourCache = f.marker() == hourMarker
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
		r.endThought()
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
	r.thinking.WriteString(part.Get("thinking").Str)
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
	if usage.Get("cache_creation.ephemeral_5m_input_tokens").Int() > 0 && usage.Get("cache_creation.ephemeral_1h_input_tokens").Int() == 0 {
		r.hourCache = false // a gateway has dropped the hour
	}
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
