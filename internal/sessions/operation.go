package sessions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"go.uber.org/zap"

	"goalpost/internal/goal"
	"goalpost/protocol"
)

// operation is one piece of a session's work, on a goroutine of its own: a stage of a goal, a turn, a
// command or a rewind. Its work does not hold the session's mutex.
type operation struct {
	s     *Session
	tools *toolset
	// goalID and serial tie the operation to the Begin effect that started it. Other operations have no serial.
	goalID string
	serial int
	// parallel is true for an operation that runs beside the others instead of after them.
	parallel bool
	// awaited is true if the error goes to a caller of wait, and not to the goal or the conversation.
	awaited bool
	err     error

	// ctx ends when the operation is killed, and halted also when it is to stop gently.
	ctx, halted context.Context
	kill, halt  context.CancelFunc
	done        chan struct{}
}

// operations is a list that is replaced and never changed.
type operations []*operation

func (ops operations) where(keep func(*operation) bool) operations {
	return slices.DeleteFunc(slices.Clone(ops), func(op *operation) bool { return !keep(op) })
}

func (ops operations) ofGoals() operations {
	return ops.where(func(op *operation) bool { return op.goalID != "" })
}

func (ops operations) halt() {
	for _, op := range ops {
		op.halt()
	}
}

func (ops operations) kill() {
	for _, op := range ops {
		op.kill()
	}
}

func (ops operations) wait(ctx context.Context) error {
	for _, op := range ops {
		select {
		case <-op.done:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// launch runs work once the operations before it have ended. The session is owned until then.
func (s *Session) launch(op *operation, work func(*operation) error) {
	before := s.operations.where(func(other *operation) bool { return !op.parallel && (!other.parallel || other.ctx.Err() != nil) })
	op.s, op.done = s, make(chan struct{})
	op.ctx, op.kill = context.WithCancel(s.host.ctx)
	op.halted, op.halt = context.WithCancel(op.ctx)
	if s.owner.closed {
		op.kill()
	}
	s.operations = append(slices.Clip(s.operations), op)
	if !s.stored.Live.Busy {
		s.stored.Live.Busy = true
		s.stored.saveLive()
	}
	go func() {
		_ = before.wait(context.Background()) // even a killed operation keeps its place in the order
		op.finish(op.run(work))
	}()
}

// afterOperations cleans up in the background once the present operations have ended.
func (s *Session) afterOperations(cleanUp func() error) {
	present := s.operations
	s.host.background.Go(func() {
		if err := cmp.Or(present.wait(context.Background()), cleanUp()); err != nil {
			s.log.Warn("cannot clean up", zap.Error(err))
		}
	})
}

// run turns a panic into an error, so that one bad operation does not take every session with it.
func (op *operation) run(work func(*operation) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			op.s.log.Error("an operation panicked", zap.Any("cause", cause), zap.Stack("stack"))
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	if err := op.ctx.Err(); err != nil {
		return err
	}
	if fill := op.s.host.Fill; fill != nil {
		if err := fill(op.ctx); err != nil {
			return err
		}
	}
	return work(op)
}

func (op *operation) finish(err error) {
	s := op.s
	s.mu.Lock()
	defer s.mu.Unlock()
	why, queued := errors.AsType[Queued](err)
	switch s.failIfDue(); {
	case op.awaited:
		op.err = err
	case err == nil || op.ctx.Err() != nil:
	case queued && op.serial != 0:
		op.tell(goal.Queued{Why: string(why)})
	case op.serial != 0:
		op.tell(goal.ServerFailed{Cause: op.tools.redact(err.Error())})
	default:
		s.conversation.Say(protocol.ItemWarning, "%s", op.tools.redact(err.Error()))
	}
	op.kill()
	s.operations = s.operations.where(func(other *operation) bool { return other != op })
	if len(s.operations) == 0 {
		s.stored.Live.Busy = false
		s.stored.saveLive()
	}
	s.releaseIfIdle()
	close(op.done)
}

// wait returns the error of an awaited operation. The caller does not hold the session's mutex.
func (op *operation) wait() error {
	<-op.done
	return op.err
}

// ofGoal reports whether the operation works for the session's present goal.
func (op *operation) ofGoal() bool {
	return op.s.Driver.state != nil && op.s.Driver.state.ID == op.goalID
}

// current reports whether the goal is waiting on this operation.
func (op *operation) current() bool { return op.ofGoal() && op.s.Driver.state.Awaits(op.serial) }

// goal takes the session's mutex and returns the operation's goal as it is now, or nil if that is gone.
func (op *operation) goal() *goal.State {
	if state := op.s.goal(); state != nil && state.ID == op.goalID {
		return state
	}
	return nil
}

// tell applies an event from the operation. A failure to store it has stopped the goal already.
func (op *operation) tell(event goal.Event) {
	if op.s.failIfDue(); op.current() {
		_ = op.s.Driver.apply(goal.From{Serial: op.serial, Event: event})
	}
}

// untilHalted returns a context that also ends when the operation is halted.
func (op *operation) untilHalted(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(op.halted, cancel)
	return ctx, func() { stop(); cancel() }
}
