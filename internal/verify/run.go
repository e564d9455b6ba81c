package verify

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"goalpost/internal/plaintext"
	"goalpost/internal/shell"
	"goalpost/internal/verify/testrun"
	"goalpost/internal/worker"
	"goalpost/protocol"
)

// maxOutput leaves room within 4 KB for the mark where text was cut.
const maxOutput = 4000

// A run is one execution of one check.
type run struct {
	Result protocol.CheckResult `json:"result"`
	Report testrun.Report       `json:"report"`
	// NoTests is true if all that is wrong is that no test ran.
	NoTests bool `json:"noTests,omitzero"`
}

func (r *run) ranTests() bool { return r.Report.Passed+r.Report.Failed > 0 }

// A check is a command with what is needed to judge its run.
type check struct {
	command string
	// files are the proposal's scripts, by name.
	files map[string]string
	// before is its run at baseline, if that is known.
	before       *run
	baselineTree string
	// accepted means that a timeout is the project's fault.
	accepted bool
	// uncached keeps a runner from replaying an earlier result.
	uncached bool
}

// scripts returns the names of the files that the command mentions, itself or through another.
func (c check) scripts() (names []string) {
	texts := []string{c.command}
	for i := 0; i < len(texts); i++ {
		for _, name := range slices.Sorted(maps.Keys(c.files)) {
			if !slices.Contains(names, name) && strings.Contains(texts[i], path.Base(name)) {
				names, texts = append(names, name), append(texts, c.files[name])
			}
		}
	}
	return names
}

// texts returns the command and the text of its scripts.
func (c check) texts() []string {
	texts := []string{c.command}
	for _, name := range c.scripts() {
		texts = append(texts, c.files[name])
	}
	return texts
}

// worked reports whether the check could run at baseline.
func (c check) worked() bool {
	return c.before != nil && c.before.Result.State != protocol.StateCantRun
}

// tempDir prefers the shell's folder, which does not outlive a kill.
func (v *Verifier) tempDir() (string, error) {
	if v.opts.Shell == nil {
		return os.TempDir(), nil
	}
	return v.opts.Shell.TempDir()
}

// execute is the one way a check runs. The caller fills in the result's tree.
func (v *Verifier) execute(ctx context.Context, c check) (*run, error) {
	temp, err := v.tempDir()
	if err != nil {
		return nil, fmt.Errorf("preparing to run a check: %w", err)
	}
	recording, err := testrun.Record(testrun.Options{Root: v.opts.Root, TempDir: temp, Command: c.command})
	if err != nil {
		return nil, fmt.Errorf("preparing to run a check: %w", err)
	}
	ended, err := v.opts.Exec(ctx, shell.Command{
		Script:   recording.Prelude() + strict(c.command),
		Env:      append(v.Env(), recording.Env(v.hookDir(), v.getenv, c.uncached)...),
		Readable: v.Readable(),
		Timeout:  v.opts.Timeout,
		Tee:      recording,
	})
	report := recording.Finish()
	if errors.Is(err, worker.ErrRefused) {
		return &run{Result: protocol.CheckResult{State: protocol.StateCantRun, ExitCode: -1, Cause: err.Error()}}, nil
	}
	if err = errors.Join(err, ctx.Err()); err != nil {
		return nil, err
	}
	for i, failure := range report.Failures {
		report.Failures[i].Message = v.redact(failure.Message)
	}
	for i, test := range report.Tests {
		report.Tests[i].Name = v.redact(test.Name)
	}
	r := &run{Report: report, Result: protocol.CheckResult{
		ExitCode: ended.ExitCode, TimedOut: ended.TimedOut, Seconds: ended.Duration.Seconds(),
		Output: plaintext.Clip(v.redact(report.Output), maxOutput),
		Runner: report.Runner, BuildErrors: report.BuildErrors, Failures: report.Failures,
		PassedTests: report.Passed, FailedTests: report.Failed, SkippedTests: report.Skipped,
	}}
	r.Result.State, r.Result.Cause = v.judge(c, r)
	r.NoTests = r.Result.Cause == noTestRan || r.Result.Cause == emptyFilter
	return r, nil
}

func (v *Verifier) redact(text string) string {
	if v.opts.Shell == nil {
		return text
	}
	return v.opts.Shell.Redact(text)
}

const (
	noTestRan   = "no test ran"
	emptyFilter = "no test ran for one of its filters"
)

// judge gives a run its state, and the cause where the exit code does not explain it.
func (v *Verifier) judge(c check, r *run) (protocol.CheckState, string) {
	report := r.Report
	if r.Result.TimedOut {
		cause := fmt.Sprintf("timed out after %g s", v.opts.Timeout.Seconds())
		if c.accepted || c.worked() {
			return protocol.StateFail, cause
		}
		return protocol.StateCantRun, cause
	}
	if fault := v.fault(c, r); fault != "" {
		return protocol.StateCantRun, fault
	}
	failures := report.Failed + len(report.Broken)
	succeeded := r.Result.ExitCode == 0
	switch {
	case !succeeded && (report.Runner == "" || report.Unfinished || report.Passed+failures+report.BuildErrors > 0):
		return protocol.StateFail, ""
	case report.Unfinished:
		return protocol.StateFail, "the process ended early, before its tests had finished"
	case report.Runner != "" && report.Passed+failures == 0:
		return protocol.StateFail, noTestRan
	case report.EmptyFilter:
		return protocol.StateFail, emptyFilter
	case c.before != nil && c.before.Report.Listed && !report.Listed:
		return protocol.StateFail, fmt.Sprintf("no test ran: %s ran at baseline and does not now", c.before.Report.Runner)
	case failures > 0 && !c.excuses(r):
		return protocol.StateFail, "it exits 0, but tests failed"
	}
	return protocol.StatePass, ""
}

// excuses reports whether the check wants the failures that it let pass. One that merely looks
// at its runner's status does not want those for which it failed at baseline.
func (c check) excuses(r *run) bool {
	if !slices.ContainsFunc(c.texts(), expectsFailure) {
		return false
	}
	if strings.HasPrefix(c.command, "!") || c.before == nil || c.before.Result.State == protocol.StatePass {
		return true
	}
	had := set(named(c.before))
	return !slices.ContainsFunc(named(r), func(name string) bool { return had[name] })
}
