package workspace

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// gitFiles is what git lists, less the tracked files that are missing.
func (p *project) gitFiles() []string {
	p.t.Helper()
	onDisk := p.state(p.root)
	paths := strings.Split(p.sh("git ls-files -coz --exclude-standard"), "\x00")
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return onDisk[path] == "" })
}

func TestEveryKindOfCheckout(t *testing.T) {
	const commit = "; git add .; git add -f build/tracked.log; git commit -qm one"
	for name, c := range map[string]struct{ script, root string }{
		"plain":           {"git init -q" + commit, ""},
		"SHA-256":         {"git init -q --object-format=sha256" + commit, ""},
		"index version 4": {"git init -q" + commit + "; git update-index --index-version 4", ""},
		"split index":     {"git init -q" + commit + "; git update-index --split-index; touch a.log; git add -f a.log", ""},
		"intent to add":   {"git init -q" + commit + "; touch a.log; git add -fN a.log", ""},
		"sparse checkout": {"git init -q" + commit + "; git sparse-checkout set --sparse-index src build", ""},
		"linked worktree": {
			"git init -q" + commit + "; git worktree add -q ../linked; echo '*.tmp' >.git/info/exclude; touch ../linked/a.tmp", "../linked",
		},
		"subfolder":     {"mkdir src/build; touch src/build/x src/a.log src/b.log; git init -q; git add -f src/b.log" + commit, "src"},
		"ignoring case": {"git init -q" + commit + "; git config core.ignoreCase true; touch src/A.LOG", ""},
		"excludesFile": {
			"git init -q" + commit + `; printf '[include]\npath=more' >~/.gitconfig
			printf '[Core]\nExcludesFile = "~/my rules"' >~/more; echo '*.tmp' >~/'my rules'; touch a.tmp`, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, files{".gitignore": "*.log\nbuild/\n", "src/a.go": "a", "docs/d.md": "d", "build/tracked.log": "t", "build/out": "o"})
			p.sh(c.script)
			p.root = p.path(c.root)
			p = p.another(Options{})
			before, checkpoint := p.state(p.root), p.snap()
			listed := p.files(checkpoint)
			p.equal("files", listed, p.gitFiles())
			for _, path := range listed {
				if filepath.Base(path) != ".gitignore" {
					p.write(files{path: "edited"})
				}
			}
			p.write(files{"new/file": "new"})
			p.rewind(checkpoint)
			p.equal("after a rewind", p.state(p.root), before)
		})
	}
}

func TestNestedRepositoriesAndNoGit(t *testing.T) {
	p := newProject(t, files{
		".gitignore": "*.log\nvendor/\n", "a.log": "", "lib/.gitignore": "*.o\n", "lib/a.o": "", "lib/b.o": "", "lib/c.log": "", "vendor/v": "",
	})
	p.equal("with no git", p.files(p.snap()), []string{".gitignore", "lib/.gitignore"})
	p.sh("git init -q empty; git init -q vendor; git init -q lib; git -C lib add -f b.o")
	checkpoint := p.snap()
	p.equal("under each repository's own rules", p.files(checkpoint), []string{".gitignore", "lib/.gitignore", "lib/b.o", "lib/c.log"})
	before := p.state(p.root)
	p.sh("rm lib/b.o; touch empty/new")
	p.rewind(checkpoint)
	p.equal("after a rewind", p.state(p.root), before)
	p.sh("rm -rf lib/.git")
	p.equal("once it is a plain folder", p.files(p.snap()), []string{".gitignore", "lib/.gitignore"})
}

func TestAProjectThatAnOuterRepositoryIgnoresStandsAlone(t *testing.T) {
	p := newProject(t, files{"../.gitignore": "*\n", "a": "a"})
	p.sh("git init -q ..")
	p.equal("files", p.files(p.snap()), []string{"a"})
}

func TestTheIDIsGitsAndGitReadsTheStore(t *testing.T) {
	p := newProject(t, numbered("many", 2*64, "packed"))
	p.write(files{"a/b": "1", "a.b": "2", "a-b/c": "3", "a0": "4", "run": "5"})
	p.sh("chmod 700 run; chmod 600 a0; ln -s a link; mkdir hollow; git init -q")
	tree := p.snap()
	p.equal("id", p.sh("git add -A; git write-tree"), tree+"\n")
	p.sh("git --git-dir=../store fsck --strict; git verify-pack ../store/objects/pack/*.idx; git --git-dir=../store gc --prune=now")
	p.equal("content", p.sh("git --git-dir=../store show "+tree+":many/2/100.txt"), "packed 100\n")
}
