package safety

import (
	"testing"

	"goalpost/internal/dev/modeltest"
	"goalpost/protocol"
)

func TestProviderFaultsCostNoIterationAndFinalOnesAreNamed(t *testing.T) {
	for _, api := range formats {
		t.Run(string(api), func(t *testing.T) {
			cut := modeltest.Write("cut.txt", "x")
			cut.Cut = true
			p := sandboxed(t, finishing(
				modeltest.Fail(429, "slow down"), modeltest.Fail(529, "overloaded"), modeltest.Fail(500, "oops"), cut,
				modeltest.Fail(403, "this region is not served"),
				modeltest.Step{Status: 429, Error: "come back later", Headers: map[string]string{"retry-after": "3000"}},
			)...)
			speak(p, api)
			p.Run("goal", "Write done.txt", "--check", doneCheck).Expect(4, "slow down", "this region is not served")
			if goal := p.Goal(); goal.Reason.Code != protocol.ReasonModelError || p.Read("cut.txt") != "" {
				t.Fatalf("the goal is %+v", goal)
			}

			waiting := p.Start("goal", "resume")
			p.Until("the wait", func() bool { return p.Goal().Phase == protocol.PhaseWaiting })
			p.Run("goal", "pause").Expect(0)
			waiting.Wait().Expect(4, "come back later")
			p.Run("goal", "resume", "--max-iterations", "1").Expect(0, "Complete (verified)")
		})
	}
}
