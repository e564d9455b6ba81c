package model

import "slices"

// CutResult is the result that Repair gives a call that has none.
const CutResult = "This call was interrupted and its effect is unknown: it may have run fully, " +
	"in part or not at all. Check the present state before you repeat it."

// Repair returns a history that every provider accepts: each call is followed at once by exactly
// one result, in the order of the calls. It adds CutResult for a call with none and drops a result
// with no call. The same messages are always repaired alike, so the repair need not be stored.
func Repair(messages []Message) []Message {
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
			result := ToolResult(call.ID, CutResult, true)
			if at := slices.IndexFunc(answers, func(m Message) bool { return m.CallID == call.ID }); at >= 0 {
				result = answers[at]
			}
			repaired = append(repaired, result)
		}
	}
	return repaired
}
