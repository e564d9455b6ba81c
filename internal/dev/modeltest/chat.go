package modeltest

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// chatDialect is as strict as two servers at once about reasoning: it sends DeepSeek's
// reasoning_content and Gemini's thought signature, and wants both back with a call.
type chatDialect struct{ openAI }

func (chatDialect) parse(p *parsing, body gjson.Result, _ http.Header) {
	p.only(body, "model messages tools tool_choice parallel_tool_calls stream stream_options max_tokens "+
		"max_completion_tokens temperature reasoning_effort")
	p.require(body.Get("tools").Raw != "[]", "Invalid 'tools': empty array.")
	for _, tool := range body.Get("tools").Array() {
		p.addTool(tool.Get("function"), "parameters")
	}
	var unsigned string
	for i, message := range body.Get("messages").Array() {
		p.only(message, "role content tool_calls tool_call_id reasoning_content reasoning reasoning_details extra_content")
		m := Message{Role: message.Get("role").Str, CallID: message.Get("tool_call_id").Str}
		for _, part := range message.Get("content").Array() {
			if part.Get("type").Str == "image_url" {
				p.require(m.Role == "user", "Image URLs are only allowed for messages with role 'user'.")
				p.addImageURL(&m, part.Get("image_url.url").Str)
			}
			m.Text += cmp.Or(part.Str, part.Get("text").Str)
		}
		p.require(message.Get("tool_calls").Raw != "[]", "Invalid 'tool_calls': empty array.")
		for _, call := range message.Get("tool_calls").Array() {
			p.addCall(&m, call.Get("id").Str, call.Get("function.name").Str, call.Get("function.arguments").Str)
		}
		reasoning := message.Get("reasoning_content")
		m.Signed = reasoning.Exists()
		switch {
		case m.Role == "user":
			unsigned = "" // only the present turn is checked for what is missing
		case len(m.Calls) == 0 || !strings.Contains(m.Calls[0].ID, reasonedCall):
		case !m.Signed:
			unsigned = m.Calls[0].ID
		default:
			p.require(message.Get("tool_calls.0.extra_content.google.thought_signature").Str == digest(p.Model, reasoning.Str),
				"Corrupted thought signature.")
		}
		if i == 0 && m.Role == "system" {
			p.System = m.Text
		} else {
			p.Messages = append(p.Messages, m)
		}
	}
	p.require(unsigned == "", "Function call %s is missing its thought_signature and reasoning_content.", unsigned)
}

func (chatDialect) reply(p *parsing, step Step, id string) (body, end []string) {
	chunk := func(choices []any, usage any) string {
		return "data: " + encode(object{
			"id": "chatcmpl-" + id, "object": "chat.completion.chunk", "model": p.Model, "choices": choices, "usage": usage,
		}) + "\n\n"
	}
	choice := func(delta object, finish any) string {
		return chunk([]any{object{"index": 0, "delta": delta, "finish_reason": finish}}, nil)
	}
	body = []string{choice(object{"role": "assistant", "content": ""}, nil)}
	for _, piece := range pieces(step.Thinking) {
		body = append(body, choice(object{"reasoning_content": piece}, nil))
	}
	for _, piece := range pieces(step.Text) {
		body = append(body, choice(object{"content": piece}, nil))
	}
	for i, call := range step.Calls {
		start := object{"index": i, "id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": ""}}
		if i == 0 && step.Thinking != "" {
			start["extra_content"] = object{"google": object{"thought_signature": digest(p.Model, step.Thinking)}}
		}
		body = append(body, choice(object{"tool_calls": []any{start}}, nil))
		for _, piece := range pieces(call.JSON()) {
			body = append(body, choice(object{"tool_calls": []any{object{"index": i, "function": object{"arguments": piece}}}}, nil))
		}
	}
	end = []string{choice(object{}, step.reason("stop", "tool_calls", "length"))}
	if !step.NoUsage && gjson.Get(p.Raw, "stream_options.include_usage").Bool() {
		end = append(end, chunk([]any{}, openAIUsage(step.Usage, "prompt_tokens", "completion_tokens")))
	}
	return body, append(end, "data: [DONE]\n\n")
}
