package sessions

import (
	"errors"
	"fmt"

	"goalpost/internal/storage/store"
)

// ErrElsewhere means that another process owns the session, so the request must go there.
var ErrElsewhere = errors.New("another process is running this session")

// ownership is this process's claim to a session, and to the working tree for its active goal.
type ownership struct {
	home           store.Home
	lock, treeLock *store.Lock
	// released is closed when lock is.
	released chan struct{}
	// holds counts those who need the session to stay owned.
	holds  int
	closed bool
}

func (o *ownership) owned() bool { return o.lock != nil }

// take locks a session, unless it is owned already, and keeps the lock if catchUp succeeds.
func (o *ownership) take(sessionID string, self func() (store.Owner, error), catchUp func() error) (fresh bool, err error) {
	if o.closed {
		return false, errors.New("the server is shutting down")
	}
	if o.owned() {
		return false, nil
	}
	owner, err := self()
	if err != nil {
		return false, err
	}
	lock, err := o.home.LockSession(sessionID, owner)
	if errors.Is(err, store.ErrLocked) {
		return false, ErrElsewhere
	} else if err != nil {
		return false, err
	}
	if err := catchUp(); err != nil {
		lock.Release()
		return false, err
	}
	o.lock, o.released = lock, make(chan struct{})
	return true, nil
}

func (o *ownership) release() {
	o.lock.Release()
	o.lock = nil
	close(o.released)
}

// claimTree makes a goal the one active goal of a working tree.
func (o *ownership) claimTree(root, goalID string) (err error) {
	if o.treeLock != nil {
		return o.treeLock.SetNote(goalID)
	}
	if o.treeLock, err = o.home.LockTree(root, goalID); errors.Is(err, store.ErrLocked) {
		other, _ := o.home.TreeHolder(root)
		return fmt.Errorf("goal %s is already active in this working tree: pause it, or run this one beside it with --bg", other)
	}
	return err
}

func (o *ownership) releaseTree() {
	if o.treeLock != nil {
		o.treeLock.Release()
		o.treeLock = nil
	}
}
