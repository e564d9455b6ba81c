// Package ship takes a goal's own change out of Goalpost: as a patch, a commit or a pull request.
//
// The change is the difference between two stored trees, so it is the same whether or not the worker
// committed. Git runs as the user would run it, with their hooks, filters, keys and identity.
package ship

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"goalpost/internal/storage/workspace"
	"goalpost/internal/storage/workspace/objects"
	"goalpost/internal/text/describe"
	"goalpost/protocol"
)

// Change is a goal's own change.
type Change struct {
	// From is the project without the goal's work, and To the project with it.
	From, To string
	Files    []protocol.FileChange
	// Notes say what of the work it leaves out.
	Notes []string

	tree *workspace.Workspace
	// putBack are the files of the work that are now as they were before it.
	putBack map[string]bool
}

// NewChange returns the change between two of a workspace's trees, less the files that have since been
// put back as they were. With no trees it is empty.
func NewChange(tree *workspace.Workspace, from, to string) (Change, error) {
	if from == "" || to == "" {
		return Change{}, nil
	}
	if !tree.Has(from) || !tree.Has(to) {
		return Change{}, errors.New("the goal's files are no longer stored: old checkpoints are pruned")
	}
	files, err := tree.Diff(from, to)
	if err != nil {
		return Change{}, err
	}
	change := Change{From: from, To: to, Files: files, tree: tree, putBack: map[string]bool{}}
	for _, file := range files {
		if tree.Matches(from, file.Path) {
			change.putBack[file.Path] = true
		}
	}
	return change.without("they are as they were before the goal", func(path string) bool { return change.putBack[path] })
}

// PutBackFrom returns the files that have been put back, but are not so in a tree, such as the one that was checked.
// If that cannot be read, they are all that have been put back.
func (c Change) PutBackFrom(tree string) (paths []string) {
	if len(c.putBack) == 0 {
		return nil
	}
	work, err := c.tree.Diff(c.From, tree)
	if err != nil {
		return slices.Sorted(maps.Keys(c.putBack))
	}
	for _, file := range work {
		if c.putBack[file.Path] {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// View returns the change as clients see it, in the working tree root.
func (c Change) View(root string) protocol.Changes {
	view := protocol.Changes{Root: root, From: c.From, To: c.To, Files: c.Files}
	for _, file := range c.Files {
		if !c.tree.Matches(c.To, file.Path) {
			view.ChangedSince = append(view.ChangedSince, file.Path)
		}
	}
	return view
}

// without leaves some files out of a change, and notes why.
func (c Change) without(why string, leftOut func(path string) bool) (_ Change, err error) {
	var paths []string
	var edits []workspace.Edit
	c.Files = slices.DeleteFunc(slices.Clone(c.Files), func(file protocol.FileChange) bool {
		if !leftOut(file.Path) {
			return false
		}
		paths, edits = append(paths, file.Path), append(edits, workspace.Edit{Path: file.Path, From: c.From})
		return true
	})
	if len(paths) > 0 {
		c.Notes = append(slices.Clip(c.Notes), fmt.Sprintf("Left out, because %s: %s.", why, someOf(paths)))
		c.To, err = c.tree.Mix(c.To, edits)
	}
	return c, err
}

// stored leaves out the files whose content no snapshot holds.
func (c Change) stored() (Change, error) {
	return c.without("they are over 20 MB or could not be read", func(path string) bool {
		was, _ := c.tree.Mode(c.From, path) // an unreadable store fails at the next step
		is, _ := c.tree.Mode(c.To, path)
		return was == objects.Gitlink || is == objects.Gitlink
	})
}

// Diff returns the change as a patch, binary files included.
func (c Change) Diff(ctx context.Context, environ []string) (protocol.Diff, error) {
	c, err := c.stored()
	diff := protocol.Diff{Notes: c.Notes}
	if err != nil || len(c.Files) == 0 {
		return diff, err
	}
	err = c.tree.Lend([]string{c.From, c.To}, func(repository string) error {
		g := gitIn(repository, environ).With("GIT_DIR="+repository, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
		patch, err := g.Setting("core.quotePath=false").Output(ctx, "diff-tree", "--patch", "--binary", "--find-renames", c.From, c.To)
		diff.Patch = []byte(patch)
		return err
	})
	return diff, err
}

func someOf(paths []string) string { return describe.Some(paths, 10) }
