package background

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/internal/storage/store"
	"goalpost/protocol"

	"github.com/google/go-cmp/cmp"
)

func TestApplyBringsEveryKindOfChange(t *testing.T) {
	f := newFixture(t)
	f.user(`echo draft > untracked; echo x > gone; echo x > tool; echo x > grows`)
	f.start()
	f.worker(`git mv b renamed; edit a 1 committed; git commit -qam Work; edit a 20 uncommitted; echo more >> untracked
		printf '\0\1\377\r\n' > 'bin ary'; chmod +x tool; ln -s a link; rm -r gone dir grows; echo file > dir; mkdir grows; echo x > grows/x`)
	want := `modified a, deleted b, added bin ary, added dir, deleted dir/c, deleted gone, ` +
		`deleted grows, added grows/x, added link, added renamed, modified tool, modified untracked`
	if got := strings.ReplaceAll(f.mustApply(), "\n", ", "); got != want {
		t.Errorf("applied %s", got)
	}
	if diff := cmp.Diff(contents(t, f.run.Worktree), contents(t, f.checkout)); diff != "" {
		t.Error(diff)
	}
	expect.OK(t, f.removable())
}

func TestApplyMergesWithTheUsersChanges(t *testing.T) {
	for name, c := range map[string]struct{ before, worker, user, holds string }{
		"other lines":        {":", `edit a 1 run`, `edit a 10 staged; git add a; edit a 20 user`, `test "$(grep -c '[a-z]' a)" = 3`},
		"a new branch":       {":", `edit a 1 run`, `git checkout -qb next; edit a 20 user; git commit -qam Next`, `grep run a; grep user a`},
		"the user's rename":  {":", `edit a 1 run`, `mv a moved`, `grep run moved; test ! -e a`},
		"the run's rename":   {":", `mv a moved`, `edit a 1 user`, `grep user moved; test ! -e a`},
		"a hidden edit":      {`git update-index --assume-unchanged a`, `edit a 1 run`, `edit a 20 user`, `grep run a; grep user a`},
		"a stash in the run": {`edit a 1 user; echo x > draft`, `git stash -qu; edit b 1 run`, ":", `grep user a; test -f draft; grep run b`},
		"a file now ignored": {
			`echo secret > .env`, `git rm -q --cached .env; echo .env >> .gitignore; git commit -qam Ignore`, ":", `grep secret .env`,
		},
		"converted line ends": {
			`git config core.autocrlf true; rm a; git checkout -q a`, `printf 'run\r\n' >> a`, ":", `test "$(grep -c "$(printf '\r')" a)" = 21`,
		},
		"private permissions": {
			`chmod 600 a; chmod 640 b`, `edit a 1 run; chmod +x b`, ":", `ls -l a | grep '^-rw-------'; ls -l b | grep '^-rwxr-x---'`,
		},
		"a filter": {
			`git config filter.rot.clean 'tr a-z n-za-m'; git config filter.rot.smudge 'tr a-z n-za-m'
				echo 'a filter=rot' > .gitattributes; edit a 1 user`,
			`grep user a; edit a 20 run; echo 'new filter=rot' >> .gitattributes; echo plain > new`, ":", `grep user a; grep run a; grep plain new`,
		},
		"pruned worktrees":         {":", `edit a 1 run; rm .git`, `git worktree prune`, `grep run a`},
		"an emptied folder":        {":", `rm dir/c`, ":", `test ! -e dir`},
		"a detached HEAD":          {`git checkout -q --detach`, `edit a 1 run`, ":", `grep run a`},
		"a same-size edit":         {":", `printf X | dd of=a conv=notrunc 2>&1`, ":", `grep X a`},
		"a name that is not UTF-8": {":", `echo run > "$(printf 'caf\351\nx')" || :; edit a 1 run`, ":", `grep run a`},
		"a sparse checkout":        {`git sparse-checkout set other`, `test ! -e dir/c; edit a 1 run`, ":", `grep run a; test ! -e dir/c`},
		"garbage collection": {
			`edit a 1 user`, `git reset -q --soft HEAD~; edit b 1 run`, `git reflog expire --expire=now --all; git gc -q --prune=now`, `grep run b`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.user(c.before)
			f.start()
			f.worker(c.worker)
			f.user(c.user)
			f.mustApply()
			f.user(c.holds)
		})
	}
}

