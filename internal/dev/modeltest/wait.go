package modeltest

import (
	"context"
	"time"
)

// waitLimit is long enough for a heavily loaded machine.
const waitLimit = time.Minute

// T is the part of testing.TB that a server uses.
type T interface {
	Helper()
	Cleanup(func())
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Start runs a server until the test ends. The test fails if the server got a malformed request,
// unless TakeMalformed has taken it. A wrong key or a prompt that is too long is not malformed.
func Start(t T, script Script) *Server {
	t.Helper()
	s, err := Listen(script)
	if err != nil {
		t.Fatalf("starting the scripted model: %v", err)
	}
	t.Cleanup(func() {
		s.Close()
		for _, reason := range s.TakeMalformed() {
			t.Errorf("the scripted model refused a malformed request: %s", reason)
		}
	})
	return s
}

// Wait returns the first request that matches, when there is one. matches must not use the server.
func (s *Server) Wait(t T, matches func(Request) bool) Request {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), waitLimit)
	defer cancel()
	request, ok := s.find(ctx, matches)
	if !ok {
		t.Fatalf("the awaited model request did not come; %d others did", len(s.Requests()))
	}
	return request
}

// WaitHeld returns the first request that reached a gate, when one has.
func (s *Server) WaitHeld(t T, gate string) Request {
	t.Helper()
	return s.Wait(t, func(r Request) bool { return r.Gate == gate })
}

// WaitCount returns the log once count requests of any kind have arrived.
func (s *Server) WaitCount(t T, count int) []Request {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), waitLimit)
	defer cancel()
	if !s.await(ctx, func() bool { return s.count >= count }) {
		t.Fatalf("waited for %d model requests; %d came", count, len(s.Requests()))
	}
	return s.Requests()
}
