package trial

import (
	"bytes"
	"path/filepath"
	"slices"
	"time"

	"goalpost/internal/storage/workspace"
	"goalpost/internal/storage/workspace/disk"
	"goalpost/internal/storage/workspace/objects"
)

// What builds leave in a project that does not ignore it.
var (
	outputFolders    = []string{"target", "build", "_build", "dist", "out", "obj"}
	outputExtensions = []string{".o", ".obj", ".a", ".so", ".dylib", ".dll", ".exe", ".class", ".jar", ".tsbuildinfo"}
)

// A clock gives a tree's files times by which no build tool takes old output for new.
//
// A file that is as on the disk has the time that it has there, and any other is new. But if some
// of those others are output themselves, nobody knows what they were built from. Then every source
// is newer still.
type clock struct {
	output, source time.Time
	cold           bool
	inOutput       bool // within an output folder
	isProgram      func(workspace.Exported) bool
}

func (p *plan) clockFor(tree workspace.Exported) clock {
	c := clock{output: p.began.Add(-2 * time.Millisecond), source: p.began, isProgram: func(e workspace.Exported) bool {
		content, _ := p.read(e.ID) // a failure shows when the file is written
		return bytes.IndexByte(content[:min(len(content), 64)], 0) >= 0
	}}
	c.cold = c.hasOtherOutput(tree)
	return c
}

func (c clock) within(name string) clock {
	c.inOutput = c.inOutput || slices.Contains(outputFolders, name)
	return c
}

func (c clock) isOutput(e workspace.Exported) bool {
	extension := filepath.Ext(e.Name)
	return c.inOutput || slices.Contains(outputExtensions, extension) ||
		e.Origin == workspace.Stored && e.Mode.Type() == objects.File && e.Mode&0o100 != 0 && c.isProgram(e)
}

func (c clock) hasOtherOutput(e workspace.Exported) bool {
	if e.Mode.Type() != objects.Folder {
		return e.Origin == workspace.Stored && c.isOutput(e)
	}
	inner := c.within(e.Name)
	return e.Origin != workspace.Unchanged && e.Name != bytecodeFolder && slices.ContainsFunc(e.Entries, inner.hasOtherOutput)
}

func (c clock) date(n *node, e workspace.Exported) {
	switch unchanged := e.Origin == workspace.Unchanged; {
	case unchanged && (!c.cold || c.isOutput(e)):
	case c.cold && c.isOutput(e):
		n.time = c.output
	default:
		n.time, n.Source = c.source, disk.Unsettled
	}
}
