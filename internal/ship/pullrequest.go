package ship

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os/exec"
	"slices"
	"strings"

	"goalpost/internal/guard/shell"
	"goalpost/internal/text/describe"
	"goalpost/internal/text/lazy"
	"goalpost/internal/text/markdown"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// maxBody is a little under what GitHub takes as a pull request's text.
const maxBody = 65_000

// PullRequest commits the work on a branch of its own, pushes that, and has gh open the pull request.
// If the work is in the checkout, that moves to the branch. After an error it can be called again.
func PullRequest(ctx context.Context, work Work) (pr protocol.PullRequest, err error) {
	r, err := openRepository(ctx, work.Project, work.Environ)
	if err != nil {
		return pr, err
	}
	defer r.close()
	previous, branch := r.branch(ctx), r.branchOf(ctx, work)
	if pr.Remote, err = r.pushRemote(ctx, previous); err != nil {
		return pr, err
	}
	isNew := r.resolve(ctx, "refs/heads/"+branch) == ""
	if pr.Commit, err = r.commitOnBranch(ctx, work, branch, isNew); err != nil {
		return pr, err
	}
	base := r.baseOf(ctx, pr.Remote, branch, previous)
	own := "refs/heads/" + branch
	earlier := r.git.Ask(ctx, "rev-list", fmt.Sprint("--min-age=", work.Started.Unix()-1), own, "--not", "--remotes", "--")
	if n := len(strings.Fields(earlier)); n > 0 {
		note := fmt.Sprintf("The branch also holds %s from before the goal that had not been pushed.", describe.Count(n, "commit"))
		pr.Commit.Notes = append(pr.Commit.Notes, note)
	}
	if _, err := r.git.Run(ctx, "push", "--quiet", "--set-upstream", "--", pr.Remote, own+":"+own); err != nil {
		return pr, fmt.Errorf("the change is committed on the branch %s, but %w", branch, err)
	}

	pr.Title, pr.Body, pr.ReportPath = work.Title, bodyOf(work), work.ReportPath
	page := pageOf(r.git.Ask(ctx, "config", "remote."+pr.Remote+".url"))
	switch pr.URL, err = r.open(ctx, pr, page, base, work.Unfinished); {
	case err == nil:
		pr.Opened = true
		return pr, nil
	case !errors.Is(err, exec.ErrNotFound):
		pr.Problem = err.Error()
	}
	pr.URL = newRequestLink(page, base, branch, pr.Title)
	return pr, ctx.Err()
}

// bodyOf returns the report, after what the change leaves out of the work that it describes.
func bodyOf(work Work) string {
	body := plaintext.Paragraphs(markdown.Text(strings.Join(work.Notes, " ")), work.Report)
	if len(body) <= maxBody {
		return body
	}
	shown, _ := markdown.Unfold(body)
	shown = (shown + "\n")[:min(len(shown)+1, maxBody)]
	return shown[:strings.LastIndexByte(shown, '\n')+1] + "\nThe rest of the report is too long for a pull request.\n"
}

func (r *repository) commitOnBranch(ctx context.Context, work Work, branch string, isNew bool) (commit protocol.Commit, err error) {
	previous, head := r.branch(ctx), r.resolve(ctx, "HEAD")
	switch {
	case !isNew && (len(work.Files) == 0 || work.Run == nil && previous != branch): // the user has left the branch
		commit = protocol.Commit{ID: r.resolve(ctx, "refs/heads/"+branch), Branch: branch}
		if len(work.Files) > 0 {
			commit.Notes = []string{"The branch was pushed as it is. To add later work to it, check it out first."}
		}
		return commit, nil
	case len(work.Files) == 0:
		return commit, work.emptiness()
	case work.Run != nil:
		return r.commitRun(ctx, work)
	case !isNew:
		return r.commitInCheckout(ctx, work)
	case head == "":
		return commit, errors.New("the repository has no commit for a pull request to build on. Use `goalpost goal commit`, and push that")
	}
	if _, err := r.git.Run(ctx, "switch", "--quiet", "--no-track", "--create", branch); err != nil {
		return commit, err
	}
	commit, err = r.commitInCheckout(ctx, work)
	if ctx = context.WithoutCancel(ctx); err != nil && r.resolve(ctx, "HEAD") == head {
		back := []string{"switch", "--quiet", previous}
		if previous == "" {
			back = []string{"switch", "--quiet", "--detach"}
		}
		_, notBack := r.git.Run(ctx, back...)
		_, notDeleted := r.git.Run(ctx, "branch", "--quiet", "-D", branch)
		return commit, errors.Join(err, notBack, notDeleted)
	}
	commit.Notes = append(commit.Notes, fmt.Sprintf("You are now on the branch %s.", branch))
	return commit, err
}

