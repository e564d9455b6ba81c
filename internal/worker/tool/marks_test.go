package tool

import (
	"os"
	"path/filepath"
	"testing"

	"goalpost/internal/dev/expect"
)

func TestAFileWithASecretCanBeChanged(t *testing.T) {
	b := newBench(t)
	path := filepath.Join(b.box.Root, "a.py")
	expect.OK(t, os.WriteFile(path, []byte("fake = 1\r\nkey = '"+fakeKey+"'\r\n"), 0o644))
	holds := func(want string) {
		t.Helper()
		got, err := os.ReadFile(path)
		expect.OK(t, err)
		expect.Equal(t, string(got), want)
	}
	expect.Equal(t, b.ok("read", args{"path": "a.py"}), "fake = 1\nkey = '[redacted]'\n")
	b.ok("edit", args{"path": "a.py", "old": "key = '[redacted]'", "new": "KEY = \"[redacted]\"\nb = 2"})
	holds("fake = 1\r\nKEY = \"" + fakeKey + "\"\r\nb = 2\r\n")
	b.ok("edit", args{"path": "a.py", "old": "fake", "new": "real", "all": true}) // which the key has in it too
	holds("real = 1\r\nKEY = \"" + fakeKey + "\"\r\nb = 2\r\n")
	b.ok("write", args{"path": "a.py", "content": "KEY = \"[redacted]\"\nc = 3\n"})
	want := "KEY = \"" + fakeKey + "\"\r\nc = 3\r\n"
	holds(want)

	b.fails("edit", args{"path": "a.py", "old": "KEY = \"[red", "new": "x"}, "old was not found")
	b.fails("edit", args{"path": "a.py", "old": "c = 3", "new": "c = '[redacted]'"}, "in place of a secret")
	b.fails("write", args{"path": "b.py", "content": "KEY = \"[redacted]\""}, "in place of a secret")
	b.fails("bash", args{"command": "echo 'KEY = [redacted]' > a.py"}, "in place of a secret")
	holds(want)
	b.ok("edit", args{"path": "a.py", "old": "c = 3", "new": "mask = '[redacted]'", "literal": true})
	holds("KEY = \"" + fakeKey + "\"\r\nmask = '[redacted]'\r\n")
}

func TestTheMarkIsOrdinaryTextUntilSomethingWasBlanked(t *testing.T) {
	b := newBench(t)
	b.ok("write", args{"path": "a.py", "content": "mask = '[redacted]'"})
	b.caller.InheritsMarks = true
	b.fails("write", args{"path": "b.py", "content": "mask = '[redacted]'"}, "literal")
}
