package testrun

import (
	"io"
	"sync"
)

// A runner is what is known of one test runner.
type runner struct {
	// name is shown to people.
	name string
	// log is the extension of the log files that its hook writes, and read parses one.
	log  string
	read func(r *Report, log io.Reader)
	// prelude and collect are for a runner that leaves reports in the project.
	prelude func(run *Recording) string
	collect func(r *Report, run *Recording) bool
	// summary matches the lines that sum up a run, for runs that no hook saw. Its groups are
	// named as tally expects.
	summary string
}

var runners = sync.OnceValue(func() []runner {
	hooked := []runner{goTest(), pytest(), unittest(), nodeTest(), jest(), vitest(), mocha(), cargoTest(), maven(), gradle()}
	return append(hooked, reporters()...)
})
