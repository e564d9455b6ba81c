//go:build unix && !linux

package shell

// mark is empty: only Linux shows another process's limits, so here a process tree is just its process group.
type mark struct{}

func setMark(int, uint64) mark { return mark{} }

func (mark) killBearers() bool { return false }
