package goal

import "goalpost/protocol"

// Queued says that a background run cannot begin before the one that it follows is complete. Its process resumes it then.
type Queued struct{ Why string }

func (e Queued) apply(m *machine) error {
	m.do(Kill{})
	if m.Stopping != nil {
		m.stop(*m.Stopping) // a pause must hold
	} else {
		m.stop(*reason(protocol.ReasonQueued, "%s", e.Why))
	}
	return nil
}
