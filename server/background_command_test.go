package server_test

import (
	"strings"
	"testing"

	"goalpost/internal/dev/modeltest"
	"goalpost/protocol"
)

func inBackground(command string) step {
	return modeltest.Tool("bash", modeltest.Args{"command": command, "background": true})
}

// slowBuild runs until the test writes the file "go".
var slowBuild = inBackground("until test -f go; do sleep 0.02; done; echo built | tee a")

func (w *window) untilWaiting() {
	w.until("a wait", func(*protocol.Session) bool {
		return strings.Contains(w.transcript(), "Waiting for the background command")
	})
}

func TestABackgroundCommandIsWaitedForAndWakesTheWorkerOnce(t *testing.T) {
	p := newProject(t, slowBuild, text("I am waiting for the build."), text("It is built."))
	w := open(t, p)
	w.startChecking("cat a")
	w.untilWaiting()
	p.Write("go", "")
	equal(t, "iterations", w.ends("verified").Iteration, 1)
	equal(t, "requests", len(p.Model.Requests()), 3)
	contains(t, p.Model.Requests()[2].LastUser(), "<output>\nbuilt")
}

func TestAServerThatIsLeftRunningIsNotWaitedFor(t *testing.T) {
	server := modeltest.Tool("bash", modeltest.Args{"command": "sleep 600", "server": true})
	p := newProject(t, write("a", ""), server, text("Done. It is waiting for visitors."))
	w := open(t, p)
	w.startChecking("cat a")
	w.ends("verified")
	equal(t, "a wait", strings.Contains(w.transcript(), "Waiting for"), false)
	equal(t, "requests", len(p.Model.Requests()), 3)
}

func TestTheUserCutsTheWaitForABackgroundCommand(t *testing.T) {
	for command, want := range map[string]string{"/goal pause": "user", "/goal stop": "stopped", "Write a by hand.": "verified"} {
		t.Run(want, func(t *testing.T) {
			p := newProject(t, slowBuild, text("I will go on once it finishes."), write("a", ""), done)
			w := open(t, p)
			w.startChecking("cat a")
			w.untilWaiting()
			w.say(command)
			if w.ends(want); want == "verified" {
				contains(t, p.Model.WorkerRequests()[2].Text(), command, "has not ended")
			} else {
				equal(t, "requests", len(p.Model.Requests()), 2)
			}
		})
	}
}

func TestPollingABackgroundCommandForEverIsCircling(t *testing.T) {
	p := newProject(t)
	peek := modeltest.Tool("bash", modeltest.Args{"command": "peek", "job": "job1"})
	p.Model.Load(modeltest.Script{Steps: steps{slowBuild}, Loop: steps{peek}})
	w := open(t, p)
	w.startChecking("cat a")
	w.ends("no_progress")
	equal(t, "at most 30 requests", len(p.Model.Requests()) <= 30, true)
}
