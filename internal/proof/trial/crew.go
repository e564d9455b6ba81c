package trial

import (
	"cmp"
	"sync"
)

// helpers holds a token for each extra goroutine that works on a folder.
var helpers = make(chan struct{}, 8)

// A crew does tasks at once as far as helpers are free, and keeps the first error.
type crew struct {
	tasks sync.WaitGroup
	mu    sync.Mutex
	err   error
}

func (c *crew) do(task func() error) {
	select {
	case helpers <- struct{}{}:
		c.tasks.Go(func() {
			c.fail(task())
			<-helpers
		})
	default:
		c.fail(task())
	}
}

func (c *crew) fail(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.err = cmp.Or(c.err, err)
}

func (c *crew) wait() error {
	c.tasks.Wait()
	return c.err
}
