package describe

import (
	"fmt"
	"maps"
	"slices"

	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// Dropping asks whether to clear or to replace a goal, as the verb says.
func Dropping(verb string, g *protocol.Goal) string {
	return fmt.Sprintf("%s the goal “%s”? Your files stay as they are, and /goal undo brings the goal back.",
		verb, plaintext.Line(g.Objective, 80))
}

// Edited shows criteria as the user has edited them. They have no baseline until they are approved.
func Edited(proposal *protocol.Proposal) string {
	var p page
	p.line("With your edit, which goes with an approval or a rewrite:")
	for _, spec := range proposal.Criteria {
		p.line("%s", Criterion(protocol.Criterion{CriterionSpec: spec, State: protocol.StateOpen}))
	}
	p.list("Files", slices.Sorted(maps.Keys(proposal.Files)))
	p.list("Suite", proposal.Suite)
	p.list("Tests that may change", proposal.AllowTestChanges)
	return p.text()
}
