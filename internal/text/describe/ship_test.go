package describe

import (
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/protocol"
)

func TestAPatchIsShownWithoutBinaryDataAndHidesNothing(t *testing.T) {
	patch := "diff --git a/i b/i\nGIT binary patch\nliteral 3\nKcmZ\n\ndiff --git a/a b/a\n+x\x1b]0;evil()\a\r\n"
	expect.Equal(t, Diff(protocol.Diff{Patch: []byte(patch), Notes: []string{"Left out: b."}}),
		"diff --git a/i b/i\nGIT binary patch\ndiff --git a/a b/a\n+x\uFFFD]0;evil()\uFFFD\n⚠ Left out: b.")
}

func TestAVerdictIsASentence(t *testing.T) {
	expect.Equal(t, Verdict(protocol.Verdict{Decision: "goal.met", Answer: "continue", Reason: "No docs."}),
		"The judge, a model, finds work left to do: No docs.")
}

func TestWithoutGhAPullRequestSaysWhyAndHowToGoOn(t *testing.T) {
	expect.Holds(t, PullRequest(protocol.PullRequest{URL: "https://host/compare", ReportPath: "/g/report.md"}),
		"`gh` is not installed", "https://host/compare", "Report: /g/report.md")
	expect.Lacks(t, PullRequest(protocol.PullRequest{Problem: "gh is not logged in"}), "not installed")
}
