package revise

import (
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
)

func TestALooseEditFollowsTheText(t *testing.T) {
	for name, c := range map[string]struct{ text, old, new, want string }{
		"spaces for tabs": {
			"f {\n\tif a {\n\t\tx\n\t}\n}\n", "    if a {\n        x\n    }", "    if a {\n        if b {\n            x\n        }\n    }",
			"f {\n\tif a {\n\t\tif b {\n\t\t\tx\n\t\t}\n\t}\n}\n",
		},
		"one level known": {"\t\tx = 1\n", "        x = 1\n", "        if a:\n            x = 2\n", "\t\tif a:\n\t\t\tx = 2\n"},
		"tabs for spaces": {"  a\n    b\n", "\ta\n\t\tb", "\ta\n\t\t\tc", "  a\n      c\n"},
		"shifted left":    {"    if a:\n        b\n", "if a:\n    b", "if a:\n    b\nc", "    if a:\n        b\n    c\n"},
		"new is right":    {"\ta\n", "    a", "\ta\n\t\tb", "\ta\n\t\tb\n"},
		"trailing space":  {"a  \nb \nc\n", "a\nb\nc", "a\nb\nd", "a  \nb \nd\n"},
		"a blank line":    {"a\n\nb\nc\n", "a\nb\nc\n", "a\nb\nd\n", "a\n\nb\nd\n"},
		"typography":      {"say “it’s” – so\nx\u00a0y\n", "say \"it's\" - so\nx y", "say \"it's\" - so\nz", "say “it’s” – so\nz\n"},
		"within a line":   {"x = f(a,b) // c\n", "f(a, b)", "g(a)", "x = g(a) // c\n"},
		"a deletion":      {"a\n\tb\nc\n", "  b\n", "", "a\nc\n"},
	} {
		t.Run(name, func(t *testing.T) {
			change, ok := Loosely(c.text, c.old, c.new)
			expect.Equal(t, ok, true)
			expect.Equal(t, Apply(c.text, []Change{change}), c.want)
		})
	}
}

func TestALooseEditDoesNotGuess(t *testing.T) {
	for name, c := range map[string]struct{ text, old, new string }{
		"two places":           {"\ta = 1\n\t\ta = 1\n", "  a = 1", "  a = 2"},
		"part of a word":       {"max=10\n", "x = 1", "x = 2"},
		"two words for one":    {"notable\n", "not able", "able"},
		"another structure":    {"  a\n    b\n  c\n", "  a\n  b\n  c", "  a\n  d\n  c"},
		"only the indentation": {"    x\n", "\tx", "\t\tx"},
		"the end of a line":    {"\tself.x = 1\n", "    x = 1\n", "    x = 2\n"},
		"the start of a line":  {"\treturn a + b\n", "    return a\n", "    return c\n"},
		"a comment":            {"\t// run()\n\tdrop()\n", "    run()\n", ""},
	} {
		if change, ok := Loosely(c.text, c.old, c.new); ok {
			t.Errorf("%s: %+v", name, change)
		}
	}
}

func TestTheHintShowsTheBlockThatWasMeant(t *testing.T) {
	const text = "if err != nil {\n\treturn first(err)\n}\n\n\n\nif err != nil {\n\treturn second(err, name)\n}\n"
	hint := Hint(text, "if err != nil {\n    return second(err)\n}")
	expect.Holds(t, hint, "7|if err != nil {\n8|\treturn second(err, name)\n")
	expect.Lacks(t, hint, "first")
	expect.Holds(t, Hint(text, "if  err != nil"), "lines 1, 7")
	expect.Holds(t, Hint(text, "absent"), "Nothing in the file")
}

