package protocol

import "time"

// RunState is where a background run stands.
type RunState string

// A run needs input while an approval, a question or a permission waits for the user.
const (
	RunQueued     RunState = "queued"
	RunRunning    RunState = "running"
	RunNeedsInput RunState = "needs-input"
	RunPaused     RunState = "paused"
	RunComplete   RunState = "complete"
	RunApplied    RunState = "applied"
)

// Run is a goal that works in the background, in a worktree of its own.
type Run struct {
	// ID is also the goal's id.
	ID       string   `json:"id"`
	State    RunState `json:"state"`
	Branch   string   `json:"branch"`
	Worktree string   `json:"worktree"`
	// After is the run whose result this one starts from, if any.
	After string `json:"after,omitempty"`
	// Job names the scheduled job that started the run, if one did.
	Job  string `json:"job,omitempty"`
	Goal Goal   `json:"goal"`
	// Problem says what is wrong with the run and what to do, if its record is damaged or an apply was cut short.
	Problem string `json:"problem,omitempty"`
}

// Job is a scheduled goal.
type Job struct {
	Name      string     `json:"name"`
	Objective string     `json:"objective"`
	Schedule  string     `json:"schedule"`
	Next      time.Time  `json:"next"`
	Last      *time.Time `json:"last,omitempty"`
	LastRunID string     `json:"lastRunId,omitempty"`
}

// Health says whether one part of the set-up is in order.
type Health string

// "missing" stops goals from running; a warning does not.
const (
	HealthOK      Health = "ok"
	HealthWarning Health = "warning"
	HealthMissing Health = "missing"
)

// Finding is one line of `goalpost doctor`.
type Finding struct {
	Name   string `json:"name"`
	Health Health `json:"health"`
	Text   string `json:"text"`
}

// Setup is what is set up for a project and what is missing.
type Setup struct {
	Root string `json:"root"`
	// Worker is the model or agent that a goal would use. It is empty when none is set up.
	Worker string `json:"worker"`
	// Agents are the external agents that are configured or found on PATH.
	Agents   []string  `json:"agents"`
	Findings []Finding `json:"findings"`
}

// ModelInfo is a model that can be chosen.
type ModelInfo struct {
	// ID is the value for GOALPOST_MODEL, such as "anthropic/NAME".
	ID      string `json:"id"`
	Name    string `json:"name"`
	Default bool   `json:"default,omitzero"`
}
