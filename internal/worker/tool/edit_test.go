package tool

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"io/fs"
	"os"
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/internal/guard/permit"
	"goalpost/internal/guard/secret"
	"goalpost/internal/model/picture"
	"goalpost/internal/worker/tool/revise"
)

func TestEditKeepsOtherBytes(t *testing.T) {
	b := newBench(t)
	for i, test := range []struct{ before, old, new, after string }{
		{"a\r\nb\r\nc\r\n", "a\nb\n", "a\nx\ny\n", "a\r\nx\r\ny\r\nc\r\n"},
		{"a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		{"a\nb\r\nc\n", "b", "b\nb2", "a\nb\r\nb2\r\nc\n"},
		{"a\nb\r\nc\n", "c", "c\r\nd", "a\nb\r\nc\nd\n"},
		{"a\r\r\nb\r\n", "b", "c", "a\r\r\nc\r\n"},
		{"\uFEFFa = 1\n", "a = 1", "a = 2", "\uFEFFa = 2\n"},
		{"caf\xe9 \x81\xff\nb\n", "b", "c", "caf\xe9 \x81\xff\nc\n"},
		{"é \xff\nb\n", "b", "ü", "é \xff\nü\n"},
		{"é \xff\nb\n", "é \uFFFD\nb", "é \uFFFD\nc", "é \xff\nc\n"},
		{"\x93a\x94 b\n", "“a” b", "“a” €", "\x93a\x94 \x80\n"},
		{"a\r\nb\nc\r\n", "a\nb\nc\n", "a\nb\nd\n", "a\r\nb\nd\r\n"},
		{"{\r\n\ta\r\n\tb\r\n}", "    a\n    b", "    a\n        c", "{\r\n\ta\r\n\t\tc\r\n}"},
		{"caf\xe9\n", "café", "thé", "th\xe9\n"},
		{"\xff\xfea\x00\r\x00\n\x00", "a", "é\nb", "\xff\xfe\xe9\x00\r\x00\n\x00b\x00\r\x00\n\x00"},
		{"\xfe\xff\x00a", "a", "😀", "\xfe\xff\xd8\x3d\xde\x00"},
	} {
		name := fmt.Sprint(i)
		b.put(name, test.before)
		b.ok("edit", args{"path": name, "old": test.old, "new": test.new})
		expect.Equal(b, b.get(name), test.after)
	}
}

func FuzzEdit(f *testing.F) {
	f.Add([]byte("a\r\nb\n\xe9"), "a\nb", "c\n")
	f.Add([]byte("\xff\xfea\x00\n\x00"), "\n", "")
	f.Fuzz(func(t *testing.T, data []byte, old, replacement string) {
		text, stored, err := decode(data)
		if err != nil {
			return
		}
		if again, err := stored.encode(text); err != nil || !bytes.Equal(again, data) {
			t.Fatalf("%q came back as %q, %v", data, again, err)
		}
		if old == "" {
			return
		}
		withoutCR := strings.NewReplacer("\r", "").Replace
		var changes []revise.Change
		for _, at := range secret.Plain(revise.ToLF(text)).Places(old) {
			changes = append(changes, revise.Change{Start: at, End: at + len(old), Text: replacement})
		}
		got, want := revise.Apply(text, changes), strings.ReplaceAll(revise.ToLF(text), old, replacement)
		if withoutCR(got) != withoutCR(want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestEditSaysHowToRecover(t *testing.T) {
	b := newBench(t)
	const text = "x\n\tif a  {\n\t\tx\n"
	b.put("a", text)
	b.put("latin", "\xe9")
	b.put("binary", "x\x00")
	b.fails("edit", args{"path": "a", "old": "x", "new": "y"}, "occurs 2 times, at lines 1, 3")
	b.fails("edit", args{"path": "a", "old": "  if b {", "new": "y"}, "2|\tif a  {")
	b.fails("edit", args{"path": "a", "old": "z", "new": "y"}, "Read the file")
	b.fails("edit", args{"path": "a", "old": "", "new": "y"}, "old is empty")
	b.fails("edit", args{"path": "gone", "old": "x", "new": "y"}, "gone does not exist")
	b.fails("edit", args{"path": "latin", "old": "é", "new": "日"}, "Windows-1252 has no '日'")
	b.fails("edit", args{"path": "binary", "old": "x", "new": "y"}, "not a text file")
	expect.Equal(b, b.get("a"), text)
	expect.Equal(b, b.ok("edit", args{"path": "a", "old": "x", "new": "y", "all": true}), "Edited a in 2 places")
}

func TestSomeoneElsesChangeIsNotLost(t *testing.T) {
	b := newBench(t)
	b.put("a", "one two")
	b.ok("read", args{"path": "a"})
	b.put("a", "one 2-2") // the same size
	b.fails("edit", args{"path": "./a", "old": "one", "new": "1"}, "changed by someone else")
	b.ok("bash", args{"command": "touch unrelated"})
	b.fails("write", args{"path": b.path("a"), "content": "mine"}, "changed by someone else")
	expect.Equal(b, b.get("a"), "one 2-2")

	b.ok("read", args{"path": "a"})
	b.ok("edit", args{"path": "a", "old": "one", "new": "1"})
	b.ok("bash", args{"command": "echo ' formatted' >> a"})
	b.ok("edit", args{"path": "a", "old": "2-2", "new": "2"})
	expect.Equal(b, b.get("a"), "1 2 formatted\n")
}

func TestUnsavedChangesAreTheHostsToRefuse(t *testing.T) {
	b := newBench(t)
	b.put("dir/a", "saved")
	b.host.Refuse = func(r permit.Request) bool { return r.Path == "dir/a" }
	b.fails("edit", args{"path": b.path("other/../dir/a"), "old": "saved", "new": "x"}, "not permitted")
	expect.Equal(b, b.get("dir/a"), "saved")
}

func TestWriteKeepsModesLinksAndLineEnds(t *testing.T) {
	b := newBench(t)
	b.put("real", "\uFEFFold\r\n")
	expect.OK(t, os.Chmod(b.path("real"), 0o775))
	expect.OK(t, os.Symlink("real", b.path("link")))
	expect.OK(t, os.Symlink("new/file", b.path("dangling")))
	b.ok("write", args{"path": "link", "content": "a\nb\n"})
	b.ok("write", args{"path": "dangling", "content": "c\n"})
	expect.Equal(b, b.get("real"), "\uFEFFa\r\nb\r\n")
	expect.Equal(b, b.get("new/file"), "c\n")
	for name, want := range map[string]fs.FileMode{"real": 0o775, "link": fs.ModeSymlink} {
		info, err := os.Lstat(b.path(name))
		expect.OK(t, err)
		expect.Equal(b, info.Mode()&(want|fs.ModeType), want)
	}
	expect.OK(t, os.Chmod(b.path("real"), 0o444))
	b.fails("write", args{"path": "real", "content": ""}, "read-only")
	b.fails("write", args{"path": "new", "content": ""}, "not a regular file")
	expect.Equal(b, b.ok("read", args{"path": "."}), "dangling\nlink\nnew/\nreal\n")
}

func TestAReaderNeverSeesHalfAFile(t *testing.T) {
	b := newBench(t)
	b.put("a", "old")
	before, err := os.Open(b.path("a"))
	expect.OK(t, err)
	defer before.Close()
	b.ok("write", args{"path": "a", "content": "new"})
	held := make([]byte, 3)
	_, err = before.Read(held)
	expect.OK(t, err)
	expect.Equal(b, string(held)+" "+b.get("a"), "old new")
}

func TestReadPages(t *testing.T) {
	b := newBench(t)
	var text strings.Builder
	for i := range 2500 {
		fmt.Fprintf(&text, "%d\r\n", i+1)
	}
	b.put("a", text.String())
	if got := b.ok("read", args{"path": "a"}); !strings.HasSuffix(got, "\n2000\n[Lines 1-2000 of 2500. Go on with offset 2001.]") {
		t.Errorf("the first page ends with %q", got[len(got)-80:])
	}
	expect.Equal(b, b.ok("read", args{"path": "a", "offset": 2499}), "2499\n2500\n")
	expect.Equal(b, b.ok("read", args{"path": "a", "offset": 7, "limit": 1}), "7\n[Lines 7-7 of 2500. Go on with offset 8.]")
	b.fails("read", args{"path": "a", "offset": 2501}, "there are 2500 lines")
	b.caller.MaxOutput = 5
	expect.Equal(b, b.ok("read", args{"path": "a"}), "1\n2\n[Lines 1-2 of 2500. Go on with offset 3.]")
	b.put("long", strings.Repeat("é", 9000))
	expect.Equal(b, b.ok("read", args{"path": "long"}),
		"éé[… line cut: it has 18000 bytes. For more use bash: sed -n 1p FILE | cut -b 6-]\n")
}

func TestReadOtherThings(t *testing.T) {
	b := newBench(t)
	var encoded bytes.Buffer
	expect.OK(t, png.Encode(&encoded, image.NewGray(image.Rect(0, 0, 2, 2))))
	b.put("a.png", encoded.String())
	b.put("broken.png", encoded.String()[:10])
	expect.Equal(b, b.run("read", args{"path": "a.png"}).Images, []picture.Image{{MediaType: "image/png", Data: encoded.Bytes()}})
	b.fails("read", args{"path": "broken.png"}, "cannot be shown")

	b.ok("bash", args{"command": "mkfifo pipe"})
	b.fails("read", args{"path": "pipe"}, "not a regular file")
	b.put("huge", "")
	expect.OK(t, os.Truncate(b.path("huge"), maxFileSize+1))
	b.fails("read", args{"path": "huge"}, "larger than 32 MB")

	b.put("goal/checks/x", "script")
	b.caller.Env = []string{"GOALPOST_GOAL_DIR=" + b.path("goal")}
	expect.Equal(b, b.ok("read", args{"path": "$GOALPOST_GOAL_DIR/checks/x"}), "script")
}
