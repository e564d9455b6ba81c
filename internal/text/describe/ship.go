package describe

import (
	"cmp"
	"strings"

	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// patchLimit bounds, in bytes, a patch that is shown in a conversation.
const patchLimit = 200_000

// Diff returns a goal's own change for reading.
func Diff(diff protocol.Diff) string {
	var p page
	switch patch := string(diff.Patch); {
	case patch == "":
		p.line("The goal's change is empty.")
	case len(patch) > patchLimit:
		p.line("%s\n… `goalpost goal diff` prints the rest.", Patch(patch[:strings.LastIndexByte(patch[:patchLimit], '\n')+1]))
	default:
		p.line("%s", Patch(patch))
	}
	p.notes(diff.Notes)
	return p.text()
}

// Patch returns a patch for reading: with a mark for each control character, and without the data of binary files.
func Patch(patch string) string {
	var out strings.Builder
	binary := false
	for line := range strings.Lines(strings.ReplaceAll(patch, "\r\n", "\n")) {
		if binary = binary && !strings.HasPrefix(line, "diff --git "); !binary {
			out.WriteString(line)
		}
		binary = binary || line == "GIT binary patch\n"
	}
	return strings.TrimSuffix(plaintext.Reveal(out.String()), "\n")
}

// Commit returns what committing a goal's change did.
func Commit(c protocol.Commit) string {
	var p page
	where := cmp.Or(oneLine(c.Branch), "a detached HEAD")
	if len(c.Files) == 0 {
		p.line("The goal's change is already committed on %s.", where)
	} else {
		p.line("Committed %s on %s as %.10s: %s", Count(len(c.Files), "file"), where, c.ID, oneLine(c.Subject))
	}
	p.notes(c.Notes)
	return p.text()
}

func (p *page) notes(notes []string) {
	for _, note := range notes {
		p.line("⚠ %s", oneLine(note))
	}
}

// PullRequest returns what was pushed, and the pull request or how to open it. It leaves out the request's text.
func PullRequest(pr protocol.PullRequest) string {
	var p page
	p.line("%s", Commit(pr.Commit))
	p.line("Pushed it to %s.", oneLine(pr.Remote))
	switch {
	case pr.Opened:
		p.line("The pull request is %s", pr.URL)
		return p.text()
	case pr.Problem != "":
		p.line("✗ %s", oneLine(pr.Problem))
	default:
		p.line("No pull request was opened, because `gh` is not installed.")
	}
	if pr.URL != "" {
		p.line("Open the pull request here, with the report as its text: %s", pr.URL)
	} else {
		p.line("Open a pull request for that branch, with the report as its text.")
	}
	p.field("Report", pr.ReportPath)
	return p.text()
}
