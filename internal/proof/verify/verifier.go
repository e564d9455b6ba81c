// Package verify runs a goal's criteria and the project's own suite, and turns what they show into
// evidence. It decides nothing about the goal.
//
// The criteria run in the project, as the worker runs them. Once they pass, everything else is a
// trial on a stored tree: their repeats (confirm.go), the suite (suite.go), the old tests on the new
// code (replay.go) and the new tests on the old code (control.go). A measure always runs as a
// trial (measure.go). All of them run through the steps of a pass (steps.go).
package verify

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"goalpost/internal/config/platform"
	"goalpost/internal/guard/shell"
	"goalpost/internal/proof/trial"
	"goalpost/internal/proof/verify/testrun"
	"goalpost/internal/storage/workspace"
	"goalpost/protocol"
)

// Options configure a Verifier.
type Options struct {
	// Root is where checks run, GoalDir where the goal is stored, and TrialDir where trials keep their files. All are absolute.
	Root, GoalDir, TrialDir string
	Tree                    *workspace.Workspace
	Shell                   *shell.Shell
	// Authorize applies the permission rules to a command. Its error wraps worker.ErrRefused if they refuse it.
	Authorize func(context.Context, shell.Command) error
	// Timeout bounds each run of a criterion, and SuiteTimeout each of a project check. Zero is no limit.
	Timeout, SuiteTimeout time.Duration
	// ProjectChecks are the project's own checks. Nil means find them.
	ProjectChecks []string
	// Reports are globs of the files in which checks report their tests.
	Reports []string
	// TrialsOnly keeps every command out of the project.
	TrialsOnly bool
}

// Request says which criteria to run.
type Request struct {
	// Proposal is the recorded copy of the criteria. It outranks the files on disk.
	Proposal protocol.Proposal
	// BaselineTree is the tree before any work, and OldTree that with the user's own edits since.
	BaselineTree, OldTree string
	// Accepted is true if the user gave or approved these checks as they are, so a timeout is a failure.
	Accepted bool
	// Late is true if criteria are added to work that has begun, so that their baselines need the old tree.
	Late bool
	// Baselines are the criteria's baseline results, by id. Baseline does not retake these.
	Baselines map[string]protocol.CheckResult
	// Placed are the tests that an earlier proposal has put in the project.
	Placed map[string]string
	// Allowed reports whether the user lets the work weaken or remove the tests in a file.
	Allowed func(path string) bool
	// KeepFiles forbids putting a locked test back.
	KeepFiles bool
	// KillBackground, if set, is called once the criteria pass. It ends what the worker left running, and
	// reports whether there was any.
	KillBackground func() bool
	// Progress, if set, is told what is being waited for.
	Progress func(doing string)
	// Halt, if set, ends the proof early. The evidence then has only the criteria's results and their replay.
	Halt context.Context
}

// commands returns the criteria's checks, each once.
func (req Request) commands() (commands []string) {
	for _, criterion := range req.Proposal.Criteria {
		if criterion.Check != "" && !slices.Contains(commands, criterion.Check) {
			commands = append(commands, criterion.Check)
		}
	}
	return commands
}

// A Verifier runs the checks of one goal. It is safe for concurrent use.
type Verifier struct {
	opts    Options
	environ []string
	site    *trial.Site
	// checking is held while criteria run, and baselining while the suite's baseline is taken.
	checking, baselining lock
	// passed holds the latest proof's runs that passed. Any other may be cured by what no tree holds.
	passed map[runKey]*run
	listed listedTrees

	mu sync.Mutex
	// stored is read from disk once.
	stored *baselines
	hooks  map[string]string
}

// New returns a Verifier. It does no I/O.
func New(opts Options) *Verifier {
	return &Verifier{
		opts: opts, listed: listedTrees{Workspace: opts.Tree}, environ: opts.Shell.Environ(), checking: make(lock, 1), baselining: make(lock, 1),
		site: trial.New(trial.Options{Root: opts.Root, Dir: opts.TrialDir, Tree: opts.Tree, Shell: opts.Shell}),
	}
}

// Env returns the variables that checks get. With them, the agent's commands behave like checks.
func (v *Verifier) Env() []string { return v.envIn(v.opts.Root) }

func (v *Verifier) envIn(root string) []string {
	pythonPath := []string{testrun.PythonPath(v.hookDir()), root}
	if own := v.getenv("PYTHONPATH"); own != "" {
		pythonPath = append(pythonPath, own)
	}
	return []string{
		"GOALPOST_GOAL_DIR=" + v.opts.GoalDir,
		"GOALPOST_PROJECT_ROOT=" + root,
		"PYTHONPATH=" + strings.Join(pythonPath, string(filepath.ListSeparator)),
		"PYTHONDONTWRITEBYTECODE=1",
		"BASH_ENV=" + filepath.Join(v.hookDir(), bashEnvFile),
	}
}

// Readable returns what a sandboxed command must be able to read and run to do what a check does.
func (v *Verifier) Readable() []string {
	return []string{filepath.Join(v.opts.GoalDir, checksDir), filepath.Join(v.opts.GoalDir, criteriaFile), v.hookDir()}
}

// Reproduce returns the very line that is run for a check. It needs Env.
func (v *Verifier) Reproduce(check string) string { return strict(check) }

func (v *Verifier) hookDir() string { return filepath.Join(v.opts.GoalDir, "hooks") }

func (v *Verifier) getenv(name string) string { return platform.Current.Getenv(v.environ, name) }

// A lock can be waited for under a context.
type lock chan struct{}

func (l lock) take(ctx context.Context) (release func(), err error) {
	select {
	case l <- struct{}{}:
		return func() { <-l }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
