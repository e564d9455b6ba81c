package trial

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"goalpost/internal/guard/shell"
	"goalpost/internal/storage/workspace/objects"
)

const (
	// maxSlots is how many trials of one working tree can be open at once. More wait.
	maxSlots = 4
	// spareLife is how long a slot beyond the first is kept without use.
	spareLife = time.Hour
	// saveAfter is how many files may be written before the record is saved.
	saveAfter = 100
	// recordVersion changes with the meaning of a node.
	recordVersion = 1
)

// A slot is a folder with one copy in it, which is locked for the length of a trial.
//
// Its record is only a hint. Whoever was not the last to use the slot, or did not finish, checks
// every file against the record first. So a kill at any point costs nothing but time.
type slot struct {
	number int
	dir    string
	lock   *flock.Flock
	// visit is what this process last wrote to the slot's visit file.
	visit   string
	held    record
	unsaved int
}

// A record says what the copy holds.
type record struct {
	// Recipe stands for all that went into the files without being in their nodes.
	Recipe string
	Top    *node
}

func (s *slot) copy() string       { return filepath.Join(s.dir, copyFolder) }
func (s *slot) work() string       { return filepath.Join(s.dir, "work") }
func (s *slot) recordFile() string { return filepath.Join(s.dir, "record") }
func (s *slot) visitFile() string  { return filepath.Join(s.dir, "visit") }

// takeSlot locks the first free slot.
func (s *Site) takeSlot(ctx context.Context) (*slot, error) {
	dir := shell.Resolve(s.opts.Dir)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	for {
		for number := range maxSlots {
			free, err := lockSlot(dir, number)
			if err != nil {
				return nil, err
			} else if free == nil {
				continue
			}
			removeSpares(dir, number+1)
			if err := free.enter(s.left[number].Swap(nil)); err != nil {
				return nil, errors.Join(err, free.abandon())
			}
			return free, nil
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(10 * objects.LockRetry):
		}
	}
}

// lockSlot returns nil if the slot is in use.
func lockSlot(dir string, number int) (*slot, error) {
	s := &slot{number: number, dir: filepath.Join(dir, strconv.Itoa(number))}
	s.lock = flock.New(s.dir + ".lock")
	if locked, err := s.lock.TryLock(); !locked {
		return nil, err
	}
	return s, nil
}

func removeSpares(dir string, first int) {
	for number := first; number < maxSlots; number++ {
		if info, err := os.Stat(filepath.Join(dir, strconv.Itoa(number))); err != nil || time.Since(info.ModTime()) < spareLife {
			continue
		}
		if s, _ := lockSlot(dir, number); s != nil {
			_ = errors.Join(shell.RemoveAll(s.dir), s.abandon()) // the next trial tries again
		}
	}
}

// enter makes held true of the copy. last is the slot as this process left it, or nil.
func (s *slot) enter(last *slot) error {
	if err := os.MkdirAll(s.copy(), 0o700); err != nil {
		return err
	}
	visit, _ := os.ReadFile(s.visitFile()) // without one, the slot is checked
	s.visit = rand.Text()
	if err := errors.Join(shell.RemoveAll(s.visitFile()), os.WriteFile(s.visitFile(), []byte(s.visit), 0o600)); err != nil {
		return err
	}
	if last != nil && last.held.Top != nil && last.visit == string(visit) {
		s.held, s.unsaved = last.held, last.unsaved
	} else {
		data, _ := os.ReadFile(s.recordFile())
		if gob.NewDecoder(bytes.NewReader(data)).Decode(&s.held) != nil || s.held.Top == nil {
			s.held = record{Top: folder("")}
		}
		if err := s.clean(); err != nil {
			return err
		}
	}
	return os.MkdirAll(s.work(), 0o700)
}

// fill makes the copy hold what is wanted.
func (s *slot) fill(ctx context.Context, wanted *node, p *plan) error {
	if recipe := fmt.Sprint(recordVersion, p.moves); recipe != s.held.Recipe {
		s.held = record{recipe, folder("")}
		if err := sweep(s.copy(), s.held.Top); err != nil {
			return err
		}
	}
	w := writer{ctx: ctx, read: p.read, moves: p.moves}
	_, err := w.update(s.copy(), wanted, s.held.Top)
	s.held.Top, s.unsaved = wanted, s.unsaved+int(w.touched.Load())
	return err
}

func (s *slot) clean() error {
	return errors.Join(os.Chmod(s.copy(), 0o700), sweep(s.copy(), s.held.Top), shell.RemoveAll(s.work()))
}

// leave takes out of the slot what commands have put in, and unlocks it.
func (s *slot) leave() error {
	if err := s.clean(); err != nil {
		return errors.Join(fmt.Errorf("cannot clean up after a trial: %w", err), s.abandon())
	}
	if s.unsaved >= saveAfter {
		var data bytes.Buffer
		if gob.NewEncoder(&data).Encode(s.held) == nil && os.WriteFile(s.recordFile()+".new", data.Bytes(), 0o600) == nil {
			_ = os.Rename(s.recordFile()+".new", s.recordFile()) // without it, the next process writes more files
		}
		s.unsaved = 0
	}
	return s.lock.Close()
}

// abandon unlocks a slot whose state is not known.
func (s *slot) abandon() error {
	s.held = record{}
	return s.lock.Close()
}
