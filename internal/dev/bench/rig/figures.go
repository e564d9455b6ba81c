// Package rig is what the benchmarks share: scratch projects, a model that costs next to nothing,
// a running Goalpost, and the handling of figures. It reads processes from /proc, so it needs Linux.
// What fails here ends the benchmark: see Main.
package rig

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Median returns the middle sample. There must be at least one.
func Median[T cmp.Ordered](samples []T) T {
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}

// Millis formats a time with no more digits than a benchmark can stand behind.
func Millis(d time.Duration) string {
	decimals := 0
	if d < time.Millisecond {
		decimals = 2
	} else if d < 100*time.Millisecond {
		decimals = 1
	}
	return fmt.Sprintf("%.*f ms", decimals, d.Seconds()*1000)
}

// Megabytes formats a size.
func Megabytes(bytes int64) string { return fmt.Sprintf("%.0f MB", float64(bytes)/1e6) }

// YesNo says whether a target is met.
func YesNo(met bool) string {
	if met {
		return "yes"
	}
	return "no"
}

// Row prints one row of a Markdown table.
func Row(cells ...string) { fmt.Printf("| %s |\n", strings.Join(cells, " | ")) }

// Header begins a Markdown table.
func Header(cells ...string) {
	Row(cells...)
	fmt.Println(strings.Repeat("|---", len(cells)) + "|")
}

// family returns a process and its living descendants.
func family(pid int) []int {
	pids := []int{pid}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid)) // the pattern is well formed
	for _, list := range lists {
		children, _ := os.ReadFile(list) // the thread may have ended
		for word := range strings.FieldsSeq(string(children)) {
			if child, err := strconv.Atoi(word); err == nil {
				pids = append(pids, family(child)...)
			}
		}
	}
	return pids
}

// memory returns, in bytes, a field of a file in /proc, or 0 if the process has ended.
func memory(file, field string) int64 {
	text, _ := os.ReadFile(file)
	_, line, _ := strings.Cut(string(text), "\n"+field+":")
	var kilobytes int64
	_, _ = fmt.Sscan(line, &kilobytes)
	return kilobytes << 10
}

// PeakMemory returns the most resident memory that this process has had, or 0 on another system.
func PeakMemory() int64 { return memory("/proc/self/status", "VmHWM") }
