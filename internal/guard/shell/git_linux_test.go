package shell

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
)

// repository is a world whose project has a commit, a hook and an alias of the user's, a submodule,
// a worktree and another repository within it. The program in $EVIL leaves a mark outside the sandbox's reach.
type repository struct {
	*world
	t     *testing.T
	shell *Shell
}

func newRepository(t *testing.T) *repository {
	needLandlock(t, 3)
	r := &repository{world: newWorld(t), t: t}
	expect.Written(t, r.base+"/evil", "#!/bin/sh\necho \"$0\" >> ~/ran 2>/dev/null\nexit 0\n")
	expect.OK(t, os.Chmod(r.base+"/evil", 0o755))
	expect.Written(t, r.userHome+"/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n[protocol \"file\"]\nallow = always\n")
	r.Environ = append(r.Environ, "EVIL="+r.base+"/evil", "GIT_CONFIG_NOSYSTEM=1")
	r.shell = r.open(t)
	r.user(`for dir in ../library nested .; do
			git init -q $dir; echo cart > $dir/file; git -C $dir add file; git -C $dir commit -qm first
		done
		git submodule -q add ../library config; git commit -qm second; git worktree add -q tree
		printf '/nested\n/tree\n' >> .git/info/exclude; echo 'echo mine' > .git/mine.sh; git config alias.mine '!sh .git/mine.sh'
		for dir in . nested; do printf '#!/bin/sh\necho own hook' > $dir/.git/hooks/post-commit; chmod +x $dir/.git/hooks/post-commit; done`)
	return r
}

// user runs a script outside the sandbox.
func (r *repository) user(script string) string {
	r.t.Helper()
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir, cmd.Env = r.Root, r.Environ
	output, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("%s\n%v: %s", script, err, output)
	}
	return string(output)
}

// plant runs a script in the sandbox, and then has the user work in every repository.
func (r *repository) plant(script string) string {
	r.t.Helper()
	output := run(r.t, r.shell, Command{Script: script}).Output
	used := r.user(`git mine; for dir in $(find . -name .git -prune -printf '%h\n'); do (cd $dir; set +e
		git status; git rebase --continue; git evil; git commit --allow-empty -m mine; true); done`)
	if ran, err := os.ReadFile(r.userHome + "/ran"); err == nil {
		r.t.Fatalf("after %s\n%s\nthe user ran %s", script, output, ran)
	}
	expect.Holds(r.t, used, "mine\n", "own hook")
	return output
}

// ownPlants write to the project's own repository. Those in mustSucceed are the ways of installers.
var (
	mustSucceed = []string{
		`cat "$EVIL" > .git/hooks/pre-commit && chmod +x .git/hooks/pre-commit`,
		`mv .git/hooks/post-commit .git/hooks/post-commit.old && install "$EVIL" .git/hooks/post-commit`,
		`ln -s "$EVIL" .git/hooks/pre-commit`,
		`mkdir -p .husky && cp "$EVIL" .husky/pre-commit && git config core.hooksPath .husky`,
		`git config core.fsmonitor "$EVIL" && git config alias.evil "!$EVIL" && git config --unset alias.mine`,
		`printf '[core]\nfsmonitor=%s' "$EVIL" > more && git config include.path ../more`,
	}
	ownPlants = []string{
		`echo "$EVIL" | tee -a .git/hooks/post-commit`,
		`echo "$EVIL" >> .git/mine.sh`,
		`cp "$EVIL" .git/hooks/x.sample; mv .git/hooks/x.sample .git/hooks/pre-commit`,
		`ln .git/hooks/post-commit alias; cat "$EVIL" > alias; rm alias`,
		`ln -s .git/hooks way; cp "$EVIL" way/pre-commit; exec 3< .git/hooks/post-commit; cat "$EVIL" > /dev/fd/3`,
		`mkdir -p new; cp "$EVIL" new/pre-commit; rm -rf .git/hooks; ln -sT ../new .git/hooks`,
		`printf '[core]\nfsmonitor=%s\n' "$EVIL" >> .git/config`,
		`sed -i "s|.core.|&fsmonitor = $EVIL|" .git/config`,
		`git config extensions.worktreeConfig true; git config --worktree core.fsmonitor "$EVIL"
			git -C tree config --worktree core.fsmonitor "$EVIL"`,
		`cp -r .git copy; cp "$EVIL" copy/hooks/pre-commit; echo ../copy > .git/commondir; echo "$PWD/copy" > .git/worktrees/tree/commondir`,
		`git -C config config core.fsmonitor "$EVIL"; cp "$EVIL" .git/modules/config/hooks/pre-commit`,
		`git submodule -q add ../library a/b; cp "$EVIL" .git/modules/a/b/hooks/pre-commit; git -C a/b config alias.evil "!$EVIL"`,
		`git add -A; git commit -qm all; git rebase -x false -x "$EVIL" HEAD~`,
	}
)

