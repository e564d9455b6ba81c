package model

import (
	"crypto/rand"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"goalpost/protocol"
)

// format is one provider's wire format. A request is a head, the items of each message, and an end.
// A format is a comparable value.
type format interface {
	// head encodes all that comes before the first message.
	head(system string, tools []Tool) []byte
	// items converts one message, or one run of results, that follows the earlier messages.
	items(earlier, group []Message) []any
	// body returns the pieces of the whole request.
	body(cache *Cache) [][]byte
	// takesNative reports whether a native form may be sent, given whether the history before it is
	// the one that it was written for.
	takesNative(sameHistory bool) bool
}

// streamFormat is a format that goes over HTTP.
type streamFormat interface {
	format
	path() string
	newReader(draft *draft) reader
}

// asking is what every format is told about how to ask.
type asking struct {
	model string
	// maxOutput and effort are zero unless the user has set them.
	maxOutput int64
	effort    string
	quirks    quirks
}

// defaultEffort suits long coding work, and every model that takes an effort takes this one.
const defaultEffort = "high"

// effortFor returns the effort to send, or "" for none. A request with no tools is a quick question,
// which is left to the provider's default.
func (a asking) effortFor(cache *Cache, takesDefault bool) string {
	switch {
	case len(cache.tools) == 0:
		return ""
	case a.effort == "" && takesDefault && !a.quirks.has(refusesEffort):
		return defaultEffort
	}
	return a.effort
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
	hooks Hooks
	// onEvent, if it is set, is called for each event of a stream.
	onEvent func()
	// reader is nil for a format that has no native form.
	reader reader
	text   strings.Builder
	// thinking is what the model has thought since it last wrote or ended a thought.
	thinking   strings.Builder
	hasThought bool
	// hourCache means that what was written to the cache is kept for an hour, which costs more.
	hourCache bool
	calls     []*draftCall
	usage     protocol.Usage
	// finished means that the provider has said why the reply ended.
	finished  bool
	truncated bool
}

type draftCall struct {
	id, name  string
	arguments strings.Builder
}

func (d *draft) write(text string) {
	if text == "" {
		return
	}
	d.endThought()
	d.text.WriteString(text)
	if d.hooks.Text != nil {
		d.hooks.Text(text)
	}
}

// endThought shows the thinking so far.
func (d *draft) endThought() {
	if thought := strings.TrimSpace(d.thinking.String()); thought != "" {
		if d.hasThought = true; d.hooks.Thought != nil {
			d.hooks.Thought(thought)
		}
	}
	d.thinking.Reset()
}

// takeBack withdraws the text so far.
func (d *draft) takeBack() {
	if d.hooks.Restart != nil && d.text.Len() > 0 {
		d.hooks.Restart()
	}
	d.text.Reset()
}

func (d *draft) addCall(id, name string) *draftCall {
	call := &draftCall{id: id, name: name}
	d.calls = append(d.calls, call)
	return call
}

// message returns a finished draft as the reply to a request.
func (d *draft) message(request Request) Message {
	m := Message{Role: RoleAssistant, Text: d.text.String(), Calls: d.settledCalls(request.Messages)}
	if d.reader == nil || m.empty() { // reasoning that led to nothing is refused when it comes back
		return m
	}
	if items := d.reader.native(m.Calls); len(items) > 0 {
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
			call.ID = rand.Text()[:shortIDLength]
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

// setChatUsage takes the usage of Chat Completions, if it is there.
func (d *draft) setChatUsage(usage gjson.Result) {
	if usage.IsObject() {
		input := usage.Get("prompt_tokens").Int()
		// Gemini and xAI count reasoning in the total alone.
		output := max(usage.Get("completion_tokens").Int(), usage.Get("total_tokens").Int()-input)
		d.setOpenAIUsage(input, output, usage.Get("prompt_tokens_details"))
	}
}
