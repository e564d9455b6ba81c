package verify

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"goalpost/internal/storage/store"
)

const baselineFile = "baseline.json"

// baselines is what is known of a project before the work, as it is stored in the goal's folder.
type baselines struct {
	store.Versioned
	Tree string `json:"tree"`
	// Project are the project checks. They are fixed here so that the work cannot change them.
	Project []string `json:"project"`
	// Runs are by check.key.
	Runs map[string]*run `json:"runs"`
	// Flaky are the keys of the criteria that have passed and then failed on the same files.
	Flaky []string `json:"flaky,omitempty"`
}

// Newest is 3, which adds the measures' numbers. Version 1 has further fields, which are no longer needed.
func (baselines) Newest() int { return 3 }

// key tells checks apart: the same command with other scripts, or as a measure, is another check.
func (c check) key() string {
	key := c.command
	if texts := c.texts(); len(texts) > 1 {
		key += "\n" + digest(fmt.Appendf(nil, "%q", texts))
	}
	if c.measure {
		return "measure: " + key
	}
	return key
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// load makes v.stored the baselines for the request's tree, which are empty if none are stored.
func (v *Verifier) load(req Request) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.stored != nil && v.stored.Tree == req.BaselineTree {
		return nil
	}
	name := filepath.Join(v.opts.GoalDir, baselineFile)
	stored := &baselines{Runs: map[string]*run{}}
	switch err := store.ReadJSON(name, stored); {
	case err != nil && !errors.Is(err, store.ErrNotFound):
		return err
	case stored.Runs == nil:
		return fmt.Errorf("%s is damaged", name)
	case stored.Tree != req.BaselineTree:
		stored = &baselines{Tree: req.BaselineTree, Runs: map[string]*run{}, Project: v.opts.ProjectChecks}
		if stored.Project == nil {
			if stored.Project, err = v.findIn(req.BaselineTree, req); err != nil {
				return fmt.Errorf("finding the project's checks: %w", err)
			}
		}
	}
	v.stored = stored
	return nil
}

// update changes what is stored.
func (v *Verifier) update(change func(*baselines)) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	change(v.stored)
	v.stored.Version = v.stored.Newest()
	return store.WriteJSON(filepath.Join(v.opts.GoalDir, baselineFile), v.stored)
}

// baselineOf returns a check's stored baseline, or nil.
func (v *Verifier) baselineOf(key string) *run {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.stored.Runs[key]
}

func (v *Verifier) knownFlaky(key string) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Contains(v.stored.Flaky, key)
}

// Reset forgets the stored baselines, for a goal that starts over.
func (v *Verifier) Reset() error {
	for _, l := range []lock{v.checking, v.baselining} {
		release, err := l.take(context.Background())
		if err != nil {
			return err
		}
		defer release()
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.stored, v.passed = nil, nil
	return os.RemoveAll(filepath.Join(v.opts.GoalDir, baselineFile))
}
