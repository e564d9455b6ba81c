package permit

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goalpost/internal/config"
	"goalpost/internal/config/platform"
	"goalpost/internal/dev/expect"
	"goalpost/internal/guard/shell"
)

// world is a project with a user's home and a GOALPOST_HOME beside it.
type world struct {
	opts   Options
	policy *Policy
	checks string
}

func newWorld(t testing.TB, permissions config.Permissions, changes ...func(*Options)) *world {
	t.Helper()
	base := shell.Resolve(t.TempDir())
	w := &world{opts: Options{
		Root: filepath.Join(base, "project"), UserHome: filepath.Join(base, "user"),
		Home: filepath.Join(base, "user", ".goalpost"), Permissions: permissions, Sandboxed: true,
	}}
	for _, change := range changes {
		change(&w.opts)
	}
	w.checks = filepath.Join(w.opts.Home, "goals", "g1", "checks")
	for _, name := range []string{"main.go", "sub/a.go", ".env", ".git/refs/heads/docs", "docs/a.md", "../outside/file"} {
		expect.Written(t, filepath.Join(w.opts.Root, name), "text")
	}
	for link, target := range map[string]string{
		"out": "../outside", "dangling": "../outside/new", "in": "sub", "innocent": ".env", "tohome": w.opts.Home,
	} {
		if err := os.Symlink(target, filepath.Join(w.opts.Root, link)); err != nil {
			t.Fatal(err)
		}
	}
	var err error
	if w.policy, err = New(w.opts); err != nil {
		t.Fatal(err)
	}
	return w
}

func bash(script string) Request { return Request{Tool: "bash", Command: script} }

func (w *world) expect(t *testing.T, request Request, want Effect) Decision {
	t.Helper()
	got := w.policy.Decide(request, []string{w.checks})
	if got.Effect != want || (got.Reason == "") != (want == Allow) {
		t.Errorf("%s %.120q%s: got %v (%s), want %v", request.Tool, request.Command, request.Path, got.Effect, got.Reason, want)
	}
	return got
}

func TestPaths(t *testing.T) {
	w := newWorld(t, config.Permissions{Writable: []string{"~/extra"}})
	for path, want := range map[string][2]Effect{ // to read, to write
		"main.go":                     {Allow, Allow},
		"new/folder/file":             {Allow, Allow},
		"sub/../main.go":              {Allow, Allow},
		"in/a.go":                     {Allow, Allow},
		w.opts.Root + "/main.go":      {Allow, Allow},
		".env.example":                {Allow, Allow},
		"testdata/server.key":         {Allow, Allow},
		".github/workflows/ci.yml":    {Allow, Allow},
		"~/extra/file":                {Allow, Allow},
		"../outside/file":             {Ask, Ask},
		w.opts.Root + "/../outside/x": {Ask, Ask},
		w.opts.Root + "-sibling/file": {Allow, Ask},
		"out/file":                    {Ask, Ask},
		"out/../main.go":              {Ask, Ask},
		"dangling":                    {Ask, Ask},
		".env":                        {Ask, Ask},
		"sub/.ENV.production":         {Ask, Ask},
		"innocent":                    {Ask, Ask},
		"deploy/server.key":           {Ask, Ask},
		"~/.ssh/config":               {Ask, Ask},
		"~/.npmrc":                    {Ask, Ask},
		"/usr/include/stdio.h":        {Allow, Ask},
		".git/hooks/pre-commit":       {Allow, Ask},
		"sub/.GIT/config":             {Allow, Ask},
		".goalpost/config.toml":       {Allow, Ask},
		".claude/settings.json":       {Allow, Ask},
		"sub/.MCP.json":               {Allow, Ask},
		"CLAUDE.md":                   {Allow, Allow},
		w.checks + "/x.sh":            {Allow, Deny},
		w.checks + "/../goal.json":    {Deny, Deny},
		"tohome/token":                {Deny, Deny},
		"/proc/self/environ":          {Deny, Deny},
		"/dev/zero":                   {Deny, Deny},
	} {
		w.expect(t, Request{Tool: "read", Path: path}, want[0])
		w.expect(t, Request{Tool: "search", Path: path}, want[0])
		w.expect(t, Request{Tool: "write", Path: path}, want[1])
		w.expect(t, Request{Tool: "edit", Path: path}, want[1])
	}
	for _, above := range []string{"~", "..", "/", "/proc", "/proc/self"} {
		w.expect(t, Request{Tool: "search", Path: above}, Deny)
	}
	w.expect(t, bash(`cat "$GOALPOST_HOME/config.toml"`), Deny)
	w.expect(t, bash(`echo true > $GOALPOST_GOAL_DIR/checks/x.sh`), Deny)
}

