package tool

import (
	"os"
	"strings"
	"testing"
	"time"

	"goalpost/internal/dev/expect"
	"goalpost/internal/guard/permit"
	"goalpost/protocol"
)

func TestAnUnknownArgumentRunsNothing(t *testing.T) {
	b := newBench(t)
	b.put("a", "precious")
	b.fails("bash", args{"command": "rm a", "dry_run": true}, `"dry_run" is not an argument here; use background, command,`)
	b.fails("write", args{"path": "a", "content": "more", "append": true}, `"append" is not an argument`)
	b.fails("write", args{"path": "b", "file_path": "a", "content": ""}, "mean the same")
	b.fails("goal_criteria", `{"criteria":[{"id":"a","title":"A","expect_exit":1}]}`, `item 1: "expect_exit" is not an argument`)
	b.fails("edit", args{"path": "a", "old": "e", "new": "", "all": "perhaps"}, "must be true or false")
	expect.Equal(b, b.get("a"), "precious")
}

func TestACommandRunsInItsFolder(t *testing.T) {
	b := newBench(t)
	b.put("build/a", "root")
	b.put("my web/build/a", "web")
	b.fails("bash", args{"command": "true; rm -r build", "workdir": "gone"}, "not a folder")
	b.ok("bash", args{"command": "true; rm -r build # tidy", "workdir": "my web"})
	expect.Equal(b, b.get("build/a"), "root")
	expect.Equal(b, b.ok("read", args{"path": "my web"}), "(empty)")

	policy, err := permit.New(permit.Options{Root: b.box.Root, Home: t.TempDir(), Sandboxed: true})
	expect.OK(t, err)
	b.put("my web/.env", "")
	b.host.Take()
	b.ok("bash", args{"command": "cat .env", "cwd": b.path("my web")})
	expect.Holds(t, policy.Decide(b.host.Take().Requests[0], nil).Reason, "my web/.env")
}

func TestOtherAgentsNamesAndFormsAreUnderstood(t *testing.T) {
	b := newBench(t)
	b.ok("Write", args{"file_path": "a.txt", "contents": "one\ntwo\ntwo\nFour\n"})
	b.ok("str_replace", args{"filePath": "a.txt", "old_string": "two", "new_string": 2, "replace_all": "True", "explanation": "Why."})
	expect.Equal(b, b.host.Take().Requests[1], permit.Request{Tool: "edit", Path: "a.txt"})
	expect.Equal(b, b.ok("read_file", args{"path": "a.txt", "offset": "-1", "limit": "", "unused": nil}), "Four\n")
	expect.Holds(b, b.ok("read", args{"path": "a.txt", "start_line": 2, "end_line": 3.0}), "2\n2\n[Lines 2-3 ")
	expect.Equal(b, b.ok("Grep", args{"pattern": "four", "-i": true, "-n": true, "-B": 1}), "3- 2\na.txt:4: Four")
	expect.Equal(b, b.ok("Glob", args{"pattern": "**/*.txt"}), "a.txt")
	expect.Equal(b, b.ok("shell", args{"command": []string{"bash", "-lc", "echo $((1+1))"}, "timeout_ms": "9000"}), "2")
	expect.Equal(b, b.ok("bash", args{"cmd": []string{"echo", "$a  b"}}), "$a  b")
	expect.Equal(b, bashArguments{Timeout: 120_000}.timeout(defaultTimeout), 2*time.Minute)

	b.host.Take()
	b.ok("goal_criteria", args{"criteria": `[{"id": 1, "title": "A", "command": "true"}]`, "files": `{"checks/x": "y"}`, "suite": "make"})
	b.ok("todo", args{"items": args{"content": "Do", "status": "in_progress"}})
	b.ok("goal_report", args{"status": "Completed", "summary": "All."})
	heard := b.host.Take()
	expect.Equal(b, heard.Proposals, []protocol.Proposal{{
		Criteria: []protocol.CriterionSpec{{ID: "1", Title: "A", Check: "true"}},
		Files:    map[string]string{"checks/x": "y"}, Suite: []string{"make"},
	}})
	expect.Holds(b, strings.Join(heard.Events, "\n"), "todo [{ Do open }]", "report complete: All.")
}

func TestWhatIsCutCanBeHadAgain(t *testing.T) {
	b := newBench(t)
	b.put("a", strings.Repeat("a line that matches\n", 300)+"the last match\n")
	expect.Holds(b, b.ok("search", args{"pattern": "match"}), "go on with offset 200")
	expect.Equal(b, b.ok("search", args{"pattern": "match", "offset": 300}), "a:301: the last match")

	b.caller.MaxOutput = 1000
	for name, arguments := range map[string]args{"bash": {"command": "cat -n a"}, "search": {"pattern": "line"}} {
		text := b.ok(name, arguments)
		expect.Lacks(b, text[:strings.LastIndex(text, " ")], "150") // the file's name has random digits
		whole, err := os.ReadFile(strings.TrimSuffix(text[strings.LastIndex(text, " ")+1:], "]"))
		expect.OK(t, err)
		expect.Holds(b, string(whole), "150")
	}
}