func TestAConflictChangesNothingAndNamesTheFile(t *testing.T) {
	for name, c := range map[string]struct{ worker, user, path string }{
		"the same line":          {`edit a 1 run`, `edit a 1 user`, "a"},
		"deleted and edited":     {`rm a`, `edit a 1 user`, "a"},
		"binary":                 {`printf '\0run' > a`, `printf '\0user' > a`, "a"},
		"an untracked file":      {`echo run > new`, `echo user > new`, "new"},
		"an ignored file":        {`echo run > x.log; git add -f x.log`, `echo user > x.log`, "x.log"},
		"an ignored parent":      {`mkdir x.log; echo run > x.log/y; git add -f x.log`, `echo user > x.log`, "x.log"},
		"an ignored link":        {`mkdir x.log; echo run > x.log/y; git add -f x.log`, `ln -s dir x.log`, "x.log"},
		"ignored in a folder":    {`rm -r dir; echo run > dir`, `echo user > dir/x.log`, "dir/x.log"},
		"a file against folder":  {`mkdir new; echo run > new/x`, `echo user > new`, "new"},
		"in a nested repository": {`mkdir lib; echo run > lib/x`, `git init -q lib; echo user > lib/x`, "lib/x"},
		"unsaved in the editor":  {`echo run > unsaved`, `:`, "unsaved"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.unsaved = filepath.Join(f.checkout, "unsaved")
			f.start()
			f.worker(`edit b 1 harmless; ` + c.worker)
			f.user(c.user)
			before := contents(t, f.checkout) + f.gitState()
			_, err := f.apply()
			expect.Error(t, err, "nothing was changed:\n  "+c.path+": ")
			refusal, _ := errors.AsType[*protocol.Error](err)
			expect.Equal(t, refusal.Data.(protocol.Conflict).Files[0].Path, c.path)
			if diff := cmp.Diff(before, contents(t, f.checkout)+f.gitState()); diff != "" {
				t.Error(diff)
			}
			expect.Error(t, f.removable(), "not applied")
		})
	}
}

func TestApplyingAgain(t *testing.T) {
	f := newFixture(t)
	f.start()
	f.worker(`edit a 1 run`)
	f.mustApply()
	if got := f.mustApply(); got != "" {
		t.Errorf("the second time: %s", got)
	}
	f.user(`git checkout -q a`)
	if got := f.mustApply(); got != "modified a" {
		t.Errorf("after the user discarded it: %s", got)
	}

	f.user(`edit a 1 improved`)
	expect.OK(t, f.removable())
	f.worker(`edit a 20 later`)
	expect.Error(t, f.removable(), "not applied")
	f.mustApply()
	f.user(`grep improved a; grep later a`)

	// The branch never had this work, which must not read as the run taking it back.
	f.worker(`rm -rf "$PWD"`)
	expect.OK(t, f.removable())
	_, err := f.apply()
	expect.Error(t, err, "was applied before")
	f.user(`grep improved a; grep later a`)
}

func TestApplySaysWhatItCannotBring(t *testing.T) {
	f := newFixture(t)
	f.user(`git init -q ../lib; git -C ../lib commit -q --allow-empty -m Lib
		git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm Lib`)
	f.start()
	f.worker(`git -c protocol.file.allow=always submodule -q update --init; edit a 1 run`)
	if got := f.mustApply(); got != "modified a" {
		t.Errorf("with a clean submodule: %s", got)
	}
	expect.OK(t, f.removable())
	f.worker(`echo x > lib/x`)
	if got := f.mustApply(); !strings.Contains(got, "lib is a git repository of its own") {
		t.Errorf("with work in the submodule: %s", got)
	}
	expect.Error(t, f.removable(), "lib is a git repository of its own")
}

