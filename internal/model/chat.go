package model

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// chatFormat is Chat Completions, in the plain form that the most servers accept.
type chatFormat struct {
	asking
	host string
}

func (chatFormat) path() string { return "chat/completions" }

// takesNative is false if ids are rewritten, since a native form holds them as they were.
func (f chatFormat) takesNative(bool) bool { return !f.quirks.has(wantsShortIDs) }

func (f chatFormat) head(system string, tools []Tool) []byte {
	fields := object{"model": f.model}
	var described []any
	for _, tool := range tools {
		described = append(described, object{
			"type": "function", "function": object{"name": tool.Name, "description": tool.Description, "parameters": tool.schema()},
		})
	}
	if described != nil {
		fields["tools"] = described
		if f.host == "openrouter.ai" && strings.HasPrefix(f.model, "anthropic/") {
			fields["cache_control"] = json.RawMessage(cacheMarker) // Claude caches only when asked
		}
	}
	head := opening(fields, "messages")
	if system != "" {
		head = append(head, encode(object{"role": "system", "content": system})...)
	}
	return head
}

func (f chatFormat) items(earlier, group []Message) []any {
	var items []any
	m := group[0]
	switch m.Role {
	case RoleAssistant:
		calls := slices.Clone(m.Calls)
		for i := range calls {
			calls[i].ID = f.callID(calls[i].ID)
		}
		return []any{chatAssistant(m.Text, calls, nil)}
	case RoleTool:
		for _, result := range group {
			items = append(items, object{"role": RoleTool, "tool_call_id": f.callID(result.CallID), "content": cmp.Or(result.Text, imageFollows)})
		}
		if m = imagesOf(group); m.Images == nil {
			return items
		}
	}
	// Mistral's templates count neither calls nor results as an answer.
	if f.quirks.has(wantsAlternation) && len(earlier) > 0 {
		if last := earlier[len(earlier)-1]; last.Role != RoleAssistant || len(last.Calls) > 0 {
			items = append(items, chatAssistant("Understood.", nil, nil))
		}
	}
	return append(items, chatUser(m.Text, m.Images))
}

const shortIDLength = 9

func (f chatFormat) callID(id string) string {
	if f.quirks.has(wantsShortIDs) {
		return fmt.Sprintf("%x", sha256.Sum256([]byte(id)))[:shortIDLength]
	}
	return id
}

const imageFollows = "The image follows."

// imagesOf returns the results' images as the user's message, for formats whose results hold only text.
func imagesOf(results []Message) Message {
	m := UserMessage("Images from the tool results above, in order:")
	for _, result := range results {
		m.Images = append(m.Images, result.Images...)
	}
	return m
}

func chatUser(text string, images []Image) object {
	if len(images) == 0 {
		return object{"role": RoleUser, "content": text}
	}
	var parts []any
	if text != "" {
		parts = append(parts, object{"type": "text", "text": text})
	}
	for _, image := range images {
		parts = append(parts, object{"type": "image_url", "image_url": object{"url": dataURL(image)}})
	}
	return object{"role": RoleUser, "content": parts}
}

// chatAssistant takes each call's extra_content by the call's position.
func chatAssistant(text string, calls []ToolCall, extras map[int]json.RawMessage) object {
	message := object{"role": RoleAssistant, "content": text}
	var described []any
	for i, call := range calls {
		item := object{"id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": call.Arguments}}
		if extra, ok := extras[i]; ok {
			item["extra_content"] = extra
		}
		described = append(described, item)
	}
	if described != nil {
		message["tool_calls"] = described
	}
	return message
}

func (f chatFormat) body(cache *Cache) [][]byte {
	fields := object{"stream": true, "stream_options": object{"include_usage": true}}
	switch {
	case f.maxOutput > 0 && (isOpenAI(f.host) || f.quirks.has(wantsCompletionTokens)):
		fields["max_completion_tokens"] = f.maxOutput
	case f.maxOutput > 0:
		fields["max_tokens"] = f.maxOutput
	}
	// There is no default, since recent GPT models refuse an effort beside tools in this API.
	if effort := f.effortFor(cache, false); effort != "" {
		fields["reasoning_effort"] = effort
	}
	return [][]byte{cache.encoded, closing(fields)}
}

func (chatFormat) newReader(d *draft) reader {
	return &chatReader{
		draft: d, byIndex: map[int64]int{}, callExtras: map[int]json.RawMessage{}, reasoning: map[string]*strings.Builder{},
	}
}

