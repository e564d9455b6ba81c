package agent

import (
	"cmp"
	"context"
	"slices"

	"goalpost/internal/model"
	"goalpost/internal/text/plaintext"
	"goalpost/internal/worker/tool"
)

// maxStepBytes bounds the results of one reply, however large the window is.
const maxStepBytes = 4 * tool.MaxOutput

// step is the calls of one reply, while they run.
type step struct {
	// taken is false until the turn has made a call.
	taken bool
	// share is the bytes that the next result may take, or 0 for as many as a lone call's.
	share int
	// closing is true if one of the calls is goal_report.
	closing bool
	// final is the result that ends the turn, if there is one.
	final *tool.Result
}

// takeStep runs the calls of one reply and stores their results, which share a quarter of the window.
// What one leaves unused goes to the rest. No call ends the turn beside a failure that the model has yet to see.
func (l *loop) takeStep(ctx context.Context, calls []model.ToolCall) (final *tool.Result, err error) {
	l.step = step{taken: true, closing: slices.ContainsFunc(calls, func(call model.ToolCall) bool { return call.Name == "goal_report" })}
	room, failed := min(l.windowBytes()/4, maxStepBytes), false
	for i, call := range calls {
		l.step.share = max(room/(len(calls)-i), tool.LeastOutput)
		// This lets a model send its report along with the edits and the test run that it rests on.
		if failed && call.Name == "goal_report" {
			call.Invalid = "not recorded, since a call before it failed"
		}
		result := l.call(ctx, call)
		room, failed = room-len(result.Text), failed || result.IsError
		if err := l.history.deliver(record{Message: result}); err != nil {
			return nil, err
		}
	}
	if failed {
		return nil, nil
	}
	return l.step.final, nil
}

// call runs one call, unless the turn is ending, and returns its result.
func (l *loop) call(ctx context.Context, call model.ToolCall) model.Message {
	if l.Halt.Err() != nil || l.taskErr != nil {
		return model.ToolResult(call.ID, tool.NotRun, true)
	}
	result := l.runTool(ctx, call)
	l.lastFailed = result.Failed
	if result.Final {
		// The host's own answer asks for a closing message, which only an external agent writes.
		result.Text, l.step.final = tool.Recorded, &result
	}
	return model.ToolResult(call.ID, plaintext.Paragraphs(result.Text, l.instructionsFor(result.Paths)), result.Failed, result.Images...)
}

func (l *loop) runTool(ctx context.Context, call model.ToolCall) tool.Result {
	alone := l.windowBytes() / 8
	caller := tool.Caller{
		Turn: l.Turn, Delegated: l.delegated, Delegate: l.delegate, InheritsMarks: l.history.inheritsMarks,
		MaxOutput: min(cmp.Or(l.step.share, alone), alone), Closing: l.step.closing,
	}
	if !l.delegated {
		caller.Message = l.Host.Arrived()
	}
	return l.Tools.Run(ctx, caller, call)
}

func (l *loop) windowBytes() int { return int(l.Model.ContextWindow()) * model.BytesPerToken }
