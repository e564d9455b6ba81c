//go:build e2e

package faults

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
	"goalpost/protocol"
)

// memoryCap bounds the server's heap, stacks and other private memory, mapped or in use.
const memoryCap = 512 << 20

func serveCapped(t *testing.T, steps ...modeltest.Step) (*e2e.Project, *server, pipes) {
	t.Parallel()
	p := broken(t, steps...)
	s, transport := launch(t, p.Command("serve"))
	expect.OK(t, unix.Prlimit(s.cmd.Process.Pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: memoryCap, Max: memoryCap}, nil))
	s.connect(transport)
	return p, s, transport
}

// flood is more than a server may hold of what it only passes over.
const flood = 128 << 20

// expectPeakBelow checks the most memory that the server has had in use.
func (s *server) expectPeakBelow(limit int) {
	s.t.Helper()
	_, field, _ := strings.Cut(readFile(s.t, fmt.Sprintf("/proc/%d/status", s.cmd.Process.Pid)), "VmHWM:")
	kilobytes, err := strconv.Atoi(strings.Fields(field)[0])
	expect.OK(s.t, err)
	if s.t.Logf("peak memory: %d MB", kilobytes>>10); kilobytes<<10 > limit {
		s.t.Errorf("that is over %d MB", limit>>20)
	}
}

func expectRefused(t *testing.T, err error, limit string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), limit) {
		t.Fatalf("want a refusal that says %q, got %v", limit, err)
	}
}

// answered sends a message and returns the request that it caused.
func answered(p *e2e.Project, s *server, params protocol.SendParams) modeltest.Request {
	s.t.Helper()
	p.Model.Load(modeltest.Script{})
	_, err := s.settle(call(s, protocol.SessionSend, params).SessionID)
	expect.OK(s.t, err)
	requests := p.Model.WorkerRequests()
	if len(requests) == 0 {
		s.t.Fatalf("no request followed: %+v", call(s, protocol.SessionHistory, protocol.HistoryParams{}).Items[1:])
	}
	return requests[0]
}

func TestTheLimitsOnText(t *testing.T) {
	p, s, _ := serveCapped(t, mend, done)
	objective := strings.Repeat("𠀀", 10_000)
	_, err := try(s, protocol.GoalStart, protocol.StartParams{Objective: objective + "x"})
	expectRefused(t, err, "10,000")
	s.finish(*call(s, protocol.GoalStart, protocol.StartParams{Objective: objective, Checks: []string{isMended}}))

	message := strings.Repeat("word ", 40_000)
	for _, text := range []string{message + "x", "!: " + message, strings.Repeat("x", 63<<20)} {
		_, err = try(s, protocol.SessionSend, protocol.SendParams{Text: text})
		expectRefused(t, err, "200,000")
	}
	if !answered(p, s, protocol.SendParams{Text: message}).Contains(strings.TrimSpace(message)) {
		t.Error("the longest message did not reach the model whole")
	}
	s.expectPeakBelow(memoryCap)
	p.Pipe(strings.Repeat("x", 1<<20+1), "run", "-").Expect(2, "1 MB")
}

func TestTheLimitsOnAttachments(t *testing.T) {
	p, s, _ := serveCapped(t)
	var small bytes.Buffer
	expect.OK(t, png.Encode(&small, image.NewGray(image.Rect(0, 0, 8, 8))))
	picture := func(size int) protocol.Upload {
		return protocol.Upload{Name: "a.png", Data: slices.Concat(small.Bytes(), make([]byte, size-small.Len()))}
	}
	text := func(size int) protocol.Upload {
		return protocol.Upload{Name: "a.txt", Data: bytes.Repeat([]byte("x"), size)}
	}
	times := func(count int, one protocol.Upload) []protocol.Upload {
		return slices.Repeat([]protocol.Upload{one}, count)
	}
	p.Write("huge.log", "")
	expect.OK(t, os.Truncate(filepath.Join(p.Dir, "huge.log"), 100<<30)) // a hole, which takes no room

	for limit, attachments := range map[string][]protocol.Upload{
		"the limit is 20": times(21, text(1)), "1 MB for text": times(1, text(1<<20+1)), "3.75 MB": times(1, picture(3_750_001)),
		"over 20 MB": times(6, picture(3_750_000)), "huge.log": {{Path: "huge.log"}}, "not a file": {{Path: "/dev/zero"}},
	} {
		_, err := try(s, protocol.SessionSend, protocol.SendParams{Text: "Look", Attachments: attachments})
		expectRefused(t, err, limit)
	}
	texts := protocol.SendParams{Text: "Look", Attachments: times(20, text(1<<20))}
	if request := answered(p, s, texts); strings.Count(request.Text(), "a.txt\"") != 20 {
		t.Error("not every text reached the model")
	}
	pictures := protocol.SendParams{Text: "Look", Attachments: times(5, picture(3_750_000))}
	if request := answered(p, s, pictures); request.Messages[0].Images != 5 {
		t.Errorf("%d images reached the model", request.Messages[0].Images)
	}
	s.expectPeakBelow(memoryCap)
}

func TestAProtocolMessageOverTheLimitIsSkipped(t *testing.T) {
	_, s, transport := serveCapped(t)
	_, err := fmt.Fprintf(transport, "Content-Length: %d\r\n\r\n%s", flood, make([]byte, flood))
	expect.OK(t, err)
	call(s, protocol.GoalList, protocol.ListParams{})
	s.expectPeakBelow(flood)
}

func TestAFloodOfOutputIsCut(t *testing.T) {
	floods := fmt.Sprintf("head -c %d /dev/zero | tr '\\0' x; echo; echo THE END", flood)
	p, s, _ := serveCapped(t, modeltest.Bash(floods), mend, done)
	floodingCheck := isMended + " || { " + floods + "; false; }"
	s.finish(*call(s, protocol.GoalStart, protocol.StartParams{Objective: "Mend it", Checks: []string{floodingCheck}}))
	if request := p.Model.WorkerRequests()[1]; !strings.Contains(request.LastResult, "THE END") || len(request.LastResult) > 41_000 {
		t.Errorf("the result has %d bytes", len(request.LastResult))
	}
	s.expectPeakBelow(flood)
}
