package goal_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"goalpost/internal/dev/expect"
	"goalpost/internal/goal"
)

// The transcript has a line for each case, and below it, indented, what the rules make of it.
func TestFlakiness(t *testing.T) {
	data, err := os.ReadFile("../../testdata/scenarios/repeats/flaky.txt")
	if err != nil {
		t.Fatal(err)
	}
	field := regexp.MustCompile(`(\w+)(?:="([^"]*)")?`)
	var got strings.Builder
	for line := range strings.Lines(string(data)) {
		if !strings.HasPrefix(line, "  ") {
			got.WriteString(line)
		}
		words := map[string][]string{}
		for _, match := range field.FindAllStringSubmatch(line, -1) {
			words[match[1]] = append([]string{}, strings.Fields(match[2])...)
		}
		switch {
		case strings.HasPrefix(line, "> repeat "):
			got.WriteString(repeat(words))
		case strings.HasPrefix(line, "> suite "):
			passed := func(test string) bool { return slices.Contains(words["passed"], test) }
			lasting, flaky := goal.SortNewFailures(words["first"], words["second"], passed)
			fmt.Fprintf(&got, "  new failures %v, flaky %v\n", lasting, flaky)
		}
	}
	expect.Equal(t, got.String(), string(data))
}

// repeat plays a check whose runs end as listed, the last outcome over and over.
func repeat(words map[string][]string) string {
	c := goal.Confirmation{PassedBefore: words["guard"] != nil, KnownFlaky: words["known_flaky"] != nil, SameFiles: words["saved"] == nil}
	took, _ := time.ParseDuration(words["each"][0])
	runs := 0
	for outcomes := words["runs"]; c.Again(); runs++ {
		c = c.After(outcomes[min(runs, len(outcomes)-1)] == "pass", took)
	}
	return fmt.Sprintf("  repeats %d, flaky %v\n", runs, c.Flaky())
}
