package modeltest

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

// API is a wire format, named as in a provider's settings.
type API string

// The wire formats.
const (
	Anthropic API = "anthropic"
	Responses API = "responses"
	Chat      API = "chat"
)

// Request is one model request, in the same shape whatever its format.
type Request struct {
	API      API       `json:"api"`
	Model    string    `json:"model"`
	System   string    `json:"system"`
	Messages []Message `json:"messages"`
	// Tools are the names of the tools offered.
	Tools []string `json:"tools"`
	// LastResult is the text of the latest tool result.
	LastResult string `json:"lastResult"`
	// Tokens is the size of the prompt, at four bytes a token.
	Tokens int64 `json:"tokens"`
	// Refused is why the request was refused, if it was.
	Refused string `json:"refused,omitempty"`
	// Gate is where the request waits or has waited.
	Gate string `json:"gate,omitempty"`
	// Connection is the client's address, the same for requests that share a connection.
	Connection string    `json:"connection"`
	Arrived    time.Time `json:"arrived"`
	// Finished is when the reply's end was about to leave, or the client left. It is zero until then.
	Finished time.Time `json:"finished,omitzero"`
	Raw      string    `json:"raw,omitempty"`
}

// Message is a user's message, an assistant's, or with role "tool", one call's result.
type Message struct {
	Role   string `json:"role"`
	Text   string `json:"text"`
	Images int    `json:"images,omitzero"`
	Calls  []Call `json:"calls,omitempty"`
	CallID string `json:"callId,omitempty"`
	// IsError is sent by the Anthropic format alone.
	IsError bool `json:"isError,omitzero"`
	// Signed means that the message came back with its reasoning.
	Signed bool `json:"signed,omitzero"`
}

// Side reports whether the request offers no tools, and so is answered by a rule.
func (r Request) Side() bool { return len(r.Tools) == 0 }

// Text returns the system prompt and the text of all messages.
func (r Request) Text() string {
	texts := []string{r.System}
	for _, message := range r.Messages {
		texts = append(texts, message.Text)
	}
	return strings.Join(texts, "\n")
}

// Contains reports whether the system prompt or a message holds the text.
func (r Request) Contains(text string) bool { return strings.Contains(r.Text(), text) }

// LastUser returns the text of the latest message from the user.
func (r Request) LastUser() string {
	for _, message := range slices.Backward(r.Messages) {
		if message.Role == "user" {
			return message.Text
		}
	}
	return ""
}

// Extends reports whether the request repeats an earlier one byte for byte, from its start to the
// end of its last message. Cache markers may move, as they are no part of what a provider caches.
func (r Request) Extends(earlier Request) bool {
	body := unmarked(earlier.Raw)
	history := gjson.Get(body, "messages")
	if earlier.API == Responses {
		history = gjson.Get(body, "input")
	}
	return history.Index > 0 && strings.HasPrefix(unmarked(r.Raw), body[:history.Index+len(history.Raw)-1])
}

func unmarked(raw string) string {
	for _, marker := range []string{`"cache_control":{"type":"ephemeral"}`, `"cache_control":{"type":"ephemeral","ttl":"1h"}`} {
		raw = strings.ReplaceAll(strings.ReplaceAll(raw, ","+marker, ""), marker+",", "")
	}
	return raw
}

// parsing is a request that is being read. The first fault found is the reason for refusing it.
type parsing struct {
	Request
	toolBytes int
	// history is a digest of the prompt, to which Anthropic's thinking is bound.
	history string
	// blocks are the places where Anthropic may cache.
	blocks []block
}

func (p *parsing) require(ok bool, format string, args ...any) {
	if !ok && p.Refused == "" {
		p.Refused = fmt.Sprintf(format, args...)
	}
}

// only refuses a field that the format does not have.
func (p *parsing) only(value gjson.Result, fields string) {
	value.ForEach(func(key, _ gjson.Result) bool {
		p.require(slices.Contains(strings.Fields(fields), key.Str), "%s: Extra inputs are not permitted", key.Str)
		return true
	})
}

var identifier = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`) })

func (p *parsing) addTool(tool gjson.Result, schemaField string) {
	name := tool.Get("name").Str
	p.require(identifier().MatchString(name), "tool name %q does not match ^[a-zA-Z0-9_-]{1,64}$", name)
	p.require(!slices.Contains(p.Tools, name), "tool names must be unique: %s", name)
	p.require(tool.Get(schemaField+".type").Str == "object", "tool %s: the schema must have type object", name)
	for _, keyword := range []string{"oneOf", "allOf", "anyOf"} {
		p.require(!tool.Get(schemaField+"."+keyword).Exists(), "tool %s: the schema does not support %s at the top level", name, keyword)
	}
	p.Tools, p.toolBytes = append(p.Tools, name), p.toolBytes+len(tool.Raw)
}

func (p *parsing) addCall(m *Message, id, name, arguments string) {
	p.require(id != "" && name != "", "a tool call needs an id and a name")
	p.require(gjson.Valid(arguments) && gjson.Parse(arguments).IsObject(), "the arguments of call %s are not a JSON object", id)
	m.Calls = append(m.Calls, Call{ID: id, Name: name, Arguments: arguments})
}

func (p *parsing) addImageURL(m *Message, url string) {
	p.require(strings.HasPrefix(url, "data:image/") && strings.Contains(url, ";base64,") && !strings.HasSuffix(url, ","), "invalid image URL")
	m.Images++
}

// finish makes the checks that all formats share, and sizes the prompt.
func (p *parsing) finish() {
	const tokensPerImage = 1000
	size := len(p.System) + p.toolBytes
	var open []string
	seen := map[string]bool{}
	for i, m := range p.Messages {
		size += len(m.Text) + 16 + 4*tokensPerImage*m.Images
		if m.Role == "tool" {
			at := slices.Index(open, m.CallID)
			p.require(at >= 0, "messages.%d: the result for %q answers no call of the message before it", i, m.CallID)
			open, p.LastResult = slices.DeleteFunc(open, func(id string) bool { return id == m.CallID }), m.Text
			continue
		}
		p.require(m.Role == "user" || m.Role == "assistant", "messages.%d: unknown role %q", i, m.Role)
		p.require(len(open) == 0, "messages.%d: tool calls were found without results immediately after: %v", i, open)
		p.require(strings.TrimSpace(m.Text) != "" || m.Images+len(m.Calls) > 0, "messages.%d: content must not be empty", i)
		for _, call := range m.Calls {
			p.require(!seen[call.ID], "messages.%d: tool call ids must be unique: %s", i, call.ID)
			open, seen[call.ID], size = append(open, call.ID), true, size+len(call.JSON())
		}
	}
	p.require(len(open) == 0, "tool calls were found without results immediately after: %v", open)
	p.require(len(p.Messages) > 0 && p.Messages[len(p.Messages)-1].Role != "assistant",
		"the conversation must end with a user message or a result")
	p.Tokens = int64(size / 4)
}

// digest stands in for a provider's signature.
func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00") + "\x00"))
	return hex.EncodeToString(sum[:12])
}
