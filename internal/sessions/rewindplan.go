package sessions

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"goalpost/protocol"
)

// rewindEntry is written before a rewind touches a file, so that a kill leaves enough to finish or undo it.
type rewindEntry struct {
	// Number is the checkpoint's, or 0 for an undo.
	Number int `json:"number"`
	// Now and Target are the trees before and after, each joined with its reserve, and Paths the files that move between them.
	Now    string   `json:"now"`
	Target string   `json:"target"`
	Paths  []string `json:"paths,omitempty"`
	// NowTree and TargetTree are the same without ignored files. Empty means that there were none.
	NowTree    string    `json:"nowTree,omitempty"`
	TargetTree string    `json:"targetTree,omitempty"`
	NowReserve string    `json:"nowReserve,omitempty"`
	Time       time.Time `json:"time,omitzero"`
	// Conversation is true if the conversation moves, from the journal entry From to To.
	Conversation bool `json:"conversation,omitzero"`
	From         int  `json:"from"`
	To           int  `json:"to"`

	entry       int
	interrupted bool
}

func (s *Session) lastRewind() (*rewindEntry, error) {
	rewind := &rewindEntry{entry: s.journal.Latest(kindRewind)}
	if rewind.entry == 0 {
		return nil, nil
	}
	// Once a turn has built on the files as they are, finishing the rewind would throw its work away.
	rewind.interrupted = max(s.journal.Latest(kindRewound), s.journal.Latest(kindTurn)) < rewind.entry
	return rewind, s.journal.Read(rewind.entry, rewind)
}

// rewindRequest names a destination by undo, journal entry or number; with none it is the latest checkpoint.
type rewindRequest struct {
	undo          bool
	entry, number int

	files, conversation bool
	include, exclude    []string
	// plan, unless it is empty, is that of the preview which the user saw.
	plan string
	// quiet leaves it to the caller to tell the worker.
	quiet bool
}

// stored is a state of the files. Joined has both the tree's files and the reserve's; where it is given, the reserve need not be.
type stored struct{ Tree, Reserve, Joined string }

// destination is a state to rewind to.
type destination struct {
	number int
	stored
	// exact is true if ignored files that were added since are removed too.
	exact bool
	// since is the journal entry, and time the moment, after which the user's changes are kept.
	since int
	time  time.Time
	// head is the journal entry that the conversation returns to, unless it is to stay.
	head  int
	stays bool
	// only, if it is not nil, holds the only files that may be touched.
	only pathSet
	// unfinished is the rewind that this one finishes.
	unfinished *rewindEntry
}

func (s *Session) findDestination(request rewindRequest) (destination, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.catchUp(); err != nil {
		return destination{}, err
	}
	last, err := s.lastRewind()
	entries := s.checkpointEntries()
	number := request.number
	if request.entry != 0 {
		number = slices.Index(entries, request.entry) + 1
	}
	switch {
	case err != nil:
		return destination{}, err
	case request.undo && last == nil:
		return destination{}, errors.New("there is no rewind to undo")
	case request.undo:
		return destination{
			stored: stored{Tree: cmp.Or(last.NowTree, last.Now), Joined: last.Now}, exact: true,
			since: last.entry, time: last.Time, head: last.From, stays: !last.Conversation, only: set(last.Paths),
		}, nil
	case last != nil && last.interrupted && (number == 0 || number == last.Number):
		return destination{
			number: last.Number, stored: stored{Tree: cmp.Or(last.TargetTree, last.Target), Joined: last.Target}, exact: true,
			since: last.entry, time: last.Time, head: last.To, stays: !last.Conversation, only: set(last.Paths), unfinished: last,
		}, nil
	case len(entries) == 0:
		return destination{}, errors.New("there are no checkpoints yet: one is taken before each turn's first change")
	case number == 0:
		number = len(entries)
	case number < 0 || number > len(entries):
		return destination{}, protocol.Invalid("there is no checkpoint %d: they go from 1 to %d", number, len(entries))
	}
	point, err := s.checkpointAt(entries[number-1])
	return destination{
		number: number, stored: stored{Tree: point.Tree, Reserve: point.Reserve}, exact: point.Exact,
		since: entries[number-1], time: point.Time, head: point.Before,
	}, err
}
