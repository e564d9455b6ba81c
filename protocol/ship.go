package protocol

// A goal's own change: its work, whether or not the worker committed it, without the user's edits or later goals' work.
var (
	// GoalDiff returns the goal's own change as a patch.
	GoalDiff = Request[Target, Diff]{"goal/diff"}
	// GoalCommit commits the goal's own change and nothing else, with a message from the report.
	GoalCommit = Request[CommitParams, Commit]{"goal/commit"}
	// GoalPullRequest commits the goal's own change on a branch of its own, pushes that, and opens a pull request.
	GoalPullRequest = Request[CommitParams, PullRequest]{"goal/pullRequest"}
)

// Diff is a goal's own change.
type Diff struct {
	// Patch is what `git apply` takes in the project's root, in base64.
	Patch []byte `json:"patch"`
	// Notes say what the patch leaves out.
	Notes []string `json:"notes,omitempty"`
}

// CommitParams name the goal to commit.
type CommitParams struct {
	Target
	// Unfinished allows a goal that has stopped short, or no longer holds. Its commit says so, and its pull request is a draft.
	Unfinished bool `json:"unfinished,omitzero"`
}

// Commit is the commit that holds a goal's own change.
type Commit struct {
	ID      string `json:"id"`
	Subject string `json:"subject"`
	// Branch is empty if HEAD is detached.
	Branch string `json:"branch"`
	// Files are what was committed now. There are none if the branch already had the whole change.
	Files []string `json:"files"`
	// Notes are sentences that the user must see.
	Notes []string `json:"notes,omitempty"`
}

// PullRequest is a branch that has been pushed, and its pull request.
type PullRequest struct {
	Commit Commit `json:"commit"`
	Remote string `json:"remote"`
	// Opened is true if URL is the pull request. Otherwise it is the page that opens one, or empty if the remote has none.
	Opened bool   `json:"opened"`
	URL    string `json:"url"`
	// Problem is why gh, which is installed, did not open it.
	Problem string `json:"problem,omitempty"`
	Title   string `json:"title"`
	Body    string `json:"body"`
	// ReportPath is the file that holds the report.
	ReportPath string `json:"reportPath"`
}
