package agent

import (
	"cmp"
	"context"
	"fmt"

	"goalpost/internal/text/plaintext"
	"goalpost/internal/worker/tool"
)

// delegate runs a task worker in a context of its own, under the same host, limits and mode.
func (l *loop) delegate(ctx context.Context, prompt string) (tool.Result, error) {
	fresh := &history{inheritsMarks: l.history.inheritsMarks}
	task := &loop{Options: l.Options, Turn: l.Turn, history: fresh, delegated: true, requests: l.requests}
	task.Input, task.Attachments = prompt, nil
	// The user's constraints bind a task worker too.
	if recap := l.Host.Recap(); recap != "" {
		task.Input = plaintext.Paragraphs("For background, the main agent's goal and constraints:",
			plaintext.Tagged("background", "", recap), "Your job:", prompt)
	}
	findings, err := task.run(ctx)
	if err != nil {
		l.taskErr = err
		return tool.Result{}, fmt.Errorf("the task worker stopped early: %w. It may have changed files. Its last words: %s",
			err, cmp.Or(findings, "none"))
	}
	// Were the task to count as a success, it would hide from the turn that its last call failed.
	if task.lastFailed {
		findings = plaintext.Paragraphs(findings, "[The task worker's last tool call failed.]")
	}
	return tool.Result{Text: findings, Failed: task.lastFailed}, nil
}
