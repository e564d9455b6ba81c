package server

import (
	"path/filepath"
	"slices"

	lsp "go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"goalpost/protocol"
)

// publishDiagnostics marks the places that a goal's failing checks point to, and clears the old ones.
func (e *editor) publishDiagnostics(shown *shown, goal *protocol.Goal) {
	now := failuresByFile(goal)
	for path := range shown.diagnostics {
		if now[path] == nil {
			e.sendDiagnostics(path, nil)
		}
	}
	for path, failures := range now {
		if !slices.Equal(failures, shown.diagnostics[path]) {
			e.sendDiagnostics(path, failures)
		}
	}
	shown.diagnostics = now
}

func failuresByFile(goal *protocol.Goal) map[string][]protocol.Failure {
	if goal == nil {
		return nil
	}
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
