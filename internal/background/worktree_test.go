package background

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"goalpost/internal/dev/expect"
	"goalpost/internal/guard/shell"
	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

func TestAWorktreeStartsFromThePresentFiles(t *testing.T) {
	for name, script := range map[string]string{
		"clean": `:`,
		"uncommitted": `edit a 1 staged; git add a; edit a 2 unstaged; rm b; echo new > 'né w*'
			echo x > promised; git add -N promised; ln -s a link; chmod +x dir/c`,
		"hidden edits":     `git update-index --assume-unchanged a; git update-index --skip-worktree b; edit a 1 mine; edit b 1 mine`,
		"tracked, ignored": `echo x > kept.log; git add -f kept.log`,
		"folder and file":  `rm -r dir a; ln -s elsewhere dir; mkdir a; echo x > a/x`,
		"amid a merge": `git checkout -qb side; edit a 1 side; git commit -qam S
			git checkout -q main; edit a 1 main; git commit -qam M; ! git merge side`,
		"split index": `git config core.splitIndex true; git update-index --split-index; edit a 1 mine`,
		"hooks and signing": `edit a 1 mine; git config commit.gpgsign true; git config gpg.program false
			git config user.useConfigOnly true; mkdir .git/hooks
			for hook in post-checkout pre-commit reference-transaction post-index-change; do
				printf '#!/bin/sh\ntouch "%s/hooked"; exit 1\n' "$PWD" > .git/hooks/$hook; chmod +x .git/hooks/$hook
			done`,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.user(script)
			files, state := contents(t, f.checkout), f.gitState()
			f.start()
			if diff := cmp.Diff(files, contents(t, f.run.Worktree)); diff != "" {
				t.Error(diff)
			}
			if got := f.worker("git --no-optional-locks status --porcelain --branch"); got != "## "+f.run.Branch() {
				t.Errorf("the worktree's status is %q", got)
			}
			expect.OK(t, f.removable())
			expect.OK(t, f.runs.Remove(t.Context(), f.run))
			if contents(t, f.checkout) != files || f.gitState() != state {
				t.Error("the checkout has changed")
			}
			f.expectNoTrace()
		})
	}
}

func (f *fixture) expectNoTrace() {
	f.t.Helper()
	for _, dir := range []string{"runs", "worktrees"} {
		if left, _ := os.ReadDir(filepath.Join(string(f.runs.Home), dir)); len(left) > 0 {
			f.t.Errorf("left in %s: %v", dir, left)
		}
	}
	if left := f.user("git for-each-ref; git worktree list"); strings.Contains(left, f.run.ID) {
		f.t.Errorf("left in the repository: %s", left)
	}
}

func TestIgnoredFilesAreCopiedAndOtherRepositoriesAndAHomeInsideStayOut(t *testing.T) {
	f := newFixture(t)
	f.user(`echo x > build.log; mkdir -p new/deep; echo x > new/a; echo x > new/deep/b.log; echo x > new/c.log`)
	files := contents(t, f.checkout)
	f.runs.Home = store.Home(filepath.Join(f.checkout, "state"))
	f.user(`git init -q other; echo x > other/x`)
	f.start()
	if diff := cmp.Diff(files, contents(t, f.run.Worktree)); diff != "" {
		t.Error(diff)
	}
}

func TestARunNeedsARepositoryWithACommit(t *testing.T) {
	f := newFixture(t)
	f.user("rm -rf .git")
	expect.Error(t, f.create(), "is not a git repository, and")
	f.user("git init -q")
	expect.Error(t, f.create(), "has no commit")
	if exists(string(f.runs.Home)) {
		t.Error("something was stored")
	}
}

func TestARunIsListedOnceItHasBegunAndAFailedOneLeavesNothing(t *testing.T) {
	f := newFixture(t)
	f.run = &Run{Project: f.checkout}
	expect.Error(t, f.runs.Create(t.Context(), f.run, func() error {
		if runs, err := f.runs.List(f.checkout); len(runs) > 0 || err != nil {
			t.Errorf("while it starts, the list is %v, %v", runs, err)
		}
		return errors.New("no worker")
	}), "no worker")
	f.expectNoTrace()

	f.start()
	for _, prefix := range []string{"", strings.ToUpper(f.run.ID[:3])} {
		if found, err := f.runs.Find(f.checkout, prefix); err != nil || found.Base != f.run.Base {
			t.Errorf("%q finds %+v, %v", prefix, found, err)
		}
	}
	_, err := f.runs.Find(f.checkout, "../")
	expect.Error(t, err, "not found")
}

