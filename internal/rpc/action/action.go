// Package action makes a change to a session in the process that owns it: this one if the session is
// free, and otherwise the one that the change is forwarded to.
package action

import (
	"context"
	"encoding/json"

	"goalpost/internal/rpc/wire"
	"goalpost/internal/sessions"
	"goalpost/internal/text/slash"
	"goalpost/protocol"
)

// An Action is a change to a session. One that starts work is, in a background run, for the run's own process.
type Action[P, R any] struct {
	Name       string
	StartsWork bool
	run        func(context.Context, *session, P) (R, error)
}

type (
	session = sessions.Session
	goal    = *protocol.Goal
	none    = protocol.None
)

// The actions. Begin is Start for a new background run, whose goal takes the run's id.
var (
	Start   = define("start", true, plain(start))
	Begin   = define("begin", true, plain(func(s *session, p protocol.StartParams) (goal, error) { return s.Driver.StartAs(s.ID, p) }))
	Resume  = define("resume", true, plain(resume))
	Approve = define("approve", true, onGoal((*sessions.Driver).Approve))
	Answer  = define("answer", true, onGoal((*sessions.Driver).Answer))
	Edit    = define("edit", true, onGoal((*sessions.Driver).Edit))
	Verify  = define("verify", true, func(ctx context.Context, s *session, _ none) (goal, error) { return s.Driver.Verify(ctx) })
	Say     = define("say", true, plain(say))
	Compact = define("compact", true, plain(func(s *session, _ none) (none, error) { return none{}, s.Compact() }))
	Choose  = define("choose", false, plain(func(s *session, w protocol.Worker) (none, error) { return none{}, s.Choose(w) }))
	Pause   = define("pause", false, plain(func(s *session, _ none) (goal, error) { return s.Driver.Pause() }))
	Stop    = define("stop", false, func(ctx context.Context, s *session, why protocol.ReasonCode) (goal, error) {
		return s.Driver.Stop(ctx, why)
	})
	Clear  = define("clear", false, func(ctx context.Context, s *session, _ none) (goal, error) { return nil, s.Driver.Clear(ctx) })
	Undo   = define("undo", false, func(ctx context.Context, s *session, _ none) (goal, error) { return s.Driver.Undo(ctx) })
	Prompt = define("prompt", false, plain(func(s *session, p protocol.AnswerParams) (none, error) { return none{}, s.Prompts.Answer(p) }))
	Tell   = define("tell", false, plain(func(s *session, p sessions.News) (none, error) { return none{}, s.Tell(p) }))
	Rewind = define("rewind", false, rewind)
)

func start(s *session, p protocol.StartParams) (goal, error) {
	return s.Choosing(p.Worker, func() (goal, error) { return s.Driver.Start(p) })
}

func resume(s *session, p protocol.ResumeParams) (goal, error) {
	return s.Choosing(p.Worker, func() (goal, error) { return s.Driver.Resume(p) })
}

func rewind(ctx context.Context, s *session, p protocol.RewindParams) (protocol.RewindPreview, error) {
	wire.Yield(ctx)
	return s.Rewind(ctx, p)
}

// Said is a message or a shell command.
type Said struct {
	Kind        slash.Kind        `json:"kind"`
	Text        string            `json:"text"`
	Attachments []protocol.Upload `json:"attachments"`
}

func say(s *session, p Said) (none, error) {
	if p.Kind == slash.Shell {
		return none{}, s.Command(p.Text)
	}
	return none{}, s.Message(p.Text, p.Attachments)
}

func plain[P, R any](run func(*session, P) (R, error)) func(context.Context, *session, P) (R, error) {
	return func(_ context.Context, s *session, params P) (R, error) { return run(s, params) }
}

func onGoal[P any](run func(*sessions.Driver, P) (goal, error)) func(context.Context, *session, P) (goal, error) {
	return plain(func(s *session, params P) (goal, error) { return run(s.Driver, params) })
}

// Encoded has every action by its name, as another process sends it.
var Encoded = map[string]Action[json.RawMessage, any]{}

func define[P, R any](name string, startsWork bool, run func(context.Context, *session, P) (R, error)) Action[P, R] {
	Encoded[name] = Action[json.RawMessage, any]{name, startsWork, func(ctx context.Context, s *session, data json.RawMessage) (any, error) {
		var params P
		if err := wire.Decode(data, &params); err != nil {
			return nil, err
		}
		wire.Yield(ctx)
		return run(ctx, s, params)
	}}
	return Action[P, R]{name, startsWork, run}
}

// Then returns an action that, if it succeeds in this process, calls next while the session is still owned.
func (a Action[P, R]) Then(next func() error) Action[P, R] {
	return Action[P, R]{a.Name, a.StartsWork, func(ctx context.Context, s *session, params P) (result R, err error) {
		release, err := s.Own()
		if err != nil {
			return result, err
		}
		defer release()
		if result, err = a.run(ctx, s, params); err != nil {
			return result, err
		}
		return result, next()
	}}
}
