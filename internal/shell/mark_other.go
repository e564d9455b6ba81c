//go:build unix && !linux

package shell

// Only Linux shows another process's limits, so here a family is just its process group.

func setMark(int, uint64) {}

func killMarked(uint64) bool { return false }
