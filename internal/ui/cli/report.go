package cli

import (
	"fmt"
	"strings"

	"goalpost/internal/text/markdown"
	"goalpost/internal/ui/paint"
)

// showReport prints a report: all its Markdown to a file or a pipe, and its open part as text to a terminal.
func (a *app) showReport(value any, report string) error {
	if a.json || !isTerminal(a.Stdout) {
		return a.show(value, strings.TrimSpace(report))
	}
	palette := paint.For(a.Getenv)
	shown, folded := markdown.Unfold(report)
	if fmt.Fprintln(a.out, palette.Marks(palette.Report(shown))); folded != "" {
		fmt.Fprintln(a.out, palette.Dim("\nFor the whole report as Markdown, with each check's output, add `| less` or `> FILE`."))
	}
	return nil
}
