package checkpoints

import (
	"maps"
	"slices"

	"goalpost/internal/guard/permit"
	"goalpost/internal/guard/shell"
)

// writers is what this process knows of who has written to the working tree since it last observed it.
type writers struct {
	// entry is the last filesEntry that this process wrote, without its lists, and number its place in the journal.
	entry  filesEntry
	number int

	// linked are files that a command has given a second name, so that any later one could write them unseen.
	linked pathSet

	calls, checks brackets
	writer        Writer
	// undescribed counts the calls that have not said what they write.
	undescribed int
	// untraced is true if something may have written files that written lacks.
	untraced bool
	written  pathSet
	// earlier were written before the last observation, and a background command may still have them open.
	earlier pathSet
}

// brackets count the calls, or the checks, that may write.
type brackets struct {
	open int
	// lately is true if one has been open since the last observation.
	lately bool
}

// Performing says what the call that has just begun does.
func (t *Tracker) Performing(request permit.Request) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch request.Tool {
	case "write", "edit":
		path := shell.Resolve(shell.Absolute(request.Path, t.Root, ""))
		t.writers.note(t.Root, path)
		if name, inside := relative(t.Root, path); inside && t.Background {
			if err := t.Log.Home.AddAuthored(t.Log.SessionID, name); err != nil {
				t.Log.Failed(err) // if it is ignored, an apply could leave it behind
			}
		}
	case "bash": // the shell knows
	default:
		return
	}
	t.writers.undescribed--
}

// note takes paths that are absolute or relative to the root.
func (w *writers) note(root string, paths ...string) {
	for _, path := range paths {
		if name, inside := relative(root, path); inside {
			w.written = w.written.add(name)
		}
	}
}

// begin opens a bracket.
func (w *writers) begin(writer Writer, kind *brackets) {
	if w.writer != writer {
		_, _ = writer.TakeWrites() // what it ran outside any bracket has been observed
		w.untraced = w.untraced || w.writer != nil
	}
	w.writer, kind.lately = writer, true
	if kind.open++; kind == &w.calls {
		w.undescribed++
	}
}

func (w *writers) agentRuns() bool { return w.writer != nil && w.writer.AgentRuns() }

// mayWrite reports whether anything but the user may be writing now.
func (w *writers) mayWrite() bool {
	return w.calls.open+w.checks.open > 0 || w.writer != nil && w.writer.CommandsRun() || w.agentRuns()
}

// forget ends an observation. It keeps what bears on the next.
func (w *writers) forget(busy bool) {
	w.calls.lately, w.checks.lately = w.calls.open > 0, w.checks.open > 0
	switch {
	case !busy:
		*w = writers{entry: w.entry, number: w.number, linked: w.linked}
	case !w.calls.lately && !w.checks.lately:
		w.earlier = w.earlier.add(slices.Collect(maps.Keys(w.written))...)
		w.written, w.undescribed, w.untraced = nil, 0, w.agentRuns()
	}
}

// takeWrites adds what commands have written to what is known.
func (w *writers) takeWrites(root string) {
	if w.writer != nil {
		paths, complete := w.writer.TakeWrites()
		w.note(root, paths...)
		w.untraced = w.untraced || !complete
	}
}

// beginObserving makes sure that the next snapshot sees all that commands are known to have written.
// It reports whether they may write more.
func (t *Tracker) beginObserving() (busy bool) {
	w := &t.writers
	t.mu.Lock()
	busy = w.mayWrite() // before the snapshot, which misses what a background command writes as it ends
	w.takeWrites(t.Root)
	paths := slices.Collect(maps.Keys(w.written))
	if !busy {
		paths = slices.AppendSeq(paths, maps.Keys(w.earlier))
	}
	t.mu.Unlock()

	t.Workspace.Written(paths)
	if linked := slices.DeleteFunc(paths, func(path string) bool { return !t.Workspace.Linked(path) }); len(linked) > 0 {
		t.mu.Lock()
		defer t.mu.Unlock()
		w.linked = w.linked.add(linked...)
	}
	return busy
}
