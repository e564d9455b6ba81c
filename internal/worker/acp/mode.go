package acp

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"goalpost/internal/config"
	"goalpost/internal/worker"
)

// Left alone, most agents approve their own calls or have a model do it. This file makes them ask.
// All of it goes to every agent, since any of them may be configured under any name.

// The modes to choose, best first. No "plan" mode is among them: those lead a model to a plan of the
// agent's own kind, and some refuse the goal's tools.
var (
	// askingModes change nothing without asking: Codex's, and then Claude's and Gemini's.
	askingModes = []string{"read-only", "default"}
	// workingModes ask for all that the agent's own sandbox, if it has one, does not hold.
	workingModes = []string{"workspace-write", "default"}
)

// askingVariables do the same for Kilo and opencode, whose modes say nothing of permissions.
var askingVariables = map[string]string{"KILO_PERMISSION": askForAll, "OPENCODE_PERMISSION": askForAll}

// askForAll takes away task, since a subagent's request never reaches us and it would wait for ever.
const askForAll = `{"bash":"ask","edit":"ask","webfetch":"ask","task":"deny"}`

// askingSettings keep Claude's own allow rules from answering in place of Goalpost's. Its deny rules still hold.
func askingSettings() sdk.Meta {
	const tools = `["Bash","PowerShell","Edit","Write","NotebookEdit"]`
	return sdk.Meta{"claudeCode": json.RawMessage(`{"options":{"settings":{"permissions":{"ask":` + tools + `}}}}`)}
}

// modes are what a session offers.
type modes struct {
	offered []string
	first   string
	// option is the id of the setting that holds the mode, for an agent that has no other way to set it.
	option string
}

// opened is the answer to starting or reloading a session.
type opened struct {
	SessionID sdk.SessionId
	Modes     struct {
		CurrentModeID  string
		AvailableModes []struct{ ID string }
	}
	ConfigOptions []struct {
		ID, Category string
		CurrentValue any
		Options      []choice
	}
}

// choice is a value of a setting, or a group of them.
type choice struct {
	Value   string
	Options []choice
}

func values(choices []choice) (all []string) {
	for _, c := range choices {
		all = append(append(all, c.Value), values(c.Options)...)
	}
	return all
}

func (o opened) modes() modes {
	m := modes{first: o.Modes.CurrentModeID}
	for _, mode := range o.Modes.AvailableModes {
		m.offered = append(m.offered, mode.ID)
	}
	for _, option := range o.ConfigOptions {
		if m.offered == nil && option.Category == "mode" {
			m = modes{offered: values(option.Options), first: fmt.Sprint(option.CurrentValue), option: option.ID}
		}
	}
	return m
}

// choose returns the mode for a turn, or "" if none is known to be right.
func (m modes) choose(changesAsk bool) string {
	offered := func(wanted []string) string {
		if i := slices.IndexFunc(wanted, func(id string) bool { return slices.Contains(m.offered, id) }); i >= 0 {
			return wanted[i]
		}
		return ""
	}
	asking, working := offered(askingModes), offered(workingModes)
	switch {
	case asking != "" && changesAsk:
		return asking
	// A profile is a Codex sandbox of the user's own making, which may well hold more than the usual one.
	case asking != "" && (working == "" || strings.HasPrefix(m.first, "permission-profile:")):
		return m.first
	}
	return working
}

// setMode comes before every prompt, since an agent may change its mode by itself.
func (e *external) setMode(request worker.Turn) error {
	l := e.link
	mode := l.modes.choose(e.isJudge() || request.Mode == worker.Draft || e.Config.Permissions.Mode == config.ModeAsk)
	if mode == "" {
		return nil
	}
	method, params := sdk.AgentMethodSessionSetMode, map[string]any{"sessionId": l.Session, "modeId": mode}
	if option := l.modes.option; option != "" {
		method, params = sdk.AgentMethodSessionSetConfigOption, map[string]any{"sessionId": l.Session, "configId": option, "value": mode}
	}
	if _, err := exchange[json.RawMessage](e, request, method, params); err != nil {
		return fmt.Errorf("it could not be put in the mode %s, in which it asks before it acts: %w", mode, e.drop(err))
	}
	return nil
}
