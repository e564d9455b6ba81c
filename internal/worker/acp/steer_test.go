package acp

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/expect"
	"goalpost/internal/worker"
	"goalpost/internal/worker/workertest"
	"goalpost/protocol"
)

// steerOnceWorking gives the host a message as soon as the agent has shown something.
func (b *bench) steerOnceWorking(message string) {
	steer := sync.OnceFunc(func() { b.host.Steer(message) })
	b.host.OnShow = func(protocol.Item) { steer() }
}

func (b *bench) expectNothingUnread(message string) {
	b.Helper()
	expect.Equal(b, strings.Contains(b.finish("describe"), message), false)
}

// writeOnceSent makes a file once the worker knows that the agent has taken a message.
func (b *bench) writeOnceSent(name string) {
	e2e.Poll(func() (taken bool) {
		if t := b.worker.(*external).turn.Load(); t != nil {
			t.outbox.change(func() { taken = len(t.outbox.messages) > 0 && t.outbox.messages[0].stage == sent })
		}
		return taken
	})
	_ = os.WriteFile(filepath.Join(b.options.Root, name), nil, 0o600) // Without it the test hangs.
}

func TestAMessageReachesAnAgentWithinItsTurn(t *testing.T) {
	b := newBench(t, "steer mcp")
	b.steerOnceWorking("Use tabs, and " + fakeKey)
	closing := b.finish(`call bash {"command":"echo ran"}`, "listen")
	expect.Equal(b, closing, "ranI heard: Use tabs, and [redacted]")
	b.expectNothingUnread("Use tabs")
}

func TestAMessageFollowsACommandForAnAgentThatCannotBeSteered(t *testing.T) {
	b := newBench(t, "mcp")
	b.steerOnceWorking("Use tabs")
	b.finish(`call bash {"command":"echo one"}`, `call bash {"command":"echo two"}`)
	expect.Equal(b, b.host.Take().Texts(protocol.ItemAssistant), []string{"one\n\n" + steeringHeading + "\nUse tabs", "two"})
	expect.Holds(b, shellNote, steeringHeading)
	b.expectNothingUnread("Use tabs")
}

func TestAMessageThatComesTooLateOpensAFurtherPrompt(t *testing.T) {
	b := newBench(t, "steer late")
	b.steerOnceWorking("say Tabs it is.")
	expect.Equal(b, b.finish("say Working.", "listen"), "Tabs it is.")
	b.expectNothingUnread("Tabs")
}

// pauseAtCall halts the turn when a matching tool call is shown, after whatever else watches for it.
func (b *bench) pauseAtCall(matches func(protocol.Item) bool) {
	halted, halt := context.WithCancel(b.Context())
	earlier := b.host.OnShow
	b.turn.Halt, b.host.OnShow = halted, func(item protocol.Item) {
		if earlier(item); item.Tool != nil && matches(item) {
			halt()
		}
	}
}

func TestAPauseLosesNoMessageAndRepeatsNone(t *testing.T) {
	for name, test := range map[string]struct {
		meanwhile string
		repeats   int
	}{"not yet read": {"", 1}, "read": {"run until [ -e sent ]; do sleep 0.01; done", 0}} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, "steer load")
			b.steerOnceWorking("Use tabs")
			b.pauseAtCall(func(item protocol.Item) bool { return item.Tool.Title == "Last" })
			if test.repeats == 0 {
				go b.writeOnceSent("sent")
			}
			last := `update {"sessionUpdate":"tool_call","toolCallId":"2","title":"Last"}`
			expect.Equal(b, b.run("say Working.", "listen", test.meanwhile, last, "wait").Ending, worker.Halted)
			b.turn.Halt = t.Context()
			b.restart()
			expect.Equal(b, strings.Count(b.finish("describe"), "Use tabs"), test.repeats)
			b.expectNothingUnread("Use tabs")
		})
	}
}

func TestAPauseRepeatsNoMessageThatCameWithACommandsResult(t *testing.T) {
	b := newBench(t, "mcp load")
	b.steerOnceWorking("Use tabs")
	b.pauseAtCall(func(item protocol.Item) bool { return item.Tool.Name == "todo" })
	outcome := b.run(`quietly bash {"command":"echo one"}`, `update {"sessionUpdate":"plan","entries":[]}`, "wait")
	expect.Equal(b, outcome.Ending, worker.Halted)
	b.turn.Halt = t.Context()
	b.expectNothingUnread("Use tabs")
}

// journal tells of each write.
type journal struct {
	workertest.Memory
	wrote func(record any)
}

func (j *journal) Append(record any) error { j.wrote(record); return j.Memory.Append(record) }
func (j *journal) Reset(record any) error  { j.wrote(record); return j.Memory.Reset(record) }

func TestAKillAtAnyMomentLosesNoMessage(t *testing.T) {
	b := newBench(t, "steer")
	var deliveries []string
	memory := &journal{wrote: func(stored any) {
		if delivery, is := stored.(worker.Delivery); is {
			kept, _ := delivery.Record.(record)
			deliveries = append(deliveries, kept.Unread)
		}
	}}
	b.options.Memory = memory
	b.restart()
	expect.Equal(b, b.run("die").Ending, worker.Failed)
	expect.Equal(b, len(deliveries), 0) // the agent never showed that it had the prompt

	memory.Records = nil
	b.steerOnceWorking("Use tabs")
	b.finish("say Working.", "listen")
	expect.Equal(b, deliveries, []string{"", "Use tabs", ""})
}