func TestRootAndHomeInsideEachOther(t *testing.T) {
	worktree := newWorld(t, config.Permissions{}, func(o *Options) { o.Root = filepath.Join(o.Home, "runs", "tree") })
	worktree.expect(t, Request{Tool: "edit", Path: "main.go"}, Allow)
	worktree.expect(t, bash("cat main.go > $PWD/copy.go"), Allow)
	worktree.expect(t, Request{Tool: "read", Path: "../../config.toml"}, Deny)
	worktree.expect(t, bash("git stash list"), Allow)
	for _, script := range []string{"git stash", "git stash -u", "git -C sub stash pop"} {
		worktree.expect(t, bash(script), Ask)
	}

	nested := newWorld(t, config.Permissions{}, func(o *Options) { o.Home = filepath.Join(o.Root, "state") })
	nested.expect(t, Request{Tool: "edit", Path: "main.go"}, Allow)
	nested.expect(t, Request{Tool: "read", Path: "state/token"}, Deny)
}

func TestAnExternalAgentReadsNothingHiddenUnasked(t *testing.T) {
	for _, sandboxed := range []bool{true, false} {
		w := newWorld(t, config.Permissions{}, func(o *Options) { o.Sandboxed = sandboxed })
		for script, want := range map[string]Effect{
			"git status && grep -rn 'a.*b' . sub/*.go | sort | head -3 2>/dev/null":          Allow,
			`cd sub && cat /usr/include/stdio.h "$GOALPOST_GOAL_DIR"/checks/*; echo "$PATH"`: Allow,
			"go test ./...":                             Ask,
			"grep -r token ~":                           Ask,
			"cd ~/.goalpost && rg token":                Ask,
			"cat ~/.goal*/token":                        Ask,
			"grep -r token s*/../..":                    Ask,
			"grep -r token tohome/..":                   Ask,
			"jq --slurpfile t ~/.goalpost/token -n .":   Deny,
			"wc -L --files0-from=$HOME/.goalpost/token": Ask,
			"grep -f$HOME/.goalpost/token main.go":      Ask,
			"cut -d/ -f1 main.go":                       Allow,
			"find ~ -name token -exec cat {} +":         Ask,
			`cat "$(ls -d ~/.g*)/token"`:                Ask,
			"cat ~/.goalpost/token":                     Deny,
			"echo x > ~/.goalpost/config.toml":          Deny,
		} {
			w.expect(t, Request{Tool: "bash", Command: script, External: true}, want)
		}
	}
}

func TestModes(t *testing.T) {
	worlds := []*world{
		newWorld(t, config.Permissions{Mode: config.ModeAuto}),
		newWorld(t, config.Permissions{Mode: config.ModeAuto}, func(o *Options) { o.Sandboxed = false }),
		newWorld(t, config.Permissions{Mode: config.ModeAsk}),
		newWorld(t, config.Permissions{Mode: config.ModeFull}),
	}
	for request, want := range map[Request][4]Effect{ // auto, auto with no sandbox, ask, full
		bash("git status | head"): {Allow, Allow, Allow, Allow},
		bash("go test ./..."):     {Allow, Ask, Ask, Allow},
		bash("echo a > b"):        {Allow, Ask, Ask, Allow},
		bash("PATH=. ls"):         {Allow, Ask, Ask, Allow},
		bash("git push"):          {Ask, Ask, Ask, Allow},
		{Tool: "bash", Command: "ls", Unsandboxed: true}: {Ask, Allow, Ask, Allow},
		{Tool: "read", Path: "main.go"}:                  {Allow, Allow, Allow, Allow},
		{Tool: "search"}:                                 {Allow, Allow, Allow, Allow},
		{Tool: "edit", Path: "main.go"}:                  {Allow, Allow, Ask, Allow},
		{Tool: "edit", Path: "../x"}:                     {Ask, Ask, Ask, Allow},
		{Tool: "read", Path: "tohome/token"}:             {Deny, Deny, Deny, Deny},
		{Tool: "goal_report"}:                            {Allow, Allow, Allow, Allow},
		{Tool: "mcp__db__query"}:                         {Allow, Allow, Ask, Allow},
		{Tool: "agent_tool", Unsandboxed: true}:          {Ask, Ask, Ask, Allow},
	} {
		for i, w := range worlds {
			w.expect(t, request, want[i])
		}
	}
}

