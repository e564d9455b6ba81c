package workspace

import (
	"cmp"
	"context"
	"fmt"
	"sync"
)

// Snapshot stores the working tree and returns its id. It looks only where the watcher saw
// changes, but sees every write that finished before the call.
func (w *Workspace) Snapshot(ctx context.Context) (tree string, err error) {
	tree, _, err = w.snapshot(ctx, false)
	return tree, err
}

// Scan is Snapshot without trust in the watcher: it checks every file's metadata.
func (w *Workspace) Scan(ctx context.Context) (tree string, err error) {
	tree, _, err = w.snapshot(ctx, true)
	return tree, err
}

func (w *Workspace) snapshot(ctx context.Context, full bool) (tree string, written int64, err error) {
	done, err := w.takeTurn(ctx)
	if err != nil {
		return "", 0, err
	}
	defer done()
	if written, err = w.update(ctx, full); err != nil {
		return "", 0, err
	}
	return w.top.id.String(), written, nil
}

// update brings the stat cache and the store up to date with the disk. The caller has the turn.
func (w *Workspace) update(ctx context.Context, full bool) (written int64, err error) {
	if w.alive.Err() != nil {
		return 0, ErrClosed
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(w.alive, func() { cancel(ErrClosed) })()
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot snapshot %s: %w", w.root, cmp.Or(context.Cause(ctx), err))
		}
	}()
	release, err := w.share(ctx)
	if err != nil {
		return 0, err
	}
	defer release()
	// The cache names objects, so it is good only while the store holds its tree and notes.
	top := w.top
	w.top = nil
	var loading sync.WaitGroup
	if top == nil || !w.holds(top) {
		full = true
		loading.Go(func() { top = w.loadCache(w.cachePath()) }) // while git's index is read
	}
	hints := w.collectHints()
	if changed := w.repos.refresh(); changed || full {
		hints = nil
	}
	loading.Wait()
	tree, notes := top.id, top.sub.notes
	s := w.newScan(ctx, tree.IsZero())
	defer s.batch.Abandon()
	if err := s.run(top, hints); err != nil {
		return 0, err
	}
	changed := top.id != tree || top.sub.notes != notes
	seen := sighting{notes: top.sub.notes, worktree: w.opts.Worktree}
	if changed {
		if seen.leftOut, err = storeLeftOut(s.batch, top.sub.leftOut()); err != nil {
			return 0, err
		}
	}
	if err := s.batch.Commit(); err != nil {
		return 0, err
	}
	if changed {
		if err := w.record(top.id, seen); err != nil {
			return 0, err
		}
	}
	if w.watcher != nil && w.watcher.exhausted() {
		w.giveUpWatching()
	}
	w.top = top
	w.listeners.observe(top.id.String(), w.watcher != nil)
	if w.unsaved += int(s.read.Load()); w.unsaved >= saveAfter {
		w.saveCache()
	}
	return s.batch.Written(), nil
}
