package sessions

import (
	"fmt"
	"strings"
	"time"

	"go.uber.org/zap"

	"goalpost/internal/config"
	"goalpost/internal/guard/network"
	"goalpost/internal/guard/permit"
	"goalpost/internal/guard/shell"
	"goalpost/internal/model"
	"goalpost/internal/proof/judge"
	"goalpost/internal/proof/verify"
	"goalpost/internal/storage/workspace"
	"goalpost/internal/text/slash"
	"goalpost/internal/worker"
	"goalpost/protocol"
)

// kit is what a session works with under one version of the settings. The first group of fields
// never changes; the second is guarded by the session's mutex.
type kit struct {
	cfg       *config.Config
	shell     *shell.Shell
	policy    *permit.Policy
	sandboxed bool
	tree      *workspace.Workspace

	// model is nil for an external agent, and judge when there is none. Both are set by staff.
	staffed bool
	model   *model.Client
	judge   *judge.Judge
	worker  worker.Worker
	// briefed is the goal and stage whose instructions the worker's context has.
	briefed  briefing
	verifier *verify.Verifier
	// verifies is the goal and check timeout that verifier was made for.
	verifies string

	// pruned is when the checkpoint store was last pruned. Only the turn that is running uses it.
	pruned time.Time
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

// clientOptions returns the client's options. A worker that was chosen for the goal stays until another is.
func (s *Session) clientOptions() protocol.Options {
	options := s.host.Client
	if s.goal != nil && options.Model == "" && options.Agent == "" {
		options.Model, options.Agent = s.goal.Setting.ChosenModel, s.goal.Setting.ChosenAgent
	}
	return options
}

// equip reads the settings and returns the kit for them. Running jobs keep theirs until they have ended.
func (s *Session) equip() (*kit, error) {
	cfg, err := config.Load(s.Project, s.host.Getenv, s.clientOptions())
	if err != nil {
		return nil, err
	}
	if s.kit != nil && s.kit.cfg.Same(cfg) {
		return s.kit, nil
	}
	k := &kit{cfg: cfg}
	if k.tree, err = s.host.workspace(s.Project, s.Root); err != nil {
		return nil, err
	}
	if cfg.Permissions.Mode != config.ModeFull {
		_, missing := shell.SandboxAvailable()
		if k.sandboxed = missing == nil; !k.sandboxed && s.host.Client.Unattended {
			return nil, fmt.Errorf("no sandbox is available (%w), so each command would need your permission, and nobody is there to ask. In a throw-away container, use --permissions full", missing)
		}
	}
	k.policy, err = permit.New(permit.Options{
		Root: s.Root, Home: cfg.Home, UserHome: config.UserHome(cfg.Getenv), Permissions: cfg.Permissions, Sandboxed: k.sandboxed,
		Unheld: s.unheld,
	})
	if err != nil {
		return nil, err
	}
	k.policy.Grant(s.grants)
	if k.shell, err = s.host.newShell(cfg, s.Root, newHostJudge(s, k)); err != nil {
		return nil, err
	}
	s.dropKit()
	s.kit = k
	return k, nil
}

// warnIgnored tells the user which of the project's settings and commands are not used.
func (s *Session) warnIgnored(k *kit) {
	if k.briefed != (briefing{}) {
		return
	}
	if len(k.cfg.Withheld) > 0 {
		s.say(protocol.ItemNotice, "These settings in .goalpost/config.toml are ignored until you run `goalpost trust`: %s.", strings.Join(k.cfg.Withheld, ", "))
	}
	if _, unusable := slash.ReadFiles(s.Project); unusable != nil {
		s.say(protocol.ItemWarning, "%v", unusable)
	}
}

func seconds(n float64) time.Duration { return time.Duration(min(n, 1e9) * float64(time.Second)) }

func (s *Session) dropKit() {
	if k := s.kit; k != nil {
		s.kit = nil
		s.afterJobs(func() error {
			s.mu.Lock()
			last := k.worker
			s.mu.Unlock()
			if last != nil {
				defer last.Close()
			}
			return k.shell.Close()
		})
	}
}