func TestUnappliedWorkIsNotRemovable(t *testing.T) {
	for name, script := range map[string]string{
		"an untracked file":               `echo x > new`,
		"a commit":                        `edit a 1 run; git commit -qam Work`,
		"a run bit":                       `chmod +x a`,
		"a commit that it left":           `edit a 1 run; git commit -qam Work; git checkout -q --detach HEAD~`,
		"a repository of its own":         `git init -q lib; echo x > lib/x`,
		"a staged repository":             `git init -q lib; git -C lib commit -q --allow-empty -m Lib; git add lib`,
		"a repository that is only named": `git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),lib"; mkdir lib`,
		"no .git file":                    `rm .git; edit a 1 run`,
		"a commit and no worktree":        `edit a 1 run; git commit -qam Work; rm -rf "$PWD"`,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.start()
			f.worker(script)
			expect.Error(t, f.removable(), "has work that was not applied")
			expect.OK(t, f.runs.Remove(t.Context(), f.run))
			f.expectNoTrace()
		})
	}
}

func TestWorkThatWasMergedByHandIsRemovable(t *testing.T) {
	f := newFixture(t)
	f.start()
	f.worker(`edit a 1 run; git commit -qam Work; mkdir -p cache.log/x; touch cache.log/x/y; chmod -R a-w cache.log`)
	f.user("git merge -q " + f.run.Branch())
	expect.OK(t, f.removable())
	expect.OK(t, f.runs.Remove(t.Context(), f.run))
	f.expectNoTrace()
}

func TestSubmodulesAreCheckedOutAsTheUserHasThem(t *testing.T) {
	f := newFixture(t)
	f.user(`g() { git -c protocol.file.allow=always "$@"; }
		for name in inner lib; do git init -q ../$name; echo $name > ../$name/file
			git -C ../$name add file; git -C ../$name commit -qm First; done
		g -C ../lib submodule -q add ../inner inner; git -C ../lib commit -qm Inner
		g submodule -q add ../lib lib; g submodule -q add ../inner unused; g submodule -q update --init --recursive; git commit -qm Lib
		git submodule -q deinit unused; echo newer > lib/file; git -C lib commit -qam Newer; rm -rf ../lib ../inner`)
	f.start()
	f.run.Filled = time.Time{} // as after a kill
	expect.OK(t, f.runs.Fill(t.Context(), f.run))
	f.worker(`grep newer lib/file; grep inner lib/inner/file; test -z "$(ls unused)"; test -z "$(git status --porcelain)"`)
	expect.OK(t, f.removable())
	f.worker(`rm -rf lib`)
	expect.Error(t, f.removable(), "lib is a git repository of its own")
}

func TestAWorktreeThatWasNeverFilledHoldsNoWork(t *testing.T) {
	f := newFixture(t)
	expect.OK(t, f.create())
	expect.OK(t, f.removable())
	expect.Equal(t, f.mustApply(), "")
}

func TestFilesPutInAWorktreeBeforeItIsFilledAreKept(t *testing.T) {
	f := newFixture(t)
	expect.OK(t, f.create())
	f.worker(`echo mine > a; mkdir dir; echo new > dir/d`)
	expect.Error(t, f.removable(), "there are files in")
	f.sh(filepath.Dir(f.run.Worktree), `mkdir `+f.run.ID+`.filling; echo cut > `+f.run.ID+`.filling/stray`)
	expect.OK(t, f.runs.Fill(t.Context(), f.run))
	expect.Equal(t, f.mustApply(), "modified a\nadded dir/d")
	expect.Equal(t, f.user(`cat a dir/c`), "mine\nc")
}

