package model

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/tidwall/gjson"
)

const (
	// maxStreamBytes is several times the events of the longest reply that any model gives.
	maxStreamBytes = 256 << 20
	// closeGrace is how long a server has to end its response after the last event. Only a
	// response that was read to its end leaves a connection that can be used again.
	closeGrace = 200 * time.Millisecond
	// usageGrace is how long the token counts may take to follow the end of a reply.
	usageGrace = 10 * time.Second
)

// receive sends a request and reads the events into a draft. It reports whether a reply began. Its
// error is ctx's or a fault.
func (c *Client) receive(ctx context.Context, format streamFormat, body [][]byte, draft *draft) (began bool, err error) {
	draft.reader = format.newReader(draft)
	attemptCtx, cancel := context.WithTimeoutCause(ctx, c.patience.reply, c.patience.tooLong())
	defer cancel()
	attemptCtx, abort := context.WithCancelCause(attemptCtx)
	defer abort(nil)
	stream := &watchedStream{patience: c.patience.silence, timer: time.AfterFunc(c.patience.silence, func() {
		abort(&fault{kind: faultCut, detail: fmt.Sprintf("the server sent nothing for %v", c.patience.silence)})
	})}
	defer stream.timer.Stop()

	response, err := c.connection.send(attemptCtx, http.MethodPost, c.connection.address.JoinPath(format.path()), body)
	if err == nil {
		defer response.Body.Close()
		stream.ReadCloser, response.Body = response.Body, stream
		began, err = readEvents(response, stream, draft)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return began, ctx.Err()
	case err != nil && attemptCtx.Err() != nil:
		return began, context.Cause(attemptCtx)
	}
	return began, err
}

func readEvents(response *http.Response, stream *watchedStream, draft *draft) (began bool, err error) {
	events := ssestream.NewDecoder(response) // all three formats are framed alike
	for last := false; !last && events.Next(); {
		data := string(bytes.ToValidUTF8(bytes.TrimSpace(events.Event().Data), []byte("\uFFFD")))
		if data == "[DONE]" {
			break
		}
		if data == "" {
			continue
		}
		if !gjson.Valid(data) {
			return began, &fault{kind: faultCut, detail: "the server sent an event that is not JSON: " + data}
		}
		event := gjson.Parse(data)
		if problem := event.Get("error"); problem.IsObject() || problem.Str != "" || event.Get("type").Str == "error" {
			return began, describedFault(0, nil, data)
		}
		if began = true; draft.onEvent != nil {
			draft.onEvent()
		}
		if last, err = draft.reader.read(event); err != nil {
			return began, err
		}
		if draft.finished {
			stream.expectWithin(usageGrace)
		}
	}
	switch start := strings.TrimSpace(string(stream.start)); {
	case draft.finished:
		stream.timer.Reset(closeGrace)
		_, _ = io.CopyN(io.Discard, stream.ReadCloser, maxErrorBytes)
		return began, nil
	case stream.total > maxStreamBytes:
		return began, &fault{detail: fmt.Sprintf("the reply is over %d MB", maxStreamBytes>>20)}
	case events.Err() != nil:
		return began, networkFault(events.Err())
	case !began && gjson.Get(start, "error").Exists() && isObject(start):
		return began, describedFault(0, response.Header, start)
	case !began && (strings.HasPrefix(start, "<") || strings.HasPrefix(start, "{")):
		return began, &fault{strange: true, detail: "the server did not answer with a stream of events; is its address right? It sent: " + start}
	}
	return began, &fault{kind: faultCut, detail: "the stream ended before the reply did"}
}

// watchedStream puts off a timer whenever bytes arrive, and ends at maxStreamBytes.
type watchedStream struct {
	io.ReadCloser
	timer    *time.Timer
	patience time.Duration
	total    int
	// start is the first bytes, to quote if they turn out not to be events.
	start []byte
}

func (s *watchedStream) Read(buffer []byte) (int, error) {
	if s.total > maxStreamBytes {
		return 0, io.EOF
	}
	n, err := s.ReadCloser.Read(buffer)
	s.timer.Reset(s.patience)
	s.total += n
	s.start = append(s.start, buffer[:min(n, maxErrorBytes-len(s.start))]...)
	return n, err
}

func (s *watchedStream) expectWithin(limit time.Duration) {
	s.patience = min(s.patience, limit)
	s.timer.Reset(s.patience)
}
