package shell

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"goalpost/internal/text/plaintext"
)

const (
	headBytes = 8 << 10
	tailBytes = 22 << 10
	// maxOverflowBytes bounds how much of the output's beginning an overflow file holds.
	maxOverflowBytes = 16 << 20
	// maxPendingBytes is the length at which a line is written out before it has ended.
	maxPendingBytes = 1 << 20
)

// ends keeps the beginning and the end of a stream.
type ends struct {
	head, tail []byte
	total      int64
}

func (e *ends) add(data []byte) {
	e.total += int64(len(data))
	room := min(headBytes-len(e.head), len(data))
	e.head = append(e.head, data[:room]...)
	e.tail = append(e.tail, data[room:]...)
	if len(e.tail) > 2*tailBytes {
		e.tail = e.tail[:copy(e.tail, e.tail[len(e.tail)-tailBytes:])]
	}
}

func (e *ends) whole() bool { return e.total <= headBytes+tailBytes }

// text returns the stream through plain. A gap is widened to whole words, so that it splits no
// character, escape or secret.
func (e *ends) text(plain func([]byte) string) string {
	if e.whole() {
		return plain(bytes.Join([][]byte{e.head, e.tail}, nil))
	}
	head, tail := e.head, e.tail[len(e.tail)-tailBytes:]
	for _, space := range []byte("\n ") {
		if at := bytes.LastIndexByte(head, space); at > headBytes/2 {
			head = head[:at]
			break
		}
	}
	for _, space := range []byte("\n ") {
		if at := bytes.IndexByte(tail[:tailBytes/2], space); at >= 0 {
			tail = tail[at+1:]
			break
		}
	}
	return plain(head) + gap(e.total-int64(len(head)+len(tail))) + plain(tail)
}

func gap(size int64) string { return fmt.Sprintf("\n[… %d bytes left out …]\n", size) }

// capture takes one command's output in bounded memory.
type capture struct {
	scratch *scratch
	redact  func(string) string
	tee     io.Writer

	mu          sync.Mutex
	all, unread ends
	pending     []byte   // not yet in the overflow file
	spilled     int64    // bytes of output that the overflow file has been offered
	file        *os.File // nil until there is too much output, or if it could not be made
}

// drain takes output until it ends or the pipe is closed. The buffer starts small, since most output is.
func (c *capture) drain(pipe io.Reader) {
	buffer := make([]byte, 2<<10)
	for {
		n, err := pipe.Read(buffer)
		if n > 0 {
			c.add(buffer[:n])
			_, _ = c.tee.Write(buffer[:n]) // a failing listener must not stall the command
		}
		if err != nil {
			return
		}
		if n == len(buffer) && n < 64<<10 {
			buffer = make([]byte, 2*n)
		}
	}
}

func (c *capture) add(data []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.all.add(data)
	c.unread.add(data)
	if c.spilled >= maxOverflowBytes {
		return
	}
	c.pending = append(c.pending, data...)
	if c.all.whole() {
		return
	}
	// Whole lines go out, so that cleaning and redaction see whole escapes and secrets.
	if at := bytes.LastIndexByte(data, '\n'); at >= 0 {
		c.spill(len(c.pending) - len(data) + at + 1)
	} else if len(c.pending) > maxPendingBytes {
		c.spill(len(c.pending))
	}
}

// spill moves pending output to the overflow file. A full disk costs only that file.
func (c *capture) spill(size int) {
	if c.spilled == 0 {
		c.file, _ = c.scratch.newOverflowFile()
	}
	if c.file != nil {
		_, _ = c.file.WriteString(c.plain(c.pending[:size]))
	}
	c.spilled += int64(size)
	c.pending = append(c.pending[:0], c.pending[size:]...)
}

// plain cleans line by line, so that an escape that never ends swallows one line at most.
func (c *capture) plain(raw []byte) string {
	var text strings.Builder
	for line := range strings.Lines(string(raw)) {
		body, ended := strings.CutSuffix(line, "\n")
		text.WriteString(plaintext.Clean(strings.TrimRight(body, "\r")))
		if ended {
			text.WriteByte('\n')
		}
	}
	return c.redact(text.String())
}

func (c *capture) takeUnread() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	text := c.unread.text(c.plain)
	c.unread = ends{}
	return text
}

// finish completes the overflow file, which ends as the output does even if it has a gap.
func (c *capture) finish() (text, overflowPath string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.all.whole() {
		missing := c.all.total - c.spilled
		if kept := int64(len(c.all.tail)); c.spilled >= maxOverflowBytes && missing > kept {
			c.pending = append([]byte(gap(missing-kept)), c.all.tail...)
		} else if c.spilled >= maxOverflowBytes {
			c.pending = bytes.Clone(c.all.tail[kept-missing:])
		}
		c.spill(len(c.pending))
	}
	if c.file != nil && c.file.Close() == nil {
		overflowPath = c.file.Name()
	}
	text = c.all.text(c.plain)
	c.all, c.pending = ends{}, nil
	return text, overflowPath
}