type chatReader struct {
	*draft
	content thinkSplitter
	// byIndex is the position of the latest call that came with each index.
	byIndex map[int64]int
	// The rest is what servers want back: Gemini's signatures, the reasoning of DeepSeek and its
	// like under the name that it came with, and OpenRouter's details.
	callExtras map[int]json.RawMessage
	extra      json.RawMessage
	reasoning  map[string]*strings.Builder
	details    []object
}

func (r *chatReader) read(event gjson.Result) (bool, error) {
	r.setChatUsage(event.Get("usage"))
	choice := event.Get("choices.0")
	r.extend(choice.Get("delta"))
	switch reason := choice.Get("finish_reason").Str; reason {
	case "":
	case "error":
		return true, describedFault(0, nil, choice.Raw)
	case "content_filter":
		return true, declined(reason)
	case "insufficient_system_resource":
		return true, &fault{kind: faultOverload, detail: reason}
	default:
		r.content.end(r.draft)
		r.finished, r.truncated = true, reason == "length"
	}
	return false, nil // the usage may follow
}

func (r *chatReader) extend(delta gjson.Result) {
	// Some servers send the same text under both names.
	r.thinking.WriteString(cmp.Or(delta.Get("reasoning_content").Str, delta.Get("reasoning").Str))
	delta.ForEach(func(key, value gjson.Result) bool {
		switch name := key.Str; {
		case name == "content" && value.IsArray(): // Mistral
			for _, part := range value.Array() {
				r.thinking.WriteString(part.Get("thinking.0.text").Str)
				r.write(part.Get("text").Str)
			}
		case name == "content", name == "refusal":
			r.content.write(r.draft, value.Str)
		case name == "tool_calls":
			for _, part := range value.Array() {
				r.extendCall(part)
			}
		case name == "extra_content" && value.IsObject():
			r.extra = json.RawMessage(value.Raw)
		case name == "reasoning_details":
			for _, part := range value.Array() {
				r.extendDetails(part)
			}
		case (name == "reasoning_content" || name == "reasoning") && value.Type == gjson.String:
			if r.reasoning[name] == nil {
				r.reasoning[name] = &strings.Builder{}
			}
			r.reasoning[name].WriteString(value.Str)
		}
		return true
	})
}

// extendCall does not trust the index alone: Ollama has given every call index 0, and Gemini none.
func (r *chatReader) extendCall(part gjson.Result) {
	index, id, name := part.Get("index").Int(), part.Get("id").Str, part.Get("function.name").Str
	arguments := part.Get("function.arguments")
	text := arguments.Str
	if arguments.IsObject() {
		text = arguments.Raw
	}
	at, known := r.byIndex[index]
	if !known || r.calls[at].isFollowedBy(id, name, text) {
		at = len(r.calls)
		r.byIndex[index] = at
		r.addCall(id, name)
	}
	call := r.calls[at]
	call.id, call.name = cmp.Or(call.id, id), cmp.Or(call.name, name)
	call.arguments.WriteString(text)
	if extra := part.Get("extra_content"); extra.IsObject() {
		r.callExtras[at] = json.RawMessage(extra.Raw)
	}
}

// isFollowedBy reports whether a part with the same index starts another call.
func (c *draftCall) isFollowedBy(id, name, arguments string) bool {
	if name == "" || c.name == "" {
		return false
	}
	return name != c.name || id != "" && c.id != "" && id != c.id ||
		strings.HasPrefix(arguments, "{") && isObject(c.arguments.String())
}

// extendDetails joins the fragments of one block of reasoning text, whose signature comes last.
func (r *chatReader) extendDetails(part gjson.Result) {
	detail, ok := part.Value().(map[string]any)
	if !ok {
		return
	}
	field := strings.TrimPrefix(part.Get("type").Str, "reasoning.")
	if len(r.details) > 0 && (field == "text" || field == "summary") {
		last := r.details[len(r.details)-1]
		signature, _ := last["signature"].(string)
		if kind, _ := last["type"].(string); kind == part.Get("type").Str && signature == "" {
			earlier, _ := last[field].(string)
			maps.Copy(last, detail)
			last[field] = earlier + part.Get(field).Str
			return
		}
	}
	r.details = append(r.details, detail)
}

func (r *chatReader) native(calls []ToolCall) []any {
	if len(r.callExtras)+len(r.extra)+len(r.reasoning)+len(r.details) == 0 {
		return nil
	}
	message := chatAssistant(r.text.String(), calls, r.callExtras)
	for name, text := range r.reasoning {
		message[name] = text.String()
	}
	if r.extra != nil {
		message["extra_content"] = r.extra
	}
	if r.details != nil {
		message["reasoning_details"] = r.details
	}
	return []any{message}
}
