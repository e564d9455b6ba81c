package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"goalpost/internal/rpc/client"
	"goalpost/internal/text/describe"
	"goalpost/internal/ui/paint"
	"goalpost/protocol"
)

// display shows a session as it goes: as text for people, or as JSON for programs.
type display interface {
	goal(*protocol.Goal)
	item(protocol.Item)
	chunk(protocol.TextChunk)
	// end is called once, with the session's last state and the exit code.
	end(client.Mirror, exitCode)
}

// follower shows a session's events, and puts its questions to the user, until nothing runs.
type follower struct {
	client  *client.Client
	mirror  client.Mirror
	display display
	// lines is the display, unless that is JSON.
	lines *lines
	// dialogue is nil when nobody is there to ask.
	dialogue *dialogue
	// alert rings the terminal, if there is one and the state is news.
	alert func(client.Mirror)
	// detaches says that a signal leaves the work running.
	detaches bool
	// untilWork ends the following as soon as the goal's work has begun.
	untilWork bool
	// leaving says that the user wants no more questions.
	leaving bool
	// ofGoal is false for an ordinary turn, until that sets a goal going.
	ofGoal bool
	// troubled says that the turn had a warning, or was a !command that failed.
	troubled, userCommand bool
	// answered says that the turn had text after its last tool call and its last warning.
	answered bool
}

func (a *app) follower(c *client.Client, sessionID string, goal *protocol.Goal) *follower {
	f := &follower{client: c, mirror: client.Mirror{Session: protocol.Session{ID: sessionID}, Goal: goal}, ofGoal: goal != nil}
	f.alert = func(client.Mirror) {}
	if a.json {
		f.display = jsonLines{a}
		return f
	}
	f.lines = a.newLines(a.log)
	if f.ofGoal {
		f.lines = a.newLines(a.out)
	}
	f.display = f.lines
	if f.lines.live != nil {
		alerts := paint.Alerts{Getenv: a.Getenv}
		f.alert = func(m client.Mirror) { fmt.Fprint(a.out, alerts.Next(m.Goal, m.Session.Prompts)) }
		f.alert(f.mirror)
	}
	if a.interactive() {
		f.dialogue = &dialogue{app: a, client: c, lines: f.lines, input: newLineReader(a.Stdin)}
	}
	return f
}

// follow follows a goal until it stops, or a turn until it ends. Its error is the exit code.
func (f *follower) follow(ctx context.Context) error {
	if f.ofGoal {
		f.display.goal(f.mirror.Goal)
	}
	if err := f.untilFinished(ctx); err != nil {
		return err
	}
	f.alert(f.mirror)
	code := f.exitCode(ctx.Err() != nil)
	f.display.end(f.mirror, code)
	return code
}

func (f *follower) exitCode(signalled bool) exitCode {
	switch goal := f.mirror.Goal; {
	case !f.ofGoal && signalled:
		return exitPaused
	case !f.ofGoal && f.troubled && !f.answered, f.ofGoal && goal == nil:
		return exitError
	case !f.ofGoal, f.detaches && signalled:
		return exitOK
	case goal.Outdated != "":
		return exitError
	case goal.Status == protocol.StatusComplete:
		return exitOK
	case goal.Status == protocol.StatusBlocked, f.waitsForAttach():
		return exitBlocked
	}
	return exitPaused
}

func (f *follower) untilFinished(ctx context.Context) error {
	lasting, signalled := context.WithoutCancel(ctx), ctx.Done()
	var ticks <-chan time.Time
	if f.lines != nil && f.lines.live != nil {
		ticker := time.NewTicker(liveInterval)
		defer ticker.Stop()
		defer f.lines.live.erase()
		ticks = ticker.C
	}
	defer f.dialogue.close()

	for stale := true; ; {
		f.take()
		if stale || f.finished() {
			if finished, err := f.confirm(lasting); finished || err != nil {
				return err
			}
			stale = false
		}
		f.alert(f.mirror)
		f.dialogue.pose(f.question(), f.mirror.Goal)

		select {
		case <-f.client.Arrived():
		case <-f.client.Done():
			return client.ErrClosed
		case <-ticks:
			if !f.dialogue.asking() {
				f.lines.live.draw(&f.mirror)
			}
		case line := <-f.dialogue.typed():
			if stale = true; f.dialogue.hear(lasting, line) {
				continue
			} else if f.detaches {
				return nil
			}
			if err := f.leave(lasting); err != nil {
				return err
			}
		case <-signalled:
			if f.detaches || errors.Is(context.Cause(ctx), errHungUp) && f.mirror.Goal != nil && f.mirror.Goal.Background {
				return nil
			}
			if err := f.leave(lasting); err != nil {
				return err
			}
			signalled, stale = nil, true
		}
	}
}

// take shows the events that have arrived.
func (f *follower) take() {
	for _, event := range f.client.Take() {
		if !f.mirror.Apply(event) {
			continue
		}
		switch change := event.Params.(type) {
		case protocol.GoalChange:
			if goal := change.Goal; goal != nil && goal.Status == protocol.StatusActive && goal.Phase != protocol.PhasePausing {
				f.ofGoal = true
			}
			if f.ofGoal {
				f.display.goal(change.Goal)
			}
		case protocol.TextChunk:
			f.display.chunk(change)
		case protocol.ItemChange:
			f.note(change.Item)
			f.display.item(change.Item)
		}
	}
}

func (f *follower) note(item protocol.Item) {
	switch item.Kind {
	case protocol.ItemUser:
		f.userCommand = strings.HasPrefix(item.Text, "!")
	case protocol.ItemWarning:
		f.troubled, f.answered = true, false
	case protocol.ItemAssistant:
		f.answered = item.Text != ""
	case protocol.ItemTool:
		f.answered = false
		f.troubled = f.troubled || f.userCommand && item.Tool != nil && item.Tool.State == protocol.ToolFailed
	}
}

// confirm asks the server whether it is time to end. Events cannot say, since they may be older
// than the request that began the work.
func (f *follower) confirm(ctx context.Context) (finished bool, err error) {
	session, err := client.Call(ctx, f.client, protocol.SessionOpen, f.mirror.Target())
	if err != nil {
		return false, err
	}
	if session == nil {
		return false, fmt.Errorf("session %s no longer exists", f.mirror.Session.ID)
	}
	f.mirror = client.MirrorOf(session)
	finished = f.finished()
	f.take()
	if finished {
		f.mirror = client.MirrorOf(session)
	}
	return finished, nil
}

// leave stops what runs, as an interruption, and ends the questions.
func (f *follower) leave(ctx context.Context) (err error) {
	f.leaving = true
	if f.mirror.Working() {
		_, err = client.Call(ctx, f.client, protocol.SessionInterrupt, f.mirror.Target())
	}
	return err
}

// question returns what to ask here.
func (f *follower) question() *client.Question {
	if f.dialogue == nil || f.leaving {
		return nil
	}
	return f.mirror.Question()
}

// waitsForAttach reports whether a background run needs an answer that cannot be given here.
func (f *follower) waitsForAttach() bool {
	goal := f.mirror.Goal
	return f.dialogue == nil && goal != nil && goal.Background && goal.Status == protocol.StatusActive && f.mirror.Question() != nil
}

func (f *follower) finished() bool {
	if goal := f.mirror.Goal; goal != nil && f.untilWork && goal.Iteration > 0 {
		return true
	} else if f.detaches && describe.WaitsItsTurn(goal) {
		return false
	}
	return f.waitsForAttach() || !f.mirror.Working() && f.question() == nil
}
