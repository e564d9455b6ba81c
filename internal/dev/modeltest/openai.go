package modeltest

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// openAI is what the Responses and Chat Completions formats share.
type openAI struct{}

func (openAI) key(header http.Header) string {
	return strings.TrimPrefix(header.Get("Authorization"), "Bearer ")
}

func (openAI) overflow(tokens, window int64) Step {
	return Step{
		Status: http.StatusBadRequest, ErrorType: "context_length_exceeded",
		Error: fmt.Sprintf("This model's maximum context length is %d tokens. However, your messages resulted in %d tokens.", window, tokens),
	}
}

func (openAI) errorBody(step Step) any {
	kind := "invalid_request_error"
	if step.Status >= http.StatusInternalServerError {
		kind = "server_error"
	}
	codes := map[int]string{401: "invalid_api_key", 404: "model_not_found", 429: "rate_limit_exceeded"}
	return object{"error": object{"message": step.Error, "type": kind, "param": nil, "code": cmp.Or(step.ErrorType, codes[step.Status], kind)}}
}

func openAIUsage(u *Usage, inputField, outputField string) object {
	input := u.Input + u.CacheRead + u.CacheWrite
	return object{
		inputField: input, outputField: u.Output, "total_tokens": input + u.Output,
		inputField + "_details": object{"cached_tokens": u.CacheRead, "cache_write_tokens": u.CacheWrite},
	}
}

// reasonedCall is in the id of a call that came with reasoning, so that its absence can be noticed.
const reasonedCall = "_reasoned"

type responsesDialect struct{ openAI }

func (responsesDialect) parse(p *parsing, body gjson.Result, _ http.Header) {
	p.only(body, "model input instructions tools tool_choice parallel_tool_calls stream store include reasoning text "+
		"max_output_tokens prompt_cache_key")
	p.System = body.Get("instructions").Str
	for _, tool := range body.Get("tools").Array() {
		p.addTool(tool, "parameters")
	}
	assistant := func() *Message {
		if len(p.Messages) == 0 || p.Messages[len(p.Messages)-1].Role != "assistant" {
			p.Messages = append(p.Messages, Message{Role: "assistant"})
		}
		return &p.Messages[len(p.Messages)-1]
	}
	for _, item := range body.Get("input").Array() {
		switch id, role := item.Get("id").Str, item.Get("role").Str; {
		case item.Get("type").Str == "reasoning":
			p.require(item.Get("encrypted_content").Str == digest(p.Model, id), "The encrypted content for item %s could not be verified.", id)
			p.require(item.Get("summary").IsArray(), "Missing required parameter: 'summary'.")
			assistant().Signed = true
		case item.Get("type").Str == "function_call":
			p.require(!strings.Contains(id, reasonedCall) || assistant().Signed,
				"Item '%s' of type 'function_call' was provided without its required 'reasoning' item.", id)
			p.addCall(assistant(), item.Get("call_id").Str, item.Get("name").Str, item.Get("arguments").Str)
		case item.Get("type").Str == "function_call_output":
			p.Messages = append(p.Messages, Message{Role: "tool", CallID: item.Get("call_id").Str})
			p.readInput(&p.Messages[len(p.Messages)-1], item.Get("output"), "input_text")
		case role == "assistant":
			p.readInput(assistant(), item.Get("content"), "output_text")
		default:
			p.Messages = append(p.Messages, Message{Role: role})
			p.readInput(&p.Messages[len(p.Messages)-1], item.Get("content"), "input_text")
		}
	}
}

func (p *parsing) readInput(m *Message, content gjson.Result, textType string) {
	for _, part := range content.Array() {
		if part.Get("type").Str == "input_image" {
			p.addImageURL(m, part.Get("image_url").Str)
			continue
		}
		p.require(part.Type == gjson.String || part.Get("type").Str == textType,
			"Invalid value: %q. Supported: %q.", part.Get("type").Str, textType)
		m.Text += cmp.Or(part.Str, part.Get("text").Str)
	}
}

func (responsesDialect) reply(p *parsing, step Step, id string) (body, end []string) {
	output := []object{}
	body = []string{named(object{"type": "response.created", "response": object{"id": "resp_" + id, "status": "in_progress", "error": nil}})}
	add := func(item object, deltaType, text string) {
		at := len(output)
		body = append(body, named(object{
			"type": "response.output_item.added", "output_index": at, "item": object{"type": item["type"], "id": item["id"]},
		}))
		for _, piece := range pieces(text) {
			body = append(body, named(object{"type": deltaType, "output_index": at, "item_id": item["id"], "delta": piece}))
		}
		body = append(body, named(object{"type": "response.output_item.done", "output_index": at, "item": item}))
		output = append(output, item)
	}
	if step.Thinking != "" {
		add(object{
			"type": "reasoning", "id": "rs_" + id, "encrypted_content": digest(p.Model, "rs_"+id),
			"summary": []any{object{"type": "summary_text", "text": step.Thinking}},
		}, "response.reasoning_summary_text.delta", step.Thinking)
	}
	if step.Text != "" {
		add(object{
			"type": "message", "id": "msg_" + id, "role": "assistant", "status": "completed",
			"content": []any{object{"type": "output_text", "text": step.Text, "annotations": []any{}}},
		}, "response.output_text.delta", step.Text)
	}
	for _, call := range step.Calls {
		item := object{
			"type": "function_call", "id": "fc_" + call.ID, "call_id": call.ID, "name": call.Name, "arguments": call.JSON(), "status": "completed",
		}
		if call.Namespace != "" {
			item["namespace"] = call.Namespace
		}
		add(item, "response.function_call_arguments.delta", call.JSON())
	}
	status := step.reason("completed", "completed", "incomplete")
	response := object{"id": "resp_" + id, "status": status, "output": output, "error": nil}
	if step.Truncated {
		response["incomplete_details"] = object{"reason": "max_output_tokens"}
	}
	if !step.NoUsage {
		response["usage"] = openAIUsage(step.Usage, "input_tokens", "output_tokens")
	}
	return body, []string{named(object{"type": "response." + status, "response": response})}
}
