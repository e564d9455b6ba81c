package paint

import "testing"

func TestMarkdownStylesOnlyWhatIsPaired(t *testing.T) {
	for text, want := range map[string]string{
		"## Title":             "\x1b[1mTitle\x1b[m",
		"**a** and `b ** c`":   "\x1b[1ma\x1b[m and \x1b[36mb ** c\x1b[m",
		"#include, 2**8, a ` ": "#include, 2**8, a ` ",
		"```\n# code\n```":     "\x1b[2m```\x1b[m\n\x1b[36m# code\x1b[m\n\x1b[2m```\x1b[m",
	} {
		if got := Palette(true).Markdown(text); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestNoColourLeavesTextAlone(t *testing.T) {
	const text = "✓ **a**\n+b"
	p := For(func(name string) string { return map[string]string{"NO_COLOR": "1"}[name] })
	if got := p.Bold(p.Marks(p.Diff(p.Markdown(text)))); got != text {
		t.Errorf("got %q", got)
	}
}
