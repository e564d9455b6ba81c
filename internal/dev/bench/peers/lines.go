package main

import (
	"bufio"
	"context"
	"errors"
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

func startLines(site *rig.Site, argv ...string) (*lines, error) {
	process, err := site.Start(argv...)
	if err != nil {
		return nil, err
	}
	l := &lines{Process: process, received: make(chan string, 1<<15)}
	go func() {
		defer close(l.received)
		scanner := bufio.NewScanner(process)
		for scanner.Buffer(nil, 64<<20); scanner.Scan(); {
			l.received <- scanner.Text()
		}
	}()
	return l, nil
}

func (l *lines) send(message rig.Args) error {
	_, err := fmt.Fprintln(l, rig.JSON(message))
	return err
}

// ask sends a message with a new id and returns the answer to it.
func (l *lines) ask(ctx context.Context, message rig.Args) (gjson.Result, error) {
	l.sent++
	id := strconv.Itoa(l.sent)
	message["id"] = id
	if err := l.send(message); err != nil {
		return gjson.Result{}, err
	}
	answer, err := l.await(ctx, "id", id)
	if refusal := answer.Get("error"); refusal.Exists() {
		err = fmt.Errorf("%v was refused: %s", message, refusal.Raw)
	}
	return answer, err
}

// await skips to the next message that has a value at a path.
func (l *lines) await(ctx context.Context, path, value string) (gjson.Result, error) {
	for {
		select {
		case line, open := <-l.received:
			if !open {
				return gjson.Result{}, errors.New("the program has ended")
			}
			if gjson.Get(line, path).Str == value {
				return gjson.Parse(line), nil
			}
		case <-ctx.Done():
			return gjson.Result{}, fmt.Errorf("no message came with %s = %s: %w", path, value, ctx.Err())
		}
	}
}
