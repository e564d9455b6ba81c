package server_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"goalpost/internal/dev/e2e"
)

// frame is any JSON-RPC message.
type frame struct {
	ID, Params, Result json.RawMessage
	Method             string
	Error              *struct {
		Code    int
		Message string
		Data    json.RawMessage
	}
}

// peer writes and reads LSP frames by hand, so it shares no code with the server.
type peer struct {
	t      *testing.T
	conn   net.Conn
	frames chan frame
	// unread holds the frames that have come and that next has not returned.
	unread []frame
	calls  int
}

func newPeer(t *testing.T, conn net.Conn) *peer {
	c := &peer{t: t, conn: conn, frames: make(chan frame, 10_000)}
	go func() {
		defer close(c.frames)
		for in := bufio.NewReader(conn); ; {
			f, err := readFrame(in)
			if err != nil {
				return
			}
			c.frames <- f
		}
	}()
	return c
}

func readFrame(in *bufio.Reader) (f frame, err error) {
	var size int
	if _, err := fmt.Fscanf(in, "Content-Length: %d\n\n", &size); err != nil {
		return f, err
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(in, body); err != nil {
		return f, err
	}
	return f, json.Unmarshal(body, &f)
}

func framed(body string) string { return fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(body), body) }

func dial(t *testing.T, p *e2e.Project) *peer {
	conn, _ := connect(t, p)
	return newPeer(t, conn)
}

func initialized(t *testing.T, p *e2e.Project, params string) *peer {
	t.Helper()
	c := dial(t, p)
	c.succeeds("initialize", params)
	c.notify("initialized", "{}")
	return c
}

func (c *peer) write(body string) {
	c.t.Helper()
	if _, err := io.WriteString(c.conn, framed(body)); err != nil {
		c.t.Fatal(err)
	}
}

// members returns a message's members, with no params if they are empty.
func members(method, params string) string {
	if params != "" {
		params = `,"params":` + params
	}
	return fmt.Sprintf(`"jsonrpc":"2.0","method":%q%s`, method, params)
}

func (c *peer) notify(method, params string) { c.write("{" + members(method, params) + "}") }

func (c *peer) request(method, params string) (id string) {
	c.calls++
	c.write(fmt.Sprintf(`{"id":%d,%s}`, c.calls, members(method, params)))
	return fmt.Sprint(c.calls)
}

func (c *peer) respond(to frame, result string) {
	c.write(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, to.ID, result))
}

// next returns the first unread frame that matches.
func (c *peer) next(what string, matches func(frame) bool) frame {
	c.t.Helper()
	for giveUp := time.After(patience); ; {
		if i := slices.IndexFunc(c.unread, matches); i >= 0 {
			f := c.unread[i]
			c.unread = slices.Delete(c.unread, i, i+1)
			return f
		}
		select {
		case f, open := <-c.frames:
			if !open {
				c.t.Fatalf("the connection ended before %s", what)
			}
			c.unread = append(c.unread, f)
		case <-giveUp:
			c.t.Fatalf("gave up waiting for %s after:\n%s", what, c.standardMessages())
		}
	}
}

// standardMessages returns the unread messages that LSP defines, one to a line.
func (c *peer) standardMessages() string {
	var lines []string
	for _, f := range c.unread {
		if !strings.HasPrefix(f.Method, "goal/") && !strings.HasPrefix(f.Method, "session/") {
			lines = append(lines, f.Method+" "+string(f.Params))
		}
	}
	return strings.Join(lines, "\n")
}

func (c *peer) answer(id string) frame {
	c.t.Helper()
	return c.next("the answer to "+id, func(f frame) bool { return f.Method == "" && string(f.ID) == id })
}

// hears waits for a message whose params hold a text.
func (c *peer) hears(method, text string) frame {
	c.t.Helper()
	return c.next(method+" with "+text, func(f frame) bool { return f.Method == method && strings.Contains(string(f.Params), text) })
}

func (c *peer) succeeds(method, params string) (result string) {
	c.t.Helper()
	f := c.answer(c.request(method, params))
	if f.Error != nil {
		c.t.Fatalf("%s %s: %+v", method, params, f.Error)
	}
	return string(f.Result)
}

func (c *peer) fails(method, params string, code int) (message string) {
	c.t.Helper()
	return c.refusal(c.request(method, params), code)
}

func (c *peer) refusal(id string, code int) (message string) {
	c.t.Helper()
	f := c.answer(id)
	if f.Error == nil || f.Error.Code != code {
		c.t.Fatalf("got result %s and error %+v, want code %d", f.Result, f.Error, code)
	}
	return f.Error.Message
}
