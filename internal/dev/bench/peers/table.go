package main

import (
	"fmt"
	"strings"
	"time"

	"goalpost/internal/dev/bench/rig"
)

// The figures, by their names in the table.
const (
	firstAnswer  = "start to first answer"
	firstRequest = "goal start to first model request"
	firstEdit    = "first edit in a project never seen before"
	shellStep    = "shell step"
	editStep     = "edit step"
	lateStep     = "shell step near step 200"
	betweenTurns = "between turns"
	idleMemory   = "memory, idle"
	lateMemory   = "memory after 200 steps"
	firstBytes   = "first request"
	turnBytes    = "added by a further turn"
)

// samples are one contender's, by figure, in nanoseconds or bytes.
type samples map[string][]int64

func (s samples) add(figure string, value int64) { s[figure] = append(s[figure], value) }

func (s samples) time(figure string, times ...time.Duration) {
	for _, took := range times {
		s.add(figure, int64(took))
	}
}

func millis(nanoseconds int64) string { return rig.Millis(time.Duration(nanoseconds)) }
func bytes(count int64) string        { return fmt.Sprint(count, " B") }

// rows give each figure's targets: how many times Goalpost's figure the peer's should be, or 0.
var rows = []struct {
	figure    string
	format    func(int64) string
	codex, pi float64
}{
	{firstAnswer, millis, 5, 0},
	{firstRequest, millis, 5, 2},
	{firstEdit, millis, 0, 0},
	{shellStep, millis, 10, 2},
	{editStep, millis, 10, 2},
	{lateStep, millis, 0, 0},
	{betweenTurns, millis, 2, 0},
	{idleMemory, rig.Megabytes, 4, 0},
	{lateMemory, rig.Megabytes, 3, 0},
	{firstBytes, bytes, 5, 0},
	{turnBytes, bytes, 10, 0},
}

func printTable(files int, results map[string]samples) {
	rig.Header(fmt.Sprint(files, " files"), "Goalpost", "Codex "+codexVersion, "Ratio (target)", "pi "+piVersion, "Ratio (target)", "Met")
	for _, row := range rows {
		ours := results["goalpost"][row.figure]
		if len(ours) == 0 {
			continue
		}
		cells := []string{row.figure, row.format(rig.Median(ours))}
		var verdict string
		var missed []string
		for _, peer := range []struct {
			name   string
			target float64
		}{{"Codex", row.codex}, {"pi", row.pi}} {
			theirs := results[strings.ToLower(peer.name)][row.figure]
			if len(theirs) == 0 {
				cells = append(cells, "", "")
				continue
			}
			ratio := float64(rig.Median(theirs)) / float64(rig.Median(ours))
			text := fmt.Sprintf("%.2fx", ratio)
			if peer.target > 0 {
				text, verdict = fmt.Sprintf("%s (%gx)", text, peer.target), "yes"
			}
			if ratio < peer.target {
				missed = append(missed, peer.name)
			}
			cells = append(cells, row.format(rig.Median(theirs)), text)
		}
		if len(missed) > 0 {
			verdict = "**no**: " + strings.Join(missed, ", ")
		}
		rig.Row(append(cells, verdict)...)
	}
	fmt.Println()
}
