package wire

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"go.lsp.dev/jsonrpc2"
	lsp "go.lsp.dev/protocol"
	"go.uber.org/zap"
)

// Message is a request or notification, with its own copies of what the library only lends.
type Message struct {
	Method string
	Params []byte
	IsCall bool
}

type yieldKey struct{}

// Yield lets later messages be read while this one is still being handled. Until a handler calls
// it, messages take effect in the order in which they were sent. Call it before anything slow.
func Yield(ctx context.Context) {
	if release, ok := ctx.Value(yieldKey{}).(func()); ok {
		release()
	}
}

// Dispatch adds what every message needs: cancellation, a context that may be kept, coded errors,
// and the guarantee that neither a bad notification nor a panic ends the connection.
func Dispatch(log *zap.Logger, handle func(context.Context, Message) (any, error)) jsonrpc2.Handler {
	var running sync.Map // of a request's id to its cancel function
	return func(lent context.Context, request *jsonrpc2.Request) (result any, err error) {
		m := Message{strings.Clone(request.Method()), request.Params(), request.IsCall()}
		ctx, cancel := context.WithCancel(jsonrpc2.DetachContext(lent))
		defer cancel()
		defer func() {
			if cause := recover(); cause != nil {
				log.Error("a handler panicked", zap.String("method", m.Method), zap.Any("cause", cause), zap.Stack("stack"))
				result, err = nil, jsonrpc2.NewError(jsonrpc2.InternalError, fmt.Sprint("internal error: ", cause))
			}
			log.Debug("handled", zap.String("method", m.Method), zap.Error(err))
			if !m.IsCall {
				result, err = nil, nil
			}
			err = Coded(err)
		}()

		if m.Method == lsp.MethodCancelRequest {
			if abandon, found := running.Load(cancelledID(m.Params)); found {
				abandon.(context.CancelFunc)()
			}
			return nil, nil
		}
		if m.IsCall {
			id := request.ID()
			running.Store(id, cancel)
			defer running.Delete(id)
		}
		return handle(context.WithValue(ctx, yieldKey{}, sync.OnceFunc(func() { jsonrpc2.Async(lent) })), m)
	}
}

func cancelledID(params []byte) jsonrpc2.ID {
	var cancel lsp.CancelParams
	_ = Decode(params, &cancel) // a malformed id matches no request
	switch id := cancel.ID.(type) {
	case lsp.Integer:
		return jsonrpc2.NewNumberID(int64(id))
	case lsp.String:
		return jsonrpc2.NewStringID(string(id))
	}
	return jsonrpc2.ID{}
}
