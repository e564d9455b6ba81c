package workspace

import (
	"flag"
	"io/fs"
	"maps"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// check runs a property from a fixed seed, unless -rapid.seed and -rapid.checks say otherwise.
func check(t *testing.T, checks string, property func(*rapid.T, *project)) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": checks, "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			_ = f.Value.Set(value)
			defer func() { _ = f.Value.Set(f.DefValue) }()
		}
	}
	rapid.Check(t, func(rt *rapid.T) { property(rt, projectIn(rt, t.TempDir())) })
}

func joined(parts *rapid.Generator[string], most int, separator string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(parts, 1, most), func(parts []string) string { return strings.Join(parts, separator) })
}

func oneOf(choices ...string) *rapid.Generator[string] { return rapid.SampledFrom(choices) }

// Names are few, so that edits and rules meet the same paths often.
func paths() *rapid.Generator[string] {
	return joined(oneOf("a", "b", "a", "ab", "a.o", "B", "c d", "c ", "[a]", "#", "!a", "é", "x\ny"), 3, "/")
}

func ignoreFiles() *rapid.Generator[string] {
	element := oneOf("a", "b", "*", "**", "*.o", "a*", "*b", "?", "??", "[ab]", "[!a]", "[^b]*", "[a-c]?", "[[:upper:]]",
		"c d", `c\ `, `\[a]`, `\#`, "#", `\!a`, "é", "[", `\`, "**.o", "***")
	line := rapid.Custom(func(t *rapid.T) string {
		return oneOf("", "", "!", "/", "!/").Draw(t, "start") + joined(element, 3, "/").Draw(t, "pattern") +
			oneOf("", "", "/", " ", "\r").Draw(t, "end")
	})
	return joined(line, 5, "\n")
}

// makeRoom clears the way for a new file, and returns its full path.
func (p *project) makeRoom(path string) string {
	p.must(os.RemoveAll(p.makeFolder(parent(path)) + "/" + base(path)))
	return p.path(path)
}

func (p *project) makeFolder(dir string) string {
	if dir != "" {
		p.makeFolder(parent(dir))
		if info, err := os.Lstat(p.path(dir)); err != nil || !info.IsDir() {
			p.must(os.Mkdir(p.makeRoom(dir), 0o755))
		}
	}
	return p.path(dir)
}

// edit makes a few random changes, with or without changes to what is ignored.
func (p *project) edit(t *rapid.T, withRules bool) {
	kinds := []string{"write", "write", "write", "overwrite", "link", "remove", "move", "folder"}
	if withRules {
		kinds = append(kinds, "rules", "rules", "rules", "exclude", "track")
	}
	for range rapid.IntRange(3, 12).Draw(t, "edits") {
		path := paths().Draw(t, "path")
		switch oneOf(kinds...).Draw(t, "kind") {
		case "write":
			perm := rapid.SampledFrom([]fs.FileMode{0o644, 0o755}).Draw(t, "perm")
			p.must(os.WriteFile(p.makeRoom(path), rapid.SliceOfN(rapid.Byte(), 0, 4).Draw(t, "content"), perm))
		case "overwrite":
			p.makeFolder(parent(path))
			if info, err := os.Lstat(p.path(path)); err == nil && info.Mode().IsRegular() {
				p.write(files{path: rapid.StringN(1, 1, 1).Draw(t, "content")})
			}
		case "link":
			p.must(os.Symlink(oneOf("a", "b/a", "missing").Draw(t, "target"), p.makeRoom(path)))
		case "remove":
			p.makeRoom(path)
		case "move":
			p.makeFolder(parent(path))
			_ = os.Rename(p.path(path), p.makeRoom(paths().Draw(t, "to"))) // often there is nothing to move
		case "folder":
			p.makeFolder(path)
		case "rules":
			p.makeFolder(parent(path))
			p.write(files{join(parent(path), ".gitignore"): ignoreFiles().Draw(t, "rules")})
		case "exclude":
			p.write(files{oneOf(".git/info/exclude", "../home/.config/git/ignore").Draw(t, "file"): ignoreFiles().Draw(t, "rules")})
		case "track":
			p.sh("git add -Af")
		}
	}
}

// working describes the working tree's files.
func (p *project) working() files {
	state := p.state(p.root)
	maps.DeleteFunc(state, func(path, _ string) bool { return strings.HasPrefix(path, ".git/") })
	return state
}

func TestSnapshotThenRestoreIsExact(t *testing.T) {
	check(t, "25", func(t *rapid.T, p *project) {
		states := map[string]files{}
		var trees []string
		for range 4 {
			p.edit(t, false)
			tree := p.snap()
			p.equal("incremental id", tree, p.freshTree())
			trees, states[tree] = append(trees, tree), p.working()
		}
		for _, tree := range rapid.Permutation(trees).Draw(t, "order") {
			p.equal("skipped", skipped(p.rewind(tree)), files{})
			p.equal("files", p.working(), states[tree])
			p.equal("id", p.snap(), tree)
		}
	})
}

func TestSnapshotsAgreeWithGitAndRewindsLoseNothing(t *testing.T) {
	check(t, "30", func(t *rapid.T, p *project) {
		p.sh("git init -q --template=")
		var trees []string
		for range 4 {
			p.edit(t, true)
			if rapid.IntRange(0, 4).Draw(t, "restart") == 4 {
				p.must(p.Close())
				p = p.another(Options{})
			}
			tree := p.snap()
			p.equal("incremental id", tree, p.freshTree())
			p.equal("files", p.files(tree), p.gitFiles())
			trees = append(trees, tree)
		}
		before, held := p.working(), setOf(p.files(trees[3]))
		target := oneOf(trees[:3]...).Draw(t, "target")
		plan := p.rewind(target)
		after := p.working()
		for path, state := range before {
			if !held[path] {
				p.equal("a file that no snapshot holds: "+path, after[path], state)
			}
		}
		for _, path := range append(plan.Revert, plan.Restore...) {
			data, err := p.ReadFile(target, path)
			p.must(err)
			_, content, _ := strings.Cut(after[path], " ")
			p.equal("restored "+path, content, string(data))
		}
	})
}
