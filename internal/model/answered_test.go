package model

import "slices"

// answered makes generated messages into a history of the kind that a worker keeps: each call is
// followed at once by exactly one result.
func answered(messages []Message) []Message {
	repaired := make([]Message, 0, len(messages))
	for i, message := range messages {
		if message.Role == RoleTool {
			continue
		}
		repaired = append(repaired, message)
		if len(message.Calls) == 0 {
			continue
		}
		answers := messages[i+1:]
		if next := slices.IndexFunc(answers, func(m Message) bool { return m.Role == RoleAssistant }); next >= 0 {
			answers = answers[:next]
		}
		for _, call := range message.Calls {
			result := ToolResult(call.ID, "interrupted", true)
			if at := slices.IndexFunc(answers, func(m Message) bool { return m.CallID == call.ID }); at >= 0 {
				result = answers[at]
			}
			repaired = append(repaired, result)
		}
	}
	return repaired
}
