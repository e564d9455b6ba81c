package background

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"goalpost/internal/config"
	"goalpost/internal/dev/expect"
	"goalpost/internal/storage/store"
)

// friday is 1 January 2027, at 00:10.
var friday = time.Date(2027, 1, 1, 0, 10, 0, 0, time.UTC)

// bench is a scheduler's whole world. Sleeping moves its clock, and runs take no real time.
type bench struct {
	home       store.Home
	job        config.Job
	now, until time.Time
	stop       context.CancelFunc
	// runTime is how long the next run takes, and failure why it cannot start.
	runTime   time.Duration
	failure   error
	busyUntil time.Time
	starts    []string
	reports   []string
	// runs are newest first, and started counts the removed ones too.
	runs, unapplied []string
	started         int
}

func newBench(t *testing.T, schedule string) *bench {
	return &bench{
		home: store.Home(t.TempDir()), now: friday, job: config.Job{Name: "tidy", Kind: "goal", Objective: "Tidy up", Schedule: schedule},
	}
}

func (b *bench) Now() time.Time { return b.now }

func (b *bench) Sleep(_ context.Context, d time.Duration) {
	if b.now = b.now.Add(d); b.now.After(b.until) {
		b.now = b.until
		b.stop()
	}
}

func (b *bench) scheduler() *Scheduler {
	return &Scheduler{
		Home: b.home, Project: "/project", Clock: b,
		Jobs:    func() ([]config.Job, error) { return []config.Job{b.job}, nil },
		Report:  func(text string) { b.reports = append(b.reports, text) },
		Runs:    func(string) ([]string, error) { return slices.Clone(b.runs), nil },
		Working: func(id string) bool { return id == b.runs[0] && b.now.Before(b.busyUntil) },
		Remove: func(_ context.Context, id string) error {
			if slices.Contains(b.unapplied, id) {
				return errors.New(id + " has work")
			}
			b.runs = slices.DeleteFunc(b.runs, func(other string) bool { return other == id })
			return nil
		},
		Start: func(context.Context, config.Job) (string, error) {
			if b.failure != nil {
				return "", b.failure
			}
			b.starts = append(b.starts, b.now.Format(time.TimeOnly))
			b.busyUntil, b.runTime = b.now.Add(b.runTime), 0
			b.started++
			b.runs = slices.Insert(b.runs, 0, fmt.Sprint("run", b.started))
			return b.runs[0], nil
		},
	}
}

// serve runs a new scheduler for a while, and checks when it started runs.
func (b *bench) serve(t *testing.T, d time.Duration, want ...string) {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	b.until, b.stop, b.starts, b.reports = b.now.Add(d), stop, nil, nil
	b.scheduler().Serve(ctx)
	if !slices.Equal(b.starts, want) {
		t.Fatalf("runs started at %v, want %v\n%s", b.starts, want, strings.Join(b.reports, "\n"))
	}
}

func TestAJobFiresOnTime(t *testing.T) {
	newBench(t, "*/30 * * * *").serve(t, 90*time.Minute, "00:30:00", "01:00:00", "01:30:00")
	newBench(t, "every 25m7s").serve(t, time.Hour, "00:35:07", "01:00:14")
}

func TestAJobWaitsForItsLastRun(t *testing.T) {
	b := newBench(t, "*/15 * * * *")
	b.runTime = 40 * time.Minute
	b.serve(t, time.Hour, "00:15:00", "00:55:00", "01:00:00")
	if waits := strings.Count(strings.Join(b.reports, "\n"), "waits for run run1"); waits != 1 {
		t.Errorf("the wait was reported %d times", waits)
	}
}

func TestMissedSlotsAreRunOnce(t *testing.T) {
	for schedule, want := range map[string][]string{"@hourly": {"05:40:00", "06:00:00"}, "1h": {"05:40:00", "06:10:00"}} {
		b := newBench(t, schedule)
		b.serve(t, 30*time.Minute)
		b.now = b.now.Add(5 * time.Hour)
		b.serve(t, 40*time.Minute, want...)
		b.serve(t, 10*time.Minute)
		jobs, err := b.scheduler().List()
		if err != nil || jobs[0].LastRunID != "run2" || jobs[0].Next.Sub(*jobs[0].Last) != time.Hour {
			t.Errorf("the list is %+v, %v", jobs, err)
		}
	}
}

func TestANewScheduleOrAClockSetBackStartsAfresh(t *testing.T) {
	b := newBench(t, "@yearly")
	b.serve(t, time.Minute)
	b.job.Schedule = "10m"
	b.serve(t, 10*time.Minute, "00:21:00")
	b.now, b.busyUntil = b.now.AddDate(-1, 0, 0), time.Time{}
	b.serve(t, 10*time.Minute, "00:31:00")
}

