package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"goalpost/internal/guard/shell"
	"goalpost/internal/proof/trial"
	"goalpost/internal/proof/verify/testrun"
	"goalpost/internal/text/plaintext"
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
	// WithTests is true of a baseline that was taken with a proposal's own tests in place.
	WithTests bool `json:"withTests,omitzero"`
	// Reading is the number that a measure gave, and Values are those of all its runs at baseline.
	Reading *reading  `json:"reading,omitempty"`
	Values  []float64 `json:"values,omitempty"`

	// copied is true of a trial at another path than the project's, which can make a check fail.
	copied bool
	// written are the files that a trial's command wrote.
	written []string
}

func (r *run) ranTests() bool { return r.Result.PassedTests+r.Result.FailedTests > 0 }

func (r *run) passes() bool { return r.Result.State == protocol.StatePass }

func (r *run) took() time.Duration { return time.Duration(r.Result.Seconds * float64(time.Second)) }

// outcomes returns how each test ended, by its label.
func (r *run) outcomes() map[string]testrun.Outcome {
	outcomes := make(map[string]testrun.Outcome, len(r.Report.Tests))
	for _, test := range r.Report.Tests {
		outcomes[test.Label()] = test.Outcome
	}
	return outcomes
}

// how says in a few words why a run did not pass.
func (r *run) how() string {
	return cmp.Or(r.Result.Cause, fmt.Sprintf("exit code %d", r.Result.ExitCode))
}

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
	// measure is true if it is run for its number.
	measure bool
	timeout time.Duration
	// answers has the permission rules' answer on each command, so that the user is asked once for all its runs.
	answers map[string]error
}

// texts returns the command and the text of the scripts that it mentions, itself or through another.
func (c check) texts() []string {
	texts, taken := []string{c.command}, map[string]bool{}
	for i := 0; i < len(texts); i++ {
		for _, name := range slices.Sorted(maps.Keys(c.files)) {
			if !taken[name] && strings.Contains(texts[i], path.Base(name)) {
				texts, taken[name] = append(texts, c.files[name]), true
			}
		}
	}
	return texts
}

// worked reports whether the check could run at baseline.
func (c check) worked() bool {
	return c.before != nil && c.before.Result.State != protocol.StateCantRun
}

func notRun(cause string) *run {
	return &run{Result: protocol.CheckResult{State: protocol.StateCantRun, ExitCode: -1, Cause: cause}}
}

// execute is the one way a check runs: in a trial or, with none, in the project. The caller fills in the result's tree.
func (v *Verifier) execute(ctx context.Context, c check, in *trial.Trial) (*run, error) {
	command := shell.Command{Script: strict(c.command), Readable: v.Readable(), Timeout: c.timeout}
	answer, asked := c.answers[c.command]
	if !asked {
		answer = v.opts.Authorize(ctx, command)
		c.answers[c.command] = answer
	}
	if errors.Is(answer, worker.ErrRefused) {
		return notRun(answer.Error()), nil
	}
	temp, err := v.opts.Shell.TempDir()
	if err = errors.Join(err, answer); err != nil {
		return nil, fmt.Errorf("preparing to run a check: %w", err)
	}
	place := testrun.Options{Root: v.opts.Root, TempDir: temp, Command: c.command, Reports: v.opts.Reports, Redact: v.opts.Shell.Redact}
	if in != nil {
		place.Root, place.Output = in.Root, in.Output
	}
	recording, err := testrun.Record(place)
	if err != nil {
		return nil, fmt.Errorf("preparing to run a check: %w", err)
	}
	if c.measure {
		command.Script = countingNone(command.Script)
	}
	command.Script, command.Tee = recording.Prelude()+command.Script, recording
	command.Env = append(v.envIn(place.Root), recording.Env(v.hookDir(), v.getenv, c.uncached)...)
	if in != nil {
		command = in.Aim(command)
	}
	ended, err := v.opts.Shell.Run(ctx, command)
	report := recording.Finish()
	if err = errors.Join(err, ctx.Err()); err != nil {
		return nil, err
	}
	report.Output = strings.ReplaceAll(report.Output, place.Root, v.opts.Root)
	v.redact(&report)
	r := &run{Report: report, copied: in != nil && !in.Exact, Result: protocol.CheckResult{
		ExitCode: ended.ExitCode, TimedOut: ended.TimedOut, Seconds: ended.Duration.Seconds(),
		Output: plaintext.Clip(report.Output, maxOutput),
		Runner: report.Runner, BuildErrors: report.BuildErrors, Failures: report.Failures, Diagnostics: report.Diagnostics,
		PassedTests: report.Passed, FailedTests: report.Failed, SkippedTests: report.Skipped,
	}}
	r.Result.State, r.Result.Cause = v.stateOf(c, r)
	r.NoTests = strings.HasPrefix(r.Result.Cause, noTestRan)
	return r, nil
}

// redact blanks the secrets in a report, but for its messages, which come so.
func (v *Verifier) redact(report *testrun.Report) {
	redact := v.opts.Shell.Redact
	report.Output = redact(report.Output)
	for i, test := range report.Tests {
		if name := redact(test.Name); name != test.Name {
			// Two names may differ only in what is blanked.
			report.Tests[i].Name = name + "#" + digest([]byte(test.Name))[:4]
			if message, failed := report.Messages[test.Label()]; failed {
				report.Messages[report.Tests[i].Label()] = message
			}
		}
	}
}

const (
	noTestRan   = "no test ran"
	emptyFilter = "no test ran for one of its filters"
)

// stateOf returns the state of a run, and the cause where the exit code does not explain it.
func (v *Verifier) stateOf(c check, r *run) (protocol.CheckState, string) {
	report := r.Report
	if r.Result.TimedOut {
		cause := fmt.Sprintf("timed out after %g s; --max-minutes gives the suite more time", c.timeout.Seconds())
		if c.timeout == v.opts.Timeout {
			cause = fmt.Sprintf("timed out after %g s; --check-timeout gives it more time", c.timeout.Seconds())
		}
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
