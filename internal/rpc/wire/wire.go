// Package wire sets up a JSON-RPC connection the way both ends of the protocol need it: LSP
// framing, a bounded message size, a lenient codec and errors that keep their codes.
package wire

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"go.lsp.dev/jsonrpc2"
	lsp "go.lsp.dev/protocol"

	"goalpost/protocol"
)

// MaxMessageBytes is the size of the largest message that is sent or read.
const MaxMessageBytes = 64 << 20

// envelopeBytes is the room kept in a message for its id and its method.
const envelopeBytes = 1 << 10

// NewConn returns a connection that has not begun to read: call its Go method. A message that is
// malformed or too large gets an error in reply and the connection goes on; a broken header ends
// it. The connection's Close waits for calls in flight, so close rwc first to abandon them.
func NewConn(rwc io.ReadWriteCloser) jsonrpc2.Conn {
	return jsonrpc2.NewConn(newStream(rwc), jsonrpc2.WithCodec(codec{}))
}

// Call sends a request and waits for its result. If ctx ends first, the peer is told to cancel.
// An error that the peer returned is a *protocol.Error.
func Call(ctx context.Context, conn jsonrpc2.Conn, method string, params, result any) error {
	id, err := conn.Call(ctx, method, params, result)
	if number, sent := id.Number(); sent && err != nil && ctx.Err() != nil {
		// The caller has given up, so there is nobody to tell if this fails.
		_ = conn.Notify(context.WithoutCancel(ctx), lsp.MethodCancelRequest, map[string]int64{"id": number})
	}
	if remote, ok := errors.AsType[*jsonrpc2.Error](err); ok {
		return &protocol.Error{Code: protocol.ErrorCode(remote.Code), Message: remote.Message}
	}
	return err
}

// CallOnce is Call on a connection of its own, which it closes.
func CallOnce(ctx context.Context, rwc io.ReadWriteCloser, method string, params, result any) error {
	conn := NewConn(rwc)
	conn.Go(context.WithoutCancel(ctx), jsonrpc2.MethodNotFoundHandler)
	defer func() { _, _ = rwc.Close(), conn.Close() }()
	return Call(ctx, conn, method, params, result)
}

// Coded returns a handler's error as it goes on the wire. An error with no code gets CodeFailed,
// a cancellation LSP's code for that, and nil stays nil.
func Coded(err error) error {
	if err == nil {
		return nil
	}
	code := jsonrpc2.Code(protocol.CodeFailed)
	var data []byte
	if ours, ok := errors.AsType[*protocol.Error](err); ok {
		if code = jsonrpc2.Code(ours.Code); ours.Data != nil {
			data, _ = Marshal(ours.Data) // the message says it all
		}
	} else if theirs, ok := errors.AsType[*jsonrpc2.Error](err); ok {
		code = theirs.Code
	} else if errors.Is(err, context.Canceled) {
		code = jsonrpc2.Code(lsp.LSPErrorCodesRequestCancelled)
	}
	return &jsonrpc2.Error{Code: code, Message: err.Error(), Data: data}
}

// Marshal encodes a value as it goes on the wire: a nil slice is [] and invalid UTF-8 is replaced.
// A raw message passes through unchanged.
func Marshal(value any) ([]byte, error) {
	if raw, ok := value.(jsonrpc2.RawMessage); ok {
		value = json.RawMessage(raw)
	}
	if raw, ok := value.(json.RawMessage); ok {
		return raw.MarshalJSON()
	}
	return lsp.Marshal(value)
}

// Decode reads a request's parameters. Absent ones leave value as it is; malformed ones are CodeInvalid.
func Decode(params []byte, value any) error {
	if len(params) == 0 {
		return nil
	}
	err := (codec{}).Unmarshal(params, value)
	if ours, explained := errors.AsType[*protocol.Error](err); explained {
		return ours
	} else if err != nil {
		return protocol.Invalid("malformed parameters: %v", err)
	}
	return nil
}

// codec replaces the library's default, which refuses invalid UTF-8.
type codec struct{}

func (codec) Marshal(value any) ([]byte, error) {
	data, err := Marshal(value)
	if len(data) > MaxMessageBytes-envelopeBytes {
		return nil, &protocol.Error{Code: protocol.CodeInvalid, Message: tooLarge(int64(len(data)))}
	}
	return data, err
}

func (codec) Unmarshal(data []byte, value any) error {
	switch value.(type) {
	case *jsonrpc2.RawMessage, *json.RawMessage:
		return jsonrpc2.JSONCodec{}.Unmarshal(data, value)
	}
	return lsp.Unmarshal(data, value)
}

func tooLarge(size int64) string {
	return fmt.Sprintf("a message of %d bytes is over the limit of %d MB", size, MaxMessageBytes>>20)
}