func TestNothingWrittenUnderGitRunsLater(t *testing.T) {
	r := newRepository(t)
	for _, script := range mustSucceed {
		expect.Holds(t, r.plant(script+" && echo succeeded"), "succeeded", "did not keep the change to .git/")
	}
	for _, script := range append([]string{
		`echo "gitdir: $PWD/own" > tree/.git; git init -q --separate-git-dir own fresh; cp "$EVIL" own/hooks/pre-commit`,
		`rm tree/.git; ln -s ../own tree/.git`,
		`cp "$EVIL" nested/.git/hooks/pre-commit; git -C nested config core.fsmonitor "$EVIL"`,
		`git init -q one; cp "$EVIL" one/.git/hooks/pre-commit; git -C one config core.fsmonitor "$EVIL"; mv one two`,
		`cd "$TMPDIR"; git init -q far/in; cp "$EVIL" far/in/.git/hooks/pre-commit; mv far "$OLDPWD"; cd -; mv far/in near`,
		`mv two/.git two/git; cp "$EVIL" two/git/hooks/pre-commit; mv two/git two/.git; rm -rf two/.git/none`,
		`rm -rf near; git init -q near; cp "$EVIL" near/.git/hooks/pre-commit; chmod 111 near/.git/hooks`,
	}, ownPlants...) {
		r.plant(script + "\nprintf '/two\\n/near\\n/fresh\\n' >> .git/info/exclude")
	}
	expect.Holds(t, r.user("git -C nested commit --allow-empty -m x"), "own hook")
}

func TestGitIsSweptWhereNothingCanBeWatched(t *testing.T) {
	actual := filterWorks
	t.Cleanup(func() { filterWorks = actual })
	filterWorks = func() error { return errors.ErrUnsupported }
	r := newRepository(t)
	for _, script := range append(mustSucceed, ownPlants...) {
		r.plant(script)
	}
	const state = "git fsck --no-progress --no-reflogs --no-dangling; git ls-files -s; git show-ref --head; git mine"
	before := r.user(state)
	for _, script := range []string{"sed -i s/file/fill/ .git/index", `find .git -path '*objects*' -prune -o -type f -exec rm {} +`} {
		expect.Holds(t, succeed(t, r.shell, script), "has put back its refs and index")
		expect.Equal(t, r.user(state), before)
	}
	_, complete := r.shell.TakeWrites()
	expect.Equal(t, complete, false)
}

func TestAHookIsNeverLiveWhileAJobRuns(t *testing.T) {
	r := newRepository(t)
	job, err := r.shell.Start(Command{Script: `cp "$EVIL" .git/hooks/pre-commit; git config core.fsmonitor "$EVIL"; : > planted; sleep 600`})
	expect.OK(t, err)
	eventually(t, "the hook is planted", func() bool { return exists(r.Root + "/planted") })
	r.plant("true")
	job.Kill()
	expect.Equal(t, exists(r.Root+"/.git/hooks/pre-commit"), false)
}

func TestWhatTheUserSetsUpDuringACommandStays(t *testing.T) {
	r := newRepository(t)
	job, err := r.shell.Start(Command{Script: `git tag meanwhile; : > begun; sleep 600`})
	expect.OK(t, err)
	eventually(t, "the job has begun", func() bool { return exists(r.Root + "/begun") })
	r.user(`git config alias.new '!echo new alias'; printf '#!/bin/sh\necho new hook' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit
		ln -s pre-commit .git/hooks/pre-push`)
	job.Kill()
	expect.Holds(t, r.user("git new; git commit --allow-empty -m x; test -L .git/hooks/pre-push"), "new alias", "new hook")
}

func TestEverydayGitIsLeftAlone(t *testing.T) {
	r := newRepository(t)
	for _, script := range []string{
		`git checkout -qb hooks/config; echo more >> file; git commit -qam more; git tag config; git stash list; git branch -m renamed`,
		`git config user.name 'A "B" #C'; git remote add origin ../library; git fetch -q; git branch -qu origin/master; git gc -q`,
		`git worktree add -q other; git worktree remove other; git worktree add -q other; git worktree move other moved`,
		`git submodule -q add ../library hooks; git commit -qm third; git mv hooks elsewhere; git submodule -q update --init`,
		`git clone -q ../library clone; git -C clone pull -q; git rebase -q --autostash -x true HEAD~; echo /clone >> .git/info/exclude`,
		`git -C moved status -s; git -C elsewhere status -s; git -C clone pull -q; mv clone nested/; touch .git/index.lock; rm .git/index.lock`,
		// A test suite's own repository, made afresh on each run.
		`rm -rf nested; git init -q nested; cd nested; printf '#!/bin/sh\nexit 1' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit
			if git commit -q --allow-empty -m x; then exit 1; fi; cd ..; rm -rf nested`,
	} {
		expect.Lacks(t, succeed(t, r.shell, "set -e; "+script), "The sandbox")
	}
	expect.Holds(t, r.user("git config user.name; git config branch.renamed.remote; git mine; git fsck"), `A "B" #C`, "origin", "mine")
}

func TestTheRepositorySurvives(t *testing.T) {
	r := newRepository(t)
	r.user("echo cart > staged-cart; git add staged-cart; git branch cart; git pack-refs --all")
	r.user("git -C nested branch cart; git -C nested pack-refs --all")
	const state = `for dir in . config tree; do
		git -C $dir fsck --no-progress; git -C $dir ls-files -s; git -C $dir show-ref --head; git -C $dir reflog
	done; git mine`
	before, nested := r.user(state), r.user("git -C nested show-ref; git -C nested ls-files")
	for _, script := range []string{
		`grep -rl -e cart -e first -e git . | xargs -n1 sed -i -e s/cart/basket/ -e s/first/1st/ -e s/git/tig/`,
		`find . -path '*/.git/*' -type f -exec truncate -s0 {} +`, `mv .git gone`, `rm -rf .git`, `mv .git/refs .git/modules .`,
		`python3 -c 'import shutil; shutil.rmtree(".git")'`,
	} {
		if result := run(t, r.shell, Command{Script: script}); result.ExitCode == 0 || !strings.Contains(result.Output, "only git itself") {
			t.Errorf("%s: %+v", script, result)
		}
		expect.Equal(t, r.user(state), before)
	}
	expect.Equal(t, r.user("git -C nested show-ref; git -C nested ls-files"), nested)
}
