package cli

import (
	"cmp"
	"context"
	"errors"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"goalpost/internal/rpc/client"
	"goalpost/protocol"
)

// The causes with which a link's context ends.
var (
	errInterrupted = errors.New("interrupted")
	errHungUp      = errors.New("the terminal or the pipe was closed")
)

// signalGrace is how long further signals are ignored after the first. Some senders, such as
// timeout(1), deliver each one twice; a later one kills the process.
const signalGrace = 3 * time.Second

// signalled returns a context that SIGINT, SIGTERM, SIGHUP and a closed output end.
func (a *app) signalled() (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	// Otherwise a write to a reader that has gone kills the process before its goal is stopped.
	pipes := make(chan os.Signal, 1)
	signal.Notify(pipes, syscall.SIGPIPE)
	go func() {
		select {
		case <-ctx.Done():
		case <-a.out.unread:
			cancel(errHungUp)
		case <-a.log.unread:
			cancel(errHungUp)
		case received := <-signals:
			time.AfterFunc(signalGrace, func() { signal.Stop(signals) })
			if received == syscall.SIGHUP {
				cancel(errHungUp)
			}
			cancel(errInterrupted)
		}
	}()
	return ctx, func() { signal.Stop(signals); signal.Stop(pipes); cancel(nil) }
}

// connected runs work with a client of an in-process server. Signals end the context that work
// gets, not the server, so that work can still say what is to become of a goal.
func (a *app) connected(work func(context.Context, *client.Client) error) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	ctx, release := a.signalled()
	defer release()
	lasting := context.WithoutCancel(ctx)

	ours, theirs := net.Pipe()
	served := make(chan error, 1)
	go func() {
		defer theirs.Close()
		served <- a.Serve(lasting, theirs)
	}()
	options := a.options
	options.DrawsGoals = true
	c, err := client.Connect(lasting, ours, dir, options)
	if err == nil {
		err = work(ctx, c)
		_ = c.Close(lasting) // What matters is how Serve returns.
	}
	if serveErr := <-served; serveErr != nil && (err == nil || errors.Is(err, client.ErrClosed)) {
		return serveErr
	}
	if errors.Is(err, context.Canceled) {
		return context.Cause(ctx)
	}
	return err
}

// ask makes one request of a server that lives just that long.
func ask[P, R any](a *app, method protocol.Request[P, R], params P) (result R, err error) {
	a.options.ShortLived = true
	defer func() { a.options.ShortLived = false }()
	err = a.connected(func(ctx context.Context, c *client.Client) error {
		result, err = client.Call(ctx, c, method, params)
		return err
	})
	return result, err
}

// query makes one request and prints its result.
func query[P, R any](a *app, method protocol.Request[P, R], params P, text func(R) string) error {
	result, err := ask(a, method, params)
	if err != nil {
		return err
	}
	return a.show(result, text(result))
}

// askWatching is ask for a slow request, whose events go to see meanwhile. The context that see gets ends with the
// request, and an error from see abandons the request.
func askWatching[P, R any](
	a *app, method protocol.Request[P, R], params P, see func(context.Context, *client.Client, client.Event) error,
) (result R, err error) {
	a.options.ShortLived = true
	err = a.connected(func(ctx context.Context, c *client.Client) (err error) {
		calling, abandon := context.WithCancelCause(ctx)
		defer abandon(nil)
		waiting, answered := context.WithCancel(context.WithoutCancel(ctx))
		go func() {
			defer answered()
			if result, err = client.Call(calling, c, method, params); err != nil {
				err = cmp.Or(context.Cause(calling), err)
			}
		}()
		for waiting.Err() == nil {
			events, _ := c.Wait(waiting) // the call reports a connection that has ended
			for _, event := range events {
				if err := see(waiting, c, event); err != nil {
					abandon(err)
				}
			}
		}
		return err
	})
	return result, err
}
