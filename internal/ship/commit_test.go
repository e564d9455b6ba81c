package ship

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"goalpost/internal/dev/expect"
)

func TestAPatchRebuildsTheWorkWhetherOrNotItWasCommitted(t *testing.T) {
	c := newCheckout(t, twentyLines+`edit a s/^1$/mine/; cp -R . ../copy`)
	work := c.goal(`edit a s/^20$/goal/; git commit -qam early; rm b; printf '\0\1\377' > bin; printf 'caf\351\r\n' > 'a "b'; : > empty
		ln -s a link; chmod +x a`)
	c.sh("echo later > later")
	diff, err := work().Diff(t.Context(), c.environ)
	expect.OK(t, err)
	expect.Lacks(t, string(diff.Patch), "+mine")
	expect.OK(t, os.WriteFile(filepath.Join(c.home, "patch"), diff.Patch, 0o600))
	c.sh("rm later; cd ../copy; git apply ../patch; diff -r -x .git . ../repo; test -x a; test -L link")
}

func TestAFileThatWasEditedBackIsLeftOut(t *testing.T) {
	c := newCheckout(t, twentyLines)
	work := c.goal("echo goal >> a; echo goal >> b")
	c.sh("git checkout -q b")
	commit := c.commit(work())
	expect.Equal(t, commit.Files, []string{"a"})
	expect.Equal(t, commit.Notes, []string{"Left out, because they are as they were before the goal: b."})
	expect.Holds(t, c.sh("git log -1"), commit.Notes[0])
	expect.Holds(t, bodyOf(work()), commit.Notes[0])
}

func TestCommitTakesJustTheGoalsLines(t *testing.T) {
	for name, test := range map[string]struct{ before, goal, after, committed, staged, unstaged string }{
		"the user's work in the same file": {
			before: "edit a s/^1$/staged/; git add a; edit a s/^5$/unstaged/; echo mine >> b; git add b", goal: "edit a s/^10$/goal/",
			after: "edit a s/^20$/later/", committed: "-10 +goal", staged: "-1 +staged +mine", unstaged: "-5 +unstaged -20 +later",
		},
		"the user rewrites the goal's line": {
			goal: "edit a s/^10$/goal/", after: "edit a s/goal/mine/", committed: "-10 +goal", unstaged: "-goal +mine",
		},
		"the user has committed since": {
			goal: "edit a s/^10$/goal/", after: "cp a ../a; git checkout -q a; edit a s/^1$/mine/; commit mine; sed s/^1$/mine/ ../a > a",
			committed: "-10 +goal",
		},
		"the worker staged everything": {
			before: "edit a s/^1$/mine/", goal: "edit a s/^10$/goal/; git add -A", committed: "-10 +goal", staged: "-1 +mine",
		},
		"the worker committed a first try": {
			goal:      "edit a s/^10$/try/; edit a s/^1$/oops/; echo debug > c; commit try; edit a s/try/goal/; edit a s/oops/1/; rm c",
			committed: "-oops +1 -try +goal -debug",
		},
		"and the user's work with it": {
			before: "edit a s/^1$/mine/", goal: "edit a s/^10$/try/; commit try; edit a s/try/goal/", committed: "-try +goal",
		},
		"a file becomes a folder": {goal: "rm b; mkdir b; echo goal > b/c", committed: "-1 -2 -3 +goal"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCheckout(t, twentyLines+test.before)
			work := c.goal(test.goal)
			files := c.sh(test.after + "\nfind . -name .git -prune -o -type f -exec cksum {} +")
			commit := c.commit(work())
			expect.Equal(t, len(commit.Notes) > 0, test.staged+test.unstaged != "")
			expect.Equal(t, c.sh("git log -1 --format='%H %an %B'"), commit.ID+" Ada Mend the totals\n\n# Why")
			expect.Equal(t, c.lines("show"), test.committed)
			expect.Equal(t, c.lines("diff --cached"), test.staged)
			expect.Equal(t, c.lines("diff"), test.unstaged)
			expect.Equal(t, c.sh("find . -name .git -prune -o -type f -exec cksum {} +; ls .git | grep goalpost || true"), files)
		})
	}
}

func TestWhatWasCommittedDuringTheGoalAndIsInNoSnapshotIsNotDeleted(t *testing.T) {
	for name, script := range map[string]string{
		"a submodule":                  "git init -q m; git -C m commit -q --allow-empty -m m; commit m",
		"outside a sparse checkout":    "mkdir out; echo x > out/x; commit out; git sparse-checkout set in",
		"too large for the checkpoint": "dd if=/dev/null of=large bs=1048576 seek=21; commit large",
		"ignored":                      "echo x > .git/info/exclude; echo x > x; git add -f x; commit x",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCheckout(t, twentyLines+script+"; GIT_COMMITTER_DATE=2020-01-02T00:00:00Z git commit -q --amend --no-edit")
			work := c.goal("echo goal >> a")()
			work.Started = time.Date(2020, 1, 2, 0, 0, 0, 0, time.UTC)
			expect.Equal(t, c.commit(work).Files, []string{"a"})
		})
	}
}

func TestASecondCommitHasOnlyWhatIsNew(t *testing.T) {
	c := newCheckout(t, twentyLines+"edit a s/^1$/mine/")
	work := c.goal("edit a s/^10$/goal/; echo new > c")
	first := c.commit(work())
	again := c.commit(work())
	expect.Equal(t, again.ID, first.ID)
	expect.Equal(t, again.Files, nil)

	resumed, more := work(), c.goal("edit a s/goal/better/")()
	resumed.To, resumed.Ended = more.To, more.Ended
	c.commit(resumed)
	expect.Equal(t, []string{c.lines("show"), c.lines("diff HEAD")}, []string{"-goal +better", "-1 +mine"})
}

