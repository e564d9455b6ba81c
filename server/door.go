package server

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

	"go.uber.org/zap"

	"goalpost/internal/rpc/wire"
	"goalpost/internal/sessions"
	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

// maxSocketPath is the longest socket path that every system takes.
const maxSocketPath = 103

// closingGrace is how long a closing door waits for its last answers to be taken.
const closingGrace = 2 * time.Second

// door is the private socket on which other processes reach the sessions that this one owns. A
// sandbox cannot hide a socket, so each request must carry the token from the owner's file.
type door struct {
	host *sessions.Host
	log  *zap.Logger
	// detached is true in the process of a background run.
	detached bool

	mu       sync.Mutex
	owner    store.Owner
	listener net.Listener
	guests   sync.WaitGroup
	closing  context.Context
	shut     context.CancelFunc
}

// open begins to listen, the first time it is called.
func (d *door) open() (store.Owner, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.listener != nil {
		return d.owner, nil
	}
	// The prefix tells this home's sockets from others in a shared folder.
	prefix := fmt.Sprintf("goalpost-%08x-", crc32.ChecksumIEEE([]byte(d.host.Home)))
	dir, name := filepath.Join(string(d.host.Home), "run"), prefix+store.NewID()
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return d.owner, fmt.Errorf("GOALPOST_HOME cannot be written: %w", err)
	}
	if len(dir)+1+len(name) > maxSocketPath {
		dir = shortTempDir()
	}
	address := filepath.Join(dir, name)
	listener, err := net.Listen("unix", address)
	if err != nil {
		return d.owner, fmt.Errorf("cannot open the control socket: %w", err)
	}
	d.listener, d.owner = listener, store.Owner{PID: os.Getpid(), Address: address, Token: rand.Text()}
	d.closing, d.shut = context.WithCancel(context.Background())
	d.guests.Go(func() { removeDeadSockets(dir, prefix) })
	d.guests.Go(func() {
		for {
			socket, err := listener.Accept()
			if err != nil {
				return
			}
			d.guests.Go(func() { d.serve(socket) })
		}
	})
	return d.owner, nil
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
		} else if errors.Is(err, syscall.ECONNREFUSED) {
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

func (d *door) serve(socket net.Conn) {
	defer context.AfterFunc(d.closing, func() { _ = socket.SetDeadline(time.Now().Add(closingGrace)) })()
	conn := wire.NewConn(socket)
	conn.Go(context.Background(), dispatch(d.log, d.handle))
	<-conn.Done()
	_ = conn.Close() // the guest has gone
}

func (d *door) handle(ctx context.Context, m message) (any, error) {
	var request envelope
	if err := wire.Decode(m.params, &request); err != nil {
		return nil, err
	}
	if subtle.ConstantTimeCompare([]byte(request.Token), []byte(d.owner.Token)) != 1 {
		return nil, errors.New("the request lacks this socket's token")
	}
	act, known := forwardedActions()[m.method]
	if !known {
		return nil, fmt.Errorf("the Goalpost that runs this session is another version, and cannot %s", m.method)
	}
	session, err := d.host.Session(request.SessionID)
	if err != nil {
		return nil, err
	}
	if session.Background() && !d.detached && startsWork(m.method) {
		return nil, &protocol.Error{Code: codeNotOwner, Message: "this process only borrows the run's session"}
	}
	release, owned := session.Hold()
	if !owned {
		return nil, &protocol.Error{Code: codeNotOwner, Message: "this process no longer owns the session"}
	}
	defer release()
	return act.receive(ctx, session, request.Params)
}

func (d *door) close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.listener == nil {
		return nil
	}
	err := d.listener.Close()
	d.shut()
	d.guests.Wait()
	return err
}
