//go:build e2e

package faults

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"goalpost/internal/dev/expect"
	"goalpost/internal/rpc/client"
	"goalpost/protocol"
)

var (
	kills     = flag.Int("kills", 100, "the number of points at which to kill the server")
	fullDisks = flag.Int("full-disks", 30, "the number of points at which the disk fills")
	runFaults = flag.Int("run-faults", 15, "the number of kills in background runs; a quarter as many applies have a failed write")
	seed      = flag.Uint64("seed", 1, "chooses the points")
)

// atPoints runs each workload with a fault at its share of the points. A point is the Nth of the
// changes that the fault counts. The points are spread evenly over the work, each at a seeded place
// in its stretch. The fault returns how many changes it saw; at point -1 it only counts.
func atPoints(
	t *testing.T, workloads []workload, points int,
	fault func(t *testing.T, w workload, point int, random *rand.Rand) (changes int),
) {
	for _, w := range workloads {
		t.Run(w.name, func(t *testing.T) {
			total, count := fault(t, w, -1, nil), points*w.share/100
			t.Logf("%d points among %d changes", count, total)
			for i := range count {
				t.Run(fmt.Sprint(i), func(t *testing.T) {
					t.Parallel()
					random := rand.New(rand.NewPCG(*seed, uint64(i)))
					place := (float64(i) + random.Float64()) / float64(count)
					// The number of changes varies a little from run to run. A point past the end does not count.
					for point, changes := total, total; point >= changes; {
						point = int(place * float64(changes))
						t.Logf("at change %d", point)
						changes = fault(t, w, point, random)
					}
				})
			}
		})
	}
}

func begin(t *testing.T, w workload, random *rand.Rand) (*scene, *server, *trap) {
	t.Helper()
	c := newScene(t, w.bulk)
	c.finishes = random != nil && random.IntN(2) == 0
	s, tr := serveTrapped(t, c.Project)
	if w.prepare != nil {
		expect.OK(t, w.prepare(c, s))
	}
	return c, s, tr
}

// killAt calls kill just before a change or, one time in four, up to 2 ms after it.
func (tr *trap) killAt(point int, random *rand.Rand, changes *int, kill func()) {
	tr.set(func(change) syscall.Errno {
		if *changes++; *changes-1 == point && random.IntN(4) == 0 {
			time.AfterFunc(time.Duration(random.Int64N(int64(2*time.Millisecond))), kill)
		} else if *changes-1 == point {
			kill()
		}
		return 0
	})
}

func TestKills(t *testing.T) {
	atPoints(t, workloads, *kills, func(t *testing.T, w workload, point int, random *rand.Rand) (changes int) {
		c, killed, tr := begin(t, w, random)
		tr.killAt(point, random, &changes, func() { _ = killed.cmd.Process.Kill() })
		err := w.run(c, killed)
		tr.set(nil)
		if point < 0 || changes <= point {
			expect.OK(t, err)
			killed.shutDown()
			return changes
		}
		if _, answered := errors.AsType[*protocol.Error](err); answered || errors.Is(err, errStopped) {
			t.Fatalf("the work failed before the kill: %v", err)
		}
		for err = nil; !errors.Is(err, client.ErrClosed); expect.OK(t, killed.ctx.Err()) {
			var events []client.Event
			events, err = killed.Wait(killed.ctx)
			killed.remember(events)
		}
		_ = killed.cmd.Wait()
		c.awaitNoProcess()
		c.expectWholeFiles()

		s := serve(t, c.Project)
		w.recover(c, s, c.expectNothingLost(s, killed, !w.branches))
		s.shutDown()
		c.expectNoTemporaryFiles()
		return changes
	})
}

// TestFullDisks fails every write to GOALPOST_HOME from some point on. Once there is room again,
// the same server must carry the work to its end.
func TestFullDisks(t *testing.T) {
	atPoints(t, workloads, *fullDisks, func(t *testing.T, w workload, point int, random *rand.Rand) (changes int) {
		c, s, tr := begin(t, w, random)
		tr.set(func(next change) syscall.Errno {
			if !strings.HasPrefix(next.written, c.Home+string(os.PathSeparator)) {
				return 0
			}
			if changes++; point >= 0 && changes > point {
				return syscall.ENOSPC
			}
			return 0
		})
		err := w.run(c, s)
		tr.set(nil)
		if point < 0 || changes <= point {
			expect.OK(t, err)
			return changes
		}
		if err != nil && !strings.Contains(err.Error(), "no space left on device") {
			t.Fatalf("the error does not name its cause: %v", err)
		}
		if c.sessionID != "" {
			call(s, protocol.SessionInterrupt, protocol.Target{SessionID: c.sessionID})
		}
		c.expectWholeFiles()
		w.recover(c, s, c.expectNothingLost(s, s, false))
		s.shutDown()
		return changes
	})
}
