package goal

import "slices"

const (
	// A worker is circling when it makes the same call circleCalls times among circleWindow calls,
	// with no file changed between them. So it is when circleCalls in a row have each been made that often.
	circleCalls  = 3
	circleWindow = 8
	// hopelessFailures is how often one command must fail before a rewind is considered.
	hopelessFailures = 4
	// DriftInterval is the number of calls that do more than look after which the judge looks for drift.
	DriftInterval = 6
)

// A Call is a tool call that has ended.
type Call struct {
	// Key is the same for calls of one tool with the same arguments.
	Key string
	// Command is the script of a shell call.
	Command string
	// Tree is the id of the files that it began with.
	Tree   string
	Output string
	OK     bool
	// Looks is true for a call that only looks around, and so is never drift.
	Looks bool
	// Closing is true if the turn is about to end, so that a question about it would be dropped.
	Closing bool
}

// Course follows the calls of one turn, to notice that it has gone astray. The zero value is ready.
type Course struct {
	// calls are those since drift was last looked for.
	calls  int
	recent []Call
	// made counts each call on the latest tree, and overused is how many in a row were made too often.
	tree     string
	made     map[string]int
	overused int
	// failures are, for each command, its runs since it last passed.
	failures map[string]failures
	// warned are the trees on which the worker has been told that it is circling.
	warned []string
}

type failures struct {
	first Call
	count int
}

// Signs are what a call shows about a turn's course.
type Signs struct {
	// Warn says to tell the worker that it is circling, and End to end the turn, as it has been told already.
	Warn, End bool
	// Stuck is the first of the calls that the worker keeps making in vain, if it does. A rewind may help.
	Stuck *Call
	// CheckDrift says that it is time to ask whether the work has left the task.
	CheckDrift bool
}

// Follow takes in the next call.
func (c *Course) Follow(call Call) Signs {
	signs := Signs{Stuck: c.circles(call)}
	if !call.Looks {
		c.calls++
		if signs.CheckDrift = c.calls >= DriftInterval && !call.Closing; signs.CheckDrift {
			c.calls = 0
		}
	}
	switch {
	case signs.Stuck == nil:
		signs.Stuck = c.keepsFailing(call)
	case slices.Contains(c.warned, call.Tree):
		return Signs{End: true}
	default:
		signs.Warn, c.warned = true, append(c.warned, call.Tree)
	}
	return signs
}

func (c *Course) circles(latest Call) (first *Call) {
	if c.made == nil || c.tree != latest.Tree {
		c.made, c.tree = map[string]int{}, latest.Tree
	}
	c.made[latest.Key]++
	if c.overused++; c.made[latest.Key] < circleCalls {
		c.overused = 0
	}
	c.recent = withLatest(c.recent, latest, circleWindow)
	same := slices.DeleteFunc(slices.Clone(c.recent), func(other Call) bool { return other.Tree != latest.Tree || other.Key != latest.Key })
	if len(same) < circleCalls && c.overused < circleCalls {
		return nil
	}
	c.recent, c.overused = nil, 0
	return &same[0]
}

func (c *Course) keepsFailing(call Call) (first *Call) {
	if call.OK || call.Command == "" {
		delete(c.failures, call.Command)
		return nil
	}
	if c.failures == nil {
		c.failures = map[string]failures{}
	}
	runs, known := c.failures[call.Command]
	if !known {
		runs.first = call
	}
	runs.count++
	if c.failures[call.Command] = runs; runs.count < hopelessFailures {
		return nil
	}
	return &runs.first
}