func TestRules(t *testing.T) {
	w := newWorld(t, config.Permissions{
		Mode:  config.ModeAsk,
		Allow: []string{"bash(go *)", "Bash(git  push origin *)", "edit(docs/**)", "read(.env)", "mcp__db__*", "unsandboxed(docker build *)"},
		Ask:   []string{"bash(go generate *)", "goal_report", "edit(docs/api/)"},
		Deny:  []string{"bash(go clean *)", "bash(git push * --force*)", "edit(*.lock)", "read(sub/**)", "mcp__db__Drop"},
	})
	for request, want := range map[Request]Effect{
		bash("go test ./... 2>&1 | tail"):                            Allow,
		bash("timeout 9 go vet"):                                     Allow,
		bash("gopher"):                                               Ask,
		bash("./go test"):                                            Ask,
		bash("go test; make"):                                        Ask,
		bash("go test $(make)"):                                      Ask,
		bash("go test > main.go"):                                    Ask,
		bash("go generate"):                                          Ask,
		bash("/usr/local/go/bin/go -C x clean"):                      Deny,
		bash("git push origin main"):                                 Allow,
		bash("git push other"):                                       Ask,
		bash("git push origin main --force"):                         Deny,
		bash("cat in/a.go"):                                          Deny,
		bash("rm sub/x.lock"):                                        Deny,
		{Tool: "bash", Command: "go test", Unsandboxed: true}:        Ask,
		{Tool: "bash", Command: "docker build .", Unsandboxed: true}: Allow,
		{Tool: "write", Path: "docs/a/b.md"}:                         Allow,
		{Tool: "edit", Path: "docs/../main.go"}:                      Ask,
		{Tool: "edit", Path: "docs/api/x.md"}:                        Ask,
		{Tool: "edit", Path: "docs/deep/yarn.lock"}:                  Deny,
		{Tool: "read", Path: ".env"}:                                 Allow,
		{Tool: "search", Path: "sub"}:                                Deny,
		{Tool: "goal_report"}:                                        Ask,
		{Tool: "mcp__db__query"}:                                     Allow,
		{Tool: "mcp__db__Drop"}:                                      Deny,
	} {
		w.expect(t, request, want)
	}
}

func TestABackslashInARulePartsFoldersOnWindowsAlone(t *testing.T) {
	in := places{Places: shell.Places{Root: "/shop", UserHome: "/me"}}
	for text, path := range map[string]string{
		`read(secrets\**)`: "/shop/secrets/a/b", `edit(.\docs\api)`: "/shop/docs/api/a", `read(~\notes\*.md)`: "/me/notes/a.md",
	} {
		for _, system := range []platform.System{platform.Windows, platform.MacOS} {
			r, err := parseRule(text, system)
			expect.OK(t, err)
			if got := r.matchesPath(path, in); got != (system == platform.Windows) || r.matchesPath("/shop/other", in) {
				t.Errorf("on %s, %s covers %s: %v", system, text, path, got)
			}
		}
	}
}

func TestAGrantAnswersOnlyItsQuestion(t *testing.T) {
	w := newWorld(t, config.Permissions{Mode: config.ModeAsk, Ask: []string{"goal_report"}})
	for _, test := range []struct{ granted, alike, other Request }{
		{bash("go test ./a"), bash("go test -v ./b"), bash("go run .")},
		{bash("git reset HEAD"), bash("git reset main.go"), bash("git reset --hard")},
		{bash("git push"), bash("ls && git push"), bash("git push --force")},
		{bash("python3 a.py"), bash("python3 a.py"), bash("python3 b.py")},
		{bash("make test"), bash("make test V=1"), Request{Tool: "bash", Command: "make test", Unsandboxed: true}},
		{Request{Tool: "edit", Path: "a"}, Request{Tool: "write", Path: "sub/b"}, Request{Tool: "edit", Path: ".git/config"}},
		{Request{Tool: "goal_report"}, Request{Tool: "goal_report"}, Request{Tool: "mcp__a__b"}},
	} {
		w.policy.Grant(w.expect(t, test.granted, Ask).Rules)
		w.expect(t, test.granted, Allow)
		w.expect(t, test.alike, Allow)
		w.expect(t, test.other, Ask)
	}
}

func TestMalformedRules(t *testing.T) {
	for rule, want := range map[string]string{
		"":                 "names no tool",
		"git push":         "names no tool",
		"bash(git push":    "closing parenthesis",
		"bash()":           "empty pattern",
		"bash(git push:*)": "bash(git push *)",
		"goal_report(x)":   "only commands, file tools and network",
		"edit(a[)":         "malformed path",
	} {
		_, err := New(Options{Permissions: config.Permissions{Deny: []string{rule}}})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "permissions.deny") {
			t.Errorf("%q: got %v, want %q", rule, err, want)
		}
	}
}
