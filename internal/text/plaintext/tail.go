package plaintext

import (
	"fmt"
	"strings"
	"sync"
)

const tailBytes = 1000

// Tail keeps the end of what a program writes to standard error. It is safe for concurrent use.
type Tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *Tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, data[max(len(data)-tailBytes, 0):]...)
	t.text = t.text[max(len(t.text)-tailBytes, 0):]
	return len(data), nil
}

// Explain adds the program's last words to an error, if there is one.
func (t *Tail) Explain(err error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if words := strings.TrimSpace(Clean(string(t.text))); err != nil && words != "" {
		return fmt.Errorf("%w. It last wrote: %s", err, words)
	}
	return err
}