// pushRemote returns the remote that git would push a branch to.
func (r *repository) pushRemote(ctx context.Context, branch string) (string, error) {
	remotes := strings.Fields(r.git.Ask(ctx, "remote"))
	setting := func(key string) string { return r.git.Ask(ctx, "config", key) }
	for _, name := range []string{setting("branch." + branch + ".pushRemote"), setting("remote.pushDefault"), "origin"} {
		if slices.Contains(remotes, name) {
			return name, nil
		}
	}
	if len(remotes) == 1 {
		return remotes[0], nil
	}
	return "", errors.New("there is no remote named origin to push to. Add it with `git remote add origin URL`, or set remote.pushDefault")
}

// baseOf returns the branch to merge into: the one that the user was on, if the remote has it, or else "" for
// its default. The answer is kept for a later try, where gh looks for it too.
func (r *repository) baseOf(ctx context.Context, remote, branch, previous string) string {
	key := "branch." + branch + ".gh-merge-base"
	if base := r.git.Ask(ctx, "config", key); base != "" || previous == branch || r.resolve(ctx, "refs/remotes/"+remote+"/"+previous) == "" {
		return base
	}
	r.git.Ask(ctx, "config", key, previous)
	return previous
}

// open returns the address of the branch's pull request, which gh opens unless there is one.
func (r *repository) open(ctx context.Context, pr protocol.PullRequest, page *url.URL, base string, draft bool) (string, error) {
	head := pr.Commit.Branch
	if page != nil && pr.Remote != "upstream" && r.git.Ask(ctx, "config", "remote.upstream.url") != "" { // it was pushed to a fork
		owner, _, _ := strings.Cut(page.Path[1:], "/")
		head = owner + ":" + head
	}
	args := []string{"gh", "pr", "create", "--head", head, "--title", pr.Title, "--body-file", "-"}
	if base != "" {
		args = append(args, "--base", base)
	}
	if draft {
		args = append(args, "--draft")
	}
	var stdout, stderr strings.Builder
	call := shell.Call{Args: args, Dir: r.Top, Env: []string{"GH_PROMPT_DISABLED=1"}, Input: pr.Body, Stdout: &stdout, Stderr: &stderr}
	err := r.git.Exec(ctx, call)
	output, exists := stdout.String(), false
	if err != nil {
		said := plaintext.Clip(strings.TrimSpace(plaintext.Clean(stderr.String())), 4000)
		if _, output, exists = strings.Cut(said, "already exists:\n"); !exists {
			return "", fmt.Errorf("gh pr failed (%w): %s", err, said)
		}
	}
	return address().FindString(output), nil
}

var (
	address   = lazy.Regexp(`(?m)^https?://\S+`)
	remoteURL = lazy.Regexp(`^(?:(https?)://(?:[^/]*@)?([^/]+)|(?:ssh|git)://(?:[^/]*@)?([^/:]+)(?::\d+)?|(?:[^/@]+@)?([^/:]{2,}):)` +
		`/?([^/].*?)(?:\.git)?/?$`)
)

// pageOf returns the web page of a remote, without any credentials in its address, or nil for one on this machine.
func pageOf(remote string) *url.URL {
	parts := remoteURL().FindStringSubmatch(remote)
	if parts == nil {
		return nil
	}
	return &url.URL{Scheme: cmp.Or(parts[1], "https"), Host: cmp.Or(parts[2], parts[3], parts[4]), Path: "/" + parts[5]}
}

// newRequestLink returns the page that opens a pull request. Hosts other than GitLab are taken to be like GitHub.
func newRequestLink(page *url.URL, base, branch, title string) string {
	if page == nil {
		return ""
	}
	link := page.JoinPath("compare", strings.TrimPrefix(base+"..."+branch, "..."))
	query := url.Values{"expand": {"1"}, "title": {title}}
	if strings.Contains(page.Host, "gitlab") {
		link = page.JoinPath("-", "merge_requests", "new")
		if query = (url.Values{"merge_request[source_branch]": {branch}, "merge_request[title]": {title}}); base != "" {
			query.Set("merge_request[target_branch]", base)
		}
	}
	link.RawQuery = query.Encode()
	return link.String()
}
