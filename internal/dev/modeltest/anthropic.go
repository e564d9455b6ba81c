package modeltest

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	maxCacheMarkers = 4
	cacheLookback   = 20
)

// block is a point in a prompt: a digest and the size of all up to it.
type block struct {
	prefix string
	bytes  int64
	marked bool
}

type anthropicDialect struct{}

func (anthropicDialect) key(header http.Header) string {
	return cmp.Or(openAI{}.key(header), header.Get("X-Api-Key"))
}

func (anthropicDialect) overflow(tokens, window int64) Step {
	return Step{Status: http.StatusBadRequest, Error: fmt.Sprintf("prompt is too long: %d tokens > %d maximum", tokens, window)}
}

func (anthropicDialect) errorBody(step Step) any {
	kinds := map[int]string{
		400: "invalid_request_error", 401: "authentication_error", 402: "billing_error", 403: "permission_error",
		404: "not_found_error", 413: "request_too_large", 429: "rate_limit_error", 529: "overloaded_error",
	}
	return object{"type": "error", "error": object{"type": cmp.Or(step.ErrorType, kinds[step.Status], "api_error"), "message": step.Error}}
}

func (anthropicDialect) parse(p *parsing, body gjson.Result, header http.Header) {
	p.require(header.Get("Anthropic-Version") != "", "anthropic-version: header is required")
	p.only(body, "model max_tokens messages system tools tool_choice stream thinking cache_control metadata output_config stop_sequences")
	p.require(body.Get("max_tokens").Int() > 0, "max_tokens: Field required")
	p.history = digest(p.Model)
	for _, tool := range body.Get("tools").Array() {
		p.addTool(tool, "input_schema")
		p.addBlock(tool)
	}
	var system Message
	p.readBlocks(&system, body.Get("system"))
	p.System = system.Text
	for _, message := range body.Get("messages").Array() {
		p.only(message, "role content")
		m, before := Message{Role: message.Get("role").Str}, len(p.Messages)
		p.readBlocks(&m, message.Get("content"))
		if m.Text != "" || m.Images > 0 || len(p.Messages) == before {
			p.Messages = append(p.Messages, m)
		}
	}
	markers := 0
	for _, b := range p.blocks {
		if b.marked {
			markers++
		}
	}
	if body.Get("cache_control").Exists() && len(p.blocks) > 0 {
		p.blocks[len(p.blocks)-1].marked = true
		markers++
	}
	p.require(markers <= maxCacheMarkers, "A maximum of 4 blocks with cache_control may be provided. Found %d.", markers)
}

func (p *parsing) addBlock(value gjson.Result) {
	raw := unmarked(value.Raw)
	p.history = digest(p.history, raw)
	size := int64(len(raw))
	if len(p.blocks) > 0 {
		size += p.blocks[len(p.blocks)-1].bytes
	}
	p.blocks = append(p.blocks, block{prefix: p.history, bytes: size, marked: value.Get("cache_control").Exists()})
}

func (p *parsing) readBlocks(m *Message, content gjson.Result) {
	start := p.history
	for _, part := range content.Array() {
		switch part.Get("type").Str {
		case "thinking":
			p.only(part, "type thinking signature")
			p.require(m.Role == "assistant" && part.Get("signature").Str == digest(start, part.Get("thinking").Str),
				"Invalid `signature` in `thinking` block")
			p.require(m.Text == "" && len(m.Calls) == 0, "the first block of a message with `thinking` must be that block")
			m.Signed = true
		case "redacted_thinking":
			p.require(m.Role == "assistant" && part.Get("data").Str != "", "Invalid `data` in `redacted_thinking` block")
			m.Signed = true
		case "tool_use":
			p.only(part, "type id name input cache_control")
			p.require(identifier().MatchString(part.Get("id").Str), "tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'")
			p.addCall(m, part.Get("id").Str, part.Get("name").Str, part.Get("input").Raw)
		case "tool_result":
			p.only(part, "type tool_use_id content is_error cache_control")
			p.require(m.Role == "user" && m.Text == "" && m.Images == 0, "tool_result blocks must come first in a user message")
			result := Message{Role: "tool", CallID: part.Get("tool_use_id").Str, IsError: part.Get("is_error").Bool()}
			for _, inner := range part.Get("content").Array() {
				p.readPlainBlock(&result, inner)
			}
			p.require(!result.IsError || result.Text != "" || result.Images > 0, "content cannot be empty if `is_error` is true")
			p.Messages = append(p.Messages, result)
		default:
			p.readPlainBlock(m, part)
		}
		p.addBlock(part)
	}
}

