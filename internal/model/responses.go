package model

import (
	"encoding/json"
	"fmt"

	"goalpost/internal/text/lazy"

	"github.com/tidwall/gjson"
)

// responsesFormat is OpenAI's Responses API, used without state on the server.
type responsesFormat struct{ asking }

func (responsesFormat) path() string          { return "responses" }
func (responsesFormat) takesNative(bool) bool { return true }

func (f responsesFormat) head(system string, tools []Tool) []byte {
	fields := object{"model": f.model, "store": false}
	if !neverReasons(f.model) {
		fields["include"] = []string{"reasoning.encrypted_content"}
	}
	if system != "" {
		fields["instructions"] = system
	}
	var described []any
	for _, tool := range tools {
		// Strict, the default here, would make every optional parameter required.
		described = append(described, object{
			"type": "function", "name": tool.Name, "description": tool.Description, "parameters": tool.schema(), "strict": false,
		})
	}
	if described != nil {
		fields["tools"] = described
	}
	return opening(fields, "input")
}

// neverReasons matches OpenAI's models that refuse any request that asks for their reasoning.
var neverReasons = lazy.Match(`gpt-[34]|chatgpt-|gpt-5-chat`)

func (responsesFormat) items(_, group []Message) []any {
	var items []any
	for _, m := range group {
		switch {
		case m.Role == RoleTool:
			items = append(items, object{"type": "function_call_output", "call_id": m.CallID, "output": inputContent(m)})
		case m.Text != "" || len(m.Images) > 0:
			items = append(items, object{"type": "message", "role": m.Role, "content": inputContent(m)})
		}
		for _, call := range m.Calls {
			items = append(items, functionCall(call))
		}
	}
	return items
}

func inputContent(m Message) any {
	if len(m.Images) == 0 {
		return m.Text
	}
	var parts []any
	if m.Text != "" {
		parts = append(parts, object{"type": "input_text", "text": m.Text})
	}
	for _, image := range m.Images {
		parts = append(parts, object{"type": "input_image", "image_url": dataURL(image), "detail": "auto"})
	}
	return parts
}

func functionCall(call ToolCall) object {
	return object{"type": "function_call", "call_id": call.ID, "name": call.Name, "arguments": call.Arguments}
}

func (f responsesFormat) body(cache *Cache) [][]byte {
	fields := object{"stream": true}
	if len(cache.tools) > 0 && len(cache.groups) > 0 {
		// The key leads a conversation to the machine that has cached it, after a restart too.
		fields["prompt_cache_key"] = fmt.Sprintf("goalpost-%08x", cache.groups[0].checksum)
	}
	if effort := f.effortFor(cache, !neverReasons(f.model)); effort != "" {
		reasoning := object{"effort": effort}
		if !f.quirks.has(refusesSummaries) {
			reasoning["summary"] = "auto"
		}
		fields["reasoning"] = reasoning
	}
	if f.maxOutput > 0 {
		fields["max_output_tokens"] = f.maxOutput
	}
	return [][]byte{cache.encoded, closing(fields)}
}

func (responsesFormat) newReader(d *draft) reader { return &responsesReader{draft: d} }

type responsesReader struct {
	*draft
	items []gjson.Result
	// streamed means that the text of the present item has come in deltas.
	streamed bool
}

func (r *responsesReader) read(event gjson.Result) (bool, error) {
	switch event.Get("type").Str {
	case "response.output_text.delta", "response.refusal.delta":
		r.writeItemText(event.Get("delta").Str)
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		r.thinking.WriteString(event.Get("delta").Str)
	case "response.reasoning_summary_text.done":
		r.endThought()
	case "response.output_item.done":
		r.endThought()
		r.take(event.Get("item"))
	case "response.failed":
		return true, describedFault(0, nil, event.Get("response").Raw)
	case "response.completed", "response.incomplete":
		response := event.Get("response")
		if len(r.items) == 0 {
			for _, item := range response.Get("output").Array() {
				r.take(item)
			}
		}
		usage := response.Get("usage")
		r.setOpenAIUsage(usage.Get("input_tokens").Int(), usage.Get("output_tokens").Int(), usage.Get("input_tokens_details"))
		reason := response.Get("incomplete_details.reason").Str
		if reason == "content_filter" {
			return true, declined(reason)
		}
		r.finished, r.truncated = true, reason != ""
		return true, nil
	}
	return false, nil
}

// writeItemText keeps the texts of two messages in one reply apart.
func (r *responsesReader) writeItemText(text string) {
	if !r.streamed && r.text.Len() > 0 {
		r.write("\n\n")
	}
	r.streamed = true
	r.write(text)
}

func (r *responsesReader) take(item gjson.Result) {
	r.items = append(r.items, item)
	switch item.Get("type").Str {
	case "function_call":
		r.addCall(item.Get("call_id").Str, item.Get("name").Str).arguments.WriteString(item.Get("arguments").Str)
	case "message":
		if !r.streamed {
			for _, part := range item.Get("content").Array() {
				r.writeItemText(part.Get("text").Str + part.Get("refusal").Str)
			}
		}
		r.streamed = false
	}
}

func (r *responsesReader) native(calls []ToolCall) []any {
	var items []any
	needed, kept := false, 0
	for _, item := range r.items {
		switch item.Get("type").Str {
		case "reasoning":
			// An id alone would refer to an item that the server was told not to store.
			if item.Get("encrypted_content").Str == "" && len(item.Get("content").Array()) == 0 {
				continue
			}
			items, needed = append(items, json.RawMessage(item.Raw)), true
		case "message":
			items, needed = append(items, json.RawMessage(item.Raw)), needed || item.Get("phase").Str != ""
			kept = len(items)
		case "function_call":
			call := functionCall(calls[0])
			if id := item.Get("id").Str; id != "" {
				call["id"] = id
			}
			items, calls = append(items, call), calls[1:]
			kept = len(items)
		}
	}
	if !needed {
		return nil
	}
	return items[:kept] // reasoning is refused unless what it led to follows it
}
