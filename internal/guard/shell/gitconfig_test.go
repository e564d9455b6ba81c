package shell

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
)

func TestKeptSettingsAreHarmlessAsGitReadsThem(t *testing.T) {
	const before = "[alias]\n\tmine = !echo\n"
	for _, changed := range []string{
		"[core]pager=evil\n", "[CORE]\n PaGeR = evil",
		"[user]\nname = a # \\\n[core]\npager = evil\n", "[user]\nname = a\\\\\n[core]pager=evil\n",
		"[user]\nname = \"a\\\"\"\n[core] pager = ev\\\nil\n", "[remote \"a\"]\nurl = evil:\\\n:x\n", "[remote.a]\nuploadpack = evil\n",
		"[user]\r\nname = a\\\r\nb\r\n[core]\r\npager = evil\r\n", "[user]\nname = a\\", "[user]\nname = a\\\n", "[user]\nname = \"open\n",
		"[color \"x\x00\"]\nui = evil\n", "[submodule \"a\"]\nupdate = !evil\n", "[core]\nworktree = /evil\n", "[alias]\nmine = !evil\n",
		"[user] # comment", "\xff[core]\npager=evil\n", "[user \"\"]\nname = evil\n", "[includeIf \"gitdir:/\"]\npath = evil\n",
	} {
		kept, undone := keepHarmless([]byte(before), []byte(changed), func(string) bool { return false })
		file := filepath.Join(t.TempDir(), "config")
		expect.Written(t, file, string(kept))
		listed, err := exec.Command("git", "config", "--list", "--file", file).CombinedOutput()
		if err != nil || len(undone) == 0 || strings.Contains(string(listed), "evil") || !strings.Contains(string(listed), "alias.mine=!echo\n") {
			t.Errorf("%q became %q, which git reads as %q: %v", changed, kept, listed, err)
		}
	}
	const harmless = "# mine\n" + before + "[branch \"a.b\"]\n\tremote = origin ; why\n[user]\n\tname = \"Zoë \\\"Z\\\"\"\n"
	kept, undone := keepHarmless([]byte(before), []byte(harmless), nil)
	expect.Equal(t, string(kept), harmless)
	expect.Equal(t, len(undone), 0)
}
