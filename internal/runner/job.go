package runner

import (
	"context"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	"goalpost/internal/goal"
	"goalpost/internal/judge"
	"goalpost/internal/worker"
	"goalpost/protocol"
)

// job is one piece of a session's work, on a goroutine of its own. It is the meter of its model requests.
type job struct {
	s   *Session
	kit *kit
	// goalID and serial tie the job to the Run effect that started it. Both are zero for other jobs.
	goalID string
	serial int
	// aside is true for a job that runs beside the others instead of after them.
	aside bool

	// ctx ends when the job is killed, and halted also when it is to stop gently.
	ctx, halted context.Context
	kill, halt  context.CancelFunc
	done        chan struct{}
}

// launch runs work, without mu, once the jobs before it have ended. The session is owned until then.
func (s *Session) launch(j *job, work func(*job) error) {
	var before []*job
	if !j.aside {
		before = slices.DeleteFunc(slices.Clone(s.jobs), func(other *job) bool { return other.aside && other.ctx.Err() == nil })
	}
	j.s, j.done = s, make(chan struct{})
	j.ctx, j.kill = context.WithCancel(s.host.ctx)
	j.halted, j.halt = context.WithCancel(j.ctx)
	if s.closed {
		j.kill()
	}
	s.jobs = append(slices.Clip(s.jobs), j)
	if live := s.stored.Live; !live.Busy {
		live.Busy = true
		s.setLive(live)
	}
	go func() {
		_ = waitFor(context.Background(), before) // even a killed job keeps its place in the order
		j.finish(j.run(work))
	}()
}

// run turns a panic into an error, so that one bad job does not take every session with it.
func (j *job) run(work func(*job) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			j.s.log.Error("a job panicked", zap.Any("cause", cause), zap.Stack("stack"))
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	if j.ctx.Err() != nil {
		return nil
	}
	return work(j)
}

func (j *job) finish(err error) {
	s := j.s
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case err == nil || j.ctx.Err() != nil:
	case j.serial != 0:
		j.tell(goal.JobFailed{Cause: j.kit.shell.Redact(err.Error())})
	default:
		s.say(protocol.ItemWarning, "%s", j.kit.shell.Redact(err.Error()))
	}
	j.kill()
	s.jobs = slices.DeleteFunc(slices.Clone(s.jobs), func(other *job) bool { return other == j })
	if live := s.stored.Live; len(s.jobs) == 0 {
		live.Busy = false
		s.setLive(live)
	}
	s.releaseIfIdle()
	close(j.done)
}

func waitFor(ctx context.Context, jobs []*job) error {
	for _, j := range jobs {
		select {
		case <-j.done:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (s *Session) killJobs() {
	for _, j := range s.jobs {
		j.kill()
	}
}

// ofGoal reports whether the job works for the session's present goal.
func (j *job) ofGoal() bool { return j.s.goal != nil && j.s.goal.ID == j.goalID }

// current reports whether the goal is waiting on this job.
func (j *job) current() bool { return j.ofGoal() && j.s.goal.Runs(j.serial) }

// tell applies an event from the job. A failure to store it has stopped the goal already.
func (j *job) tell(event goal.Event) {
	if j.current() {
		_ = j.s.apply(goal.From{Job: j.serial, Event: event})
	}
}

// report is tell for callers that do not hold mu.
func (j *job) report(event goal.Event) {
	j.s.mu.Lock()
	defer j.s.mu.Unlock()
	j.tell(event)
}

// Admit implements worker.Meter.
func (j *job) Admit() bool {
	s := j.s
	s.mu.Lock()
	defer s.mu.Unlock()
	if j.halted.Err() != nil {
		return false
	}
	exceeded := s.exceeded(j.kit)
	if j.serial == 0 {
		if exceeded != nil {
			s.say(protocol.ItemWarning, "%s", exceeded.Text)
			j.halt()
		}
		return exceeded == nil
	}
	if j.current() {
		s.count(goal.Admit{Exceeded: exceeded})
	}
	return j.ofGoal() && s.goal.Admits(j.serial)
}

// exceeded returns the limit beyond the goal's own that is spent, if any.
func (s *Session) exceeded(k *kit) *protocol.Reason {
	if most := k.cfg.Session.MaxCostUSD; most > 0 && s.stored.Usage.CostUSD >= most {
		return &protocol.Reason{Code: protocol.ReasonBudget, Text: fmt.Sprintf(
			"The session's budget of $%g is spent. Raise [session] max_cost_usd to go on in it.", most)}
	}
	return s.runBudgetSpent(k)
}

// Spent implements worker.Meter.
func (j *job) Spent(usage protocol.Usage) {
	s := j.s
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stored.Usage = s.stored.Usage.Plus(usage)
	if j.ofGoal() {
		s.count(goal.Spent{Usage: usage})
	}
	s.saveLater()
}

// Waiting implements worker.Meter.
func (j *job) Waiting(cause string, until time.Time) (over func()) {
	set := func(wait *protocol.Wait) {
		j.s.mu.Lock()
		defer j.s.mu.Unlock()
		j.tell(goal.Waiting{Wait: wait})
		live := j.s.stored.Live
		live.Wait = wait
		j.s.setLive(live)
	}
	set(&protocol.Wait{Cause: cause, Until: until})
	return func() { set(nil) }
}

// offstage is the meter of a request that the work does not wait for, so its delays are not shown.
type offstage struct{ *job }

func (offstage) Waiting(string, time.Time) func() { return func() {} }

// rule asks the judge and keeps the verdict.
func (j *job) rule(meter worker.Meter, question judge.Question) judge.Ruling {
	ruling := j.kit.judge.Ask(j.halted, meter, question)
	j.s.mu.Lock()
	defer j.s.mu.Unlock()
	j.s.keepVerdict(j.halted.Err(), ruling)
	return ruling
}

// keepVerdict stores a ruling with its reason, unless the question was dropped. It reports whether it did.
func (s *Session) keepVerdict(dropped error, ruling judge.Ruling) bool {
	return dropped == nil && s.record(kindVerdict, ruling.Verdict) == nil
}
