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
	if len(runs) == 0 {
		return "No background runs in this project."
	}
	rows := []string{"ID\tSTATE\tGOAL\tPASSING\tOBJECTIVE"}
	for _, run := range runs {
		objective := run.Goal.Objective
		if run.Job != "" {
			objective = "[" + run.Job + "] " + objective
		}
		rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%s\t%s",
			run.ID, run.State, State(&run.Goal), passing(&run.Goal), plaintext.Line(objective, cellLimit)))
	}
	text := table(rows)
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
	if len(jobs) == 0 {
		return "No jobs. Add a [[job]] table to the configuration."
	}
	rows := []string{"NAME\tSCHEDULE\tNEXT\tLAST\tLAST RUN\tOBJECTIVE"}
	for _, job := range jobs {
		last := "-"
		if job.Last != nil {
			last = when(*job.Last)
		}
		rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%s\t%s\t%s", oneLine(job.Name), oneLine(job.Schedule),
			when(job.Next), last, cmp.Or(job.LastRunID, "-"), plaintext.Line(job.Objective, cellLimit)))
	}
	return table(rows)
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
