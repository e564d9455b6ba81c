package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"goalpost/internal/goal"
	"goalpost/internal/text/lazy"
	"goalpost/protocol"
)

const (
	noNumber        = "its last line holds no number, or several: have it print just the one that counts, as with awk"
	goCoverage      = "\tcoverage: " // as in the one line of a package
	lastPackageOnly = "its last line is one package's coverage: for the total, add -coverprofile=c.out && go tool cover -func=c.out"
)

var crashes = lazy.Match(`(?i)no such file|not found|traceback|\bpanic\b|exception`)

// measures returns the criteria that have a measure.
func (req Request) measures() []protocol.CriterionSpec {
	return slices.DeleteFunc(slices.Clone(req.Proposal.Criteria), func(c protocol.CriterionSpec) bool { return c.Measure == "" })
}

func (v *Verifier) measureOf(req Request, command string) check {
	c := v.checkOf(req, command)
	c.uncached, c.measure = true, true
	c.before = v.baselineOf(c.key())
	return c
}

// read runs a measure as a trial. The run passes only if the command did and gave a number. One that
// fails keeps its number only if that is all that its last line says, as with a linter's count.
func (v *Verifier) read(ctx context.Context, tree string, c check) (*run, error) {
	r, err := v.try(ctx, tree, c)
	if err != nil {
		return nil, err
	}
	result, line := &r.Result, r.Report.LastLine
	if r.NoTests && result.ExitCode == 0 && (c.before == nil || !c.before.ranTests()) { // a benchmark need run no test
		result.State, result.Cause, r.NoTests = protocol.StatePass, "", false
	}
	counts := result.State == protocol.StateFail && result.Cause == "" && result.FailedTests == 0 && len(strings.Fields(line)) == 1
	if r.passes() || counts {
		r.Reading = readNumber(line)
	}
	if r.Reading != nil && c.before != nil && c.before.Reading != nil {
		unit := c.before.Reading.Unit
		value, comparable := r.Reading.in(unit)
		if r.Reading = (&reading{value, unit}); !comparable {
			r.Reading, result.State, result.Cause = nil, protocol.StateFail, "its number is in another unit than at baseline"
		}
	}
	switch {
	case r.passes() && !c.worked() && strings.Contains(line, goCoverage) && strings.Count(r.Report.Output, goCoverage) > 1:
		r.Reading, result.State, result.Cause = nil, protocol.StateCantRun, lastPackageOnly
	case r.passes() && r.Reading == nil && !c.worked():
		result.State, result.Cause = protocol.StateCantRun, noNumber
	case r.passes() && r.Reading == nil:
		result.State, result.Cause = protocol.StateFail, noNumber
	case !r.passes() && result.Cause == "":
		result.Cause = fmt.Sprintf("it exits %d, and a measure must exit 0 whatever its value", result.ExitCode)
		// A tool that fails for the value itself, as with a threshold of its own, would hide the trend.
		failsForValue := len(numbersIn(line)) > 0 && result.FailedTests == 0 && !crashes(r.Report.Output)
		if r.Reading == nil && !c.worked() && failsForValue {
			result.State = protocol.StateCantRun
		}
	}
	return r, nil
}

// baselineMeasure returns a measure's result before the work. It runs twice, to see whether its value varies.
func (v *Verifier) baselineMeasure(ctx context.Context, req Request, criterion protocol.CriterionSpec) (protocol.CheckResult, error) {
	target, err := goal.ParseTarget(criterion.Target)
	if err != nil {
		return protocol.CheckResult{}, err
	}
	r, err := v.baselineRun(req, v.measureOf(req, criterion.Measure), func(c check, oldSide string) (*run, error) {
		return v.readTwice(ctx, oldSide, c)
	})
	if err != nil {
		return protocol.CheckResult{}, err
	}
	result := r.Result
	if r.Reading != nil {
		value := goal.Median(r.Values)
		result.Measurement = &protocol.Measurement{Value: value, Unit: r.Reading.Unit, Bound: target.Bound(value)}
		result.Output = oneOfSeveral(r, r.Values)
		if r.passes() && !target.Meets(value, value) {
			result.State = protocol.StateFail
		}
		if target.Relative && value == 0 && target.Gain(target.Number, 100) > 0 {
			result.State, result.Measurement = protocol.StateCantRun, nil
			result.Cause = "its baseline is 0, and so is any share of that: give the target as a number"
		}
	}
	if target.Relative && r.Result.State == protocol.StateFail {
		result.State, result.Measurement = protocol.StateCantRun, nil
		result.Cause = "a relative target needs a baseline, but " + r.how()
	}
	return result, nil
}

// oneOfSeveral returns a run's output, with the reason if the number in it is not the measure's value.
func oneOfSeveral(r *run, values []float64) string {
	if len(values) < 2 || goal.Median(values) == r.Reading.Value {
		return r.Result.Output
	}
	return fmt.Sprintf("[One run of %d. The value is their median.]\n%s", len(values), r.Result.Output)
}

func (v *Verifier) readTwice(ctx context.Context, tree string, c check) (*run, error) {
	first, err := v.read(ctx, tree, c)
	if err != nil || first.Reading == nil {
		return first, err
	}
	c.before = first
	second, err := v.read(ctx, tree, c)
	if err != nil || second.Reading == nil {
		return second, err
	}
	first.Values = []float64{first.Reading.Value, second.Reading.Value}
	return first, nil
}

