package describe

import (
	"cmp"
	"fmt"
	"strings"

	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// Runs returns a table of background runs.
func Runs(runs []protocol.Run) string {
	text := table(runs, "No background runs in this project.", "ID\tSTATE\tGOAL\tPASSING\tOBJECTIVE", func(run protocol.Run) []string {
		objective := run.Goal.Objective
		if run.Job != "" {
			objective = "[" + run.Job + "] " + objective
		}
		return []string{run.ID, string(run.State), State(&run.Goal), passing(&run.Goal), cell(objective)}
	})
	for _, run := range runs {
		if text += uncheckedNotes(run.Goal); run.Problem != "" {
			text += "\n⚠ " + run.Problem
		} else if run.State == protocol.RunQueued && run.Goal.Reason != nil {
			text += "\n" + run.ID + ": " + plaintext.Line(run.Goal.Reason.Text, 400)
		}
	}
	return text
}

// InBackground returns the answer to starting or resuming a run. Its last line is the run's id.
func InBackground(goal *protocol.Goal) string {
	return fmt.Sprintf("Running in the background. Follow it with `goalpost attach %s`.\n%[1]s", goal.ID)
}

// Applied returns what applying a run changed in the checkout.
func Applied(applied protocol.Applied) string {
	var p page
	files := make([]string, len(applied.Files))
	for i, file := range applied.Files {
		files[i] = string(file.Kind) + " " + file.Path
	}
	if applied.Already {
		p.line("Run %s is applied already, so nothing changed.", applied.Run.ID)
	} else {
		p.line("Applied run %s: %s changed.", applied.Run.ID, Count(len(files), "file"))
	}
	if unchecked := Unchecked(&applied.Run.Goal); unchecked != "" {
		p.line("⚠ %s\n%s", applied.Run.Goal.Label, unchecked)
	}
	if applied.SessionID != "" {
		p.line("To undo it: goalpost rewind 1 --session %s", applied.SessionID)
	}
	p.list("Files", files)
	for _, note := range applied.Notes {
		p.line("⚠ %s", note)
	}
	if applied.Merged != nil {
		p.line("%s", Merged(applied.Merged))
	}
	return p.text()
}

// Jobs returns a table of scheduled jobs.
func Jobs(jobs []protocol.Job) string {
	const none = "No jobs. Add a [[job]] table to the configuration."
	return table(jobs, none, "NAME\tSCHEDULE\tNEXT\tLAST\tLAST RUN\tOBJECTIVE", func(job protocol.Job) []string {
		last := "-"
		if job.Last != nil {
			last = when(*job.Last)
		}
		return []string{oneLine(job.Name), oneLine(job.Schedule), when(job.Next), last, cmp.Or(job.LastRunID, "-"), cell(job.Objective)}
	})
}

// Setup returns what is set up and what is missing, one finding a paragraph.
func Setup(setup protocol.Setup) string {
	marks := map[protocol.Health]string{protocol.HealthOK: "✓", protocol.HealthWarning: "⚠", protocol.HealthMissing: "✗"}
	var p page
	for _, finding := range setup.Findings {
		p.line("%s %s: %s", marks[finding.Health], finding.Name, strings.TrimLeft(Indent(finding.Text, "    "), " "))
	}
	return p.text()
}
