package sessions_test

import (
	"testing"
	"time"

	"go.uber.org/zap"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/modeltest"
	"goalpost/internal/sessions"
	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

// Sessions are tested through the protocol, in package server. This needs an option that no client has.
func TestAnUnansweredRewindOfferLapses(t *testing.T) {
	p := e2e.New(t, modeltest.Script{})
	told := func(r modeltest.Request) bool { return r.Contains("cannot work") }
	p.Model.Load(modeltest.Script{
		Steps: []modeltest.Step{modeltest.Write("kept", "x")},
		Loop: []modeltest.Step{modeltest.Computed(func(r modeltest.Request) modeltest.Step {
			if told(r) {
				return modeltest.Text("I will stop.")
			}
			return modeltest.Bash("cat missing")
		})},
		Rules: []modeltest.Rule{modeltest.When("Question turn.rewind", modeltest.Text(`{"answer": "rewind", "next": "No such file."}`))},
	})
	host, err := sessions.NewHost(sessions.Options{
		Project: p.Dir, Environ: append(p.Env, "GOALPOST_JUDGE_MODEL="), Log: zap.NewNop(), OfferLapse: time.Millisecond,
		Owner: func() (store.Owner, error) { return store.Owner{}, nil },
	})
	if err != nil {
		t.Fatal(err)
	}
	defer host.Close(protocol.ReasonRestart)

	session := host.NewSession()
	if _, err := session.Driver.Start(protocol.StartParams{Objective: "Read it.", Checks: []string{"cat missing"}}); err != nil {
		t.Fatal(err)
	}
	advised := p.Model.Wait(t, func(r modeltest.Request) bool { return !r.Side() && told(r) })
	if advised.Contains("put the files back") || p.Read("kept") != "x" {
		t.Error("the files were rewound though the user never answered")
	}
}
