package shell

// HasJobs reports whether a background job is running.
func (s *Shell) HasJobs() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.runningJobs() > 0
}
