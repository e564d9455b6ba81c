package protocol

import (
	"context"
	"encoding/json"
)

// LentProvider is the provider in the name of a model that the client lends: vscode/ID.
const LentProvider = "vscode"

// Lender is how the server calls a client that lends its models.
type Lender interface {
	Models(ctx context.Context) ([]LentModel, error)
	// Chat sends an encoded ChatRequest. It calls onText on the caller's goroutine.
	Chat(ctx context.Context, request json.RawMessage, onText func(string)) (ChatResult, error)
}

// LentModel is one of the client's own models.
type LentModel struct {
	// ID is what follows "vscode/" in the model's name.
	ID             string `json:"id"`
	MaxInputTokens int64  `json:"maxInputTokens"`
}

// ChatParams ask for one reply of a lent model.
type ChatParams struct {
	// ID names the reply in editor/didStream.
	ID      int64       `json:"id"`
	Request ChatRequest `json:"request"`
}

// ChatRequest is a whole conversation. Instructions are its first message.
type ChatRequest struct {
	Model    string        `json:"model"`
	Tools    []ChatTool    `json:"tools,omitempty"`
	Messages []ChatMessage `json:"messages"`
}

// ChatTool is a tool that the model may call.
type ChatTool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Schema is the JSON Schema of the arguments, as text.
	Schema string `json:"schema"`
}

// ChatMessage is the user's, unless it is marked as the model's.
type ChatMessage struct {
	Assistant bool         `json:"assistant,omitzero"`
	Text      string       `json:"text,omitempty"`
	Images    []ChatImage  `json:"images,omitempty"`
	Calls     []ChatCall   `json:"calls,omitempty"`
	Results   []ChatOutput `json:"results,omitempty"`
}

// ChatImage is an image in a message.
type ChatImage struct {
	MediaType string `json:"mediaType"`
	// Data is in base64.
	Data []byte `json:"data"`
}

// ChatCall is a call of a tool.
type ChatCall struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is a JSON object, as text.
	Arguments string `json:"arguments"`
}

// ChatOutput is the result of a call.
type ChatOutput struct {
	CallID string `json:"callId"`
	Text   string `json:"text"`
}

// ChatChunk is the next part of a reply's text.
type ChatChunk struct {
	ID   int64  `json:"id"`
	Text string `json:"text"`
}

// ChatResult is a reply, or as much of it as came before an error.
type ChatResult struct {
	// Text is the whole text, including what was streamed.
	Text  string     `json:"text"`
	Calls []ChatCall `json:"calls,omitempty"`
	// Usage is the token counts in the JSON of Chat Completions, if the model gave any.
	Usage string     `json:"usage,omitempty"`
	Error *ChatError `json:"error,omitempty"`
}

// ChatError is an error as the model's provider raised it. The server decides what follows from it.
type ChatError struct {
	// Code is that of a LanguageModelError, such as NoPermissions, or else the error's name.
	Code    string `json:"code"`
	Message string `json:"message"`
}
