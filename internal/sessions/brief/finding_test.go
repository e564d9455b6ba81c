package brief

import "testing"

func TestAFindingKeepsItsQuotationsAsCode(t *testing.T) {
	for text, want := range map[string]string{
		"had `a[0] < 1` in <b>": "had `a[0] < 1` in \\<b>",
		"odd ` <b>":             "odd \\` \\<b>",
		"`a``<b>`":              "\\`a\\`\\`\\<b>\\`",
	} {
		if got := finding(text); got != want {
			t.Errorf("finding(%q) = %q, want %q", text, got, want)
		}
	}
}
