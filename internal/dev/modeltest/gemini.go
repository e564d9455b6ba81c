package modeltest

import (
	"encoding/json"
	"net/http"

	"github.com/tidwall/gjson"
)

// Gemini is Google's own format. Only external agents speak it, so it needs a Lenient script.
const Gemini API = "gemini"

type geminiDialect struct{ openAI }

func (geminiDialect) key(header http.Header) string { return header.Get("X-Goog-Api-Key") }

func (geminiDialect) parse(p *parsing, body gjson.Result, _ http.Header) {
	p.System = body.Get("systemInstruction.parts.0.text").Str
	for _, tool := range body.Get("tools.0.functionDeclarations").Array() {
		p.addTool(tool, "parametersJsonSchema")
	}
	for _, content := range body.Get("contents").Array() {
		m := Message{Role: map[string]string{"user": "user", "model": "assistant"}[content.Get("role").Str]}
		for _, part := range content.Get("parts").Array() {
			m.Text += part.Get("text").Str
			if call := part.Get("functionCall"); call.Exists() {
				p.addCall(&m, call.Get("id").Str, call.Get("name").Str, call.Get("args").Raw)
			}
			if result := part.Get("functionResponse"); result.Exists() {
				p.Messages = append(p.Messages, Message{Role: "tool", CallID: result.Get("id").Str, Text: result.Get("response").Raw})
			}
		}
		if m.Text != "" || len(m.Calls) > 0 {
			p.Messages = append(p.Messages, m)
		}
	}
}

func (geminiDialect) reply(_ *parsing, step Step, id string) (body, end []string) {
	parts := []any{}
	if step.Text != "" {
		parts = append(parts, object{"text": step.Text})
	}
	for _, call := range step.Calls {
		parts = append(parts, object{"functionCall": object{"id": call.ID, "name": call.Name, "args": json.RawMessage(call.JSON())}})
	}
	candidate := object{"content": object{"role": "model", "parts": parts}, "finishReason": step.reason("STOP", "STOP", "MAX_TOKENS")}
	usage := object{"promptTokenCount": step.Usage.Input, "candidatesTokenCount": step.Usage.Output}
	return nil, []string{"data: " + encode(object{"responseId": id, "candidates": []any{candidate}, "usageMetadata": usage}) + "\n\n"}
}