func TestAFailedStartIsReportedAndTriedAtTheNextSlot(t *testing.T) {
	b := newBench(t, "10m")
	b.failure = errors.New("the disk is full")
	b.serve(t, 15*time.Minute)
	if len(b.reports) != 1 || !strings.Contains(b.reports[0], "the disk is full") {
		t.Errorf("the reports are %q", b.reports)
	}
	b.failure = nil
	b.serve(t, 10*time.Minute, "00:30:00")
}

func TestAJobKeepsFewRunsAndNeverDropsWork(t *testing.T) {
	b := newBench(t, "10m")
	b.job.Keep, b.unapplied = new(3), []string{"run1", "run4", "run5"}
	b.serve(t, 60*time.Minute, "00:20:00", "00:30:00", "00:40:00", "00:50:00", "01:00:00")
	expect.Equal(t, b.runs, []string{"run5", "run4", "run1"})
	expect.Holds(t, strings.Join(b.reports, "\n"), "removed its old run run2", "could not start: it keeps 3 runs at most", "run1 has work")

	b.unapplied = []string{"run1"}
	b.serve(t, 10*time.Minute, "01:20:00")
	expect.Equal(t, b.runs, []string{"run6", "run5", "run1"})
	b.job.Keep = new(0)
	b.serve(t, 10*time.Minute, "01:30:00")
	expect.Equal(t, len(b.runs), 4)
}

// stillClock ends its scheduler after one round.
type stillClock struct {
	now  time.Time
	stop context.CancelFunc
}

func (c stillClock) Now() time.Time                       { return c.now }
func (c stillClock) Sleep(context.Context, time.Duration) { c.stop() }

func TestSeveralSchedulersStartOneRun(t *testing.T) {
	b := newBench(t, "10m")
	b.serve(t, time.Minute)
	var starts atomic.Int32
	var all sync.WaitGroup
	for range 8 {
		ctx, stop := context.WithCancel(t.Context())
		s := b.scheduler()
		s.Clock, s.Report = stillClock{friday.Add(time.Hour), stop}, func(string) {}
		s.Start = func(context.Context, config.Job) (string, error) { return fmt.Sprint(starts.Add(1)), nil }
		all.Go(func() { s.Serve(ctx) })
	}
	if all.Wait(); starts.Load() != 1 {
		t.Errorf("%d runs started", starts.Load())
	}
}

func TestANewerTimetableIsRefused(t *testing.T) {
	b := newBench(t, "10m")
	b.serve(t, time.Minute)
	expect.OK(t, os.WriteFile(b.scheduler().path("jobs.json"), []byte(`{"version": 2}`), 0o600))
	_, err := b.scheduler().List()
	expect.Error(t, err, "newer Goalpost")
}

func TestSchedules(t *testing.T) {
	for text, want := range map[string]string{
		"0 3 * * MON-FRI": "Fri 03:00", " 0  9 * * mon ": "Mon 09:00", "@Daily": "Sat 00:00", "@every 2h": "Fri 02:10",
		"Every 90m": "Fri 01:40", "TZ=UTC 30 1 * * *": "Fri 01:30",
	} {
		if next, err := parseSchedule(text, friday); err != nil || next(friday, friday).Format("Mon 15:04") != want {
			t.Errorf("%q is not next due on %s: %v", text, want, err)
		}
	}
}

func TestBadJobsAreNamed(t *testing.T) {
	good := config.Job{Name: "first", Objective: "Tidy up", Schedule: "1h"}
	for want, bad := range map[string]config.Job{
		"number 2 needs a name": {Objective: "x", Schedule: "1h"},
		"two jobs are named":    good,
		`must be "goal"`:        {Name: "n", Kind: "shell", Objective: "x", Schedule: "1h"},
		"needs an objective":    {Name: "n", Schedule: "1h"},
		"five cron fields":      {Name: "n", Objective: "x"},
		"above maximum":         {Name: "n", Objective: "x", Schedule: "61 * * * *"},
		"must not be negative":  {Name: "n", Objective: "x", Schedule: "1h", Keep: new(-1)},
		"never comes":           {Name: "n", Objective: "x", Schedule: "0 0 30 2 *"},
		"shortest interval":     {Name: "n", Objective: "x", Schedule: "-5m"},
		"Mars/Olympus":          {Name: "n", Objective: "x", Schedule: "TZ=Mars/Olympus @daily"},
	} {
		_, err := parseJobs([]config.Job{good, bad}, friday)
		expect.Error(t, err, want)
	}
}

func FuzzSchedule(f *testing.F) {
	for _, seed := range []string{
		"", "TZ=", "TZ=UTC", "CRON_TZ=UTC @daily", "@", "@every", "@every 0s", "*/0 * * * *", "1 2 3 4 5", ", , , , ,", "2562047h",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if next, err := parseSchedule(text, friday); err == nil && !next(friday, friday).After(friday) {
			t.Errorf("%q is next due at %v", text, next(friday, friday))
		}
	})
}
