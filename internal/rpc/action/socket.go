package action

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"goalpost/internal/config/platform"
	"goalpost/internal/rpc/wire"
	"goalpost/internal/sessions"
	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

// maxSocketPath is the longest socket path that every system takes.
const maxSocketPath = 103

// closingGrace is how long a closing socket waits for its last answers to be taken.
const closingGrace = 2 * time.Second

// Host is a sessions.Host with a private socket, on which other processes reach the sessions that it
// owns. A sandbox cannot hide a socket, so each request must carry the token from the owner's file.
type Host struct {
	*sessions.Host
	// RunID names the background run that this process works for, if any. It only borrows other runs' sessions.
	RunID string

	mu       sync.Mutex
	owner    store.Owner
	listener net.Listener
	serving  sync.WaitGroup
	closing  context.Context
	shut     context.CancelFunc
}

// NewHost returns a host, which listens from when it first owns a session.
func NewHost(options sessions.Options) (h *Host, err error) {
	h = new(Host)
	options.Owner = h.listen
	h.Host, err = sessions.NewHost(options)
	return h, err
}

// listen opens the socket, the first time it is called.
func (h *Host) listen() (store.Owner, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.listener != nil {
		return h.owner, nil
	}
	// The prefix tells this home's sockets from others in a shared folder.
	prefix := fmt.Sprintf("goalpost-%08x-", crc32.ChecksumIEEE([]byte(h.Home)))
	dir, name := filepath.Join(string(h.Home), "run"), prefix+store.NewID()
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return h.owner, fmt.Errorf("GOALPOST_HOME cannot be written: %w", err)
	}
	if len(dir)+1+len(name) > maxSocketPath {
		dir = shortTempDir()
	}
	address := filepath.Join(dir, name)
	listener, err := net.Listen("unix", address)
	if err != nil {
		return h.owner, fmt.Errorf("cannot open the control socket: %w", err)
	}
	h.listener, h.owner = listener, store.Owner{PID: os.Getpid(), Address: address, Token: rand.Text()}
	h.closing, h.shut = context.WithCancel(context.Background())
	h.serving.Go(func() { removeDeadSockets(dir, prefix) })
	h.serving.Go(func() {
		for {
			socket, err := listener.Accept()
			if err != nil {
				return
			}
			h.serving.Go(func() { h.serve(socket) })
		}
	})
	return h.owner, nil
}

// removeDeadSockets removes the sockets that killed processes have left.
func removeDeadSockets(dir, prefix string) {
	entries, _ := os.ReadDir(dir) // the next process tries again
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) || entry.Type() != fs.ModeSocket {
			continue
		}
		// A new socket refuses connections too, until its process begins to listen.
		if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) < time.Minute {
			continue
		}
		address := filepath.Join(dir, entry.Name())
		if socket, err := net.Dial("unix", address); err == nil {
			_ = socket.Close()
		} else if platform.Current.Is(err, syscall.ECONNREFUSED) {
			_ = os.Remove(address)
		}
	}
}

func shortTempDir() string {
	if dir := os.TempDir(); len(dir) < maxSocketPath-30 {
		return dir
	}
	return "/tmp"
}

func (h *Host) serve(socket net.Conn) {
	defer context.AfterFunc(h.closing, func() { _ = socket.SetDeadline(time.Now().Add(closingGrace)) })()
	conn := wire.NewConn(socket)
	conn.Go(context.Background(), wire.Dispatch(h.Log, h.handle))
	<-conn.Done()
	_ = conn.Close() // the other process has gone
}

func (h *Host) handle(ctx context.Context, m wire.Message) (any, error) {
	var request envelope
	if err := wire.Decode(m.Params, &request); err != nil {
		return nil, err
	}
	if subtle.ConstantTimeCompare([]byte(request.Token), []byte(h.owner.Token)) != 1 {
		return nil, errors.New("the request lacks this socket's token")
	}
	act, known := Encoded[m.Method]
	if !known {
		return nil, fmt.Errorf("the Goalpost that runs this session is another version, and cannot %s", m.Method)
	}
	session, err := h.Session(request.SessionID)
	if err != nil {
		return nil, err
	}
	if session.Background() && session.ID != h.RunID && act.StartsWork {
		return nil, &protocol.Error{Code: codeNotOwner, Message: "this process only borrows the run's session"}
	}
	release, owned := session.Hold()
	if !owned {
		return nil, &protocol.Error{Code: codeNotOwner, Message: "this process no longer owns the session"}
	}
	defer release()
	return act.run(ctx, session, request.Params)
}

// Close ends all work, and then stops listening.
func (h *Host) Close(why protocol.ReasonCode) error {
	err := h.Host.Close(why)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.listener == nil {
		return err
	}
	err = errors.Join(err, h.listener.Close())
	h.shut()
	h.serving.Wait()
	return err
}
