package model

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"time"
)

// patience bounds the waiting in one call of Stream.
type patience struct {
	// silence and reply bound one attempt: the gap between bytes, and the whole of it.
	silence, reply time.Duration
	// The delay doubles from firstDelay to longestDelay where the provider states none.
	firstDelay, longestDelay time.Duration
	// total bounds the sum of the delays.
	total time.Duration
}

func patienceWith(server *url.URL) patience {
	p := patience{
		silence: 5 * time.Minute, reply: time.Hour,
		firstDelay: 500 * time.Millisecond, longestDelay: time.Minute, total: 6 * time.Hour,
	}
	if !isHosted(server) {
		// It is silent while it loads the model and reads the prompt, and Ollama while a call is written.
		p.silence = p.reply
	}
	return p
}

func (p patience) tooLong() *fault {
	return &fault{detail: fmt.Sprintf("the reply had not ended after %v", p.reply)}
}

// remedy is what a kind of fault is called during a wait, and how many attempts it gets.
type remedy struct {
	name     string
	attempts int
}

// remedies lacks the kinds that waiting does not cure.
var remedies = map[faultKind]remedy{
	faultRateLimit:   {"rate limit", 20},
	faultOverload:    {"provider overloaded", 20},
	faultUnreachable: {"no connection", 12},
	faultServer:      {"server error", 8},
	faultUnparsed:    {"call written as text", 3},
	faultCut:         {"stream cut", 8},
}

// attemptsAtFirstContact is few, since a server that has never answered is most likely not there.
const attemptsAtFirstContact = 2

// retries counts the failed attempts of one call of Stream.
type retries struct {
	patience
	failures [faultUnreachable + 1]int
	waited   time.Duration
}

// next returns when to try again, or the error to give up with.
func (r *retries) next(f *fault, cause string, everAnswered bool) (time.Time, error) {
	r.failures[f.kind]++
	failures, allowed := r.failures[f.kind], remedies[f.kind].attempts
	if f.kind == faultUnreachable && !everAnswered {
		allowed = attemptsAtFirstContact
	}
	switch {
	case allowed == 0:
		return time.Time{}, errors.New(cause)
	case failures >= allowed:
		return time.Time{}, fmt.Errorf("%s (tried %d times)", cause, failures)
	}
	delay := min(r.firstDelay<<(failures-1), r.longestDelay)
	delay -= rand.N(delay/4 + 1) // so that goals that share a key do not all return at once
	if !f.reset.IsZero() {
		delay = max(0, time.Until(f.reset))
	}
	until := time.Now().Add(delay)
	if delay > r.total-r.waited {
		return time.Time{}, fmt.Errorf("%s (the next try would be at %s, which is too long to wait)", cause, until.Format("2006-01-02 15:04 MST"))
	}
	r.waited += delay
	return until, nil
}

// wait returns at until, or as soon as ctx is done.
func (h Hooks) wait(ctx context.Context, cause string, until time.Time) {
	if h.Meter != nil {
		defer h.Meter.Waiting(cause, until)()
	}
	select {
	case <-ctx.Done():
	case <-time.After(time.Until(until)):
	}
}
