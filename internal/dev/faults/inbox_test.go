//go:build unix

package faults

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
	"goalpost/protocol"
)

// The worker never runs out of things to do, so each control falls wherever the timing has it.
func TestEveryMessageReachesTheWorkerOnceWhateverInterruptsIt(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			p := broken(t)
			p.Model.Load(modeltest.Script{Loop: []modeltest.Step{modeltest.Computed(func(r modeltest.Request) modeltest.Step {
				switch n := len(r.Text()); {
				case r.Contains("<the end>"):
					return modeltest.Together(mend, modeltest.Report("complete", "Done."))
				case n%7 == 0:
					return modeltest.Text("BLOCKED: which?")
				case n%5 == 0:
					return done
				default:
					return modeltest.Bash(fmt.Sprint("echo ", n))
				}
			})}})
			s, unlimited := serve(t, p), protocol.LimitChanges{MaxIterations: new(0), MaxStaleIterations: new(0)}
			goal := call(s, protocol.GoalStart, protocol.StartParams{Objective: "Mend it", Checks: []string{isMended}, Limits: unlimited})
			target, random := protocol.Target{SessionID: goal.SessionID}, rand.New(rand.NewPCG(seed, 1))
			var sent []string
			send := func(text string) {
				call(s, protocol.SessionSend, protocol.SendParams{SessionID: goal.SessionID, Text: text})
				sent = append(sent, text)
			}
			for i := range 40 {
				switch random.IntN(9) {
				case 0:
					call(s, protocol.GoalPause, target)
				case 1:
					call(s, protocol.GoalStop, protocol.StopParams{Target: target, Interrupted: random.IntN(2) == 0})
				case 2:
					s.shutDown()
					s = serve(t, p)
				case 3:
					_, _ = s.cmd.Process.Kill(), s.cmd.Wait()
					s = serve(t, p)
				case 4, 5:
					_, _ = try(s, protocol.GoalResume, protocol.ResumeParams{Target: target}) // it may still be pausing
				default:
					send(fmt.Sprintf("<words %d>", i))
				}
			}
			call(s, protocol.GoalStop, protocol.StopParams{Target: target})
			call(s, protocol.GoalResume, protocol.ResumeParams{Target: target})
			send("<the end>")
			session, err := s.settle(goal.SessionID)
			expect.OK(t, err)
			s.finish(*session.Metadata.Goal)

			requests := p.Model.WorkerRequests()
			last := requests[len(requests)-1].Text()
			for _, text := range sent {
				if times := strings.Count(last, text); times != 1 {
					t.Errorf("the worker has %s %d times", text, times)
				}
				_, last, _ = strings.Cut(last, text) // so they must be in order too
			}
			items := call(s, protocol.SessionHistory, protocol.HistoryParams{Target: target, Limit: 1000}).Items
			expect.Equal(t, slices.ContainsFunc(items, func(item protocol.Item) bool { return item.Waiting || running(item) }), false)
		})
	}
}

func running(item protocol.Item) bool {
	return item.Tool != nil && item.Tool.State == protocol.ToolRunning
}
