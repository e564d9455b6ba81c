package main

import (
	"bufio"
	"context"
	"fmt"
	"strconv"

	"github.com/tidwall/gjson"

	"goalpost/internal/dev/bench/rig"
)

// lines talks to a peer in JSON messages, one a line.
type lines struct {
	*rig.Process
	// received holds more than any course sends, so that the peer never waits for the benchmark.
	received chan string
	sent     int
}

func startLines(site *rig.Site, argv ...string) *lines {
	process := site.Start(argv...)
	l := &lines{Process: process, received: make(chan string, 1<<15)}
	go func() {
		defer close(l.received)
		scanner := bufio.NewScanner(process)
		for scanner.Buffer(nil, 64<<20); scanner.Scan(); {
			l.received <- scanner.Text()
		}
	}()
	return l
}

func (l *lines) send(message rig.Args) { rig.Must(fmt.Fprintln(l, rig.JSON(message))) }

// ask sends a message with a new id and returns the answer to it.
func (l *lines) ask(ctx context.Context, message rig.Args) gjson.Result {
	l.sent++
	id := strconv.Itoa(l.sent)
	message["id"] = id
	l.send(message)
	answer := l.await(ctx, "id", id)
	rig.Require(!answer.Get("error").Exists(), "%v was refused: %s", message, answer.Raw)
	return answer
}

// await skips to the next message that has a value at a path.
func (l *lines) await(ctx context.Context, path, value string) gjson.Result {
	for {
		select {
		case line, open := <-l.received:
			rig.Require(open, "the program has ended")
			if gjson.Get(line, path).Str == value {
				return gjson.Parse(line)
			}
		case <-ctx.Done():
			rig.Check(fmt.Errorf("no message came with %s = %s: %w", path, value, ctx.Err()))
		}
	}
}
