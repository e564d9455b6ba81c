package goal

import (
	"fmt"
	"slices"
	"time"

	"goalpost/protocol"
)

// Event is something that has happened to a goal.
type Event interface {
	apply(m *machine) error
}

// Effect is something that the session must do, in order, after it has stored the new state.
type Effect interface{ effect() }

// Begin starts a stage. The session reports from it with events wrapped in From.
type Begin struct {
	Stage  Stage
	Serial int
}

// Halt ends the stage under way gently: no model request follows, and a tool call or check finishes.
type Halt struct{}

// Kill ends the stage under way at once.
type Kill struct{}

// LogIteration adds the iteration that has just been checked to the progress log.
type LogIteration struct {
	// Iteration is its number. The state may already have begun the next.
	Iteration int
	Summary   string
	Progress  bool
}

// WriteReport writes the report. Every stop has one.
type WriteReport struct{}

// UpdateReport writes the report of a goal that had stopped already.
type UpdateReport struct{}

// Chat has an ordinary turn answer what the user has said.
type Chat struct{}

// Announce tells the user something.
type Announce struct{ Text string }

func (Begin) effect()        {}
func (Halt) effect()         {}
func (Kill) effect()         {}
func (LogIteration) effect() {}
func (WriteReport) effect()  {}
func (UpdateReport) effect() {}
func (Chat) effect()         {}
func (Announce) effect()     {}

// Step applies an event that happened at the given time. An error means that the event makes no
// sense in this state, which then stays as it is.
func Step(state State, now time.Time, event Event) (State, []Effect, error) {
	m := &machine{State: state}
	if _, lost := event.(Restarted); !lost && m.clockRuns() {
		elapsed := max(now.Sub(m.UpdatedAt).Seconds(), 0)
		m.Usage.Seconds += elapsed
		m.Period.Seconds += elapsed
	}
	m.UpdatedAt = now
	if err := event.apply(m); err != nil {
		return state, nil, err
	}
	return m.State, m.effects, nil
}

// From wraps an event of a stage. It is dropped if the goal has moved on since.
type From struct {
	Serial int
	Event  Event
}

func (e From) apply(m *machine) error {
	if !m.Awaits(e.Serial) {
		return nil
	}
	return e.Event.apply(m)
}

// Awaits reports whether the goal is waiting on the stage with that serial.
func (s *State) Awaits(serial int) bool {
	return s.Active() && s.Serial == serial && s.Stage != StageApproval
}

// machine is a state in the middle of a step.
type machine struct {
	State
	effects []Effect
}

func (m *machine) do(effect Effect) { m.effects = append(m.effects, effect) }

func (m *machine) announce(format string, args ...any) {
	m.do(Announce{fmt.Sprintf(format, args...)})
}

// advance moves to a stage and begins it, unless the goal has a reason to stop first. The checks
// run even then, so that a paused goal shows where it really stands.
func (m *machine) advance(stage Stage) {
	if stage == StageApproval && m.Unread && m.Setting.Attended {
		stage, m.Note = StageDraft, Note{Kind: NoteMessage}
	}
	m.Stage, m.Wait, m.Asking, m.Doing = stage, nil, 0, ""
	if m.Stopping == nil && stage.AsksModel() {
		m.Stopping = m.limitBefore(stage)
	}
	if m.Stopping != nil && stage != StageCheck {
		m.stop(*m.Stopping)
		return
	}
	m.Serial++
	switch stage {
	case StageApproval:
		m.requestApproval()
		return
	case StageWork:
		m.beginIteration()
	}
	m.do(Begin{Stage: stage, Serial: m.Serial})
}

// stop pauses or blocks the goal, as the reason implies.
func (m *machine) stop(why protocol.Reason) {
	m.Status, m.Reason = protocol.StatusPaused, &why
	switch why.Code {
	case protocol.ReasonNeedsUser, protocol.ReasonPermission, protocol.ReasonCriteriaProblem:
		m.Status = protocol.StatusBlocked
	}
	if m.Stage == StageJudge || m.Stage == StageInspect {
		m.Stage = StageCheck // files may change before the resume, so the evidence is gathered again
	}
	m.settle()
}

func (m *machine) complete(proof protocol.Proof) {
	m.Status, m.Proof = protocol.StatusComplete, proof
	m.settle()
}

func (m *machine) settle() {
	m.Stopping, m.Wait, m.Asking, m.Turn = nil, nil, 0, nil
	m.do(WriteReport{})
}

func reason(code protocol.ReasonCode, format string, args ...any) *protocol.Reason {
	return &protocol.Reason{Code: code, Text: fmt.Sprintf(format, args...)}
}

// withLatest returns a new list that ends in an item, and drops the oldest to stay within a limit.
func withLatest[T any](list []T, item T, limit int) []T {
	return slices.Concat(list[max(len(list)-limit+1, 0):], []T{item})
}