func TestApplySaysWhenTheOutcomeIsNotWhatWasChecked(t *testing.T) {
	f := newFixture(t)
	f.start()
	f.worker(`edit a 1 run; echo x > dir/needed.log; echo x > usual.log`)
	f.user(`edit b 1 user; echo y > usual.log`)
	notes := f.mustApply()
	expect.Equal(t, f.merged, true)
	expect.Holds(t, notes, "dir/needed.log")
	expect.Lacks(t, notes, "usual.log")

	f.start()
	f.worker(`edit a 2 lost; rm -rf "$PWD"`)
	expect.Holds(t, f.mustApply(), "worktree is gone")
}

func TestAnApplyThatWasUndoneCountsAsNone(t *testing.T) {
	f := newFixture(t)
	f.start()
	f.worker(`edit a 1 first`)
	f.mustApply()
	f.worker(`edit b 1 second`)
	f.mustApply()
	f.user(`git checkout -q a b; echo x > mine`)
	expect.Error(t, f.removable(), "not applied")
	f.worker(`echo third > dir/c`)
	f.mustApply()
	f.user(`grep first a; grep second b; grep third dir/c`)
	expect.OK(t, f.removable())
}

func TestAFileThatIsWrittenDuringAnApplyStopsIt(t *testing.T) {
	for _, name := range []string{"dir/c", "new"} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.start()
			f.worker(`git mv b moved; edit a 1 run; echo run > dir/c; echo run > new`)
			var before string
			f.meanwhile = func() {
				f.user(`echo user > ` + name)
				before = contents(t, f.checkout)
			}
			_, err := f.apply()
			expect.Error(t, err, "nothing was changed", name)
			expect.Equal(t, contents(t, f.checkout), before)
			expect.Error(t, f.removable(), "not applied")
		})
	}
}

// killApplyAfter stops a swap after at most so many steps, as a kill would.
func (f *fixture) killApplyAfter(steps int) (all int) {
	t := f.t
	r := f.runs.open(f.run)
	defer r.close()
	work, m, err := r.compare(t.Context())
	expect.OK(t, errors.Join(err, m.with(t.Context(), work.tree)))
	w, err := openSwap(f.run)
	expect.OK(t, errors.Join(err, w.stageMerged(t.Context(), m), store.WriteJSON(f.runs.swapPath(f.run), w)))
	defer w.Tree.Close()
	for i := range min(steps, len(w.Steps)) {
		expect.OK(t, w.Take(i))
	}
	return len(w.Steps)
}

func TestAKilledApplyIsRolledBack(t *testing.T) {
	f := newFixture(t)
	f.user(`echo x > grows`)
	f.start()
	f.worker(`git mv b moved; edit a 1 run; rm -r dir grows; ln -s a dir; mkdir -p grows/deep; echo x > grows/deep/x`)
	f.user(`edit b 20 user`)
	before := contents(t, f.checkout)
	all := 0
	for steps := 0; steps <= all; steps++ {
		all = f.killApplyAfter(steps)
		expect.Equal(t, f.runs.HalfApplied(f.run), true)
		expect.Lacks(t, f.user(`git --no-optional-locks status --porcelain`), "goalpost")
		expect.OK(t, f.runs.rollBack(t.Context(), f.run))
		expect.Equal(t, contents(t, f.checkout), before)
	}

	f.killApplyAfter(all)
	f.user(`edit a 20 later`)
	f.mustApply()
	f.user(`grep run a; grep later a; grep user moved; test ! -e b; test -L dir; test -f grows/deep/x; ! ls -d .goalpost*`)
	expect.Equal(t, f.runs.HalfApplied(f.run), false)
}

