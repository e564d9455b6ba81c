package ship

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
)

// withRemote returns a checkout whose origin looks like GitHub's and is a folder. gh is a script, or absent if that is "".
func withRemote(t *testing.T, gh string) *checkout {
	t.Helper()
	c := newCheckout(t, twentyLines+`git init -q --bare ../origin; git remote add origin git@github.com:ada/shop.git
		git config "url.$HOME/origin.insteadOf" git@github.com:ada/shop.git; git push -q origin main; edit a s/^1$/mine/; mkdir ../bin`)
	bin := filepath.Join(c.home, "bin")
	git, err := exec.LookPath("git")
	expect.OK(t, err)
	expect.OK(t, os.Symlink(git, filepath.Join(bin, "git")))
	if gh != "" {
		expect.OK(t, os.WriteFile(filepath.Join(bin, "gh"), []byte("#!/bin/sh\n"+gh), 0o755))
	}
	t.Setenv("PATH", bin) // so that a real gh is never found
	return c
}

func TestAPullRequestIsOpenedOnceFromABranchOfItsOwn(t *testing.T) {
	c := withRemote(t, `if [ -e ../asked ]; then
		printf 'a pull request for branch "x" into branch "main" already exists:\nhttps://github.com/ada/shop/pull/7\n' >&2; exit 1
		fi; (echo "$@"; cat) > ../asked; echo https://github.com/ada/shop/pull/7`)
	work := c.goal("edit a s/^10$/goal/")()
	work.Unfinished = true
	for range 2 {
		pr, err := PullRequest(t.Context(), work)
		expect.OK(t, err)
		expect.Equal(t, []any{pr.Opened, pr.URL}, []any{true, "https://github.com/ada/shop/pull/7"})
	}
	expect.Equal(t, c.sh("cat ../asked"),
		"pr create --head goal-mend-the-totals-g1 --title Mend the totals --body-file - --base main --draft\n# Complete (verified)")
	expect.Equal(t, c.lines("-C ../origin log -p main..goal-mend-the-totals-g1"), "-10 +goal")
	expect.Equal(t, c.sh("git log --format=%s main; git log -1 --format=%s; git status --short"), "first\nWIP: Mend the totals\n M a")
}

func TestAHookThatRefusesThePushIsHeard(t *testing.T) {
	c := withRemote(t, "")
	hook := filepath.Join(c.sh("git rev-parse --absolute-git-dir"), "hooks", "pre-push")
	expect.OK(t, os.WriteFile(hook, []byte("#!/bin/sh\necho the linter failed; exit 1"), 0o755))
	_, err := PullRequest(t.Context(), c.goal("edit a s/^10$/goal/")())
	expect.Error(t, err, "the linter failed")
}

func TestWithoutAWorkingGhThereIsALinkAndTheText(t *testing.T) {
	for gh, problem := range map[string]string{"": "", "echo 'log in' >&2; exit 4": "gh pr failed (exit status 4): log in"} {
		t.Run(problem, func(t *testing.T) {
			c := withRemote(t, gh)
			c.sh("echo unpushed >> b; GIT_COMMITTER_DATE=2020-01-02T00:00:00Z git commit -qm unpushed b")
			work := c.goal("edit a s/^10$/goal/")()
			work.Report += "\n<details><summary>Details</summary>\n\n" + strings.Repeat("output\n", 10_000) + "\n</details>\n"
			pr, err := PullRequest(t.Context(), work)
			expect.OK(t, err)
			expect.Equal(t, []any{pr.Opened, pr.Problem}, []any{false, problem})
			expect.Equal(t, pr.URL, "https://github.com/ada/shop/compare/main...goal-mend-the-totals-g1?expand=1&title=Mend+the+totals")
			expect.Equal(t, pr.Body, "# Complete (verified)\n\nThe rest of the report is too long for a pull request.\n")
			expect.Holds(t, strings.Join(pr.Commit.Notes, ""), "1 commit from before the goal")
		})
	}
}

func TestLinksHaveNoCredentials(t *testing.T) {
	for remote, want := range map[string]string{
		"https://ada:token@github.com/a/b.git": "https://github.com/a/b/compare/x?",
		"ssh://git@example.com:22/a/b":         "https://example.com/a/b/compare/x?",
		"git@gitlab.com:a/b/c.git":             "https://gitlab.com/a/b/c/-/merge_requests/new?",
		"/srv/b.git":                           "", "file:///srv/b.git": "", `C:\srv\b.git`: "",
	} {
		link := newRequestLink(pageOf(remote), "", "x", "T")
		expect.Equal(t, link[:strings.IndexByte(link, '?')+1], want)
	}
}
