package server

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"

	"go.lsp.dev/jsonrpc2"

	"goalpost/internal/rpc/wire"
	"goalpost/protocol"
)

// maxUnreadChunks is how far a reply's reader may fall behind. It then gets the rest with the result.
const maxUnreadChunks = 1000

// lender is the protocol.Lender of a client that has set lendsModels.
type lender struct {
	conn   jsonrpc2.Conn
	lastID atomic.Int64
	// replies maps the id of each reply that is being streamed to a chan string.
	replies sync.Map
}

func (l *lender) Models(ctx context.Context) (models []protocol.LentModel, err error) {
	err = wire.Call(ctx, l.conn, protocol.EditorModels.Name, protocol.None{}, &models)
	return models, err
}

func (l *lender) Chat(ctx context.Context, request json.RawMessage, onText func(string)) (result protocol.ChatResult, err error) {
	id, chunks := l.lastID.Add(1), make(chan string, maxUnreadChunks)
	l.replies.Store(id, chunks)
	defer l.replies.Delete(id)

	answered := make(chan error, 1)
	go func() {
		answered <- wire.Call(ctx, l.conn, protocol.EditorChat.Name, map[string]any{"id": id, "request": request}, &result)
	}()
	for {
		select {
		case err = <-answered:
			return result, err
		case text := <-chunks:
			onText(text)
		}
	}
}

func (s *server) lentText(_ context.Context, chunk protocol.ChatChunk) (protocol.None, error) {
	if l, lends := s.host.Client.Lender.(*lender); lends {
		if chunks, wanted := l.replies.Load(chunk.ID); wanted {
			select {
			case chunks.(chan string) <- chunk.Text:
			default: // the connection must not wait, and the streamed text must have no gap
				l.replies.Delete(chunk.ID)
			}
		}
	}
	return protocol.None{}, nil
}
