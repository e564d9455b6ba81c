package tool

import (
	"errors"
	"os"
	"slices"
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/internal/guard/permit"
)

func patchOf(body string) string { return "*** Begin Patch\n" + body + "\n*** End Patch" }

func TestAPatchIsAnEditOfEachOfItsFiles(t *testing.T) {
	b := newBench(t)
	b.put("a", "one\r\nkey "+fakeKey+"\r\n")
	b.put("old", "x\n")
	b.put("gone", "")
	patch := args{"input": patchOf("*** Update File: a\n@@\n-one\n+1\n key [redacted]\n*** Add File: dir/new\n+n\n" +
		"*** Update File: old\n*** Move to: moved\n@@\n-x\n+y\n*** Delete File: gone")}

	b.host.Refuse = func(r permit.Request) bool { return r.Path == "gone" }
	b.fails("apply_patch", patch, "not permitted")
	b.host.Refuse, b.host.OnChanging = nil, func() error { return errors.New("no checkpoint") }
	b.fails("apply_patch", patch, "no checkpoint")
	expect.Equal(b, b.ok("read", args{"path": "."}), "a\ngone\nold\n")

	b.host.OnChanging = nil
	b.host.Take()
	expect.Holds(b, b.ok("apply_patch", patch), "M a\nA dir/new\nA moved\nD old\nD gone")
	var asked []string
	for _, request := range b.host.Take().Requests {
		asked = append(asked, request.Tool+" "+request.Path)
	}
	expect.Equal(b, asked, []string{"edit a", "edit dir/new", "edit old", "read old", "edit moved", "edit gone"})
	expect.Equal(b, b.get("a")+b.get("dir/new")+b.get("moved"), "1\r\nkey "+fakeKey+"\r\nn\ny\n")
	info, err := os.Stat(b.path("moved"))
	expect.OK(t, err)
	expect.Equal(b, info.Mode()&0o100, 0o100)
}

func TestAPatchAppliesWholeOrNotAtAll(t *testing.T) {
	b := newBench(t)
	b.put("a", "one\n")
	b.put("b", "two\n")
	b.put("theirs", "x\n")
	b.ok("read", args{"path": "theirs"})
	b.put("theirs", "y\n")
	expect.OK(t, os.Symlink("b", b.path("link")))
	for rest, want := range map[string]string{
		"*** Update File: b\n-two three\n+3": "1|two",
		"*** Update File: c\n-x":             "does not exist",
		"*** Update File: b\n*** Move to: a": "exists already",
		"*** Delete File: theirs":            "changed by someone else",
		"*** Delete File: link":              "it is a link",
		"*** Add File: c\nno plus":           "starts with +",
	} {
		b.fails("apply_patch", args{"input": patchOf("*** Update File: a\n-one\n+1\n" + rest)}, want)
	}
	b.fails("apply_patch", args{"input": "*** Begin Patch\n*** Add File: a\n+cut"}, "ends with the line")
	expect.Equal(b, b.get("a")+b.get("b"), "one\ntwo\n")
}

func TestAPatchThroughTheShell(t *testing.T) {
	b := newBench(t)
	b.put("web/keep", "")
	patch := patchOf("*** Add File: a\n+$HOME")
	for _, call := range []args{
		{"command": "cd web && apply_patch <<'EOF'\n" + patch + "\nEOF\n"},
		{"command": "cat <<EOF | apply_patch\n" + patch + "\nEOF", "workdir": "web"},
		{"command": "cd 'web'\napply_patch \"$(cat <<'EOF'\n" + patch + "\nEOF\n)\""},
		{"command": []string{"apply_patch", patch}, "workdir": "web"},
		{"command": []string{"bash", "-lc", "applypatch<<\"P\"\n" + patch + "\nP"}, "workdir": "web"},
	} {
		b.ok("bash", call)
		expect.Equal(b, b.host.Take().Requests, []permit.Request{{Tool: "edit", Path: "web/a"}})
		expect.Equal(b, b.get("web/a"), "$HOME\n")
		expect.OK(t, os.Remove(b.path("web/a")))
	}
	given := "apply_patch <<'EOF'\n" + patch + "\nEOF\n"
	for _, script := range []string{
		given + "make test", "cat > b <<B\ntext\nB\n" + given, given + "cat > b <<B\ntext\nB", given + "> b", "cd web || " + given,
		`cd "$PWD" && ` + given, `apply_patch <<< "` + patch + `"`,
	} {
		b.fails("bash", args{"command": script}, "a call of its own")
	}
	b.fails("bash", args{"command": "cd wbe && " + given}, "wbe is not a folder")
	b.fails("apply_patch", args{"input": patch, "workdir": "wbe"}, "wbe is not a folder")
	expect.Equal(b, b.ok("read", args{"path": "."}), "web/\n")
	expect.Equal(b, b.ok("bash", args{"command": "cat <<'EOF'\n" + patch + "\nEOF"}), patch)
}

func TestAModelIsOfferedTheWayToEditThatItKnows(t *testing.T) {
	for model, want := range map[string]string{
		"openai/gpt-5.2": "apply_patch", "local/gpt-oss-20b": "apply_patch", "openai/gpt-4o": "edit", "anthropic/claude-opus-4-5": "edit",
	} {
		expect.Equal(t, ForModel(model, slices.Clone(builtIn()))[2].Name, want)
	}
}
