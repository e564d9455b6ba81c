package ignore

import (
	"bytes"
	"cmp"
	"crypto/sha1"
	"crypto/sha256"
	"hash/maphash"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing/format/config"

	"goalpost/internal/storage/workspace/disk"
)

const maxIncludeDepth = 10

// A Repository is what git knows of a folder beyond the .gitignore files in it: settings, exclude
// files, the rules of folders above, and which files are tracked. Whatever cannot be read counts
// as empty.
type Repository struct {
	// Found is false if the folder is in no repository; only the user's global rules apply then.
	Found bool

	getenv  func(string) string
	sources map[string]disk.Stamp // every file consulted, present or not
	scope   Scope
	tracked []uint64 // sorted keys of tracked files, and of their folders with a final slash

	excludesFile string
	ignoreCase   bool
	idSize       int
}

// At reads the repository whose working tree starts at dir.
func At(dir string, getenv func(string) string) *Repository {
	r := &Repository{getenv: getenv, sources: map[string]disk.Stamp{}, idSize: sha1.Size}
	gitDir := filepath.Join(dir, ".git")
	if target, ok := strings.CutPrefix(r.readLine(gitDir), "gitdir: "); ok {
		gitDir = r.resolve(dir, target)
	}
	r.Found = r.readLine(filepath.Join(gitDir, "HEAD")) != ""
	commonDir := r.resolve(gitDir, r.readLine(filepath.Join(gitDir, "commondir")))

	userDir := filepath.Join(cmp.Or(getenv("XDG_CONFIG_HOME"), r.resolve(dir, "~/.config")), "git")
	r.excludesFile = filepath.Join(userDir, "ignore")
	configs := []string{filepath.Join(userDir, "config"), r.resolve(dir, "~/.gitconfig")}
	if global := getenv("GIT_CONFIG_GLOBAL"); global != "" {
		configs = []string{global}
	}
	if getenv("GIT_CONFIG_NOSYSTEM") == "" {
		r.readConfig(cmp.Or(getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"), 0)
	}
	for _, path := range append(configs, filepath.Join(commonDir, "config"), filepath.Join(gitDir, "config.worktree")) {
		r.readConfig(path, 0)
	}

	// The key tells apart repositories, and one repository with and without core.ignoreCase.
	r.scope = Scope{repo: r, ignoreCase: r.ignoreCase, key: digest(0, strconv.FormatBool(r.ignoreCase)+dir)}.
		With(r.readRules(r.resolve(dir, r.excludesFile))).
		With(r.readRules(filepath.Join(commonDir, "info", "exclude")))
	if shared := r.readTracked(filepath.Join(gitDir, "index")); shared != "" {
		r.readTracked(filepath.Join(gitDir, shared))
	}
	slices.Sort(r.tracked)
	r.tracked = slices.Compact(r.tracked)
	return r
}

// Around reads the repository that dir is in, at any depth. If that repository ignores dir as a
// whole, as one of dot files in a home folder does, dir stands alone.
func Around(dir string, getenv func(string) string) *Repository {
	alone := At(dir, getenv)
	for top := dir; !alone.Found && top != filepath.Dir(top); {
		top = filepath.Dir(top)
		if _, err := os.Lstat(filepath.Join(top, ".git")); err != nil {
			continue
		}
		r := At(top, getenv)
		if !r.Found {
			continue
		}
		below, _ := filepath.Rel(top, dir) // both are absolute
		for name := range strings.SplitSeq(below, string(filepath.Separator)) {
			r.scope = r.scope.With(r.readRules(filepath.Join(top, FileName)))
			if r.scope.Matches(name, true) {
				return alone
			}
			r.scope, top = r.scope.Enter(name, false), filepath.Join(top, name)
		}
		r.read(filepath.Join(dir, ".git", "HEAD")) // dir may become a repository
		return r
	}
	return alone
}

// Scope returns the scope of the folder that was asked for, without its own .gitignore.
func (r *Repository) Scope() Scope { return r.scope }

// Stale reports whether reading the repository again could give a different result.
func (r *Repository) Stale() bool {
	for path, stamp := range r.sources {
		if stamp == disk.Unsettled || stamp != disk.StampOf(path) {
			return true
		}
	}
	return false
}

// Equal reports whether two readings give the same answers.
func (r *Repository) Equal(other *Repository) bool {
	return r.Found == other.Found && r.scope.key == other.scope.key && slices.Equal(r.tracked, other.tracked)
}

func (r *Repository) resolve(base, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(cmp.Or(r.getenv("HOME"), r.getenv("USERPROFILE"), os.DevNull), rest)
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(base, path)
}

// consult notes path as a source, and reports whether it is a regular file of at most limit bytes.
func (r *Repository) consult(path string, limit int64) bool {
	r.sources[path] = disk.StampOf(path)
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() <= limit
}

func (r *Repository) read(path string) []byte {
	if !r.consult(path, MaxFileSize) {
		return nil
	}
	data, _ := os.ReadFile(path)
	return data
}

func (r *Repository) readLine(path string) string { return strings.TrimSpace(string(r.read(path))) }

func (r *Repository) readRules(path string) *Rules {
	if data := r.read(path); len(data) > 0 {
		return Parse(data)
	}
	return nil
}

func (r *Repository) readConfig(path string, depth int) {
	var file config.Config
	// What comes before a syntax error still counts.
	_ = config.NewDecoder(bytes.NewReader(bytes.TrimPrefix(r.read(path), []byte("\uFEFF")))).Decode(&file)
	for _, section := range file.Sections {
		for _, option := range section.Options {
			switch strings.ToLower(section.Name + "." + option.Key) {
			case "core.excludesfile":
				r.excludesFile = option.Value
			case "core.ignorecase":
				r.ignoreCase = !slices.Contains([]string{"false", "no", "off", "0"}, strings.ToLower(option.Value))
			case "extensions.objectformat":
				if option.Value == "sha256" {
					r.idSize = sha256.Size
				}
			case "include.path":
				included := r.resolve(filepath.Dir(path), option.Value)
				if _, seen := r.sources[included]; !seen && depth < maxIncludeDepth {
					r.readConfig(included, depth+1)
				}
			}
		}
	}
}

// pathKey stands for a path in tracked. It must be quick, since a new process takes that of every
// file before it can scan.
func (r *Repository) pathKey(path []byte) uint64 {
	if r.ignoreCase {
		path = []byte(fold(string(path)))
	}
	return maphash.Bytes(pathSeed(), path)
}

var pathSeed = sync.OnceValue(maphash.MakeSeed)

func (r *Repository) readTracked(index string) (shared string) {
	if !r.consult(index, 1<<32) {
		return ""
	}
	file, err := os.Open(index)
	if err != nil {
		return ""
	}
	defer file.Close()
	var path, previous []byte
	return readIndex(file, r.idSize, func(name []byte, isSubmodule bool) {
		if path = append(path[:0], name...); isSubmodule {
			path = append(path, '/')
		}
		r.tracked = append(r.tracked, r.pathKey(path))
		for dir := path; ; dir = dir[:len(dir)-1] {
			if dir = dir[:bytes.LastIndexByte(dir, '/')+1]; bytes.HasPrefix(previous, dir) {
				break
			}
			r.tracked = append(r.tracked, r.pathKey(dir))
		}
		path, previous = previous, path
	})
}
