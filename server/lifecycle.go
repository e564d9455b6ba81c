package server

import (
	"context"
	"encoding/json"
	"path/filepath"

	lsp "go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"goalpost/internal/background"
	"goalpost/internal/config"
	"goalpost/internal/rpc/action"
	"goalpost/internal/sessions"
	"goalpost/protocol"
)

// initializeParams are the few of LSP's that matter here. Decoding all of them would cost start-up time.
type initializeParams struct {
	RootURI          uri.URI `json:"rootUri"`
	WorkspaceFolders []struct {
		URI uri.URI `json:"uri"`
	} `json:"workspaceFolders"`
	Options      protocol.Options `json:"initializationOptions"`
	Capabilities struct {
		Window windowCapabilities `json:"window"`
	} `json:"capabilities"`
}

type windowCapabilities struct {
	WorkDoneProgress bool `json:"workDoneProgress"`
	// ShowMessage is present if the client can answer window/showMessageRequest.
	ShowMessage json.RawMessage `json:"showMessage"`
}

type initializeResult struct {
	Capabilities struct {
		ExecuteCommand *lsp.ExecuteCommandOptions `json:"executeCommandProvider,omitempty"`
	} `json:"capabilities"`
	ServerInfo lsp.ServerInfo `json:"serverInfo"`
}

func (s *server) initialize(_ context.Context, params initializeParams) (result initializeResult, err error) {
	dir, root := s.Dir, params.RootURI
	if root == "" && len(params.WorkspaceFolders) > 0 {
		root = params.WorkspaceFolders[0].URI
	}
	if root != "" {
		if !root.IsFile() {
			return result, protocol.Invalid("Goalpost needs a folder on disk, which %s is not", root)
		}
		dir = root.FsPath()
	}
	if params.Options.LendsModels {
		params.Options.Lender = &lender{conn: s.conn}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.openProject(dir, params.Options); err != nil {
		return result, err
	}
	s.editor = newEditor(s, !params.Options.DrawsGoals, params.Capabilities.Window)

	result.ServerInfo = lsp.ServerInfo{Name: "goalpost", Version: lsp.NewOptional(s.Version)}
	if !params.Options.DrawsGoals {
		result.Capabilities.ExecuteCommand = &lsp.ExecuteCommandOptions{Commands: editorCommands()}
	}
	return result, nil
}

// openProject gives the server the sessions and runs of the project around dir.
func (s *server) openProject(dir string, client protocol.Options) error {
	project, err := config.FindProject(dir, config.Getenv(s.Environ))
	if err != nil {
		return err
	}
	resolved, _ := filepath.EvalSymlinks(dir) // FindProject has done the same
	started, _ := filepath.Rel(project, resolved)
	host, err := action.NewHost(sessions.Options{
		Project: project, Started: filepath.ToSlash(started), Environ: s.Environ, Client: client, Log: s.log,
	})
	if err == nil {
		s.host, s.runs = host, background.NewManager(host, s.WorkCommand)
	}
	return err
}

func (s *server) shutdown(ctx context.Context, _ protocol.None) (*protocol.None, error) {
	s.mu.Lock()
	s.shutDown = true // before the next message is read
	s.mu.Unlock()
	yield(ctx)
	return nil, s.close(protocol.ReasonRestart)
}
