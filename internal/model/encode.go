package model

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"hash/crc32"
	"slices"
	"strings"
	"unicode/utf8"
)

// Cache holds the encoded form of one conversation, so that a step costs only what it adds. Its
// zero value is ready to use. It notices any change to the model, prompt, tools or history, except
// a change in place to a message's Calls or Images. It serves one request at a time.
type Cache struct {
	model  string
	format format
	system string
	tools  []Tool

	// encoded is the request up to its last message. Bytes in it are never overwritten, because
	// the transport may still be reading those of a request that was given up.
	encoded  []byte
	head     mark
	messages []Message
	groups   []mark

	// The provider has refused the native forms, or the images, of this many first messages.
	nativeRefused, imagesRefused int
}

// mark is the state of a Cache after a group: a message, or a run of results.
type mark struct {
	messages int
	bytes    int
	checksum uint32
}

// update brings the cache in line with a request.
func (c *Cache) update(model string, format format, request Request) {
	if c.format != format || c.model != model || c.system != request.System || !slices.EqualFunc(c.tools, request.Tools, Tool.Equal) {
		head := format.head(request.System, request.Tools)
		*c = Cache{
			model: model, format: format, system: request.System, tools: slices.Clone(request.Tools),
			encoded: head, head: mark{bytes: len(head), checksum: crc32.ChecksumIEEE(head)},
		}
	}
	same := 0
	for same < min(len(c.messages), len(request.Messages)) && c.messages[same].equal(&request.Messages[same]) {
		same++
	}
	if same < len(c.messages) {
		c.nativeRefused, c.imagesRefused = min(c.nativeRefused, same), min(c.imagesRefused, same)
	}
	// A run of results is encoded as a whole, so one that grows starts again.
	for same > 0 && same < len(request.Messages) && request.Messages[same].Role == RoleTool && request.Messages[same-1].Role == RoleTool {
		same--
	}
	c.keep(same)
	for rest := request.Messages[len(c.messages):]; len(rest) > 0; rest = request.Messages[len(c.messages):] {
		size := 1
		for size < len(rest) && rest[0].Role == RoleTool && rest[size].Role == RoleTool {
			size++
		}
		c.add(rest[:size])
	}
}

// encodeWhole encodes a request from nothing.
func encodeWhole(format format, request Request) string {
	var cache Cache
	cache.update("whole", format, request)
	return string(bytes.Join(format.body(&cache), nil))
}

func (c *Cache) end() mark {
	if len(c.groups) == 0 {
		return c.head
	}
	return c.groups[len(c.groups)-1]
}

// keep forgets every group that is not within the first count messages.
func (c *Cache) keep(count int) {
	if count == len(c.messages) {
		return
	}
	for c.end().messages > count {
		c.groups = c.groups[:len(c.groups)-1]
	}
	c.encoded = slices.Clone(c.encoded[:c.end().bytes])
	c.messages = slices.Clone(c.messages[:c.end().messages])
}

func (c *Cache) add(group []Message) {
	before := c.end()
	if c.encoded[len(c.encoded)-1] != '[' {
		c.encoded = append(c.encoded, ',')
	}
	native := group[0].Native
	if native.Model == c.model && before.messages >= c.nativeRefused && c.format.takesNative(native.History == before.checksum) {
		c.encoded = append(c.encoded, native.Items...)
	} else {
		c.encoded = append(c.encoded, list(c.format.items(c.messages, sendable(group, before.messages >= c.imagesRefused)))...)
	}
	c.messages = append(c.messages, group...)
	c.groups = append(c.groups, mark{
		messages: len(c.messages), bytes: len(c.encoded),
		checksum: crc32.Update(before.checksum, crc32.IEEETable, c.encoded[before.bytes:]),
	})
}

// leaveOut stops sending the native forms or the images of the messages so far, as refused says.
// It reports whether there are any to leave out.
func (c *Cache) leaveOut(refused faultKind) bool {
	count, has := &c.nativeRefused, func(m Message) bool { return m.Native.Model == c.model }
	if refused == faultImage {
		count, has = &c.imagesRefused, func(m Message) bool { return len(m.Images) > 0 }
	}
	if !slices.ContainsFunc(c.messages[*count:], has) {
		return false
	}
	*count = len(c.messages)
	c.keep(0)
	return true
}

// sendable returns messages with nothing that a provider refuses for being empty.
func sendable(group []Message, withImages bool) []Message {
	group = slices.Clone(group)
	for i := range group {
		m := &group[i]
		if !withImages && len(m.Images) > 0 {
			m.Text, m.Images = m.Text+"\n[An image is left out here, because the model's server refused it.]", nil
		}
		if !utf8.ValidString(m.Text) {
			m.Text = string([]rune(m.Text)) // as it will be when it has been through JSON
		}
		if blank(m.Text) {
			m.Text = ""
			if len(m.Calls) == 0 && len(m.Images) == 0 {
				m.Text = "(empty)"
			}
		}
	}
	return group
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

// object is a JSON object. Its keys are encoded in sorted order, so its bytes never vary.
type object map[string]any

// encode returns JSON for values made of strings, numbers and valid raw JSON, which cannot fail.
func encode(value any) []byte {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}

// list encodes items with commas between them.
func list(items []any) []byte {
	array := encode(items)
	return array[1 : len(array)-1]
}

// opening encodes fields and leaves the object open, inside a last field that is an array.
func opening(fields object, array string) []byte {
	encoded := encode(fields)
	return append(encoded[:len(encoded)-1], `,"`+array+`":[`...)
}

// closing ends what opening began, with further fields.
func closing(fields object) []byte {
	return append([]byte("],"), encode(fields)[1:]...)
}

// objectOr returns text as raw JSON if it is an object, and the fallback otherwise.
func objectOr(text, fallback string) json.RawMessage {
	if !isObject(text) {
		text = fallback
	}
	return json.RawMessage(text)
}

func isObject(text string) bool {
	return strings.HasPrefix(strings.TrimSpace(text), "{") && json.Valid([]byte(text))
}

// schema returns the schema as it is after it has been stored as JSON, so that a restart changes no request.
func (t Tool) schema() json.RawMessage {
	stored, _ := json.Marshal(objectOr(string(t.Schema), `{"type":"object","properties":{}}`))
	return stored
}

func dataURL(i Image) string {
	return "data:" + i.MediaType + ";base64," + base64.StdEncoding.EncodeToString(i.Data)
}
