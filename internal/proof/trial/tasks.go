package trial

import (
	"cmp"
	"sync"
)

// helpers holds a token for each extra goroutine that works on a folder.
var helpers = make(chan struct{}, 8)

// A taskGroup does tasks at once as far as helpers are free, and keeps the first error.
type taskGroup struct {
	tasks sync.WaitGroup
	mu    sync.Mutex
	err   error
}

func (g *taskGroup) do(task func() error) {
	select {
	case helpers <- struct{}{}:
		g.tasks.Go(func() {
			g.fail(task())
			<-helpers
		})
	default:
		g.fail(task())
	}
}

func (g *taskGroup) fail(err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.err = cmp.Or(g.err, err)
}

func (g *taskGroup) wait() error {
	g.tasks.Wait()
	return g.err
}
