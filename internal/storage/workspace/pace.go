package workspace

import (
	"context"
	"sync/atomic"
	"time"
)

const (
	// shortStep is about what it takes to start a command.
	shortStep = 3 * time.Millisecond
	// headStart is the longest that scans spare a processor, which is enough to get a turn under way.
	headStart = 500 * time.Millisecond
)

// pace holds scans back for the start of a turn.
type pace struct {
	sparing  atomic.Pointer[context.Context]
	wayGiven atomic.Pointer[time.Time]
}

// SpareProcessor makes scans leave a processor to the rest of the program for a short while. Call
// hurry as soon as something waits for one.
func (p *pace) SpareProcessor() (hurry func()) {
	sparing, hurry := context.WithTimeout(context.Background(), headStart)
	p.sparing.Store(&sparing)
	return hurry
}

// GiveWay lets a short step go ahead of a scan that spares a processor. Two processors are often one
// core, so that sparing alone still slows the step.
func (p *pace) GiveWay() { p.wayGiven.Store(new(time.Now().Add(shortStep))) }

// spares returns a context that ends when a processor need no longer be spared, or nil if none is.
func (p *pace) spares() context.Context {
	if sparing := p.sparing.Load(); sparing != nil && (*sparing).Err() == nil {
		return *sparing
	}
	return nil
}

func (p *pace) waitForWay() {
	if until := p.wayGiven.Load(); until != nil && p.spares() != nil {
		time.Sleep(time.Until(*until))
	}
}
