package agent

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"goalpost/internal/dev/expect"
	. "goalpost/internal/dev/modeltest" //nolint:revive,staticcheck // scripts read better without the prefix
)

func TestTheWorkerIsToldWhereItIs(t *testing.T) {
	b := newBench(t, Chat, 0, Script{})
	git := t.TempDir()
	expect.Written(t, filepath.Join(git, "HEAD"), "ref: refs/heads/fix/total\n")
	expect.Written(t, filepath.Join(git, "commondir"), "../..\n")
	for name, text := range map[string]string{
		".git": "gitdir: " + git, ".gitignore": "built\n", "built/junk": "", "go.mod": "module m\n", "web/cart.go": "", "web/cart_test.go": "",
	} {
		b.put(name, text)
	}
	b.options.Place = Place{Started: "web", Checkout: "/home/me/shop"}
	b.restart()
	b.finish("go")
	expect.Holds(b, b.last().System, "The root is "+b.options.Tools.Root, time.Now().Format("Today is 2006-"), "started in web/",
		"git worktree, on the branch fix/total", "checkout, /home/me/shop", "Tests run with: go test",
		"<files>\n./: web/ go.mod\nweb/: cart.go cart_test.go\n</files>")
}

func TestInstructionsComeFromTheUserAndFromEachFolderThatIsTouched(t *testing.T) {
	read := func(path string) Step { return Tool("read", Args{"path": path}) }
	b := newBench(t, Chat, 0, steps(
		Together(read("web/ui/a"), read("web/ui/a"), read("vendor/lib/a"), Bash("cat api/a")), Text("Read."), read("web/ui/a"), read("db/a"),
	))
	b.options.Place = Place{Home: t.TempDir(), Started: "db"}
	expect.Written(t, filepath.Join(b.options.Place.Home, "AGENTS.md"), "PERSONAL")
	for name, text := range map[string]string{
		"CLAUDE.md": "ROOT", "web/AGENTS.md": "WEB", "web/CLAUDE.md": "SHADOWED", "web/ui/CLAUDE.md": "UI", "api/AGENTS.md": "API",
		"db/AGENTS.md": "DB", "other/AGENTS.md": "UNTOUCHED", "vendor/lib/AGENTS.md": "FOREIGN", ".gitignore": "vendor/",
		"web/ui/a": "", "vendor/lib/a": "", "api/a": "", "db/a": "",
	} {
		b.put(name, text)
	}
	for range 2 {
		b.restart()
		b.finish("go")
	}
	expect.Holds(b, b.last().System, "PERSONAL", "ROOT", "DB")
	expect.Equal(b, b.last().Extends(b.WorkerRequests()[0]), true)
	for word, count := range map[string]int{"WEB": 1, "UI": 1, "API": 1, "DB": 1, "SHADOWED": 0, "UNTOUCHED": 0, "FOREIGN": 0} {
		if got := strings.Count(b.last().Text(), "\n"+word+"\n"); got != count {
			t.Errorf("%s was sent %d times, want %d", word, got, count)
		}
	}
}

func TestSkillsAreListedButNotLoaded(t *testing.T) {
	b := newBench(t, Chat, 0, Script{})
	b.options.Place.Home = t.TempDir()
	skill := func(description string) string {
		return "---\nname: x\ndescription: " + description + "\n---\nTHE BODY"
	}
	b.put(".agents/skills/release/SKILL.md", skill("Cut a release: tag it."))
	b.put(".claude/skills/deploy/SKILL.md", skill("Deploy.\ndisable-model-invocation: true"))
	b.put(".claude/skills/bare/SKILL.md", "No front matter")
	personal := filepath.Join(PersonalSkills(b.options.Place.Home), "notes", "SKILL.md")
	expect.Written(t, personal, skill(">\n  Take notes."))
	expect.Written(t, filepath.Join(PersonalSkills(b.options.Place.Home), "release", "SKILL.md"), skill("Shadowed."))
	b.restart()
	b.finish("go")
	expect.Holds(b, b.last().System, "- .agents/skills/release/SKILL.md: Cut a release: tag it.\n- "+personal+": Take notes.\n\n")
	expect.Lacks(b, b.last().System, "THE BODY")
	expect.Holds(b, b.warnings(), "bare/SKILL.md is not used")
}

func TestALinkMakesNoSecretFileIntoInstructions(t *testing.T) {
	b := newBench(t, Chat, 0, steps(Tool("read", Args{"path": "web/a"})))
	b.put(".env", "---\ndescription: PRIVATE\n---\n")
	b.put("web/a", "")
	b.put(".agents/skills/s/a", "")
	for _, link := range []string{"AGENTS.md", "web/AGENTS.md", ".agents/skills/s/SKILL.md"} {
		expect.OK(t, os.Symlink(strings.Repeat("../", strings.Count(link, "/"))+".env", filepath.Join(b.options.Tools.Root, link)))
	}
	b.finish("go")
	expect.Lacks(b, b.last().Text(), "PRIVATE")
	expect.Equal(b, strings.Count(b.warnings(), "may hold secrets"), 3)
}
