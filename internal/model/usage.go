package model

import (
	"fmt"

	"goalpost/protocol"
)

// BytesPerToken is the rate at which text is estimated.
const BytesPerToken = 4

const (
	tokensPerMessage = 4
	tokensPerImage   = 1600
	// A shortfall of fewer tokens than this is no sign that a server has dropped any.
	leastSuspectShortfall = 2000
)

// Estimate guesses a request's size in tokens, for where the server has not said.
func Estimate(request Request) int64 {
	text, images := measure(request)
	return text + images*tokensPerImage
}

func measure(request Request) (textTokens, images int64) {
	size := len(request.System)
	for _, tool := range request.Tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.Schema)
	}
	for i := range request.Messages {
		m := &request.Messages[i]
		size += len(m.Text) + tokensPerMessage*BytesPerToken
		images += int64(len(m.Images))
		for _, call := range m.Calls {
			size += len(call.Name) + len(call.Arguments)
		}
	}
	return int64(size / BytesPerToken), images
}

// account completes and prices an attempt's usage, and tells the meter. Providers charge for a
// reply that broke off, too.
func (c *Client) account(request Request, draft *draft, whole bool) protocol.Usage {
	usage, hooks := draft.usage, draft.hooks
	usage.Requests = 1
	written := draft.text.Len()
	for _, call := range draft.calls {
		written += len(call.name) + call.arguments.Len()
	}
	guess := int64((written + BytesPerToken - 1) / BytesPerToken)
	if guess > usage.OutputTokens && (!whole || usage.OutputTokens == 0) {
		usage.OutputTokens, usage.Estimated = guess, true
	}
	sent, _ := measure(request)
	switch read := usage.Tokens() - usage.OutputTokens; {
	case read == 0 && (whole || written > 0):
		usage.InputTokens, usage.Estimated = Estimate(request), true
		// VS Code has no way to give counts, so there is nothing for the user to mend.
		if whole && hooks.Warn != nil && c.connection.api != apiLent && !c.warnedUsage.Swap(true) {
			hooks.Warn(c.name + " reports no token counts, so tokens and cost are estimates.")
		}
	case whole && read < sent/2 && sent-read > leastSuspectShortfall && hooks.Warn != nil && !c.warnedDropped.Swap(true):
		hooks.Warn(fmt.Sprintf("%s read %d tokens of a prompt of about %d, so its server may be truncating the prompt. "+
			"Give the server a larger context, and set context_window in [models.%q] to match.", c.name, read, sent, c.name))
	}
	facts := c.facts()
	if draft.hourCache && facts.cacheWrite > facts.input && c.settings.CacheWritePrice == nil {
		facts.cacheWrite = 2 * facts.input
	}
	usage.CostUSD, usage.Unpriced = facts.cost(usage), !facts.priced
	if hooks.Meter != nil {
		hooks.Meter.Spent(usage)
	}
	return usage
}
