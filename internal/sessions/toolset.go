package sessions

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"

	"goalpost/internal/config"
	"goalpost/internal/goal"
	"goalpost/internal/guard/network"
	"goalpost/internal/guard/permit"
	"goalpost/internal/guard/shell"
	"goalpost/internal/model"
	"goalpost/internal/proof/judge"
	"goalpost/internal/proof/verify"
	"goalpost/internal/sessions/checkpoints"
	"goalpost/internal/storage/workspace"
	"goalpost/internal/text/slash"
	"goalpost/internal/worker"
	"goalpost/protocol"
)

// toolset is what a session works with under one version of the settings. Its methods need no lock of the session's.
type toolset struct {
	s      *Session
	cfg    *config.Config
	shell  *shell.Shell
	policy *permit.Policy
	tree   *workspace.Workspace
	files  *checkpoints.Tracker

	// model is nil for an external agent, and judge when there is none. Both are set by withWorker, before any turn.
	hasModels bool
	model     *model.Client
	judge     *judge.Judge

	// Only operations that run one after another use these: what the judge sees of the latest turn, and
	// when the checkpoint store was last pruned.
	lastWork judge.Work
	pruned   time.Time

	// mu guards the rest. It may be taken under the session's.
	mu      sync.Mutex
	started worker.Worker
	// briefed is the goal and stage whose instructions the worker's context has.
	briefed briefing
	// verifiers has the one verifier, by the goal and timeouts that it was made for.
	verifiers map[string]*verify.Verifier
}

// These implement checkpoints.Writer.

func (t *toolset) TakeWrites() ([]string, bool) { return t.shell.TakeWrites() }
func (t *toolset) CommandsRun() bool            { return t.shell.HasBackground() }

func (t *toolset) AgentRuns() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.started != nil && t.cfg.Agent != ""
}

// redact blanks secrets. With no toolset none are known.
func (t *toolset) redact(text string) string {
	if t == nil {
		return text
	}
	return t.shell.Redact(text)
}

// toolsets keeps a session's toolset in step with the settings.
type toolsets struct {
	s       *Session
	current *toolset
	// choseHere says that the session's worker was chosen in this process, and so outranks the client's options.
	choseHere bool
}

func (h *Host) newShell(cfg *config.Config, root string, hosts network.Judge) (*shell.Shell, error) {
	return shell.New(shell.Options{
		Root: root, Home: cfg.Home, Sandbox: cfg.Permissions.Mode != config.ModeFull,
		Environ: h.Environ, SecretVariables: cfg.SecretVariables(), PassedVariables: cfg.Permissions.Env,
		Writable: cfg.Permissions.Writable, Hosts: hosts,
		Watch: func() func() {
			hold := config.Watch(cfg.Home, root)
			return func() {
				if err := hold(); err != nil {
					h.Log.Warn("cannot keep the settings that a command changed", zap.Error(err))
				}
			}
		},
	})
}

// get reads the settings and returns the toolset for them. Running operations keep theirs until they have ended.
func (t *toolsets) get() (*toolset, error) {
	s := t.s
	cfg, err := config.Load(s.Project, s.host.Getenv, t.options())
	if err != nil {
		return nil, err
	}
	if t.current != nil && t.current.cfg.Same(cfg) {
		return t.current, nil
	}
	files, err := s.edits.tracker()
	if err != nil {
		return nil, err
	}
	tools, sandboxed := &toolset{s: s, cfg: cfg, tree: files.Workspace, files: files}, false
	if cfg.Permissions.Mode != config.ModeFull {
		_, missing := shell.SandboxAvailable()
		if sandboxed = missing == nil; !sandboxed && s.host.Client.Unattended {
			return nil, fmt.Errorf("no sandbox is available (%w), so each command would need your permission, and nobody is there to ask. "+
				"In a throw-away container, use --permissions full", missing)
		}
	}
	tools.policy, err = permit.New(permit.Options{
		Root: s.Root, Home: cfg.Home, UserHome: config.UserHome(cfg.Getenv), Permissions: cfg.Permissions, Sandboxed: sandboxed,
		Unheld: func(path string) string { return files.Unheld(s.host.ctx, path) },
	})
	if err != nil {
		return nil, err
	}
	tools.policy.Grant(s.stored.Grants)
	if tools.shell, err = s.host.newShell(cfg, s.Root, newHostJudge(tools)); err != nil {
		return nil, err
	}
	t.drop()
	t.current = tools
	return tools, nil
}

// verifier returns the verifier of a goal, which remembers its results.
func (t *toolset) verifier(state *goal.State) *verify.Verifier {
	t.mu.Lock()
	defer t.mu.Unlock()
	key := fmt.Sprint(state.ID, state.Limits.CheckTimeoutSeconds, state.Limits.MaxMinutes)
	if t.verifiers[key] == nil {
		t.verifiers = map[string]*verify.Verifier{key: verify.New(t.verifyOptions(t.s.host.Home.GoalDir(state.ID), state.Limits))}
	}
	return t.verifiers[key]
}

func (t *toolset) verifyOptions(dir string, limits protocol.Limits) verify.Options {
	s := t.s
	return verify.Options{
		Root: s.Root, GoalDir: dir, TrialDir: filepath.Join(s.host.Home.ProjectDir(s.Project), "trials"), Tree: t.tree, Shell: t.shell,
		Timeout: seconds(limits.CheckTimeoutSeconds), SuiteTimeout: seconds(limits.MaxMinutes * 60),
		ProjectChecks: t.cfg.Verify.Checks, Reports: t.cfg.Verify.Reports,
		Authorize: func(ctx context.Context, command shell.Command) error {
			return t.authorize(ctx, permit.Request{Tool: "bash", Command: command.Script}, command.Readable)
		},
	}
}

// warnIgnored tells the user which of the project's settings and commands are not used.
func (t *toolset) warnIgnored() {
	if !t.isBriefed(briefing{}) {
		return
	}
	if len(t.cfg.Withheld) > 0 {
		t.s.conversation.Say(protocol.ItemNotice, "These settings of the project's are ignored until you run `goalpost trust`: %s.",
			strings.Join(t.cfg.Withheld, ", "))
	}
	if _, unusable := slash.ReadFiles(t.s.Project); unusable != nil {
		t.s.conversation.Say(protocol.ItemWarning, "%v", unusable)
	}
}

// rest has a stopped goal's worker briefed afresh on resuming, and ends the commands that it left
// running. They outlive a pause for a message, after which the work usually goes on soon.
func (t *toolsets) rest() {
	tools, why := t.current, t.s.Driver.state.Reason
	if tools == nil {
		return
	}
	tools.brief(briefing{})
	if why == nil || why.Code != protocol.ReasonMessage {
		t.s.afterOperations(func() error { tools.shell.KillBackground(); return nil })
	}
}

func (t *toolsets) drop() {
	tools := t.current
	if t.current = nil; tools == nil {
		return
	}
	t.s.afterOperations(func() error {
		if last := tools.forgetWorker(); last != nil {
			defer last.Close()
		}
		return tools.shell.Close()
	})
}

func seconds(n float64) time.Duration { return time.Duration(min(n, 1e9) * float64(time.Second)) }
