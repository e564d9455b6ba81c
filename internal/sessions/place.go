package sessions

import (
	"goalpost/internal/config"
	"goalpost/internal/worker/agent"
)

// place returns what the built-in worker is to know of its surroundings.
func (s *Session) place(cfg *config.Config) agent.Place {
	place := agent.Place{Home: cfg.Home, Started: s.host.Started, Checks: cfg.Verify.Checks, Path: s.host.Getenv("PATH")}
	if s.Background() {
		place.Checkout = s.Project
	}
	return place
}
