package goal

import (
	"fmt"
	"math"
	"time"

	"goalpost/protocol"
)

// Waiting begins a provider's delay or, with nil, ends it.
type Waiting struct{ Wait *protocol.Wait }

func (e Waiting) apply(m *machine) error {
	m.Wait = e.Wait
	return nil
}

// Asking says that a prompt of the turn has opened (+1) or closed (-1).
type Asking struct{ Change int }

func (e Asking) apply(m *machine) error {
	m.Asking = max(m.Asking+e.Change, 0)
	return nil
}

func (s *State) clockRuns() bool {
	return s.Active() && s.Stage != StageApproval && s.Wait == nil && s.Asking == 0
}

// Deadline returns when a Tick is next due, if one is. Time limits must fall even inside a long request.
func (s *State) Deadline() (deadline time.Time, due bool) {
	deadline, due = s.runDeadline()
	if s.clockRuns() && s.Stage.AsksModel() && s.Limits.MaxMinutes > 0 && s.Stopping == nil {
		if own := after(s.UpdatedAt, s.Limits.MaxMinutes*60-s.Period.Seconds); !due || own.Before(deadline) {
			return own, true
		}
	}
	return deadline, due
}

// runDeadline is the end of a background run's time, which passes whatever the goal waits for.
func (s *State) runDeadline() (time.Time, bool) {
	return after(s.Period.Began, s.Setting.RunMinutes*60), s.Active() && s.Setting.RunMinutes > 0
}

func after(start time.Time, seconds float64) time.Time {
	const year = 365 * 24 * 60 * 60
	return start.Add(time.Duration(min(seconds, year) * float64(time.Second)))
}

// Tick says that time has passed. Criteria that wait for approval when a run's time ends can still be approved.
type Tick struct{}

func (Tick) apply(m *machine) error {
	if deadline, due := m.runDeadline(); due && !m.UpdatedAt.Before(deadline) {
		m.do(Kill{})
		m.stop(*reason(protocol.ReasonTimeLimit,
			"The run's wall-clock limit of %g min was reached ([background] max_minutes).", m.Setting.RunMinutes))
		return nil
	}
	if m.Active() && m.Stage.AsksModel() {
		return Admit{}.apply(m)
	}
	return nil
}

// span names a time in minutes if they are whole, and else in seconds.
func span(minutes float64) string {
	if minutes == math.Trunc(minutes) {
		return fmt.Sprintf("%g min", minutes)
	}
	return fmt.Sprintf("%.6g s", minutes*60)
}
