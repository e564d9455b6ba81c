package sessions

import (
	"errors"
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/internal/storage/store"
)

func TestASessionAndAWorkingTreeHaveOneOwnerEach(t *testing.T) {
	home := store.Home(t.TempDir())
	first, second := &ownership{home: home}, &ownership{home: home}
	take := func(o *ownership, catchUp error) error {
		_, err := o.take("s", func() (store.Owner, error) { return store.Owner{}, nil }, func() error { return catchUp })
		return err
	}
	expect.Error(t, take(first, errors.New("damaged")), "damaged")
	expect.OK(t, take(second, nil))
	expect.Error(t, take(first, nil), ErrElsewhere.Error())
	second.release()
	expect.OK(t, take(first, nil))
	first.release()

	expect.OK(t, first.claimTree("/project", "one"))
	expect.Error(t, second.claimTree("/project", "two"), "goal one is already active")
	first.releaseTree()
	expect.OK(t, second.claimTree("/project", "two"))
	second.releaseTree()
}
