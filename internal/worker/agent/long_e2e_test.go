//go:build e2e

package agent

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/modeltest"
)

func TestAGoalOf2000StepsInASmallWindow(t *testing.T) {
	const (
		count     = 2000
		objective = "Read «every» page, then write done.txt.\n  Never touch api.go."
		check     = "test -f done.txt"
	)
	var script []modeltest.Step
	for i := range count {
		script = append(script, modeltest.Tool("read", modeltest.Args{"path": "book", "offset": i + 1, "limit": 20}))
	}
	p := e2e.New(t, modeltest.Script{ContextWindow: 8000, Steps: append(script, modeltest.Write("done.txt", ""), modeltest.Text("Done."))})
	p.Configure(fmt.Sprintf("[models.%q]\ncontext_window = 8000", "openai/"+modeltest.Model))
	p.Write("book", strings.Repeat("a line of the book\n", count+20))
	p.Env = append(p.Env, "GOALPOST_JUDGE_MODEL=off")
	p.Run("goal", objective, "--check", check, "--max-iterations", "0", "--max-stale-iterations", "0").Expect(0, "Complete (verified)")

	var stepTimes []time.Duration
	requests := p.Model.Requests()
	for i, request := range requests {
		if !request.Contains(objective) || !request.Contains(check) || request.Refused != "" {
			t.Fatalf("request %d lacks the goal, or was refused (%s):\n%s", i, request.Refused, request.Text())
		}
		if i == 0 || request.Side() || requests[i-1].Side() {
			continue
		}
		if !request.Extends(requests[i-1]) {
			t.Fatalf("request %d does not extend the one before it", i)
		}
		stepTimes = append(stepTimes, request.Arrived.Sub(requests[i-1].Finished))
	}
	compactions := len(p.Model.SideRequests())
	if compactions < 20 || len(requests[0].Raw) > 7900 {
		t.Errorf("%d compactions, and a first request of %d bytes", compactions, len(requests[0].Raw))
	}
	median := func(times []time.Duration) time.Duration { return slices.Sorted(slices.Values(times))[len(times)/2] }
	t.Logf("first request %d bytes; %d compactions; median step %v in the first 200, %v in the last",
		len(requests[0].Raw), compactions, median(stepTimes[:200]), median(stepTimes[len(stepTimes)-200:]))
}
