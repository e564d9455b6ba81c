// Package model streams replies from language models: Anthropic Messages, OpenAI Responses, any
// Chat Completions server, and the models that an editor lends. It waits out provider faults and
// accounts for tokens and cost. It knows nothing of goals, tools or storage.
//
// Bodies are encoded here, a message at a time, so that a step never encodes the history again.
// Tests hold them, and the headers, to what the providers' SDKs would send.
package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"

	"goalpost/internal/model/picture"
	"goalpost/internal/worker"
	"goalpost/protocol"
)

// Role says who a message is from.
type Role string

// The roles.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	// RoleTool is the result of one call. Results follow the message that made the calls.
	RoleTool Role = "tool"
)

// Message is one part of a conversation, for any provider. A message that has been through JSON is
// sent exactly as it was before.
type Message struct {
	Role Role   `json:"role"`
	Text string `json:"text,omitempty"`
	// Images belong to a user's message or a result.
	Images []Image `json:"images,omitempty"`
	// Calls belong to the assistant.
	Calls []ToolCall `json:"calls,omitempty"`
	// CallID and IsError belong to a result.
	CallID  string `json:"callId,omitempty"`
	IsError bool   `json:"isError,omitzero"`
	// Native, if set, is sent in place of Text and Calls. Clear it if you change them.
	Native Native `json:"native,omitzero"`
}

// Image is a PNG, JPEG, GIF or WebP file.
type Image = picture.Image

// ToolCall is a model's request to run a tool.
type ToolCall struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is a valid JSON object in every reply.
	Arguments string `json:"arguments"`
	// Invalid, if set, means that the call must not run. It is the text of the call's error result.
	Invalid string `json:"invalid,omitempty"`
}

// Native is a reply in its provider's own form, kept when it holds something that must come back
// unchanged: thinking blocks, encrypted reasoning, thought signatures. It is sent only to the model
// that wrote it, and a signed block only after the history that it was written for.
type Native struct {
	Model string `json:"model"`
	// History is a checksum of all that came before the reply.
	History uint32 `json:"history"`
	// Items is JSON values with commas between them. As a string it is safe from re-encoding.
	Items string `json:"items"`
}

// UserMessage returns a message from the user.
func UserMessage(text string, images ...Image) Message {
	return Message{Role: RoleUser, Text: text, Images: images}
}

// ToolResult returns the result of a call.
func ToolResult(callID, text string, isError bool, images ...Image) Message {
	return Message{Role: RoleTool, CallID: callID, Text: text, IsError: isError, Images: images}
}

func (m *Message) empty() bool { return blank(m.Text) && len(m.Calls) == 0 }

// equal is quick for messages that share their strings and image data.
func (m *Message) equal(other *Message) bool {
	return m.Role == other.Role && m.Text == other.Text && m.CallID == other.CallID &&
		m.IsError == other.IsError && m.Native == other.Native && slices.Equal(m.Calls, other.Calls) &&
		slices.EqualFunc(m.Images, other.Images, func(a, b Image) bool {
			return a.MediaType == b.MediaType && bytes.Equal(a.Data, b.Data)
		})
}

// Tool is something that a model may call.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Schema is the JSON Schema of the arguments, an object.
	Schema json.RawMessage `json:"schema"`
}

// Equal reports whether a model is told the same of both.
func (t Tool) Equal(other Tool) bool {
	return t.Name == other.Name && t.Description == other.Description && bytes.Equal(t.Schema, other.Schema)
}

// Request asks for the next message. Every call in Messages must be followed by its result.
type Request struct {
	System   string
	Tools    []Tool
	Messages []Message
	// Cache should be the same for every request of one conversation, and nil for a lone request.
	Cache *Cache
}

// Reply is a model's answer.
type Reply struct {
	// Message is ready to store and to send back. It may have neither text nor calls.
	Message Message
	// Usage is the cost of the attempt that succeeded. Hooks.Meter has been told of it already.
	// Usage.Tokens() is how much of the context window the conversation now fills.
	Usage protocol.Usage
	// Truncated means that the model ran into its output limit.
	Truncated bool
}

// Hooks follow a request. Any of them may be nil. They run on the goroutine that called Stream.
type Hooks struct {
	// Meter admits every attempt, and hears of every cost and wait.
	Meter worker.Meter
	// Text receives the reply's text as it comes.
	Text func(text string)
	// Thought receives each finished piece of thinking or progress note, where the model shows any.
	Thought func(text string)
	// Restart says that the text so far is void, as when the attempt failed and another follows.
	Restart func()
	// Warn receives a sentence for the user.
	Warn func(text string)
}

// ErrOverflow is wrapped by the error of a request that is too long for the model.
var ErrOverflow = errors.New("the conversation does not fit the model's context window")
