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
	cancellable := lsp.CancelHandler(func(ctx context.Context, request *jsonrpc2.Request) (any, error) {
		return handle(ctx, Message{strings.Clone(request.Method()), request.Params(), request.IsCall()})
	})
	return func(lent context.Context, request *jsonrpc2.Request) (result any, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				log.Error("a handler panicked", zap.String("method", request.Method()), zap.Any("cause", cause), zap.Stack("stack"))
				result, err = nil, jsonrpc2.NewError(jsonrpc2.InternalError, fmt.Sprint("internal error: ", cause))
			}
			log.Debug("handled", zap.String("method", request.Method()), zap.Error(err))
			if !request.IsCall() {
				result, err = nil, nil
			}
			err = Coded(err)
		}()
		release := sync.OnceFunc(func() { jsonrpc2.Async(lent) })
		return cancellable(context.WithValue(jsonrpc2.DetachContext(lent), yieldKey{}, release), request)
	}
}
