package verify

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"goalpost/internal/text/lazy"
)

// A reading is the number that a measure printed.
type reading struct {
	Value float64 `json:"value"`
	// Unit is empty unless it is in the table of units.
	Unit string `json:"unit,omitempty"`
}

// A unit is a multiple of seconds, of bytes, or of itself.
type unit struct {
	of   string
	size float64
}

// unitOf knows the units between which tools switch as a value grows or shrinks.
func unitOf(name string) (u unit, known bool) {
	for _, row := range []struct {
		names string
		unit
	}{
		{"%", unit{"%", 1}},
		{"ns nsec ns/op", unit{"s", 1e-9}}, {"us µs μs usec", unit{"s", 1e-6}}, {"ms msec", unit{"s", 1e-3}},
		{"s sec secs second seconds", unit{"s", 1}}, {"min", unit{"s", 60}},
		{"B bytes", unit{"B", 1}}, {"kB KB", unit{"B", 1e3}}, {"MB", unit{"B", 1e6}}, {"GB", unit{"B", 1e9}},
		{"k K KiB", unit{"B", 1 << 10}}, {"M MiB", unit{"B", 1 << 20}}, {"G GiB", unit{"B", 1 << 30}},
	} {
		if slices.Contains(strings.Fields(row.names), name) {
			return row.unit, true
		}
	}
	return unit{}, false
}

var (
	wordBreak  = lazy.Regexp(`[\s=:;|()\[\]{}"']+`)
	numberWord = lazy.Regexp(`^([-+]?(?:(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?)([\pL%/]*)$`)
	// unreadable matches what stands where a number should, so that an earlier one must not be taken for it.
	unreadable = lazy.Match(`(?i)^[-+]?((nan|inf|infinity|null|none|undefined|n/a)%?$|\d+(,\d|m\d|/\d))`)
)

// readNumber returns a line's number, or nil. Of several it is the last, if its unit sets it apart as in "TOTAL 120 6 95%".
func readNumber(line string) *reading {
	numbers := numbersIn(line)
	if len(numbers) == 0 {
		return nil
	}
	last, _ := unitOf(numbers[0].Unit)
	if slices.ContainsFunc(numbers[1:], func(other reading) bool {
		u, _ := unitOf(other.Unit)
		return last.of == "" || u.of == last.of
	}) {
		return nil
	}
	return &numbers[0]
}

// numbersIn returns the numbers that stand by themselves or with a unit, last first, as far as they can be read.
func numbersIn(line string) (numbers []reading) {
	next := ""
	for _, word := range slices.Backward(wordBreak().Split(line, -1)) {
		word = strings.TrimRight(word, ".,")
		if match := numberWord().FindStringSubmatch(word); match != nil {
			value, err := strconv.ParseFloat(strings.ReplaceAll(match[1], ",", ""), 64)
			if err != nil || math.Abs(value) > 1e100 {
				return numbers
			}
			if match[2] != "" {
				next = match[2]
			}
			if _, known := unitOf(next); !known {
				next = ""
			}
			numbers = append(numbers, reading{value, next})
		} else if unreadable(word) {
			return numbers
		}
		next = word
	}
	return numbers
}

var digits = lazy.Regexp(`\s*\d[\d.,]*([eE][-+]?\d+)?\s*`)

// displaced reports whether the kind of line that an output used to end on, and had only there, now has others after it.
func displaced(before, now string) bool {
	forms := func(output string) []string {
		lines := strings.Split(strings.TrimSpace(output), "\n")
		for i, line := range lines {
			lines[i] = digits().ReplaceAllString(strings.TrimSpace(line), "0")
		}
		return lines
	}
	was, is := forms(before), forms(now)
	last := was[len(was)-1]
	return !slices.Contains(was[:len(was)-1], last) && slices.Contains(is[:len(is)-1], last)
}

// in returns the value in another unit, if the two can be compared.
func (r reading) in(name string) (value float64, ok bool) {
	from, _ := unitOf(r.Unit)
	to, _ := unitOf(name)
	if r.Unit == name || r.Value == 0 {
		return r.Value, true
	}
	if from.of != to.of {
		return 0, false
	}
	return r.Value * from.size / to.size, true
}
