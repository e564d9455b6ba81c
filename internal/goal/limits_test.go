package goal

import (
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/protocol"
)

func TestATimeLimitIsNamedAsItCanBeGiven(t *testing.T) {
	for minutes, want := range map[float64]string{120: "120 min", 20.0 / 60: "20 s", 100.0 / 60: "100 s"} {
		s := State{Limits: protocol.Limits{MaxMinutes: minutes}}
		s.Period.Seconds = 1e6
		expect.Equal(t, s.limitReached().Text, "The time limit of "+want+" was reached.")
	}
}
