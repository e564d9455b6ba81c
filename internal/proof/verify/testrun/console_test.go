package testrun

import (
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
)

func TestDiagnosticsAreCountedInTheFormOfEachLinter(t *testing.T) {
	for output, want := range map[string]int{
		"a.py:1:8: F401 unused\na.py:1:12: F401 unused\nFound 2 errors.":            2,
		"F401 unused\n --> src/a.py:1:8\n  |\n1 | import os":                        1,
		"/p/a.js\n  1:7  error  unused  no-unused-vars\n  2:1  warning  x\n\n✖ 2":   2,
		"a.ts(1,5): error TS2304: Cannot find name\n[WARN] src/A.java:[3,9] unused": 2,
		"In run.sh line 3:\necho $a":                                                1,
		"12:30:01 listening on 127.0.0.1:8080 and http://example.com:80 now":        0,
		strings.Repeat("a.go:1:1: unused\n", 80):                                    80,
	} {
		run, err := Record(Options{Root: t.TempDir(), TempDir: t.TempDir()})
		if err != nil {
			t.Fatal(err)
		}
		_, _ = run.Write([]byte(output + "\nlast 5\n\n"))
		report := run.Finish()
		expect.Equal(t, []any{output, report.Diagnostics, report.LastLine}, []any{output, want, "last 5"})
	}
}
