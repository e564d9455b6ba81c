package testrun

import (
	"encoding/json"
	"io"
	"path/filepath"
)

// An event is one line of the logs that the Python and Node hooks write.
type event struct {
	// Event is "test", "broken" for a suite that did not load, or "end".
	Event string `json:"event"`
	Test
	File    string `json:"file"`
	Line    int    `json:"line"`
	Message string `json:"message"`
}

func readEvents(r *Report, log io.Reader) {
	ended := false
	eachLine(log, func(line string) {
		var e event
		if json.Unmarshal([]byte(line), &e) != nil {
			return
		}
		if filepath.IsAbs(e.Suite) {
			e.Suite = r.relative(e.Suite)
		}
		switch e.Event {
		case "test":
			r.add(e.Test, e.Message)
		case "broken":
			r.addBroken(e.Suite, e.Message)
		case "end":
			ended = true
		}
		if e.Outcome == Failed || e.Event == "broken" {
			r.locate(e.File, e.Line, e.Message)
		}
	})
	r.Unfinished = r.Unfinished || !ended
}
