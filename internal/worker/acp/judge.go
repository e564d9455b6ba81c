package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"goalpost/internal/guard/permit"
	"goalpost/internal/worker"
	"goalpost/protocol"
)

// judgeFolder, under GOALPOST_HOME, is empty and out of every command's reach. In the project, a
// session would take instructions from files that the worker can write.
const judgeFolder = "judge"

const judgeNote = "Use no tool: each call is refused, and all the evidence is above."

// Judge has an agent answer questions. Each gets a new process and session, which know nothing of
// the worker's, may change nothing and are offered none of Goalpost's tools.
type Judge struct {
	options Options
	// patience is how long the agent may be silent.
	patience time.Duration
}

// NewJudge returns a judge that gives up on an agent that has sent nothing for patience, unless that is 0.
// Of the options it does not use Memory and Branch.
func NewJudge(options Options, patience time.Duration) *Judge {
	return &Judge{options: options, patience: cmp.Or(patience, defaultPatience)}
}

// Answer returns the agent's reply to a question, and books what it cost.
func (j *Judge) Answer(ctx context.Context, meter worker.Meter, question string) (string, error) {
	e, err := newExternal(j.options)
	if err != nil {
		return "", err
	}
	e.Root, e.Memory, e.patience = filepath.Join(e.Config.Home, judgeFolder), noMemory{}, j.patience
	// Some agents take settings from a .env where they start. A command of the user's own may need the project's files.
	if len(e.Config.Agents[e.Name].Command) == 0 {
		e.startIn = e.Root
	}
	if err := os.MkdirAll(e.Root, 0o700); err != nil {
		return "", err
	}
	defer e.disconnect()
	ctx, cancel := context.WithTimeout(ctx, defaultPatience)
	defer cancel()
	reply, err := e.run(ctx, worker.Turn{Input: question + "\n\n" + judgeNote, Halt: ctx, Host: judgeHost{meter: meter}})
	if err != nil {
		return "", errors.New(e.Shell.Redact(fmt.Sprintf("the agent %s gave no answer: %v", e.Name, err)))
	}
	return reply, nil
}

func (e *external) isJudge() bool { return e.tools == nil }

// judgeHost shows nothing and permits nothing. Only Goalpost's tools call the rest of worker.Host.
type judgeHost struct {
	worker.Host
	meter worker.Meter
}

func (h judgeHost) Admit() bool                { return h.meter.Admit() }
func (h judgeHost) Spent(usage protocol.Usage) { h.meter.Spent(usage) }
func (judgeHost) NewItemID() string            { return "unseen" }
func (judgeHost) Show(protocol.Item)           {}
func (judgeHost) Stream(_, _ string)           {}
func (judgeHost) Acted(worker.Action)          {}
func (judgeHost) Steering() string             { return "" }

func (judgeHost) Arrived() <-chan struct{}                  { return nil }
func (judgeHost) Messages() (string, []protocol.Attachment) { return "", nil }

func (judgeHost) Changing(context.Context) (func(), error) { return func() {}, nil }

func (judgeHost) Authorize(context.Context, permit.Request) error { return worker.ErrRefused }

// noMemory is for a session that is never continued.
type noMemory struct{ worker.Memory }

func (noMemory) Load() ([]json.RawMessage, error) { return nil, nil }
func (noMemory) Reset(any) error                  { return nil }