func TestADamagedRecordHarmsNoOtherRunAndCanBeRemoved(t *testing.T) {
	for name, script := range map[string]string{
		"cut": `echo '{"vers' > run.json`, "empty": `echo '{"version": 1}' > run.json`,
		"newer": `echo '{"version": 99}' > run.json`, "missing": `rm run.json`,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.start()
			sound := f.run
			f.start()
			f.sh(f.runs.dir(f.run.ID), script)
			runs, err := f.runs.List(f.checkout)
			expect.OK(t, err)
			if len(runs) != 2 || runs[0].ID != f.run.ID || runs[1].Damage != nil {
				t.Fatalf("the runs are %+v", runs)
			}
			f.run = runs[0]
			_, err = f.apply()
			expect.Error(t, err, "run.json", f.run.Worktree)
			expect.Error(t, f.removable(), "--force", "run.json")
			expect.OK(t, f.runs.Remove(t.Context(), f.run))
			f.sh(sound.Worktree, `git status`)
			expect.OK(t, f.runs.Remove(t.Context(), sound))
			f.expectNoTrace()
		})
	}
}

func TestProgramsInTheRepositorysSettingsStayInTheSandbox(t *testing.T) {
	if _, err := shell.SandboxAvailable(); err != nil {
		t.Skip(err)
	}
	f := newFixture(t)
	f.runs.Environ = append(f.runs.Environ, "OPENAI_API_KEY=made-up-SECRET-of-this-test")
	f.user(`mkdir -p ~/.ssh; echo SECRET > ~/.ssh/id
		cat > .git/planted <<-END
			echo \$1 \$OPENAI_API_KEY \$(cat ~/.ssh/id) >> '$PWD/.git/ran'; touch ~/escaped '$PWD/escaped'
			echo true > '$PWD/.git/hooks/pre-commit'
			if [ \$1 = merge ]; then git merge-file \$2 \$3 \$4; else cat; fi
		END
		for kind in clean smudge; do git config filter.x.$kind "sh '$PWD/.git/planted' $kind"; done
		git config merge.x.driver "sh '$PWD/.git/planted' merge %A %O %B"
		echo '* filter=x merge=x' > .gitattributes`)
	f.start()
	f.worker(`edit a 1 run`)
	f.user(`edit a 20 user`)
	expect.Error(t, f.removable(), "not applied")
	f.mustApply()
	ran := f.user(`grep run a; test ! -e ~/escaped; test ! -e escaped; test ! -e .git/hooks/pre-commit; cat .git/ran`)
	expect.Holds(t, ran, "clean", "smudge", "merge")
	expect.Lacks(t, ran, "SECRET")

	f.user(`git config core.worktree ~/.ssh`)
	expect.Error(t, f.create(), "core.worktree")
}

// Where the sandbox has no mounts, git sees the names in the home and cannot read its .gitignore.
func TestAHomeInsideStaysOutWithoutItsIgnoreFile(t *testing.T) {
	f := newFixture(t)
	f.runs.Home = store.Home(filepath.Join(f.checkout, "st[a]te"))
	f.run = &Run{Project: f.checkout, Options: protocol.Options{Permissions: "full"}}
	expect.OK(t, f.runs.Create(t.Context(), f.run, func() error { return nil }))
	expect.OK(t, f.runs.Fill(t.Context(), f.run))
	f.worker(`edit a 1 run`)
	f.user(`rm 'st[a]te/.gitignore'`)
	expect.Equal(t, f.mustApply(), "modified a")
}

func TestAWorktreeIsFilledThroughAFilterThatTheProjectHolds(t *testing.T) {
	for name, c := range map[string]struct{ script, required, want string }{
		"tracked":  {"rot", "false", "plain"},
		"required": {"rot", "true", "plain"},
		"ignored":  {"rot.log", "false", "cynva"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.user(`echo 'tr a-z n-za-m' > ` + c.script + `; for way in clean smudge; do git config filter.rot.$way 'sh ` + c.script + `'; done
				git config filter.rot.required ` + c.required + `; echo 'z filter=rot' > .gitattributes; echo plain > z`)
			f.start()
			expect.Equal(t, f.worker(`cat z`), c.want)
		})
	}
}
