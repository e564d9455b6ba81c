package git

import (
	"context"
	"errors"
	"strings"
)

// Repository says where the parts of a checkout are. Its folders are absolute.
type Repository struct {
	// Top is the working tree's, and Prefix the folder below it in which git ran, with a final slash, or "".
	Top, Prefix string
	// GitDir is the checkout's own, and CommonDir what it shares with other worktrees.
	GitDir, CommonDir string
}

// ErrNoRepository is the error of a folder that is in no repository.
var ErrNoRepository = errors.New("not a git repository")

// Locate returns the repository that git's folder is in.
func (g Git) Locate(ctx context.Context) (Repository, error) {
	found, err := g.With("LC_ALL=C").Run(ctx,
		"rev-parse", "--path-format=absolute", "--show-toplevel", "--show-prefix", "--git-dir", "--git-common-dir")
	switch places := strings.Split(found, "\n"); {
	case err != nil && strings.Contains(err.Error(), ErrNoRepository.Error()):
		return Repository{}, ErrNoRepository
	case err != nil:
		return Repository{}, err
	case len(places) != 4:
		return Repository{}, errors.New("this needs git 2.31 or later, and a project whose path has no line break")
	default:
		return Repository{places[0], places[1], places[2], places[3]}, nil
	}
}

// Resolve returns the object that a name stands for, or "" if there is none.
func (g Git) Resolve(ctx context.Context, name string) (string, error) {
	id, err := g.Run(ctx, "rev-parse", "--quiet", "--verify", name)
	if SaysNo(err) {
		return "", nil
	}
	return id, err
}

// Commit stores a commit of a tree, and moves no branch.
func (g Git) Commit(ctx context.Context, message, tree string, parents ...string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", "-m", message, tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return g.Run(ctx, args...)
}

// A Blob is one version of a path: a file, a link or a submodule's commit. It is zero where there is none.
type Blob struct{ Mode, ID string }

// Blobs are files by their paths.
type Blobs map[string]Blob

// IsSubmodule reports whether the path holds a commit of another repository.
func (b Blob) IsSubmodule() bool { return b.Mode == "160000" }

// IsFile is true of links too.
func (b Blob) IsFile() bool { return b != Blob{} && !b.IsSubmodule() }

// A Change is one path of a diff.
type Change struct {
	Path     string
	From, To Blob
}

// Diff runs one of git's diff commands. A rename is a deletion and an addition.
func (g Git) Diff(ctx context.Context, command string, args ...string) (changes []Change, err error) {
	blob := func(mode, id string) Blob {
		if mode == "000000" {
			return Blob{}
		}
		return Blob{mode, id}
	}
	args = append([]string{command, "--raw", "-r", "-z", "--no-renames", "--no-abbrev", "--ignore-submodules=none"}, args...)
	records, err := g.List(ctx, args...)
	for ; err == nil && len(records) >= 2; records = records[2:] {
		about := strings.Fields(records[0][1:]) // ":MODE MODE ID ID STATUS"
		changes = append(changes, Change{records[1], blob(about[0], about[2]), blob(about[1], about[3])})
	}
	return changes, err
}

// Differing returns the paths at which two trees differ.
func (g Git) Differing(ctx context.Context, from, to string) (map[string]bool, error) {
	changes, err := g.Diff(ctx, "diff-tree", from, to, "--")
	paths := map[string]bool{}
	for _, change := range changes {
		paths[change.Path] = true
	}
	return paths, err
}