func TestARollBackKeepsWhatTheUserDidAfterTheKill(t *testing.T) {
	for name, c := range map[string]struct{ worker, user, holds string }{
		"a deletion": {`edit a 1 run`, `mv a moved`, `test ! -e a; grep run moved`},
		"a commit": {
			`edit a 1 run; echo run > new; rm dir/c`, `git add a new dir; git commit -qm Keep`, `test -z "$(git status --porcelain)"`,
		},
		"a file for a folder": {`rm -r dir; echo run > dir`, `echo user >> dir`, `grep user dir`},
		"a folder for a file": {`rm a; mkdir a; echo run > a/x`, `echo user >> a/x`, `grep user a/x`},
		"a link for a folder": {`rm -r dir`, `rmdir dir; mkdir other; ln -s other dir`, `test ! -e other/c`},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.start()
			f.worker(`edit b 1 untouched; ` + c.worker)
			f.killApplyAfter(math.MaxInt)
			f.user(c.user)
			expect.OK(t, f.create())
			f.user(c.holds + `; test "$(head -n 1 b)" = 21`)
		})
	}
}

// Git passes a file through unchanged if its filter fails, as one may in the sandbox.
func TestAFilterThatFailsStopsAnApplyAndAStart(t *testing.T) {
	f := newFixture(t)
	f.user(`for way in clean smudge; do git config filter.rot.$way "test -e '$PWD/key.log' && tr a-z n-za-m"; done
		touch key.log; echo 'secret* filter=rot' > .gitattributes`)
	f.start()
	f.worker(`echo plain > secret`)
	f.meanwhile = func() { f.user(`rm key.log`) }
	_, err := f.apply()
	expect.Error(t, err, "nothing was changed", "external filter")
	f.user(`test ! -e secret; echo plain > secret2`)
	expect.Error(t, f.create(), "external filter")
}

func TestWorkThatWasCommittedOnAnotherBranchIsApplied(t *testing.T) {
	for name, c := range map[string]struct {
		branch  string
		applied bool
	}{
		"as it was":           {`git add -A; git commit -qm Work`, true},
		"with other edits":    {`edit a 20 user; git add -A; git commit -qm Work`, true},
		"and then built on":   {`git add -A; git commit -qm Work; edit a 1 better; git commit -qam More`, true},
		"only part of it":     {`rm new; git commit -qam Part`, false},
		"another change":      {`git checkout -q a; rm new; edit a 20 user; git commit -qam Other`, false},
		"on a deleted branch": {`git add -A; git commit -qm Work; git checkout -q main; git branch -qD next`, false},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.user(`edit b 1 uncommitted`)
			f.start()
			f.worker(`edit a 1 run; echo run > new; git add -A; git commit -qm "The run's own branch does not count"`)
			f.mustApply()
			f.user(`git checkout -qb next; ` + c.branch + `; git checkout -q main; ! grep run a`)
			expect.Equal(t, f.runs.applied(t.Context(), f.run), c.applied)
			expect.Equal(t, f.removable() == nil, c.applied)
		})
	}
}

func TestTheFirstVersionsRecordOfAKilledApplyIsRolledBack(t *testing.T) {
	f := newFixture(t)
	f.start()
	before, stage := contents(t, f.checkout), stagePrefix+f.run.ID
	stamp := func() string {
		s := stampOf(filepath.Join(f.checkout, "a"))
		return fmt.Sprintf(`{"size":%d,"modified":%d,"mode":%d}`, s.Size, s.Modified, s.Mode)
	}
	old := stamp()
	f.user(`mkdir -p ` + stage + `/old; mv a ` + stage + `/old/0; echo run > a`)
	record := fmt.Sprintf(`{"version":1,"runId":%q,"head":%q,"steps":[{"path":"YQ==","old":%s,"new":%s}]}`,
		f.run.ID, f.run.Start, old, stamp())
	expect.OK(t, os.WriteFile(f.runs.swapPath(f.run), []byte(record), 0o600))
	expect.OK(t, f.runs.rollBack(t.Context(), f.run))
	expect.Equal(t, contents(t, f.checkout), before)
}
