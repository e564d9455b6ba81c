package action

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"syscall"
	"time"

	"goalpost/internal/config/platform"
	"goalpost/internal/rpc/wire"
	"goalpost/internal/sessions"
	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

// An owner that cannot be reached is between taking the lock and listening, or about to let go.
const (
	OwnerPatience = 10 * time.Second
	OwnerRetry    = 10 * time.Millisecond
)

// On performs the action wherever the session is owned.
func (a Action[P, R]) On(ctx context.Context, host *Host, session *sessions.Session, params P) (result R, err error) {
	for giveUp := time.Now().Add(OwnerPatience); ; {
		if result, err = a.run(ctx, session, params); !errors.Is(err, sessions.ErrElsewhere) {
			return result, err
		}
		wire.Yield(ctx)
		owner, _ := host.Home.SessionOwner(session.ID)
		if err = forward(ctx, owner, a.Name, session.ID, params, &result); !errors.Is(err, errNotThere) {
			return result, errors.Join(err, session.Refresh())
		}
		if time.Now().After(giveUp) {
			return result, fmt.Errorf("process %d runs this session, and %w", owner.PID, err)
		}
		select {
		case <-time.After(OwnerRetry):
		case <-ctx.Done():
			return result, ctx.Err()
		}
	}
}

// envelope carries an action to a session's owner.
type envelope struct {
	Token     string          `json:"token"`
	SessionID string          `json:"sessionId"`
	Params    json.RawMessage `json:"params"`
}

// codeNotOwner is the answer of a process that has let go of the session since.
const codeNotOwner protocol.ErrorCode = -32020

// errNotThere means that the action was not performed, so it is safe to try again.
var errNotThere = errors.New("it cannot be reached")

func forward(ctx context.Context, owner store.Owner, name, sessionID string, params, result any) error {
	data, err := wire.Marshal(params)
	if err != nil {
		return err
	}
	socket, err := net.Dial("unix", owner.Address)
	if err != nil {
		return fmt.Errorf("%w: %w", errNotThere, err)
	}
	err = wire.CallOnce(ctx, socket, name, envelope{Token: owner.Token, SessionID: sessionID, Params: data}, result)
	answer, answered := errors.AsType[*protocol.Error](err)
	switch {
	case answered && answer.Code == codeNotOwner:
		return errNotThere
	case ctx.Err() == nil && platform.Current.Is(err, syscall.ECONNRESET, syscall.EPIPE):
		// The owner was dying. Had it read the whole request, the socket would have ended plainly.
		return fmt.Errorf("%w: %w", errNotThere, err)
	case err != nil && !answered && ctx.Err() == nil:
		return fmt.Errorf("process %d, which ran this session, ended before it answered: %w", owner.PID, err)
	}
	return err
}
