package wire

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"go.lsp.dev/jsonrpc2"
	"go.uber.org/goleak"

	"goalpost/protocol"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func frame(body string) string { return fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(body), body) }

const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`

// readAll returns the number of messages in input, what the stream wrote back, and why it ended.
func readAll(input io.Reader) (messages int, replies string, err error) {
	var written bytes.Buffer
	s := newStream(struct {
		io.ReadCloser
		io.Writer
	}{io.NopCloser(input), &written})
	for ; ; messages++ {
		if _, _, err = s.Read(context.Background()); err != nil {
			return messages, written.String(), err
		}
	}
}

func TestBadMessagesAreAnsweredAndSkipped(t *testing.T) {
	for name, c := range map[string]struct{ input, reply string }{
		"cut JSON":  {frame(`{"jsonrpc":`), `"id":null,"error":{"code":-32700`},
		"empty":     {frame(""), `"code":-32700`},
		"batch":     {frame("[" + ping + "]"), `"code":-32600`},
		"too large": {frame(strings.Repeat(" ", MaxMessageBytes+1)), "over the limit of 64 MB"},
	} {
		messages, replies, err := readAll(strings.NewReader(c.input + frame(ping)))
		if messages != 1 || !strings.Contains(replies, c.reply) || !errors.Is(err, io.EOF) {
			t.Errorf("%s: %d messages, replies %q, then %v", name, messages, replies, err)
		}
	}
}

func TestHeaders(t *testing.T) {
	lenient := fmt.Sprintf("\r\ncontent-length:%d\nContent-Type: x\n\n%s", len(ping), ping)
	if messages, _, err := readAll(strings.NewReader(lenient)); messages != 1 || !errors.Is(err, io.EOF) {
		t.Errorf("a lenient header gave %d messages, then %v", messages, err)
	}
	for _, input := range []string{ping + "\n", "Content-Length: -1\r\n\r\n", "Content-Type: x\r\n\r\n", strings.Repeat("x", 9000)} {
		if _, _, err := readAll(strings.NewReader(input)); !strings.Contains(err.Error(), "Content-Length header") {
			t.Errorf("%.40q gave %v", input, err)
		}
	}
}

func FuzzStream(f *testing.F) {
	f.Add(frame(ping) + frame("{"))
	f.Add("Content-Length: 99999999999999999999\r\n\r\n")
	f.Fuzz(func(t *testing.T, input string) {
		if messages, _, _ := readAll(strings.NewReader(input)); messages > strings.Count(strings.ToLower(input), "content-length") {
			t.Errorf("%d messages from %q", messages, input)
		}
	})
}

func connect(t *testing.T, handler jsonrpc2.Handler) jsonrpc2.Conn {
	ours, theirs := net.Pipe()
	caller, callee := NewConn(ours), NewConn(theirs)
	caller.Go(context.Background(), jsonrpc2.MethodNotFoundHandler)
	callee.Go(context.Background(), handler)
	t.Cleanup(func() { _, _ = caller.Close(), callee.Close() })
	return caller
}

func TestErrorsKeepTheirCodes(t *testing.T) {
	failures := map[string]error{
		"invalid":   fmt.Errorf("context: %w", protocol.Invalid("bad")),
		"plain":     errors.New("broke"),
		"cancelled": context.Canceled,
	}
	conn := connect(t, func(_ context.Context, request *jsonrpc2.Request) (any, error) {
		return nil, Coded(failures[request.Method()])
	})
	codes := map[string]protocol.ErrorCode{"invalid": protocol.CodeInvalid, "plain": protocol.CodeFailed, "cancelled": -32800}
	for method, code := range codes {
		err := Call(t.Context(), conn, method, nil, nil)
		if coded, ok := errors.AsType[*protocol.Error](err); !ok || coded.Code != code || coded.Message != failures[method].Error() {
			t.Errorf("%s gave %#v", method, err)
		}
	}
}

func TestAnOversizedCallFailsAndTheConnectionGoesOn(t *testing.T) {
	conn := connect(t, func(_ context.Context, request *jsonrpc2.Request) (any, error) { return request.Clone().Params(), nil })
	err := Call(t.Context(), conn, "echo", jsonrpc2.RawMessage(make([]byte, MaxMessageBytes)), nil)
	if coded, ok := errors.AsType[*protocol.Error](err); !ok || coded.Code != protocol.CodeInvalid {
		t.Errorf("an oversized call gave %v", err)
	}
	var echo []string
	if err := Call(t.Context(), conn, "echo", []string{"a\xffb"}, &echo); err != nil || echo[0] != "a\ufffdb" {
		t.Errorf("invalid UTF-8 came back as %q, %v", echo, err)
	}
}

func TestAnAbandonedCallIsCancelled(t *testing.T) {
	ctx, abandon := context.WithCancel(t.Context())
	cancelled := make(chan struct{})
	conn := connect(t, func(ctx context.Context, request *jsonrpc2.Request) (any, error) {
		if request.Method() == "$/cancelRequest" && string(request.Params()) == `{"id":1}` {
			close(cancelled)
			return nil, nil
		}
		jsonrpc2.Async(ctx)
		abandon()
		<-cancelled
		return nil, nil
	})
	if err := Call(ctx, conn, "slow", nil, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	<-cancelled
}