func (p *parsing) readPlainBlock(m *Message, part gjson.Result) {
	if part.Get("type").Str == "image" {
		source := part.Get("source")
		data, err := base64.StdEncoding.DecodeString(source.Get("data").Str)
		p.require(err == nil && len(data) > 0, "image.source.data: invalid base64 data")
		p.require(slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, source.Get("media_type").Str),
			"image.source.media_type: not a supported type")
		m.Images++
		return
	}
	text := cmp.Or(part.Str, part.Get("text").Str)
	p.require(strings.TrimSpace(text) != "", "text content blocks must contain non-whitespace text")
	m.Text += text
}

// useCache divides a prompt's tokens as the service would, and caches what is marked.
func (p *parsing) useCache(cached map[string]bool) Usage {
	var read, kept int64
	for i, b := range p.blocks {
		if !b.marked {
			continue
		}
		for _, earlier := range p.blocks[max(0, i-cacheLookback+1) : i+1] {
			if cached[earlier.prefix] {
				read = max(read, earlier.bytes)
			}
		}
		kept = b.bytes
	}
	if kept == 0 {
		return Usage{Input: p.Tokens}
	}
	for _, b := range p.blocks {
		if b.marked {
			cached[b.prefix] = true
		}
	}
	all := p.blocks[len(p.blocks)-1].bytes
	read, kept = read*p.Tokens/all, kept*p.Tokens/all
	return Usage{Input: p.Tokens - kept, CacheRead: read, CacheWrite: kept - read}
}

func (anthropicDialect) reply(p *parsing, step Step, id string) (body, end []string) {
	message := object{"id": "msg_" + id, "type": "message", "role": "assistant", "model": p.Model, "content": []any{}}
	last := object{"type": "message_delta"}
	if u := step.Usage; !step.NoUsage {
		message["usage"] = object{
			"input_tokens": u.Input, "output_tokens": 1, "cache_read_input_tokens": u.CacheRead, "cache_creation_input_tokens": u.CacheWrite,
		}
		last["usage"] = object{"output_tokens": u.Output}
	}
	body = []string{named(object{"type": "message_start", "message": message}), named(object{"type": "ping"})}
	index := 0
	add := func(start object, deltas []object) {
		body = append(body, named(object{"type": "content_block_start", "index": index, "content_block": start}))
		for _, delta := range deltas {
			body = append(body, named(object{"type": "content_block_delta", "index": index, "delta": delta}))
		}
		body = append(body, named(object{"type": "content_block_stop", "index": index}))
		index++
	}
	deltas := func(kind, field, text string) (all []object) {
		for _, piece := range pieces(text) {
			all = append(all, object{"type": kind, field: piece})
		}
		return all
	}
	if step.Thinking != "" {
		add(object{"type": "thinking", "thinking": "", "signature": ""}, append(deltas("thinking_delta", "thinking", step.Thinking),
			object{"type": "signature_delta", "signature": digest(p.history, step.Thinking)}))
	}
	if step.Text != "" {
		add(object{"type": "text", "text": ""}, deltas("text_delta", "text", step.Text))
	}
	for _, call := range step.Calls {
		add(object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": object{}},
			deltas("input_json_delta", "partial_json", call.JSON()))
	}
	last["delta"] = object{"stop_reason": step.reason("end_turn", "tool_use", "max_tokens")}
	return body, []string{named(last), named(object{"type": "message_stop"})}
}
