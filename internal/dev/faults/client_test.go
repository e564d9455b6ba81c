//go:build e2e && unix

package faults

import (
	"io"
	"strings"
	"testing"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/modeltest"
	"goalpost/protocol"
)

// deafening stops reading, for good, once deaf is closed.
type deafening struct {
	pipes
	deaf, over <-chan struct{}
}

func (d deafening) Read(data []byte) (int, error) {
	select {
	case <-d.deaf:
		<-d.over
		return 0, io.EOF
	default:
		return d.pipes.Read(data)
	}
}

// startUnheard starts a goal whose client then stops reading, before the worker's first step.
func startUnheard(t *testing.T, steps ...modeltest.Step) (*e2e.Project, *server) {
	t.Helper()
	steps[0].Hold = "deaf"
	p := broken(t, steps...)
	s, transport := launch(t, p.Command("serve"))
	deaf := make(chan struct{})
	s.connect(deafening{transport, deaf, t.Context().Done()})
	call(s, protocol.GoalStart, protocol.StartParams{Objective: "Mend it", Checks: []string{isMended}})
	close(deaf)
	p.Model.Release("deaf")
	return p, s
}

func TestAClientThatStopsReadingHoldsUpNeitherTheWorkNorOtherTerminals(t *testing.T) {
	t.Parallel()
	moreThanAPipeHolds := modeltest.Text(strings.Repeat("word ", 50_000))
	p, _ := startUnheard(t, modeltest.Together(moreThanAPipeHolds, modeltest.Write("try.txt", "x")), done.HeldAt("never"))
	p.Model.WaitHeld(t, "never")
	p.Run("goal", "stop").Expect(0, "Paused")
	resumeToTheEnd(p, p.Goal().ID)
}

func TestAClientTooFarBehindIsDroppedAndItsGoalResumes(t *testing.T) {
	t.Parallel()
	// Each call is announced when it begins and when it ends.
	var calls []modeltest.Step
	for i := range 5500 { // they differ, so that this is not circling
		calls = append(calls, modeltest.Tool("read", modeltest.Args{"path": "state.txt", "limit": i + 1}))
	}
	p, s := startUnheard(t, modeltest.Together(calls...), done.HeldAt("never"))
	p.Until("the goal to pause", func() bool { return p.Goal().Status == protocol.StatusPaused })
	if err := s.cmd.Wait(); err == nil || !strings.Contains(s.stderr.String(), "the client has stopped reading") {
		t.Fatalf("the server ended with %v", err)
	}
	p.Model.Load(modeltest.Script{})
	resumeToTheEnd(p, p.Goal().ID)
}
