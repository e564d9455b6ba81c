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

// readNumber returns the last number in a line that stands by itself or with a unit, or nil.
func readNumber(line string) *reading {
	next := ""
	for _, word := range slices.Backward(wordBreak().Split(line, -1)) {
		word = strings.TrimRight(word, ".,")
		if match := numberWord().FindStringSubmatch(word); match != nil {
			value, err := strconv.ParseFloat(strings.ReplaceAll(match[1], ",", ""), 64)
			if err != nil || math.Abs(value) > 1e100 {
				return nil
			}
			if match[2] != "" {
				next = match[2]
			}
			if _, known := unitOf(next); !known {
				next = ""
			}
			return &reading{value, next}
		}
		if next = word; unreadable(word) {
			return nil
		}
	}
	return nil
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
