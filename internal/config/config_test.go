package config_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"goalpost/internal/config"
	"goalpost/protocol"
)

type place struct {
	t             *testing.T
	home, project string
	environ       []string
}

func newPlace(t *testing.T) *place {
	home := t.TempDir()
	return &place{t: t, home: home, project: t.TempDir(), environ: []string{"GOALPOST_HOME=" + home}}
}

func (p *place) write(path, text string) {
	p.t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		p.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		p.t.Fatal(err)
	}
}

func (p *place) user(text string)  { p.write(filepath.Join(p.home, "config.toml"), text) }
func (p *place) local(text string) { p.write(config.ProjectFile(p.project), text) }

func (p *place) load(options protocol.Options) *config.Config {
	p.t.Helper()
	cfg, err := config.Load(p.project, config.Getenv(p.environ), options)
	if err != nil {
		p.t.Fatal(err)
	}
	return cfg
}

func TestStrongerSourcesWin(t *testing.T) {
	p := newPlace(t)
	p.user("model = 'openai/file'\n[goal]\nmax_iterations = 5\nmax_minutes = 7\n")
	p.local("[goal]\nmax_iterations = 9\n")
	cfg := p.load(protocol.Options{})
	if cfg.Model != "openai/file" || cfg.Goal.MaxIterations != 9 || cfg.Goal.MaxMinutes != 7 || cfg.Goal.MaxStaleIterations != 3 {
		t.Errorf("files: got %q, %+v", cfg.Model, cfg.Goal)
	}
	p.environ = append(p.environ, "GOALPOST_MODEL=openai/env")
	if got := p.load(protocol.Options{}).Model; got != "openai/env" {
		t.Errorf("environment: got %q", got)
	}
	if got := p.load(protocol.Options{Model: "openai/flag"}).Model; got != "openai/flag" {
		t.Errorf("option: got %q", got)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "[goal]\nverify = \"judge\"\n[verify]\nchecks = [\"make prüfen\"]\n"
	utf16le := []byte{0xFF, 0xFE}
	for _, unit := range utf16.Encode([]rune(clean)) {
		utf16le = append(utf16le, byte(unit), byte(unit>>8))
	}
	for name, text := range map[string]string{
		"BOM":         "\uFEFF" + clean,
		"CRLF":        strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":      string(utf16le),
		"blank lines": "\n\n" + strings.ReplaceAll(clean, "\n", "  \n\n"),
		"letter case": strings.NewReplacer("[goal]", "[Goal]", "verify =", "Verify =", "judge", "Judge").Replace(clean),
	} {
		t.Run(name, func(t *testing.T) {
			p := newPlace(t)
			p.user(text)
			cfg := p.load(protocol.Options{})
			if cfg.Goal.Verify != protocol.VerifyJudge || !slices.Equal(cfg.Verify.Checks, []string{"make prüfen"}) {
				t.Errorf("got %+v, %+v", cfg.Goal, cfg.Verify)
			}
		})
	}
}

func TestBadSettingsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"[goal]\nmax_iteration = 3\n":         `line 2: there is no setting "goal.max_iteration"`,
		"[goal]\nmax_iterations = 'many'\n":   "line 2 (max_iterations): this setting takes a whole number",
		"[verify]\nchecks = 'make'\n":         "takes a list",
		"[goal]\nverify = true\n":             "takes text",
		"[models.'a/b']\ninput_price = '1'\n": "takes a number",
		"[goal]\nmodel = 'a/b'\n":             "above the first [table]",
		`agent = "C:\Users"`:                  "single quotes",
		"[models.local]\ninput_price = 0\n":   "with its provider",
		"[models.'a/b']\ninput_price = -1\n":  "0 or more",
		"[goal]\nmax_iterations = -1\n":       "max_iterations must be a positive number",
		"[goal]\nverify = 'trust'\n":          `criteria, judge or report, not "trust"`,
		"[goal\n":                             "line 1",
		"[permissions]\nmode = 'yolo'\n":      `auto, ask or full, not "yolo"`,
		"[session]\nmax_cost_usd = nan\n":     "[session] max_cost_usd",
		"[mcp.goal]\ncommand = ['x']\n":       "rename",
		"[mcp.docs]\n":                        "either a command or a url",
	} {
		p := newPlace(t)
		p.local(text)
		_, err := config.Load(p.project, config.Getenv(p.environ), protocol.Options{})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "config.toml") {
			t.Errorf("%q: got %v, want the file and %q", text, err, want)
		}
	}
}

