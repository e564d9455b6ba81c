package server

import (
	"context"
	"fmt"

	"go.lsp.dev/jsonrpc2"
	lsp "go.lsp.dev/protocol"

	"goalpost/internal/rpc/wire"
	"goalpost/protocol"
)

// yield lets later messages be read. A handler calls it before anything slow.
func yield(ctx context.Context) { wire.Yield(ctx) }

// handler decodes a message's parameters, before any yield, and acts on them.
type handler func(ctx context.Context, s *server, params []byte) (any, error)

func decoding[P, R any](handle func(*server, context.Context, P) (R, error)) handler {
	return func(ctx context.Context, s *server, data []byte) (any, error) {
		var params P
		if err := wire.Decode(data, &params); err != nil {
			return nil, err
		}
		return handle(s, ctx, params)
	}
}

// handle applies LSP's lifecycle and runs a message's handler.
func (s *server) handle(ctx context.Context, m wire.Message) (any, error) {
	s.mu.Lock()
	initialized, shutDown := s.host != nil, s.shutDown
	s.mu.Unlock()
	run, known := s.handlers[m.Method]
	switch {
	case m.Method == lsp.MethodExit && shutDown:
		s.end(errExit)
		return nil, nil
	case m.Method == lsp.MethodExit:
		s.end(errAbruptExit)
		return nil, nil
	case shutDown:
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidRequest, "the server has shut down")
	case initialized && m.Method == lsp.MethodInitialize:
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidRequest, "the server is already initialized")
	case !initialized && m.Method != lsp.MethodInitialize:
		return nil, jsonrpc2.NewError(jsonrpc2.ServerNotInitialized, "send initialize first")
	case !known:
		return nil, jsonrpc2.NewError(jsonrpc2.MethodNotFound, fmt.Sprintf("there is no method %q", m.Method))
	}
	result, err := run(ctx, s, m.Params)
	if m.IsCall {
		s.outbox.drain(ctx) // what a request caused is announced before its answer
	}
	return result, err
}

// route ties a handler to a row of the method table, so that their types must agree.
func route[P, R any](table map[string]handler, method protocol.Request[P, R], handle func(*server, context.Context, P) (R, error)) {
	table[method.Name] = decoding(handle)
}

func handlers() map[string]handler {
	table := map[string]handler{
		lsp.MethodInitialize:                   decoding((*server).initialize),
		lsp.MethodShutdown:                     decoding((*server).shutdown),
		lsp.MethodWorkspaceExecuteCommand:      decoding((*server).executeCommand),
		lsp.MethodWindowWorkDoneProgressCancel: decoding((*server).cancelProgress),
		protocol.EditorDidChangeUnsaved.Name:   decoding((*server).setUnsaved),
		protocol.EditorDidStream.Name:          decoding((*server).lentText),
		protocol.EditorDidSave.Name:            decoding((*server).saved),
	}
	route(table, protocol.GoalStart, (*server).startGoal)
	route(table, protocol.GoalGet, (*server).getGoal)
	route(table, protocol.GoalPause, (*server).pauseGoal)
	route(table, protocol.GoalStop, (*server).stopGoal)
	route(table, protocol.GoalResume, (*server).resumeGoal)
	route(table, protocol.GoalEdit, (*server).editGoal)
	route(table, protocol.GoalUndo, (*server).undoGoal)
	route(table, protocol.GoalVerify, (*server).verifyGoal)
	route(table, protocol.GoalClear, (*server).clearGoal)
	route(table, protocol.GoalList, (*server).listGoals)
	route(table, protocol.GoalReport, (*server).goalReport)
	route(table, protocol.GoalChanges, (*server).goalChanges)
	route(table, protocol.GoalDiff, (*server).goalDiff)
	route(table, protocol.GoalCommit, (*server).commitGoal)
	route(table, protocol.GoalPullRequest, (*server).openPullRequest)
	route(table, protocol.GoalApprove, (*server).approveGoal)
	route(table, protocol.GoalAnswer, (*server).answerGoal)

	route(table, protocol.SessionNew, (*server).newSession)
	route(table, protocol.SessionOpen, (*server).openSession)
	route(table, protocol.SessionClose, (*server).closeSession)
	route(table, protocol.SessionList, (*server).listSessions)
	route(table, protocol.SessionHistory, (*server).history)
	route(table, protocol.SessionSend, (*server).send)
	route(table, protocol.SessionInterrupt, (*server).interrupt)
	route(table, protocol.SessionAnswer, (*server).answerPrompt)
	route(table, protocol.SessionFork, (*server).fork)
	route(table, protocol.SessionCommands, (*server).commands)

	route(table, protocol.CheckpointList, (*server).listCheckpoints)
	route(table, protocol.CheckpointPreview, (*server).previewRewind)
	route(table, protocol.CheckpointRewind, (*server).rewind)
	route(table, protocol.CheckpointChanges, (*server).checkpointChanges)
	route(table, protocol.CheckpointRead, (*server).readCheckpoint)

	route(table, protocol.RunList, (*server).listRuns)
	route(table, protocol.RunApply, (*server).applyRun)
	route(table, protocol.RunRemove, (*server).removeRun)
	route(table, protocol.JobList, (*server).listJobs)

	route(table, protocol.ProjectCheck, (*server).check)
	route(table, protocol.ProjectDoctor, (*server).doctor)
	route(table, protocol.ProjectTrust, (*server).trust)
	route(table, protocol.ProjectModels, (*server).models)
	route(table, protocol.ProjectTryModel, (*server).tryModel)
	route(table, protocol.ProjectFiles, (*server).files)
	return table
}
