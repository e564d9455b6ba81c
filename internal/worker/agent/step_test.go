package agent

import (
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
	. "goalpost/internal/dev/modeltest" //nolint:revive,staticcheck // scripts read better without the prefix
	"goalpost/internal/worker"
	"goalpost/protocol"
)

func TestAProposalOrAReportEndsTheTurn(t *testing.T) {
	propose := Tool("goal_criteria", Args{"criteria": []Args{{"id": "a", "title": "A"}}})
	b := newBench(t, Anthropic, 0, steps(propose, Together(Text("Mended."), Write("a", ""), Report("complete", "The cause was b."))))
	b.turn.Mode = worker.Draft
	expect.Equal(t, b.finish("Propose."), "")
	b.turn.Mode = worker.Work
	expect.Equal(t, b.finish("Work."), "Mended.\n\nThe cause was b.")
	expect.Equal(t, len(b.WorkerRequests()), 2)
	expect.Equal(t, b.host.Take().Texts(protocol.ItemAssistant), []string{"Mended.", "The cause was b."})
}

func TestAReportAfterAFailureDoesNotCount(t *testing.T) {
	b := newBench(t, Chat, 0, steps(Together(Bash("false"), Report("complete", "It passes.")), Text("It does not.")))
	b.turn.Mode = worker.Work
	expect.Equal(t, b.finish("Work."), "It does not.")
	expect.Lacks(t, strings.Join(b.host.Take().Events, "\n"), "report complete")
}

func TestTheResultsOfOneStepShareAQuarterOfTheWindow(t *testing.T) {
	var reads []Step
	names := strings.Split("abcdefgh", "")
	for _, name := range names {
		reads = append(reads, Tool("read", Args{"path": name}))
	}
	b := newBench(t, Chat, 32_000, steps(Together(reads...), Text("Read.")))
	for _, name := range names {
		b.put(name, strings.Repeat("a line of twenty b.\n", 800))
	}
	b.finish("Read them.")
	requests := b.Requests()
	expect.Equal(t, len(requests), 2) // and so no summary
	expect.Equal(t, strings.Count(requests[1].Text(), "Go on with offset"), 8)
	if added := requests[1].Tokens - requests[0].Tokens; added > 8500 {
		t.Errorf("the step added %d tokens", added)
	}
}

func TestABackgroundCommandIsWaitedForWhateverTheWords(t *testing.T) {
	background := Tool("bash", Args{"command": "echo start; until test -f go; do sleep 0.01; done; sleep 0.2; exit 3", "background": true})
	b := newBench(t, Chat, 0, steps(Together(background, Write("go", "")), Text("Ich warte."), Text("It failed.")))
	b.turn.Mode = worker.Work
	expect.Equal(t, b.finish("Work."), "It failed.")
	expect.Holds(t, b.last().LastUser(), "[Exit code 3]")
}

func TestACommandThatOutlastsItsTimeoutIsWaitedForOnce(t *testing.T) {
	endless := Tool("bash", Args{"command": "sleep 600", "background": true, "timeout": 0.05})
	b := newBench(t, Chat, 0, steps(endless, Text("Done."), Write("a", ""), Text("Done now.")))
	b.turn.Mode = worker.Work
	expect.Equal(t, []string{b.finish("Work."), b.finish("More.")}, []string{"Done.", "Done now."})
	expect.Equal(t, b.host.Take().Texts(protocol.ItemNotice), []string{"Waiting for the background command: sleep 600"})
}
