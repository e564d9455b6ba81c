package frame_test

import (
	"slices"
	"strings"
	"testing"

	"goalpost/internal/goal/frame"
	"goalpost/protocol"
)

func quotes(f frame.Frame) (texts []string) {
	for _, constraint := range f.Constraints {
		texts = append(texts, constraint.Quote)
	}
	return texts
}

func TestConstraintsAreTheUsersOwnWords(t *testing.T) {
	f := frame.Frame{}.NewTask("g", "The objective.")
	f = f.Revised(frame.Revision{Kind: frame.KindConstraint, Quotes: []string{"No tabs"}}, "m1", "No tabs, please.")
	f = f.Revised(frame.Revision{Kind: frame.KindConstraint, Quotes: []string{"Avoid pushing"}}, "m2", "Never push.")
	if want := []string{"No tabs", "Never push."}; !slices.Equal(quotes(f), want) || f.Constraints[1].MessageID != "m2" {
		t.Fatalf("got %+v, want %q", f.Constraints, want)
	}

	corrected := f.Revised(frame.Revision{Kind: frame.KindCorrection, Summary: "Something easier.", Lifted: []int{1}}, "m3", "Tabs are fine.")
	if corrected.Goal != "The objective." || !slices.Equal(quotes(corrected), []string{"Never push."}) {
		t.Errorf("a correction may lift a constraint but not reword an objective: %+v", corrected)
	}
	next := f.Revised(frame.Revision{Kind: frame.KindNewTask}, "m4", "Now the docs.")
	if next.Goal != "Now the docs." || len(next.Constraints) != 2 {
		t.Errorf("constraints outlast a task: %+v", next)
	}
}

func TestTheWorkerControlsOnlyItsOwnItems(t *testing.T) {
	criteria := []protocol.Criterion{{CriterionSpec: protocol.CriterionSpec{ID: "checked", Check: "true"}},
		{CriterionSpec: protocol.CriterionSpec{ID: "prose"}}}
	changes := []frame.TodoChange{{Title: "One"}, {Title: "Two"}, {ID: "prose", State: protocol.FrameItemDone}}
	f, err := frame.Frame{}.WithTodos(changes, criteria)
	if err != nil || !slices.Equal(f.Open(), []string{"t1 One", "t2 Two"}) || f.Closed() != 1 {
		t.Fatalf("got %+v, %v", f, err)
	}
	for want, change := range map[string]frame.TodoChange{
		"only its check":      {ID: "checked", State: protocol.FrameItemDone},
		"cannot be withdrawn": {ID: "prose", State: protocol.FrameItemWithdrawn, Reason: "Hard."},
		"give a reason":       {ID: "t2", State: protocol.FrameItemWithdrawn},
		"no item":             {ID: "t9", State: protocol.FrameItemDone},
	} {
		_, err := f.WithTodos([]frame.TodoChange{{ID: "t1", State: protocol.FrameItemDone}, change}, criteria)
		if err == nil || !strings.Contains(err.Error(), want) || len(f.Open()) != 2 {
			t.Errorf("%+v: got %v with %q open, want %q and no change", change, err, f.Open(), want)
		}
	}
}