func TestALineThatIsRepeatedKeepsItsEnd(t *testing.T) {
	for replacement, want := range map[string]string{
		"a\nb\nX\nd\n":    "a\r\nb\nX\r\nd\n",
		"b\nnew\nc\nd\n":  "b\nnew\nc\r\nd\n",
		"new\na\nb\nd\ne": "new\r\na\r\nb\nd\ne",
	} {
		expect.Equal(t, Apply("a\r\nb\nc\r\nd\n", []Change{{0, 8, replacement}}), want)
	}
}

func patched(text, hunks string) (string, error) {
	files, err := ParsePatch(BeginPatch + "\n*** Update File: a\n" + hunks + "\n" + EndPatch)
	if err != nil {
		return "", err
	}
	changes, err := Locate(ToLF(text), files[0].Hunks)
	return Apply(text, changes), err
}

func TestHunks(t *testing.T) {
	const two = "def f():\n    x\n\ndef g():\n    x\n"
	for name, c := range map[string]struct{ text, hunks, want string }{
		"under a line":       {two, "@@ def g():\n-    x\n+    y", "def f():\n    x\n\ndef g():\n    y\n"},
		"its line repeated":  {two, "@@ def g\n def g():\n+    y", "def f():\n    x\n\ndef g():\n    y\n    x\n"},
		"in order":           {two, "@@\n-    x\n+    1\n\n@@\n-    x\n+    2", "def f():\n    1\n\ndef g():\n    2\n"},
		"at the end":         {two, "-    x\n+    y\n*** End of File", "def f():\n    x\n\ndef g():\n    y\n"},
		"before blank lines": {"x\nz\nx\n\n", "-x\n+y\n*** End of File", "x\nz\ny\n\n"},
		"loosely at the end": {"x\nz\nx \n", "-x\n+y\n*** End of File", "x\nz\ny\n"},
		"spaces come last":   {"a\n", "-a\n+b  ", "b  \n"},
		"another file next":  {"a\n", "@@\n+b\n\n*** Delete File: c", "a\nb\n"},
		"with line numbers":  {"a\nb\n", "@@ -1,2 +1,2 @@\n a\n-b\n+c", "a\nc\n"},
		"appended":           {"a", "@@\n+b", "a\nb"},
		"an open last line":  {"a\r\nb", "@@\n a\n-b\n+c\n+d", "a\r\nc\r\nd"},
		"spaces for tabs":    {"{\n\ta\n\tb\n}\n", "@@\n     a\n-    b\n+    c", "{\n\ta\n\tc\n}\n"},
		"whole lines only":   {"ab\nb\n", "@@\n-b\n+c", "ab\nc\n"},
		"a blank line added": {"a\n", "@@\n a\n+", "a\n\n"},
		"a blank between":    {"a\nb\n", "@@\n-a\n+1\n\n@@\n-b\n+2", "1\n2\n"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := patched(c.text, c.hunks)
			expect.OK(t, err)
			expect.Equal(t, got, c.want)
		})
	}
	for hunks, want := range map[string]string{
		"@@ class A:\n-    x":          `there is no line "class A:"`,
		"@@\n def g():\n-    z":        "4|def g():",
		"@@\n-def g():\n@@\n-def f():": "hunk 2: its lines come before",
		"-def f():\n*** End of File":   "do not end the file",
		"@@\ndef f():":                 "starts with a space, - or +",
	} {
		_, err := patched(two, hunks)
		expect.Error(t, err, want)
	}
}

func FuzzLoosely(f *testing.F) {
	f.Add("\ta\n\n\t\tb \xff\n", "  a\n    b\n", "  a\n c")
	f.Fuzz(func(t *testing.T, text, old, replacement string) {
		text = strings.ReplaceAll(text, "\r", "")
		if change, ok := Loosely(text, old, replacement); ok {
			expect.Equal(t, fold(text[change.Start:change.End]).text, fold(old).text)
			expect.Equal(t, fold(change.Text).text, fold(replacement).text)
		}
		Hint(text, old)
		_, _ = patched(text, "-"+old+"\n+"+replacement)
	})
}
