package model

import (
	"crypto/rand"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"goalpost/protocol"
)

// format is one provider's wire format. A request is a head, the items of each message, and an end.
type format interface {
	path() string
	// head encodes all that comes before the first message.
	head(system string, tools []Tool) []byte
	// items converts one message, or one run of results.
	items(group []Message) []any
	// body returns the pieces of the whole request.
	body(cache *Cache) [][]byte
	// signsHistory reports whether a native form is valid only after the history it was written for.
	signsHistory() bool
	newReader(draft *draft) reader
}

// reader puts one reply together from its events.
type reader interface {
	// read takes one event and reports whether it is the last.
	read(event gjson.Result) (last bool, err error)
	// native returns the reply's wire items, with these calls in place of the drafted ones. It
	// returns nil if the text and the calls say it all.
	native(calls []ToolCall) []any
}

// draft is a reply that is still arriving.
type draft struct {
	onText func(string)
	text   strings.Builder
	calls  []*draftCall
	usage  protocol.Usage
	// finished means that the provider has said why the reply ended.
	finished  bool
	truncated bool
}

type draftCall struct {
	id, name  string
	arguments strings.Builder
}

func (d *draft) write(text string) {
	d.text.WriteString(text)
	if text != "" && d.onText != nil {
		d.onText(text)
	}
}

func (d *draft) addCall(id, name string) *draftCall {
	call := &draftCall{id: id, name: name}
	d.calls = append(d.calls, call)
	return call
}

// message returns a finished draft as the reply to a request.
func (d *draft) message(reader reader, request Request) Message {
	m := Message{Role: RoleAssistant, Text: d.text.String(), Calls: d.settledCalls(request.Messages)}
	// Reasoning that led to nothing is refused when it comes back.
	if items := reader.native(m.Calls); len(items) > 0 && (!blank(m.Text) || len(m.Calls) > 0) {
		m.Native = Native{Model: request.Cache.model, History: request.Cache.end().checksum, Items: string(list(items))}
	}
	return m
}

const (
	brokenCall = "Not run: the arguments were cut off or are not a JSON object. " +
		"Make the call again; if it was long, split it into smaller ones."
	besideBrokenCall = "Not run, because another call in the same reply was cut off or malformed."
)

// settledCalls gives every call an id that is new to the history, and arguments that are valid. If
// one call is broken none may run, since the others may count on it.
func (d *draft) settledCalls(history []Message) []ToolCall {
	var calls []ToolCall
	broken := false
	for i, drafted := range d.calls {
		call := ToolCall{ID: drafted.id, Name: drafted.name, Arguments: drafted.arguments.String()}
		sameID := func(c ToolCall) bool { return c.ID == call.ID }
		if call.ID == "" || slices.ContainsFunc(calls, sameID) ||
			slices.ContainsFunc(history, func(m Message) bool { return m.CallID == call.ID }) {
			call.ID = rand.Text()[:9] // Mistral takes nine letters and digits, and nothing else
		}
		if mayBeCut := d.truncated && i == len(d.calls)-1; blank(call.Arguments) && !mayBeCut {
			call.Arguments = "{}"
		}
		if !isObject(call.Arguments) {
			call.Arguments, call.Invalid, broken = "{}", brokenCall, true
		}
		if call.Name == "" {
			call.Name = "unnamed"
		}
		calls = append(calls, call)
	}
	for i := range calls {
		if broken && calls[i].Invalid == "" {
			calls[i].Invalid = besideBrokenCall
		}
	}
	return calls
}

// setOpenAIUsage takes counts in which the input includes what was read from and written to the cache.
func (d *draft) setOpenAIUsage(input, output int64, details gjson.Result) {
	read, written := details.Get("cached_tokens").Int(), details.Get("cache_write_tokens").Int()
	d.usage = protocol.Usage{
		InputTokens: max(0, input-read-written), OutputTokens: output, CacheReadTokens: read, CacheWriteTokens: written,
	}
}
