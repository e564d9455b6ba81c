package tool

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"goalpost/internal/config"
	"goalpost/internal/dev/expect"
	"goalpost/internal/guard/permit"
)

func TestSearch(t *testing.T) {
	b := newBench(t)
	for name, content := range map[string]string{
		".gitignore": "build/\n*.log\n!keep.log\n", ".git/config": "needle", ".env": "needle=secret",
		"a.go": "\uFEFFneedle\r\nhay\r\nNeedle two\r\n", "src/b.ts": "needle", "src/x.log": "needle", "keep.log": "needle",
		"src/deep/.gitignore": "c.ts", "src/deep/c.ts": "needle", "build/d.go": "needle", "binary": "needle\x00",
		"wide.txt": "\xff\xfen\x00e\x00e\x00d\x00l\x00e\x00",
	} {
		b.put(name, content)
	}
	expect.OK(t, os.Symlink(".env", b.path("innocent")))
	for _, test := range []struct {
		arguments args
		want      string
	}{
		{args{"pattern": "^needle$"}, "a.go:1: needle\nkeep.log:1: needle\nsrc/b.ts:1: needle\nwide.txt:1: needle"},
		{args{"pattern": "(?i)NEEDLE", "glob": "*.go"}, "a.go:1: needle\na.go:3: Needle two"},
		{args{"pattern": `hay|\btwo`, "path": "a.go"}, "a.go:2: hay\na.go:3: Needle two"},
		{args{"pattern": "needle", "path": "src"}, "src/b.ts:1: needle"},
		{args{"pattern": "needle", "path": "build"}, "build/d.go:1: needle"},
		{args{"glob": "src/**/*.{ts,tsx}"}, "src/b.ts"},
		{args{"glob": "src/*.ts", "path": "src"}, "src/b.ts"},
		{args{"pattern": "secret"}, "No match in 8 files. Ignored, binary and secret files are not searched."},
	} {
		expect.Equal(b, b.ok("search", test.arguments), test.want)
	}
	b.fails("search", args{"pattern": "f("}, "RE2")
	b.fails("search", args{"glob": "{"}, "malformed")
	b.fails("search", args{"path": "nowhere"}, "does not exist")
}

func TestSearchQuotesNothingThatReadCouldNot(t *testing.T) {
	b := newBench(t)
	for _, name := range []string{"open", "private/denied", "user/.ssh/config", "home/token"} {
		b.put(name, "needle")
	}
	var err error
	b.box.Policy, err = permit.New(permit.Options{
		Root: b.path("private"), Home: b.path("home"), UserHome: b.path("user"), Permissions: config.Permissions{Deny: []string{"read(denied)"}},
	})
	expect.OK(t, err)
	expect.Equal(b, b.ok("search", args{"pattern": "needle"}), "open:1: needle")
}

func TestSearchIsBounded(t *testing.T) {
	b := newBench(t)
	for i := range 300 {
		b.put(fmt.Sprintf("%03d", i), "hit\n")
	}
	lines := strings.Split(b.ok("search", args{"pattern": "hit"}), "\n")
	expect.Equal(b, lines[maxMatches-1:], []string{"199:1: hit", "[Only 200 are shown. Narrow the search, or go on with offset 200.]"})

	b.put("long", strings.Repeat("x", 1e5)+"target"+strings.Repeat("x", 1e5))
	if got := b.ok("search", args{"pattern": "target"}); len(got) > 400 || !strings.Contains(got, "target") {
		t.Errorf("got %d bytes: %.400s", len(got), got)
	}
}

func FuzzMatcher(f *testing.F) {
	for _, pattern := range []string{"foo", "(?i)fOo|bar", `(a|bc)+\d`, "x?", "(?i)é", "^$", "(?i:FO)o|BAR", "a|"} {
		f.Add(pattern, []byte("foo\nFOO bc1\r\n\nÉ BAR"))
	}
	f.Fuzz(func(t *testing.T, pattern string, text []byte) {
		m, err := newMatcher(pattern)
		// The Kelvin sign and the long s fold to ASCII letters, which the literals do not follow.
		if err != nil || bytes.ContainsAny(text, "\u212A\u017F") {
			return
		}
		var got, want []int
		for number := range m.lines(text) {
			got = append(got, number)
		}
		for i, line := range slices.Collect(bytes.Lines(text)) {
			if m.pattern.Match(bytes.TrimRight(line, "\r\n")) {
				want = append(want, i+1)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q in %q: lines %v, want %v", pattern, text, got, want)
		}
	})
}

func BenchmarkSearch150000Files(t *testing.B) {
	b := newBench(t)
	for i := range 150_000 {
		b.put(fmt.Sprintf("p%d/q%d/f%d.go", i/5000, i/50, i), strings.Repeat("func example() { return value }\n", 60))
	}
	for name, arguments := range map[string]args{
		"glob": {"glob": "f7777*.go"}, "literal": {"pattern": "absent"}, "folded": {"pattern": `(?i)absent\w+|missing`},
	} {
		t.Run(name, func(t *testing.B) {
			for t.Loop() {
				b.ok("search", arguments)
			}
		})
	}
}
