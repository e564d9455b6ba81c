// Package server speaks Goalpost's protocol. Its handlers convert and delegate; the rules are below it.
package server

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"

	"go.lsp.dev/jsonrpc2"
	"go.uber.org/zap"

	"goalpost/internal/background"
	"goalpost/internal/rpc/action"
	"goalpost/internal/rpc/wire"
	"goalpost/protocol"
)

// Process is what a server is given by the program that it runs in.
type Process struct {
	// Dir is used if initialize names no root.
	Dir     string
	Environ []string
	Version string
	// WorkCommand is the command line of a program that calls Work on its standard input and output.
	// Background runs need it.
	WorkCommand []string
}

// server is one client's connection, and the sessions that it has touched.
type server struct {
	Process
	log      *zap.Logger
	conn     jsonrpc2.Conn
	outbox   *outbox
	handlers map[string]handler
	// end stops Serve with a cause.
	end context.CancelCauseFunc

	// These are set by initialize, before any handler that uses them can run.
	host   *action.Host
	runs   *background.Manager
	editor *editor

	mu       sync.Mutex
	shutDown bool
	closing  sync.Once
	closeErr error
}

var (
	errExit = errors.New("the client asked the server to exit")
	// errAbruptExit is for LSP's rule that such an exit has code 1.
	errAbruptExit = errors.New("the client sent exit without shutdown")
)

// Serve answers one client until it exits, its connection ends or ctx does. By the time it
// returns, whatever ran here is stored as paused.
func (p Process) Serve(ctx context.Context, transport io.ReadWriteCloser) error {
	// Requests and writes must outlive ctx for long enough to announce the last changes.
	serving, end := context.WithCancelCause(context.WithoutCancel(ctx))
	defer end(nil)
	s := &server{Process: p, log: p.newLog(), conn: wire.NewConn(transport), end: end, handlers: handlers()}
	s.outbox = newOutbox(serving, s.conn, end)
	s.conn.Go(serving, wire.Dispatch(s.log, s.handle))

	var err error
	why := protocol.ReasonRestart
	select {
	case <-ctx.Done():
		why = protocol.ReasonInterrupted
	case <-s.conn.Done():
		err = s.conn.Err()
	case <-serving.Done():
	}
	// A client may close its end right after exit, so the cause counts whichever was seen first.
	if err = cmp.Or(context.Cause(serving), err); errors.Is(err, errExit) || errors.Is(err, io.ErrClosedPipe) {
		err = nil
	}
	err = errors.Join(err, s.close(why))
	_ = transport.Close() // the client may have closed it first
	return err
}

// close ends the work. Any call after the first waits for it and returns its result.
func (s *server) close(why protocol.ReasonCode) error {
	s.mu.Lock()
	runs := s.runs
	s.shutDown = true
	s.mu.Unlock()
	if runs != nil {
		s.closing.Do(func() { s.closeErr = runs.Close(why) })
	}
	return s.closeErr
}