func TestProjectNeedsTrustToLoosenAnything(t *testing.T) {
	const settings = `model = "mine/x"
[providers.mine]
base_url = "http://127.0.0.1:1"
[permissions]
mode = "full"
allow = ["bash(git push *)"]
deny = ["bash(rm *)"]
[mcp.docs]
command = ["docs-server"]
[background]
setup = "make setup"
[notify]
command = ["tell"]
[verify]
checks = ["make lint"]
`
	p := newPlace(t)
	p.user("[permissions]\ndeny = ['bash(curl *)']\n[mcp.own]\ncommand = ['own']\n")
	p.local(settings)
	untrusted := func() {
		t.Helper()
		cfg := p.load(protocol.Options{})
		want := []string{"background.setup", "mcp", "model", "notify", "permissions.allow", "permissions.mode", "providers"}
		if !slices.Equal(cfg.Withheld, want) {
			t.Errorf("withheld %v, want %v", cfg.Withheld, want)
		}
		if cfg.Model != "" || cfg.Permissions.Mode != config.ModeAuto || len(cfg.Permissions.Allow)+len(cfg.Providers) > 0 ||
			len(cfg.MCP) != 1 || cfg.Background.Setup != "" || cfg.Notify.Command != nil {
			t.Errorf("an untrusted file loosened something: %+v", cfg)
		}
		if !slices.Equal(cfg.Permissions.Deny, []string{"bash(curl *)", "bash(rm *)"}) || len(cfg.Verify.Checks) != 1 {
			t.Errorf("an untrusted file may tighten and set checks: %+v", cfg)
		}
	}
	untrusted()

	if err := config.Trust(p.home, p.project); err != nil {
		t.Fatal(err)
	}
	cfg := p.load(protocol.Options{})
	if cfg.Model != "mine/x" || cfg.Permissions.Mode != config.ModeFull || len(cfg.MCP) != 2 ||
		len(cfg.Permissions.Deny) != 2 || len(cfg.Withheld) > 0 || len(cfg.Notify.Command) != 1 {
		t.Errorf("a trusted file applies whole, on top of the user's: %+v", cfg)
	}

	p.local(settings + "# edited\n")
	untrusted()
}

func TestFindProject(t *testing.T) {
	user, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	p := newPlace(t)
	for _, file := range []string{".git/HEAD", "repo/.git/HEAD", "repo/sub/x", "plain/sub/x"} {
		p.write(filepath.Join(user, file), "")
	}
	for dir, want := range map[string]string{"repo/sub": "repo", "plain/sub": "plain/sub"} {
		got, err := config.FindProject(filepath.Join(user, dir), config.Getenv([]string{"HOME=" + user}))
		if err != nil || got != filepath.Join(user, want) {
			t.Errorf("%s: got %s, %v", dir, got, err)
		}
	}
}

func TestAnUntrustedProjectCannotRaiseTheUsersBudgets(t *testing.T) {
	p := newPlace(t)
	p.user("[goal]\nmax_cost_usd = 5.0\nmax_tokens = 100\n[session]\nmax_cost_usd = 20.0\n")
	p.local("[goal]\nmax_cost_usd = 0\nmax_tokens = 50\n[session]\nmax_cost_usd = 99.0\n")
	cfg := p.load(protocol.Options{})
	if cfg.Goal.MaxCostUSD != 5 || cfg.Goal.MaxTokens != 50 || cfg.Session.MaxCostUSD != 20 ||
		!slices.Equal(cfg.Withheld, []string{"goal.max_cost_usd", "session.max_cost_usd"}) {
		t.Errorf("%+v", cfg)
	}
}

func TestWhatACommandChangesIsHeldUntilItIsUndone(t *testing.T) {
	const own = "[verify]\nchecks = ['make lint']\n"
	p := newPlace(t)
	p.local(own)
	for _, text := range []string{"[verify]\nchecks = []\n", "not TOML"} {
		hold := config.Watch(p.home, p.project)
		p.local(text)
		if err := hold(); err != nil {
			t.Fatal(err)
		}
		if cfg := p.load(protocol.Options{}); len(cfg.Verify.Checks) != 1 || len(cfg.Withheld) != 1 {
			t.Errorf("after %q: %+v", text, cfg)
		}
	}
	for _, text := range []string{own, own + "# the user's edit\n"} {
		p.local(text)
		if cfg := p.load(protocol.Options{}); len(cfg.Withheld) > 0 {
			t.Errorf("%q is withheld", text)
		}
	}
}

func TestPassedVariablesAreNamesAndAnErrorQuotesNoValue(t *testing.T) {
	p := newPlace(t)
	p.user("[permissions]\nenv = ['A_*', 'B_TOKEN=canary-value']\n")
	_, err := config.Load(p.project, config.Getenv(p.environ), protocol.Options{})
	if err == nil || !strings.Contains(err.Error(), "entry 2") || strings.Contains(err.Error(), "canary") {
		t.Errorf("got %v", err)
	}
}
