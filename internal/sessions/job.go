package sessions

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"go.uber.org/zap"

	"goalpost/internal/goal"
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
	if fill := j.s.host.Fill; fill != nil {
		if err := fill(j.ctx); err != nil {
			return err
		}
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

// untilHalted returns a context that also ends when the job is halted.
func (j *job) untilHalted(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(j.halted, cancel)
	return ctx, func() { stop(); cancel() }
}

// afterJobs cleans up in the background once the present jobs have ended.
func (s *Session) afterJobs(cleanUp func() error) {
	jobs := s.jobs
	s.host.background.Go(func() {
		if err := cmp.Or(waitFor(context.Background(), jobs), cleanUp()); err != nil {
			s.log.Warn("cannot clean up", zap.Error(err))
		}
	})
}

func (s *Session) eachGoalJob(do func(*job)) {
	for _, j := range s.jobs {
		if j.goalID != "" {
			do(j)
		}
	}
}
