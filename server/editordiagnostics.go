package server

import (
	"path/filepath"
	"slices"

	lsp "go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"goalpost/protocol"
)

// marks are the diagnostics in one working tree. They are those of one goal.
type marks struct {
	sessionID string
	files     map[string][]protocol.Failure // by absolute path
}

// publishDiagnostics marks the places that a goal's failing checks point to. A working tree shows
// those of its active goal, else of the goal that was last active or opened. A background run
// has them only while it is opened.
func (e *editor) publishDiagnostics(sessionID string, goal *protocol.Goal) {
	if goal == nil || goal.Background && !e.of(sessionID).opened {
		for root, old := range e.marks {
			if old.sessionID == sessionID {
				e.replaceDiagnostics(old.files, nil)
				delete(e.marks, root)
			}
		}
		return
	}
	old, taken := e.marks[goal.Root]
	justOpened := e.of(sessionID).status == ""
	if !taken || old.sessionID == sessionID || goal.Status == protocol.StatusActive ||
		justOpened && e.of(old.sessionID).status != protocol.StatusActive {
		now := marks{sessionID, failuresByFile(goal)}
		e.replaceDiagnostics(old.files, now.files)
		e.marks[goal.Root] = now
	}
}

func (e *editor) replaceDiagnostics(old, now map[string][]protocol.Failure) {
	for path := range old {
		if now[path] == nil {
			e.sendDiagnostics(path, nil)
		}
	}
	for path, failures := range now {
		if !slices.Equal(failures, old[path]) {
			e.sendDiagnostics(path, failures)
		}
	}
}

func failuresByFile(goal *protocol.Goal) map[string][]protocol.Failure {
	files := map[string][]protocol.Failure{}
	for _, criterion := range goal.Criteria {
		if criterion.Result == nil || criterion.State == protocol.StatePass {
			continue
		}
		for _, failure := range criterion.Result.Failures {
			if path := filepath.Join(goal.Root, failure.Path); !slices.Contains(files[path], failure) {
				files[path] = append(files[path], failure)
			}
		}
	}
	return files
}

func (e *editor) sendDiagnostics(path string, failures []protocol.Failure) {
	params := lsp.PublishDiagnosticsParams{URI: uri.File(path)}
	for _, failure := range failures {
		line := uint32(max(failure.Line-1, 0))
		params.Diagnostics = append(params.Diagnostics, lsp.Diagnostic{
			Range:    lsp.Range{Start: lsp.Position{Line: line}, End: lsp.Position{Line: line + 1}},
			Severity: lsp.DiagnosticSeverityError, Source: lsp.NewOptional("goalpost"), Message: lsp.String(failure.Message),
		})
	}
	e.s.outbox.notify(lsp.MethodTextDocumentPublishDiagnostics, params)
}
