package worker

// Compactor is a Worker that can shorten its context when the user asks.
type Compactor interface {
	// Compact uses only the turn's Halt and Host. If it is halted or fails, the context is as it was.
	Compact(turn Turn) error
}
