package main

import (
	"testing"

	"github.com/tidwall/gjson"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
)

func TestAnEmptyReplyIsAFailureAndThinkingIsNoAnswer(t *testing.T) {
	t.Parallel()
	p := e2e.New(t, modeltest.Script{Steps: []modeltest.Step{modeltest.Text("<think>Let me see.</think>")}})
	result := p.Run("run", "Hello").Expect(1, "Let me see.", "gave an empty reply")
	expect.Equal(t, result.Stdout, "")
}

func TestAGoalKeepsItsEffortAndACallAsTextPausesItWithTheCause(t *testing.T) {
	t.Parallel()
	p := e2e.New(t, modeltest.Script{Loop: []modeltest.Step{modeltest.Text("<function=bash>\n<parameter=command>touch made</parameter>")}})
	p.Run("goal", "Make it.", "--check", "test -f made", "--effort", "low")
	p.Run("goal", "resume")
	expect.Holds(t, p.Goal().Reason.Text, "wrote its call of bash as text")
	efforts := ""
	for _, request := range p.Model.Requests() {
		if !request.Side() {
			efforts += gjson.Get(request.Raw, "reasoning_effort").Str + " "
		}
	}
	expect.Equal(t, efforts, "low low low low low low ")
}
