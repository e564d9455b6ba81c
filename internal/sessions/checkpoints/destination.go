package checkpoints

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"goalpost/internal/sessions/conversation"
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

func lastRewind(log *conversation.Log) (*rewindEntry, error) {
	rewind := &rewindEntry{entry: log.Latest(kindRewind)}
	if rewind.entry == 0 {
		return nil, nil
	}
	// Once a turn has built on the files as they are, finishing the rewind would throw its work away.
	rewind.interrupted = max(log.Latest(kindRewound), log.Latest(conversation.KindTurn)) < rewind.entry
	return rewind, log.Read(rewind.entry, rewind)
}

// Request names a destination by Undo, journal Entry or Number; with none it is the latest checkpoint.
type Request struct {
	Undo          bool
	Entry, Number int

	Files, Conversation bool
	Include, Exclude    []string
	// Plan, unless it is empty, is that of the preview which the user saw.
	Plan string
	// Quiet leaves it to the caller to tell the worker.
	Quiet bool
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

// Validate reports whether a request names a destination.
func (request Request) Validate(log *conversation.Log) error {
	_, err := request.destination(log)
	return err
}

func (request Request) destination(log *conversation.Log) (destination, error) {
	points, err := Stored(log)
	if err != nil {
		return destination{}, err
	}
	last, err := lastRewind(log)
	number := request.Number
	if request.Entry != 0 {
		number = slices.IndexFunc(points, func(point Checkpoint) bool { return point.entry == request.Entry }) + 1
	}
	switch {
	case err != nil:
		return destination{}, err
	case request.Undo && last == nil:
		return destination{}, errors.New("there is no rewind to undo")
	case request.Undo:
		return destination{
			stored: stored{Tree: cmp.Or(last.NowTree, last.Now), Joined: last.Now}, exact: true,
			since: last.entry, time: last.Time, head: last.From, stays: !last.Conversation, only: set(last.Paths),
		}, nil
	case last != nil && last.interrupted && (number == 0 || number == last.Number):
		return destination{
			number: last.Number, stored: stored{Tree: cmp.Or(last.TargetTree, last.Target), Joined: last.Target}, exact: true,
			since: last.entry, time: last.Time, head: last.To, stays: !last.Conversation, only: set(last.Paths), unfinished: last,
		}, nil
	case len(points) == 0:
		return destination{}, errors.New("there are no checkpoints yet: one is taken before each turn's first change")
	case number == 0:
		number = len(points)
	case number < 0 || number > len(points):
		return destination{}, protocol.Invalid("there is no checkpoint %d: they go from 1 to %d", number, len(points))
	}
	point := points[number-1]
	return destination{
		number: number, stored: stored{Tree: point.Tree, Reserve: point.Reserve}, exact: point.Exact,
		since: point.entry, time: point.Time, head: point.Before,
	}, nil
}
