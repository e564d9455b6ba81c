package agent

import (
	_ "embed"
	"errors"

	"goalpost/internal/text/plaintext"
	"goalpost/internal/worker"
	"goalpost/internal/worker/tool"
)

var (
	//go:embed prompts/system.txt
	systemPrompt string
	//go:embed prompts/task.txt
	taskPrompt string
)

// newHead gathers the system prompt and the tools for a new context. What changes least comes first,
// for the providers' caches. What cannot be had is left out, with a warning.
func (l *loop) newHead() (*head, error) {
	tools, unusable := l.Tools.Definitions(l.Halt, l.delegated)
	if l.Halt.Err() != nil {
		// A list that was cut short must not become the context's.
		return nil, worker.ErrHalted
	}
	system := systemPrompt
	if l.delegated {
		system += "\n" + taskPrompt
	}
	instructions, unread := l.standingInstructions()
	skills, unlisted := l.skills()
	if err := errors.Join(unusable, unread, unlisted); err != nil && !l.delegated {
		l.warn(err.Error())
	}
	// The surroundings quote no file, so the first request need not wait for the project's secret files to be found.
	surroundings := l.Tools.Secrets().RedactTyped(l.surroundings())
	system += "\n" + plaintext.Paragraphs(l.redact(plaintext.Paragraphs(instructions, skills, l.Tools.Instructions())), surroundings)
	return &head{Version: recordVersion, System: system, Tools: tool.ForModel(l.Model.Name(), tools)}, nil
}
