package server

import (
	"context"
	"encoding/json"
	"strings"
	"sync"

	"go.lsp.dev/jsonrpc2"

	"goalpost/internal/rpc/wire"
	"goalpost/protocol"
)

// lender is the protocol.Lender of a client that has set lendsModels.
type lender struct {
	conn jsonrpc2.Conn

	mu     sync.Mutex
	lastID int64
	// replies are those that are being written, by their id.
	replies map[int64]*lentReply
}

// lentReply holds streamed text until its reader takes it, so that the connection never waits.
type lentReply struct {
	unread  strings.Builder
	arrived chan struct{}
}

func (l *lender) Models(ctx context.Context) (models []protocol.LentModel, err error) {
	err = wire.Call(ctx, l.conn, protocol.EditorModels.Name, protocol.None{}, &models)
	return models, err
}

func (l *lender) Chat(ctx context.Context, request json.RawMessage, onText func(string)) (result protocol.ChatResult, err error) {
	reply := &lentReply{arrived: make(chan struct{}, 1)}
	l.mu.Lock()
	l.lastID++
	id := l.lastID
	l.replies[id] = reply
	l.mu.Unlock()
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.replies, id)
	}()

	answered := make(chan error, 1)
	go func() {
		answered <- wire.Call(ctx, l.conn, protocol.EditorChat.Name, map[string]any{"id": id, "request": request}, &result)
	}()
	for {
		select {
		case err = <-answered:
			return result, err
		case <-reply.arrived:
			l.mu.Lock()
			text := reply.unread.String()
			reply.unread.Reset()
			l.mu.Unlock()
			onText(text)
		}
	}
}

func (s *server) lentText(_ context.Context, chunk protocol.ChatChunk) (protocol.None, error) {
	l, lends := s.host.Client.Lender.(*lender)
	if !lends {
		return protocol.None{}, nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if reply := l.replies[chunk.ID]; reply != nil {
		reply.unread.WriteString(chunk.Text)
		select {
		case reply.arrived <- struct{}{}:
		default:
		}
	}
	return protocol.None{}, nil
}
