package agent

import (
	"fmt"
	"slices"
	"strings"

	"goalpost/internal/model"
	"goalpost/internal/text/plaintext"
)

// maxQuoted is the most of one call or result that a summary is written from.
const maxQuoted = 2000

// transcript renders messages as about limit bytes of text, with up to quoted bytes of each call and
// each result. It keeps the start, where an earlier summary is, and the end.
func transcript(messages []model.Message, quoted, limit int) string {
	var text strings.Builder
	for _, message := range messages {
		if message.Role == model.RoleTool {
			fmt.Fprintf(&text, "[result] %s\n", plaintext.Clip(message.Text, quoted))
		} else if message.Text != "" {
			fmt.Fprintf(&text, "[%s] %s\n", message.Role, message.Text)
		}
		for _, call := range message.Calls {
			fmt.Fprintf(&text, "[call] %s %s\n", call.Name, plaintext.Clip(call.Arguments, min(quoted, maxQuoted)))
		}
	}
	return plaintext.Clip(text.String(), limit)
}

func withoutUser(messages []model.Message) []model.Message {
	return slices.DeleteFunc(slices.Clone(messages), func(m model.Message) bool { return m.Role == model.RoleUser })
}

// listSteps is a summary that needs no model: what the worker said and did, a line each.
func listSteps(messages []model.Message) string {
	var list strings.Builder
	var open []model.ToolCall
	for _, message := range withoutUser(messages) {
		switch {
		case message.Role == model.RoleAssistant:
			if open = message.Calls; message.Text != "" {
				fmt.Fprintf(&list, "Said: %s\n", plaintext.Line(message.Text, 300))
			}
		case len(open) == 0:
		case message.IsError:
			fmt.Fprintf(&list, "Failed: %s\n", callLine(open[0]))
			open = open[1:]
		default:
			fmt.Fprintf(&list, "Done: %s\n", callLine(open[0]))
			open = open[1:]
		}
	}
	return list.String()
}

func callLine(call model.ToolCall) string {
	return plaintext.Line(call.Name+" "+call.Arguments, 160)
}
