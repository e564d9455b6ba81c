// Package sessions performs what the goal rules decide. It runs sessions: their turns, checks,
// judges and checkpoints, and it stores and announces what comes of them.
//
// A session is owned, under its file lock, only while it has something to do. At other times, and
// in other processes, it is a view of the files that its owner writes.
package sessions

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"goalpost/internal/config"
	"goalpost/internal/guard/shell"
	"goalpost/internal/storage/store"
	"goalpost/internal/storage/workspace"
	"goalpost/internal/worker/tool"
	"goalpost/protocol"
)

// Options configure a Host.
type Options struct {
	// Project is the project's root, with links resolved.
	Project string
	// Started is the folder in it that the user started in, from the root. It may be empty.
	Started string
	Environ []string
	Client  protocol.Options
	// Owner says how other processes reach this one. It is called before a session is locked.
	Owner func() (store.Owner, error)
	// Fill, if it is set, is called before each operation, to give a background run's worktree its files.
	Fill func(context.Context) error
	// Prepared, if it is set, is called once that worktree is set up. The user is told what it returns.
	Prepared func(context.Context) (notice string, err error)
	Log      *zap.Logger
	// OfferLapse is how long a proposed rewind waits for the user. It defaults to two minutes.
	OfferLapse time.Duration
}

// Host holds the sessions that one client has touched, and what they share.
type Host struct {
	Options
	Home   store.Home
	Getenv func(string) string
	editor store.Editor

	// ctx ends, and background work is waited for, when the host closes.
	ctx        context.Context
	cancel     context.CancelFunc
	background sync.WaitGroup

	mu       sync.Mutex
	sessions map[string]*Session
	trees    map[string]*workspace.Workspace
	servers  *tool.MCP
}

// NewHost returns a host. It touches no file until it is used.
func NewHost(options Options) (*Host, error) {
	getenv := config.Getenv(options.Environ)
	home, err := config.Home(getenv)
	if err != nil {
		return nil, err
	}
	if options.OfferLapse == 0 {
		options.OfferLapse = 2 * time.Minute
	}
	ctx, cancel := context.WithCancel(context.Background())
	return &Host{
		Options: options, Home: store.Home(home), Getenv: getenv, ctx: ctx, cancel: cancel,
		sessions: map[string]*Session{}, trees: map[string]*workspace.Workspace{}, editor: store.Editor{Home: store.Home(home)},
	}, nil
}

// Config reads the settings afresh, so that an edit takes effect at the next turn or resume.
func (h *Host) Config() (*config.Config, error) { return h.configOf(h.Project) }

func (h *Host) configOf(project string) (*config.Config, error) {
	return config.Load(project, h.Getenv, h.Client)
}

// Session returns a stored session.
func (h *Host) Session(id string) (*Session, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if s, known := h.sessions[id]; known {
		return s, nil
	}
	stored, err := h.Home.LoadSession(id)
	if err != nil {
		return nil, err
	}
	return h.adopt(stored), nil
}

// NewSession returns an empty session. It is stored when it is first used.
func (h *Host) NewSession() *Session { return h.NewSessionIn(store.NewID(), h.Project) }

// NewSessionIn returns an empty session of the project that works in another tree.
func (h *Host) NewSessionIn(id, root string) *Session { return h.emptySession(id, h.Project, root) }

func (h *Host) emptySession(id, project, root string) *Session {
	h.mu.Lock()
	defer h.mu.Unlock()
	now := time.Now()
	return h.adopt(store.Session{ID: id, Project: project, Root: root, CreatedAt: now, UpdatedAt: now})
}

func (h *Host) adopt(stored store.Session) *Session {
	s := newSession(h, stored)
	h.sessions[s.ID] = s
	return s
}

// workspace returns the scanner of a working tree. A project's trees share one checkpoint store.
func (h *Host) workspace(project, root string) (*workspace.Workspace, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if tree, open := h.trees[root]; open {
		return tree, nil
	}
	cfg, err := h.configOf(project)
	if err != nil {
		// Bad settings must not hide a goal's state. They stop any work before it could prune.
		cfg = config.Default(string(h.Home), h.Getenv)
	}
	options := workspace.Options{
		MaxAge: time.Duration(min(cfg.Checkpoints.MaxAgeDays, 36500) * float64(24*time.Hour)), MaxBytes: cfg.Checkpoints.MaxSizeMB << 20,
		Getenv: h.Getenv, NoWatch: h.Client.ShortLived, Worktree: root != project,
	}
	if home := shell.Resolve(string(h.Home)); shell.Within(home, root) {
		options.Exclude = []string{home}
		if err := store.Home(home).HideFromGit(); err != nil {
			return nil, err
		}
	}
	tree, err := workspace.Open(root, h.Home.CheckpointDir(project), options)
	if err == nil {
		h.trees[root] = tree
	}
	return tree, err
}

// MCP returns the project's MCP servers as they were first configured, or nil if there are none.
func (h *Host) MCP(cfg *config.Config, root string) (*tool.MCP, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.servers == nil && len(cfg.MCP) > 0 {
		commands, err := h.newShell(cfg, root, nil)
		if err != nil {
			return nil, err
		}
		h.servers = tool.NewMCP(cfg.MCP, tool.MCPOptions{Shell: commands, Root: root, Home: cfg.Home, Getenv: h.Getenv})
	}
	return h.servers, nil
}

// SetUnsaved records the files that have unsaved changes in the client's editor.
func (h *Host) SetUnsaved(paths []string) error {
	resolved := make([]string, len(paths))
	for i, path := range paths {
		resolved[i] = shell.Resolve(path)
	}
	return h.editor.SetUnsaved(resolved)
}

// Saved records that the user has saved the file at an absolute path in the client's editor.
func (h *Host) Saved(path string) error { return h.editor.Saved(shell.Resolve(path)) }

// Unsaved returns a test for whether a file has unsaved changes in any client's editor. Its path is
// absolute, or relative to root.
func (h *Host) Unsaved(root string) func(path string) bool {
	unsaved := h.Home.Unsaved()
	return func(path string) bool {
		return len(unsaved) > 0 && slices.Contains(unsaved, shell.Resolve(shell.Absolute(path, root, config.UserHome(h.Getenv))))
	}
}

// Close ends all work. An active goal is stored as paused, for the given reason.
func (h *Host) Close(why protocol.ReasonCode) error {
	h.mu.Lock()
	sessions := h.sessions
	h.sessions = map[string]*Session{}
	h.mu.Unlock()

	errs := []error{h.SetUnsaved(nil)}
	for _, s := range sessions {
		errs = append(errs, s.close(why))
	}
	h.cancel()
	h.background.Wait()

	h.mu.Lock()
	defer h.mu.Unlock()
	for _, tree := range h.trees {
		errs = append(errs, tree.Close())
	}
	clear(h.trees)
	if h.servers != nil {
		errs = append(errs, h.servers.Close())
		h.servers = nil
	}
	return errors.Join(errs...)
}

// Abandon forgets a new session whose first request failed, so that bad input leaves nothing behind.
func (h *Host) Abandon(s *Session) {
	s.Unlisten()
	h.mu.Lock()
	delete(h.sessions, s.ID)
	h.mu.Unlock()
	_ = h.Home.RemoveSession(s.ID) // at most an empty folder stays
}
