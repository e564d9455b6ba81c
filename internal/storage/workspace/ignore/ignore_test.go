package ignore

import (
	"bytes"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func ignores(rules, file string) bool {
	scope := Scope{}.With(Parse([]byte(rules)))
	dir, name := path.Split(file)
	for folder := range strings.FieldsFuncSeq(dir, func(r rune) bool { return r == '/' }) {
		scope = scope.Enter(folder, scope.Matches(folder, true))
	}
	return scope.Matches(name, false)
}

func git(t testing.TB, dir, input string, args ...string) string {
	t.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Stdin, cmd.Env = dir, strings.NewReader(input), []string{"HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.Output()
	if err != nil && cmd.ProcessState.ExitCode() != 1 { // check-ignore found nothing
		t.Fatalf("git %v: %v", args, err)
	}
	return string(out)
}

func TestPatternsMatchAsInGit(t *testing.T) {
	dir := t.TempDir()
	git(t, dir, "", "init", "-q")
	names := []string{"a", "b", "ab", "B", "1", "-", "]", "[", "a ", `\`, "*", "#", "!", "é", "a.o", "\t"}
	var files []string
	for _, name := range names {
		files = append(files, name, "a/"+name, name+"/b", "a/"+name+"/b", "b/a/x/"+name)
	}
	for _, rules := range []string{
		"a", "/a", "a/", "a/b", "*", "*/", "/*", "*/b", "a/*", "**", "**/", "**/b", "a/**", "a/**/", "a/**/b", "**/a/**/b", "**/**/b", "*/**/b",
		"**b", "a/**b", "?**/b", "***/b", "a//b", "/", "!", "?", "??", "a?b", "a[/]b", "*.o", "*a*",
		"a ", `a\ `, `a\  `, `\\ `, `\`, `\*`, `\#`, "#", `\!`,
		"[ab]", "[!a]", "[^a]", "[a-b]", "[b-a]", "[a-]", "[-a]", "[]]", "[!]]", "[]-b]", `[\]]`, `[\\]`, `[A-\]]`, "[a-b-1]",
		"[", "[a", "[]", "[!]", "[[]",
		"[[:digit:][:upper:]]", "[[:punct:]]", "[[:space:]]", "[![:alpha:]]", "[[:nope:]]", "[[:digit:]-b]", "[[:a]", "[[:]", "[[::]]",
		"\uFEFFa\r\n\r\nb\r\n", "*\n!*/\n!b", "a\n!a/b", "a/*\n!a/b", "*\n!a", "b\n!a/", "a/**\n!a/**/\n!b",
	} {
		if err := os.WriteFile(filepath.Join(dir, FileName), []byte(rules), 0o600); err != nil {
			t.Fatal(err)
		}
		want := strings.Split(git(t, dir, strings.Join(files, "\x00"), "check-ignore", "-z", "--stdin", "--no-index"), "\x00")
		for _, file := range files {
			if got := ignores(rules, file); got != slices.Contains(want, file) {
				t.Errorf("rules %q, file %q: ignored is %v, unlike git", rules, file, got)
			}
		}
	}
}

func TestManyStarsDoNotTakeExponentialTime(t *testing.T) {
	if ignores(strings.Repeat("*a", 40)+"[b]", strings.Repeat("a", 200)) ||
		ignores(strings.Repeat("**/a/", 30)+"[b]", strings.Repeat("a/", 100)+"c") {
		t.Error("a pattern matched")
	}
}

func FuzzRules(f *testing.F) {
	f.Add("a/**/[!b-c[:digit:]]\\ \n!*.o", "a/x/y ")
	f.Fuzz(func(t *testing.T, rules, name string) {
		ignores(rules, name)
		if !strings.Contains(name, "/") && ignores(rules+"\n!*", name) {
			t.Error("the last rule did not win")
		}
	})
}

func FuzzIndex(f *testing.F) {
	dir := f.TempDir()
	git(f, dir, "", "init", "-q")
	id := strings.Repeat("1", 40)
	git(f, dir, "100644 "+id+"\ta/b\n160000 "+id+"\ta/c\n", "update-index", "--index-info")
	for _, option := range []string{"--index-version=2", "--index-version=4", "--split-index"} {
		git(f, dir, "", "update-index", option)
		index, err := os.ReadFile(filepath.Join(dir, ".git", "index"))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(index)
	}
	f.Fuzz(func(t *testing.T, index []byte) {
		shared := readIndex(bytes.NewReader(index), 20, func(path []byte, _ bool) {
			if len(path) > len(index) {
				t.Error("a path is longer than the index")
			}
		})
		if shared != "" && !filepath.IsLocal(shared) {
			t.Errorf("the shared index is %q", shared)
		}
	})
}
