// Package doctor says what is set up for a project and what is missing. It makes no model request.
package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"

	"goalpost/internal/config"
	"goalpost/internal/guard/permit"
	"goalpost/internal/guard/shell"
	"goalpost/internal/model"
	"goalpost/internal/storage/store"
	"goalpost/internal/storage/workspace"
	"goalpost/internal/text/slash"
	"goalpost/internal/worker/acp"
	"goalpost/protocol"
)

type examination struct {
	protocol.Setup
	cfg *config.Config
}

// Examine looks at a project. Bad settings are a finding, and the rest is then judged on the defaults.
func Examine(project string, home store.Home, getenv func(string) string, options protocol.Options) protocol.Setup {
	e := &examination{Setup: protocol.Setup{Root: project}}
	var err error
	if e.cfg, err = config.Load(project, getenv, options); err != nil {
		e.cfg = config.Default(string(home), getenv)
		e.cfg.Model, e.cfg.Lender = cmp.Or(options.Model, getenv("GOALPOST_MODEL")), options.Lender
	} else {
		_, err = permit.New(permit.Options{Root: project, Home: e.cfg.Home, Permissions: e.cfg.Permissions})
	}
	e.settings(err)
	e.worker()
	e.judge()
	e.sandbox()
	e.storage(home)
	e.extras()
	return e.Setup
}

func (e *examination) find(name string, health protocol.Health, format string, args ...any) {
	e.Findings = append(e.Findings, protocol.Finding{Name: name, Health: health, Text: fmt.Sprintf(format, args...)})
}

func (e *examination) settings(err error) {
	switch {
	case err != nil:
		e.find("settings", protocol.HealthMissing, "%v", err)
	case len(e.cfg.Withheld) > 0:
		e.find("settings", protocol.HealthWarning, "ignored until you run `goalpost trust`: %s", strings.Join(e.cfg.Withheld, ", "))
	default:
		e.find("settings", protocol.HealthOK, "valid; verify = %s", e.cfg.Goal.Verify)
	}
}

func (e *examination) worker() {
	e.Agents = acp.Available(e.cfg)
	if name := e.cfg.Agent; name != "" {
		// The program starts only with a turn.
		if _, err := acp.New(acp.Options{Name: name, Config: e.cfg, Root: e.Root}); err != nil {
			e.find("worker", protocol.HealthMissing, "%v", err)
			return
		}
		e.Worker = name
		e.find("worker", protocol.HealthOK, "the external agent %s", name)
		return
	}
	e.Worker = e.model("model", e.cfg.Model)
}

func (e *examination) judge() {
	switch name := e.cfg.Judge.Model; {
	case name == config.JudgeOff:
		e.find("judge", protocol.HealthWarning, "none, so only checks can complete a goal; GOALPOST_JUDGE_MODEL sets one")
		return
	case name != "":
		e.model("judge", name)
	case e.cfg.Agent == "":
		e.find("judge", protocol.HealthOK, "the worker's model")
	default:
		e.find("judge", protocol.HealthOK, "%s, in a session of its own", e.cfg.Agent)
	}
	if e.cfg.Judge.Fallback != "" {
		e.model("fallback judge", e.cfg.Judge.Fallback)
	}
}

// model adds the finding on the model that has a role, and returns its full name if it has one.
func (e *examination) model(role, name string) string {
	client, err := model.New(e.cfg, name)
	if err != nil {
		e.find(role, protocol.HealthMissing, "%v", err)
		return ""
	}
	health, price := protocol.HealthOK, "price known"
	if !client.Priced() {
		price = "no known price"
		if e.cfg.Goal.MaxCostUSD > 0 || e.cfg.Session.MaxCostUSD > 0 {
			health = protocol.HealthMissing
			price += fmt.Sprintf(", which max_cost_usd needs: give input_price and output_price under [models.%q]", client.Name())
		}
	}
	reach := fmt.Sprintf("a context of %d tokens", client.ContextWindow())
	if model.IsLent(e.cfg, client.Name()) {
		reach = "through this window, so not for background runs"
	}
	e.find(role, health, "%s; %s; %s", client.Name(), reach, price)
	return client.Name()
}

func (e *examination) sandbox() {
	name, err := shell.SandboxAvailable()
	switch mode := e.cfg.Permissions.Mode; {
	case mode == config.ModeFull:
		e.find("sandbox", protocol.HealthWarning, "off, with no prompts (permissions = full)")
	case err != nil:
		e.find("sandbox", protocol.HealthWarning, "none (%v), so commands ask first and unattended runs need --permissions full", err)
	default:
		e.find("sandbox", protocol.HealthOK, "%s; permissions = %s", name, mode)
	}
	switch {
	case e.cfg.Permissions.Mode == config.ModeFull || err != nil:
		e.find("network", protocol.HealthWarning, "open, since there is no sandbox")
	case shell.Supervision().Gap != "":
		e.find("network", protocol.HealthWarning, "not fully confined: %s", shell.Supervision().Gap)
	default:
		e.find("network", protocol.HealthOK, "this machine, package registries and the hosts that you allow")
	}
}

func (e *examination) storage(home store.Home) {
	err := os.MkdirAll(string(home), 0o700)
	if err == nil {
		var probe *os.File
		if probe, err = os.CreateTemp(string(home), "probe"); err == nil {
			err = cmp.Or(probe.Close(), os.Remove(probe.Name()))
		}
	}
	if err != nil {
		e.find("home", protocol.HealthMissing, "cannot be written: %v", err)
	} else {
		e.find("home", protocol.HealthOK, "%s", home)
	}

	dir := home.CheckpointDir(e.Root)
	tree, err := workspace.Open(e.Root, dir, workspace.Options{Getenv: e.cfg.Getenv})
	var size int64
	if err == nil {
		size, err = workspace.StoreSize(dir)
		err = cmp.Or(err, tree.Close())
	}
	if err != nil {
		e.find("checkpoints", protocol.HealthMissing, "%v", err)
		return
	}
	e.find("checkpoints", protocol.HealthOK, "%.1f MB stored; pruned beyond %d MB or %g days",
		float64(size)/(1<<20), e.cfg.Checkpoints.MaxSizeMB, e.cfg.Checkpoints.MaxAgeDays)
}

func (e *examination) extras() {
	if path, err := exec.LookPath("git"); err != nil {
		e.find("git", protocol.HealthWarning, "not on PATH; only background runs need it")
	} else {
		e.find("git", protocol.HealthOK, "%s", path)
	}
	agents := append([]string{cmp.Or(strings.Join(e.Agents, ", "), "none found")}, acp.MissingAdapters(e.cfg)...)
	e.find("agents", protocol.HealthOK, "%s", strings.Join(agents, "; "))
	if len(e.cfg.MCP) > 0 {
		e.find("mcp", protocol.HealthOK, "%s", strings.Join(slices.Sorted(maps.Keys(e.cfg.MCP)), ", "))
	}
	if _, err := slash.ReadFiles(e.Root); err != nil {
		e.find("commands", protocol.HealthWarning, "%v", err)
	}
}
