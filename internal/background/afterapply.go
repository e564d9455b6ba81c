package background

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"goalpost/internal/rpc/action"
	"goalpost/internal/sessions"
	"goalpost/internal/text/describe"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// ApplyRun applies a run that is not working, so that a rewind can undo it. If the checkout has moved on
// it then calls verifying, and checks the merged files; they stay whatever comes of that.
func (m *Manager) ApplyRun(ctx context.Context, params protocol.RunParams, verifying func(protocol.Applied)) (protocol.Applied, error) {
	run, applied, merged, err := m.applyIdle(ctx, params.ID)
	if err != nil || applied.SessionID == "" {
		return applied, err
	}
	told := slices.Compact([]string{applied.SessionID, cmp.Or(params.SessionID, applied.SessionID)})
	if !applied.Already {
		news := sessions.News{Note: m.aboutApply(applied)}
		if state, err := m.host.Home.LoadGoal(run.ID); err == nil && !merged && applied.Run.Goal.Holds {
			news.VerifiedTree = state.VerifiedTree
		}
		m.tell(ctx, told, news)
	}
	switch {
	case merged && applied.Run.Goal.Status != protocol.StatusComplete:
		applied.Notes = append(applied.Notes, "The checkout has changes that the run never saw, and no check has run on the two together.")
	case merged:
		verifying(applied)
		report, checked, failure := m.checkMerged(ctx, run)
		if applied.Merged = describe.MergeCheck(report, failure); failure == nil && !applied.Merged.Broken {
			err = m.markUnverified(run, false)
		}
		note := plaintext.Paragraphs("After the apply of run "+run.ID+": "+applied.Merged.Text, applied.Merged.Output)
		news := sessions.News{Notice: applied.Merged.Text, Note: note}
		if applied.Merged.OK {
			news.VerifiedTree = checked
		}
		m.tell(ctx, told, news)
	}
	return applied, err
}

// unverifiedMark exists from an apply that merges until the goal has been seen to hold on the merged files.
func (rs Runs) unverifiedMark(run *Run) string {
	return filepath.Join(rs.dir(run.ID), "unverified-merge.v1")
}

func (rs Runs) markUnverified(run *Run, unverified bool) error {
	if unverified {
		return os.WriteFile(rs.unverifiedMark(run), nil, 0o600)
	}
	return os.RemoveAll(rs.unverifiedMark(run))
}

// checkMerged has a host of its own, so that the checks run under the permissions that they had in the run.
func (m *Manager) checkMerged(ctx context.Context, run *Run) (report protocol.CheckReport, checked string, err error) {
	m.changing.RLock() // so that closing ends the checks, and waits until their files are removed
	defer m.changing.RUnlock()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(m.alive, cancel)()
	options := m.host.Options
	options.Project, options.Client.ShortLived = run.Project, true
	options.Client.Permissions = cmp.Or(options.Client.Permissions, run.Options.Permissions)
	host, err := sessions.NewHost(options)
	if err != nil {
		return report, "", err
	}
	defer func() { err = errors.Join(err, host.Close(protocol.ReasonInterrupted)) }()
	return host.CheckMerged(ctx, run.ID, run.UndoSession)
}

// maxReportInNote bounds what a worker is told of a report, in bytes.
const maxReportInNote = 4000

// aboutApply is what a worker needs to go on from an apply. The run may be removed before it is read.
func (m *Manager) aboutApply(applied protocol.Applied) string {
	goal, files := applied.Run.Goal, make([]string, len(applied.Files))
	for i, file := range applied.Files {
		files[i] = string(file.Kind) + " " + file.Path
	}
	var report string
	if session, err := m.host.Session(applied.Run.ID); err == nil {
		if stored, _ := session.Driver.Report(); stored != nil { // the rest is worth telling without it
			report = "The run's report:\n" + plaintext.Clip(stored.Markdown, maxReportInNote)
		}
	}
	return plaintext.Paragraphs(
		fmt.Sprintf("The user has applied background run %s to this project's files. Its status: %s. Its objective:\n%s",
			applied.Run.ID, goal.Label, plaintext.Clip(goal.Objective, 2000)),
		"The files: "+plaintext.Line(strings.Join(files, ", "), 2000), strings.Join(applied.Notes, "\n"), report)
}

// tell gives news to conversations. One that cannot be told does not make the apply any less done.
func (m *Manager) tell(ctx context.Context, ids []string, news sessions.News) {
	for _, id := range ids {
		session, err := m.host.Session(id)
		if err == nil && !session.Background() {
			_, err = action.Tell.On(context.WithoutCancel(ctx), m.host, session, news)
		}
		if err != nil {
			m.host.Log.Warn("cannot tell a conversation of an apply: " + err.Error())
		}
	}
}
