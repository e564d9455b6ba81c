package sessions

import (
	"fmt"
	"slices"

	"go.uber.org/zap"

	"goalpost/internal/goal"
	"goalpost/internal/sessions/brief"
	"goalpost/internal/sessions/checkpoints"
)

// keepBest makes a checkpoint of the tree with the best measured values.
func (e *edits) keepBest(state *goal.State, best goal.BestTree) {
	log := e.s.conversation
	point := checkpoints.Checkpoint{
		Tree: best.ID, Title: brief.BestTitle(best, state.Proposal.Criteria), Turn: log.Branch().Turns, Before: log.Head(),
	}
	if _, err := e.files.Add(point); err != nil {
		e.s.log.Warn("cannot keep the best tree", zap.Error(err)) // the next turn's checkpoint holds the same files
	}
}

// backToBest returns the command that brings the best tree back, or "" if there is no need or no way.
func (e *edits) backToBest(state *goal.State) string {
	best := state.Record.Numbers.Tree
	if best == nil || best.ID == e.latest() {
		return ""
	}
	points, _ := checkpoints.Stored(e.s.conversation) // the report names the tree all the same
	at := slices.IndexFunc(points, func(point checkpoints.Checkpoint) bool { return point.Tree == best.ID })
	if at < 0 {
		return ""
	}
	return fmt.Sprintf("goalpost rewind %d --files --yes --session %s", at+1, e.s.ID)
}