// A measured criterion has its result, and what is needed to prove it.
type measured struct {
	protocol.CriterionSpec
	// before is its baseline, last its latest run on the new code, and old that on the old code, if any.
	before, last, old *run
	samples           goal.Samples
	result            protocol.CheckResult
}

func (p *pass) measureAll(ctx context.Context) {
	for _, criterion := range p.req.measures() {
		m := p.measure(ctx, criterion)
		p.measured = append(p.measured, m)
		// With no suite to protect them, the tests that a measure runs are replayed through the measure.
		if len(p.v.loadedSuite(p.req)) == 0 && m.last.passes() && m.last.ranTests() && p.verdict[m.Measure] == nil {
			p.verdict[m.Measure] = m.last
		}
	}
}

// measure gives a criterion its result on the frozen tree, less the edits that change how it is measured.
func (p *pass) measure(ctx context.Context, criterion protocol.CriterionSpec) *measured {
	target, err := goal.ParseTarget(criterion.Target)
	p.fail(err)
	c := p.v.measureOf(p.req, criterion.Measure)
	m := &measured{CriterionSpec: criterion, before: c.before, samples: goal.Samples{Target: target}}
	if c.before != nil {
		m.samples.Baseline = c.before.Values
	}
	fair := p.change.Fairly(c.texts(), p.change.allows)
	newTree := p.mix(p.tree, fair.New)
	p.sample(ctx, m, c, newTree, p.mix(p.change.old, fair.Old))

	m.result = m.last.Result
	if m.result.Tree = p.tree; m.last.Reading == nil {
		if len(fair.Without) > 0 {
			m.result.Cause += "; it was run without the edits to " + list(fair.Without)
		}
		return m
	}
	if why := m.whyForged(p.change); why != "" {
		m.result.State, m.result.Cause = protocol.StateFail, why
		return m
	}
	m.result.Measurement, m.result.Output = m.samples.Measurement(), oneOfSeveral(m.last, m.samples.New)
	m.result.Measurement.Unit, m.result.Measurement.Without = m.last.Reading.Unit, bounded(fair.Without)
	if shortfall := m.samples.Shortfall(); shortfall != "" {
		if m.result.State = protocol.StateFail; shortfall != goal.ShortOfTarget {
			m.result.Cause = cmp.Or(m.result.Cause, shortfall)
		}
	}
	p.discount(ctx, m, c, newTree, fair.Shortcut)
	p.doubtRepeated(ctx, m, c, newTree)
	return m
}

// sample measures the new tree and then both in turns, as often as goal.Samples asks. It stops at a
// run on the new code that does not pass.
func (p *pass) sample(ctx context.Context, m *measured, c check, newTree, oldTree string) {
	s := &m.samples
	readNew := func() {
		if m.last = p.read(ctx, newTree, c); m.last.Reading == nil {
			return
		}
		if s.New, s.Spent = append(s.New, m.last.Reading.Value), s.Spent+m.last.took(); c.before == nil || c.before.Reading == nil {
			c.before = m.last // it sets the unit
		}
	}
	if s.Varies() {
		p.awaitBaseline(ctx) // it would slow some runs and not others
	}
	p.doing("Measuring: %s", c.command)
	readNew()
	for m.last.passes() && (p.req.Halt == nil || p.req.Halt.Err() == nil) {
		switch {
		case len(s.Old) < len(s.New) && (s.Again() || m.old != nil) && (m.old == nil || m.old.Reading != nil):
			p.doing("Measuring the old and the new code in turns: %s", c.command)
			if m.old = p.read(ctx, oldTree, c); m.old.Reading != nil {
				s.Old = append(s.Old, m.old.Reading.Value)
			}
		case s.Again():
			readNew()
		default:
			return
		}
	}
}

func (p *pass) read(ctx context.Context, tree string, c check) *run {
	return p.alone(ctx, func() (*run, error) { return p.v.read(ctx, tree, c) })
}

// improved reports whether the value is better than the old code's beyond the noise, or the first that there is.
func (m *measured) improved() bool {
	now := m.result.Measurement
	if now == nil || len(m.samples.Baseline) == 0 {
		return now != nil
	}
	return m.samples.Target.Gain(now.Value, cmp.Or(now.Old, goal.Median(m.samples.Baseline))) > now.Noise
}

// caused reports whether the old code really misses the target today.
func (m *measured) caused() bool {
	return m.old != nil && (m.old.fails() || m.old.passes() && !m.samples.OldMeets())
}

// checkNewBest sees whether a tree that improves a measure, but does not meet the goal yet, has broken anything.
func (p *pass) checkNewBest(ctx context.Context) {
	for _, command := range p.commands {
		if before, now := p.checkOf(command).before, p.verdict[command]; before != nil {
			if fresh, _ := failures(before, now); len(fresh) > 0 || before.passes() && !now.passes() {
				return
			}
		}
	}
	p.compareSuite(ctx)
	p.addChanges(p.change.tamperings(), p.change.describe(p.replay(ctx)))
	p.evidence.Guarded = true
}
