package model

import "goalpost/internal/text/lazy"

// quirks are the ways in which a server departs from its API. A gateway's address does not tell what
// is behind it, so they are learned from its refusals, and hold for the life of the client.
type quirks uint32

const (
	// wantsCompletionTokens refuses max_tokens, as OpenAI's reasoning models do on Azure too.
	wantsCompletionTokens quirks = 1 << iota
	// wantsAlternation refuses a user's message until the model has answered the one before in words.
	wantsAlternation
	// wantsShortIDs takes only call ids of nine letters and digits.
	wantsShortIDs
	refusesHourCache
	// refusesSummaries gives no account of the thinking, as OpenAI does to unverified organisations.
	refusesSummaries
	// refusesEffort drops only the default. An effort that the user chose fails with the server's cause.
	refusesEffort
)

func (q quirks) has(quirk quirks) bool { return q&quirk != 0 }

// What servers say, in lower case.
var showsQuirk = map[quirks]func(string) bool{
	wantsCompletionTokens: lazy.Match(`max_tokens.*max_completion_tokens`),
	wantsAlternation:      lazy.Match(`roles must alternate|role 'user' after role '(tool|user)'`),
	wantsShortIDs:         lazy.Match(`tool call ids? .*length (of )?9`),
	refusesHourCache:      lazy.Match(`cache_control.*ttl|ttl.*cache_control`),
	refusesSummaries:      lazy.Match(`reasoning[. ]summar|thinking\S*\.display`),
	refusesEffort:         lazy.Match(`reasoning[._]effort|output_config|effort parameter`),
}

func quirksIn(said string) (found quirks) {
	for quirk, shown := range showsQuirk {
		if shown(said) {
			found |= quirk
		}
	}
	return found
}

// learn takes in a refusal's quirks, and reports whether a request would now differ from the refused one.
func (c *Client) learn(f *fault, refused format, request Request) bool {
	c.quirks.Or(uint32(f.quirks))
	return f.quirks != 0 && encodeWhole(c.format(), request) != encodeWhole(refused, request)
}
