// Package judge asks a model the few questions that rules cannot settle.
//
// A judge sees bounded evidence, never a transcript, and can only ever advise: what its answers
// lead to is decided by the goal's rules and the session.
package judge

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"goalpost/internal/model"
	"goalpost/internal/text/plaintext"
	"goalpost/internal/worker"
	"goalpost/protocol"
)

//go:embed prompts
var prompts embed.FS

// Agent is an external agent that answers a question in a session of its own. Its error names it.
type Agent interface {
	Answer(ctx context.Context, meter worker.Meter, question string) (string, error)
}

// Judge is an agent or a model, with perhaps a further model to ask when it gives no usable answer.
type Judge struct {
	// Agent, if set, is asked first.
	Agent  Agent
	Models []*model.Client
	// Timeout bounds each model's answer, not counting waits that its provider forces. Zero is no limit.
	Timeout time.Duration
	// Redact removes keys from the evidence.
	Redact func(string) string
}

// Ruling is a judge's answer. Every field but Verdict is empty unless the question asks for it.
type Ruling struct {
	protocol.Verdict
	Next   string   `json:"next"`
	Quotes []string `json:"quotes"`
	Lifted []int    `json:"lifted"`
	Probes []string `json:"probes"`
}

// Question is one decision with its evidence.
type Question struct {
	name     string
	answers  []string
	evidence []exhibit
}

// exhibit is one piece of evidence, cut to a number of bytes.
type exhibit struct {
	name, text string
	limit      int
}

// IsQuick reports whether there is a judge for the questions that come up during a turn. An agent is
// not: it takes seconds to start, and would spend a request of the user's plan on each. j may be nil.
func (j *Judge) IsQuick() bool { return j != nil && j.Agent == nil }

// Ask returns the first usable ruling. The agent and each model are asked in turn. On a question that decides a goal,
// the first whose reply was merely malformed is then asked once more. If none answers, the ruling's answer is
// protocol.NoAnswer and its reason says why.
func (j *Judge) Ask(ctx context.Context, meter worker.Meter, question Question) Ruling {
	type attempt struct {
		who string
		ask func(model.Request) (string, error)
	}
	var attempts []attempt
	if j.Agent != nil {
		attempts = append(attempts, attempt{"the agent", func(request model.Request) (string, error) {
			return j.Agent.Answer(ctx, meter, plaintext.Paragraphs(request.System, request.Messages[0].Text))
		}})
	}
	for _, client := range j.Models {
		attempts = append(attempts, attempt{client.Name(), func(request model.Request) (string, error) {
			return j.askModel(ctx, meter, client, request)
		}})
	}
	request, mayRepeat := question.request(j.Redact), question.name == "diff.review" || question.name == "goal.met"
	var causes []string
	for i := 0; i < len(attempts); i++ {
		reply, err := attempts[i].ask(request)
		if err == nil {
			var ruling Ruling
			if ruling, err = question.parse(reply); err == nil {
				return ruling
			}
			if err = fmt.Errorf("%s %w", attempts[i].who, err); mayRepeat {
				attempts, mayRepeat = append(attempts, attempts[i]), false
				request.System += "\nReply with one JSON object, whose answer is one of: " + strings.Join(question.answers, ", ") + "."
			}
		}
		if !slices.Contains(causes, err.Error()) {
			causes = append(causes, err.Error())
		}
	}
	return Ruling{Verdict: protocol.Verdict{Decision: question.name, Answer: protocol.NoAnswer, Reason: strings.Join(causes, "; ")}}
}

func (j *Judge) askModel(ctx context.Context, meter worker.Meter, client *model.Client, request model.Request) (string, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if j.Timeout > 0 {
		timer := time.AfterFunc(j.Timeout, func() { cancel(fmt.Errorf("%s gave no answer in %v", client.Name(), j.Timeout)) })
		defer timer.Stop()
		meter = patientMeter{Meter: meter, timer: timer, timeout: j.Timeout}
	}
	reply, err := client.Stream(ctx, request, model.Hooks{Meter: meter})
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return reply.Message.Text, err
}

// patientMeter holds the timeout back during a provider's delay.
type patientMeter struct {
	worker.Meter
	timer   *time.Timer
	timeout time.Duration
}

func (m patientMeter) Waiting(cause string, until time.Time) func() {
	m.timer.Stop()
	over := m.Meter.Waiting(cause, until)
	return func() {
		over()
		m.timer.Reset(m.timeout)
	}
}

func (q Question) request(redact func(string) string) model.Request {
	// Both files are embedded, and every question's name is tested.
	common, _ := prompts.ReadFile("prompts/judge.txt")
	own, _ := prompts.ReadFile("prompts/" + q.name + ".txt")
	var evidence strings.Builder
	for _, piece := range q.evidence {
		if text := strings.TrimSpace(piece.text); text != "" {
			evidence.WriteString(plaintext.Tagged("evidence", piece.name, plaintext.Clip(text, piece.limit)) + "\n")
		}
	}
	return model.Request{System: string(common) + "\n" + string(own), Messages: []model.Message{model.UserMessage(redact(evidence.String()))}}
}

// parse takes the last JSON object in a reply that has one of the question's answers, since models
// wrap it in code fences or think aloud first.
func (q Question) parse(reply string) (Ruling, error) {
	const maxReply = 16 << 10
	tail := reply[max(len(reply)-maxReply, 0):]
	for start := strings.LastIndexByte(tail, '{'); start >= 0; start = strings.LastIndexByte(tail[:start], '{') {
		var ruling Ruling
		err := json.NewDecoder(strings.NewReader(tail[start:])).Decode(&ruling)
		if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !mistyped {
			continue
		}
		ruling.Decision, ruling.Answer = q.name, strings.ToLower(strings.TrimSpace(ruling.Answer))
		if slices.Contains(q.answers, ruling.Answer) {
			ruling.Reason, ruling.Next = plaintext.Line(ruling.Reason, 500), plaintext.Line(ruling.Next, 1000)
			return ruling, nil
		}
	}
	return Ruling{}, fmt.Errorf(`replied "%s"`, plaintext.Line(reply, 160))
}

// Advice returns the ruling's next step or, where the judge gave none, its reason.
func (r Ruling) Advice() string { return cmp.Or(r.Next, r.Reason, "The judge gave no reason.") }
