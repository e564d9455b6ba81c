package background

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"goalpost/internal/config"
	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

// Clock is the time that a scheduler goes by.
type Clock interface {
	Now() time.Time
	// Sleep returns early if ctx ends.
	Sleep(ctx context.Context, d time.Duration)
}

// SystemClock is the real time, in the local zone.
type SystemClock struct{}

// Now implements Clock.
func (SystemClock) Now() time.Time { return time.Now().Round(0) } // slots go by the wall clock alone

// Sleep implements Clock.
func (SystemClock) Sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

const (
	// longestSleep bounds how late a change of settings, or the end of the machine's own sleep, is noticed.
	longestSleep = 30 * time.Second
	// overlapSleep is how often a job that is due looks whether its last run has ended.
	overlapSleep = 2 * time.Second
)

// Scheduler starts a project's jobs when they are due. Any number of them may serve one project.
type Scheduler struct {
	Home    store.Home
	Project string
	Clock   Clock
	// Jobs reads the jobs afresh.
	Jobs func() ([]config.Job, error)
	// Runs returns the ids of the named job's runs, newest first.
	Runs func(name string) ([]string, error)
	// Working reports whether a run is under way.
	Working func(id string) bool
	// Remove removes a run, and refuses one that has work that was not applied.
	Remove func(ctx context.Context, id string) error
	// Start starts a run of a job and returns its id.
	Start func(context.Context, config.Job) (string, error)
	// Report is told, in a sentence, of whatever happens.
	Report func(string)

	// reported is the last report about each job, and under "" about them all.
	reported map[string]string
}

// timetable is what is stored about a project's jobs, by name.
type timetable struct {
	store.Versioned
	Jobs map[string]slot `json:"jobs"`
}

type slot struct {
	// Schedule is the one that Due comes from.
	Schedule  string     `json:"schedule"`
	Due       time.Time  `json:"due"`
	Last      *time.Time `json:"last,omitempty"`
	LastRunID string     `json:"lastRunId,omitempty"`
}

func (s *Scheduler) path(name string) string {
	return filepath.Join(s.Home.ProjectDir(s.Project), name)
}

// read returns the jobs, and a timetable that has a slot for each of them and for no others.
func (s *Scheduler) read(now time.Time) (jobs []job, table timetable, changed bool, err error) {
	tables, err := s.Jobs()
	if err == nil {
		jobs, err = parseJobs(tables, now)
	}
	if err != nil {
		return nil, table, false, err
	}
	var stored timetable
	if err := store.ReadJSON(s.path("jobs.json"), &stored); err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, table, false, err
	}
	table = timetable{store.Versioned{Version: store.Version}, map[string]slot{}}
	for _, job := range jobs {
		slot, first := stored.Jobs[job.Name], job.next(now, now)
		clockWentBack := slot.Due.After(job.next(first, first))
		if slot.Schedule != job.Schedule || clockWentBack {
			slot.Schedule, slot.Due, changed = job.Schedule, first, true
		}
		table.Jobs[job.Name] = slot
	}
	return jobs, table, changed || len(stored.Jobs) != len(jobs), nil
}

// List returns the jobs with their next slots. One in the past was missed, and is still to be run.
func (s *Scheduler) List() ([]protocol.Job, error) {
	jobs, table, _, err := s.read(s.Clock.Now())
	views := make([]protocol.Job, len(jobs))
	for i, job := range jobs {
		slot := table.Jobs[job.Name]
		views[i] = protocol.Job{
			Name: job.Name, Objective: job.Objective, Schedule: job.Schedule,
			Next: slot.Due, Last: slot.Last, LastRunID: slot.LastRunID,
		}
	}
	return views, err
}

// Serve starts jobs until ctx ends. Errors are reported, and do not end it.
func (s *Scheduler) Serve(ctx context.Context) {
	s.reported = map[string]string{}
	for ctx.Err() == nil {
		wake := s.Clock.Now().Add(longestSleep)
		if err := s.round(ctx, &wake); err == nil {
			delete(s.reported, "")
		} else if ctx.Err() == nil {
			s.report("", "No job can start until this is mended: "+err.Error())
		}
		s.Clock.Sleep(ctx, max(wake.Sub(s.Clock.Now()), 0))
	}
}

func (s *Scheduler) report(name, text string) {
	if s.reported[name] != text {
		s.reported[name] = text
		s.Report(text)
	}
}

// round starts what is due, and brings wake forward to when there is next something to do. The
// lock is held throughout, so another scheduler sees either a slot that is due or its run.
func (s *Scheduler) round(ctx context.Context, wake *time.Time) error {
	unlock, err := lock(ctx, s.path("jobs.lock"))
	if err != nil {
		return err
	}
	defer unlock()
	jobs, table, changed, err := s.read(s.Clock.Now())
	if changed {
		err = store.WriteJSON(s.path("jobs.json"), table)
	}
	if err != nil {
		return err
	}
	for _, job := range jobs {
		again, err := s.attend(ctx, job, table)
		if err != nil {
			return err
		}
		if again.Before(*wake) {
			*wake = again
		}
	}
	return nil
}

// attend starts a job if it is due, and returns when to look at it again. However many slots have
// passed, they make one run.
func (s *Scheduler) attend(ctx context.Context, job job, table timetable) (time.Time, error) {
	slot, now := table.Jobs[job.Name], s.Clock.Now()
	if slot.Due.After(now) {
		return slot.Due, nil
	}
	runs, err := s.Runs(job.Name)
	if err != nil {
		return now, err
	}
	if i := slices.IndexFunc(runs, s.Working); i >= 0 { // the user may have resumed an old one
		s.report(job.Name, fmt.Sprintf("Job %s is due, and waits for run %s to stop.", job.Name, runs[i]))
		return now.Add(overlapSleep), nil
	}
	id, failure := "", s.makeRoom(ctx, job, runs)
	if failure == nil {
		id, failure = s.Start(ctx, job.Job)
	}
	if failure != nil && ctx.Err() != nil {
		return now, failure // the slot stays due
	}
	slot.Due = job.next(slot.Due, s.Clock.Now())
	outcome := fmt.Sprintf("Job %s could not start: %v.", job.Name, failure)
	if failure == nil {
		slot.Last, slot.LastRunID, outcome = &now, id, fmt.Sprintf("Job %s started run %s.", job.Name, id)
	}
	table.Jobs[job.Name] = slot
	err = store.WriteJSON(s.path("jobs.json"), table)
	s.report(job.Name, fmt.Sprintf("%s It is next due at %s.", outcome, slot.Due.Format(time.DateTime)))
	return slot.Due, err
}

// makeRoom removes a job's oldest runs until one more may start. Work that was not applied stays.
func (s *Scheduler) makeRoom(ctx context.Context, job job, runs []string) error {
	if job.keep == 0 {
		return nil
	}
	left, refusal := len(runs), error(nil)
	for _, id := range slices.Backward(runs) {
		if left < job.keep {
			break
		}
		if err := s.Remove(ctx, id); err != nil {
			refusal = cmp.Or(refusal, err)
			continue
		}
		left--
		s.Report(fmt.Sprintf("Job %s removed its old run %s, which had nothing left to apply.", job.Name, id))
	}
	if left >= job.keep {
		return fmt.Errorf("it keeps %d runs at most, and none can be removed. The oldest: %w", job.keep, refusal)
	}
	return nil
}