func TestCommitRefusesAndChangesNothing(t *testing.T) {
	const hook = `printf '#!/bin/sh\necho untidy; exit 1\n' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`
	for want, test := range map[string]struct{ before, goal string }{
		"the same lines of a": {"edit a s/^10$/mine/", "edit a s/mine/goal/"},
		"the same lines of c": {"echo mine > c", "echo goal >> c"},
		"untidy":              {hook, "echo goal >> a"},
		"a merge is under":    {"git rev-parse HEAD > .git/MERGE_HEAD", "echo goal >> a"},
		"failed to sign":      {"git config commit.gpgSign true; git config gpg.program false", "echo goal >> a"},
		"change is empty":     {"", "true"},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			c := newCheckout(t, twentyLines+"git remote add origin ../none\n"+test.before)
			work := c.goal(test.goal)()
			const state = "git status --short --branch; git ls-files --stage; git for-each-ref"
			before := c.sh(state)
			_, err := Commit(t.Context(), work)
			expect.Error(t, err, want)
			_, err = PullRequest(t.Context(), work)
			expect.Error(t, err, strings.Replace(want, "a merge is under", "merg", 1))
			expect.Equal(t, c.sh(state), before)
		})
	}
}

func TestCommitConvertsFilesAsGitAddWould(t *testing.T) {
	c := newCheckout(t, `printf 'kept\r\n' > crlf; commit first; git config core.autocrlf true; git config core.safecrlf false
		git config filter.upper.clean 'sh tools/upper.sh'; mkdir tools sub; echo 'tr a-z A-Z' > tools/upper.sh
		echo '*.up filter=upper' > sub/.gitattributes; echo one > sub/x.up; seq 20 > a; commit second; rm a; git checkout -q a
		edit a 's/^2\(.\)$/mine\1/'`)
	c.commit(c.goal(`printf 'goal\r\n' >> a; printf 'goal\r\n' >> crlf; echo two >> sub/x.up`)())
	expect.Equal(t, c.sh("git show HEAD:crlf HEAD:sub/x.up; git show HEAD:a | sed -n '2p;$p'"), "kept\r\ngoal\r\nONE\nTWO\n2\ngoal")
	expect.Equal(t, c.sh("git status --short"), " M a")
}

func TestAFilterThatFailsStopsACommit(t *testing.T) {
	c := newCheckout(t, `echo 'secret filter=crypt' > .gitattributes; commit first; git config filter.crypt.clean false`)
	_, err := Commit(t.Context(), c.goal("echo plain > secret")())
	expect.Holds(t, fmt.Sprint(err), "a git filter failed")
	expect.Equal(t, c.sh("git log --format=%s"), "first")
}

func TestAHookThatAddsToTheCommitIsReported(t *testing.T) {
	c := newCheckout(t, twentyLines+`echo mine >> b; printf '#!/bin/sh\ngit add b\n' > .git/hooks/pre-commit; chmod +x .git/hooks/*`)
	expect.Holds(t, strings.Join(c.commit(c.goal("echo goal >> a")()).Notes, ""), "A git hook changed what was committed, so read it: b.")
	expect.Equal(t, c.sh("git status --short"), "")
}

func TestCommitInASubfolderOnAnUnbornBranch(t *testing.T) {
	c := newCheckout(t, "mkdir -p app/lib; echo mine > app/mine; echo mine > outside; git add outside; git -C app/lib init -q")
	c.project = filepath.Join(c.top, "app")
	commit := c.commit(c.goal("echo goal > app/new; echo goal > app/lib/nested")())
	expect.Equal(t, commit.Notes, []string{
		"Left out, because they belong to another repository: lib/nested.",
		"Other changes stay uncommitted, and the checks may have run with them: app/lib/, app/mine.",
	})
	expect.Equal(t, c.sh("git ls-tree -r --name-only main; git status --short -uno"), "app/new\nA  outside")
}

func TestARunIsCommittedOnABranchOfItsOwn(t *testing.T) {
	c := newCheckout(t, twentyLines+`edit a s/^1$/mine/; git worktree add -q -b run ../g1; cp a ../g1
		GIT_COMMITTER_EMAIL=goalpost@localhost git -C ../g1 commit -qam uncommitted
		printf '#!/bin/sh\ngrep -q goal b\n' > .git/hooks/pre-commit; chmod +x .git/hooks/*`)
	run := &Run{Worktree: filepath.Join(c.home, "g1"), Start: c.sh("git rev-parse run")}
	work := c.goalIn(run.Worktree, "cd ../g1; echo goal >> b; commit early; edit a s/^10$/goal/")()
	work.Run = run
	const state = "git status --short --branch; git rev-parse main run; git -C ../g1 status --short --branch"
	before := c.sh(state)
	commit := c.commit(work)
	expect.Equal(t, commit.Branch, "goal-mend-the-totals-g1")
	expect.Holds(t, strings.Join(commit.Notes, ""), "the checks may have run with them: a.")
	expect.Equal(t, c.commit(work).ID, commit.ID)
	expect.Equal(t, c.lines("log -p main.."+commit.Branch), "-10 +goal +goal")
	expect.Equal(t, c.sh(state), before)
}
