package workspace

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"
)

func TestRewindKeepsTheUsersFilesAndUndoReturnsEveryByte(t *testing.T) {
	p := newProject(t, files{"A": "a", "B": "b"})
	checkpoint := p.snap()
	p.write(files{"A": "agent"})
	agentDone := p.snap()
	p.write(files{"B": "user", "C": "user"})
	before := p.state(p.root)

	plan := p.plan(checkpoint)
	byUser, err := p.Diff(agentDone, plan.Now)
	p.must(err)
	p.must(p.Restore(t.Context(), plan.Without([]string{byUser[0].Path, byUser[1].Path})))
	p.equal("A, B and C", []string{p.read("A"), p.read("B"), p.read("C")}, []string{"a", "user", "user"})
	p.equal("the plan that Without was called on", plan.Revert, []string{"A", "B"})

	p.rewind(plan.Now)
	p.equal("after undo", p.state(p.root), before)
}

func TestDataUnderALaterIgnoreRuleSurvives(t *testing.T) {
	p := newProject(t, files{"main.go": "1", "data/old.csv": "old"})
	checkpoint := p.snap()
	p.write(files{".gitignore": "data/\n", "data/old.csv": "precious", "data/new.csv": "precious"})
	before := p.state(p.root)

	plan := p.rewind(checkpoint)
	p.equal("removed", plan.Remove, []string{".gitignore"})
	p.equal("skipped", skipped(plan), files{"data/old.csv": causeIgnoredNow})
	p.equal("data", p.read("data/old.csv")+p.read("data/new.csv"), "preciousprecious")

	// The data shows now, and the tree that undo returns to lacks it.
	p.rewind(plan.Now)
	p.equal("after undo", p.state(p.root), before)
}

func TestFilesThatTheTargetLacksOnlyByARuleStay(t *testing.T) {
	for name, c := range map[string]struct{ hide, show string }{
		"gitignore":            {"echo data >.gitignore", "rm .gitignore"},
		"info/exclude":         {"git init -q; echo '*.env' >.git/info/exclude", ": >.git/info/exclude"},
		"global excludes":      {"mkdir -p ~/.config/git; echo data >~/.config/git/ignore", "rm ~/.config/git/ignore"},
		"self-ignoring folder": {"echo '*' >data/.gitignore", "rm data/.gitignore"},
		"tracked since":        {"git init -q; echo data >.git/info/exclude", "git add -f data"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, files{"main.go": "1", "data/a.env": "secret"})
			p.sh(c.hide)
			checkpoint := p.snap()
			p.sh(c.show)
			p.equal("skipped", skipped(p.rewind(checkpoint)), files{"data/a.env": CauseIgnoredThen})
			p.equal("content", p.read("data/a.env"), "secret")
		})
	}
}

func TestAFileThatTheTargetsRulesCoverStays(t *testing.T) {
	p := newProject(t, files{".gitignore": ".env\n"})
	checkpoint := p.snap()
	p.write(files{".gitignore": "", "app/.env": "secret", "app/new.go": ""})
	plan := p.rewind(checkpoint)
	p.equal("removed", plan.Remove, []string{"app/new.go"})
	p.equal("content", p.read("app/.env"), "secret")
}

func TestLargeFilesAreNeverTouched(t *testing.T) {
	p := newProject(t, files{"grows": "small"})
	p.sparse("shrinks", MaxFileSize+1)
	p.sparse("deleted", MaxFileSize+1)
	checkpoint := p.snap()
	p.sparse("grows", MaxFileSize+1)
	p.sparse("added", MaxFileSize+1)
	p.sh("echo small >shrinks; rm deleted")

	plan := p.rewind(checkpoint)
	p.equal("skipped", skipped(plan), files{
		"grows": causeLeftOutNow, "added": causeLeftOutNow, "shrinks": CauseLeftOutThen, "deleted": CauseLeftOutThen,
	})
	p.equal("tree", p.snap(), plan.Now)
}

func TestShellEditsMovesAndDeletionsAreRestored(t *testing.T) {
	p := newProject(t, files{"a.txt": "one\n", "src/b.txt": "b", "src/deep/c.txt": "c", "run.sh": "x", "file": "f", "dir/d": "d"})
	p.sh("chmod +x run.sh; ln -s a.txt link; mkdir empty")
	before, checkpoint := p.state(p.root), p.snap()
	p.sh(`sed s/one/two/ a.txt >t; mv t a.txt; mv src lib; rm lib/b.txt; chmod -x run.sh; ln -sf nowhere link
		rm file; mkdir -p file/in file/hollow; echo x >file/in/.gitignore; rm -r dir; echo x >dir; echo x >empty/new`)
	after := p.state(p.root)

	plan := p.rewind(checkpoint)
	p.equal("files", p.state(p.root), before)
	p.equal("folders", p.sh("find . -type d | LC_ALL=C sort"), ".\n./dir\n./empty\n./src\n./src/deep\n")
	p.must(p.Restore(t.Context(), plan))
	p.equal("after the same plan again", p.state(p.root), before)
	p.rewind(plan.Now)
	p.equal("after undo", p.state(p.root), after)
}

func TestBytesAndNamesAreExact(t *testing.T) {
	content := files{
		".gitattributes": "* text=auto eol=lf\n", "crlf.txt": "a\r\nb\r\n", "mixed.txt": "a\r\nb\nc\r", "bom": "\uFEFFx", "empty": "",
		"日本語/文件.txt": "cjk", "with space ": "s", "[id]/(a){b}*.ts": "b", "new\nline": "n", "-rf": "d", `back\slash`: "\x00\xff",
		strings.Repeat("n", 255): "long", "streamed": strings.Repeat("0123456789\r\n", maxBuffered/10),
	}
	p := newProject(t, content)
	p.sh("git init -q; git config core.autocrlf true")
	before, checkpoint := p.state(p.root), p.snap()
	for name, text := range content {
		data, err := p.ReadFile(checkpoint, name)
		p.must(err)
		p.equal(name, string(data), text)
		p.must(os.Remove(p.path(name)))
	}
	p.rewind(checkpoint)
	p.equal("files", p.state(p.root), before)
}

func TestAFolderReplacedByALinkReturns(t *testing.T) {
	for _, target := range []string{"../elsewhere", "inside"} {
		p := newProject(t, files{"src/a": "ours", "src/b": "ours", target + "/a": "theirs"})
		before, theirs, checkpoint := p.state(p.root), p.state(p.path(target)), p.snap()
		p.sh("rm -r src; ln -s " + target + " src")

		kept := p.plan(checkpoint).Without([]string{"src"})
		p.equal("skipped if the link stays", skipped(kept), files{"src/a": causeInTheWay, "src/b": causeInTheWay})
		p.must(p.Restore(t.Context(), kept))
		p.rewind(checkpoint)
		p.equal("files", p.state(p.root), before)
		p.equal("the link's target", p.state(p.path(target)), theirs)
	}
}

func TestWhatNoSnapshotHoldsIsNotClearedAway(t *testing.T) {
	p := newProject(t, files{"out": "file", "lib/a": "a", "pipe": "file", "../elsewhere/keep": ""})
	checkpoint := p.snap()
	p.sh("git init -q; printf '*.o\\nlib\\n' >.git/info/exclude; rm -r out lib pipe")
	p.sh("mkdir out; echo x >out/a.o; ln -s ../elsewhere lib; mkfifo pipe")
	before := p.state(p.dir + "/elsewhere")
	p.equal("skipped", skipped(p.rewind(checkpoint)), files{"out": causeInTheWay, "lib/a": causeInTheWay, "pipe": causeIgnoredNow})
	p.equal("the ignored file", p.read("out/a.o"), "x\n")
	p.equal("the link's target", p.state(p.dir+"/elsewhere"), before)
}

func TestAStalePlanChangesNothing(t *testing.T) {
	for _, script := range []string{
		"echo user >z/edited", "echo user >z/added", "echo user >z/deleted", "rm z/edited", "mkdir z/deleted; echo user >z/deleted/x",
		"mv z ../moved; ln -s ../moved z",
	} {
		p := newProject(t, files{"a": "1", "z/edited": "1", "z/deleted": "1"})
		checkpoint := p.snap()
		p.sh("echo 2 >a; echo 2 >z/edited; echo 2 >z/added; rm z/deleted")
		plan := p.plan(checkpoint)
		p.sh(script)
		before := p.state(p.root)
		if err := p.Restore(t.Context(), plan); !errors.Is(err, ErrStalePlan) || !strings.Contains(err.Error(), "z/") {
			t.Fatalf("after %q: %v", script, err)
		}
		p.equal(script, p.state(p.root), before)
	}
}

func TestAPlanCannotNameOtherFiles(t *testing.T) {
	p := newProject(t, files{"a": "1", "../outside": "1"})
	plan := p.plan(p.snap())
	plan.Remove = []string{"../outside"}
	if err := p.Restore(t.Context(), plan); err == nil || p.read("../outside") != "1" {
		t.Fatal(err)
	}
}

func TestPermissionsComeBack(t *testing.T) {
	p := newProject(t, files{"private/key": "k", "replaced": "1", "tightened": "1", "shared": "1", "frozen": "1"})
	p.sh("chmod 700 private; chmod 600 private/key replaced; chmod 664 shared; chmod 444 frozen; chmod 644 tightened")
	checkpoint := p.snap()
	p.sh("rm -rf private replaced shared frozen; echo 2 >replaced; echo 2 >tightened; chmod 600 tightened")
	p.rewind(checkpoint)
	for name, want := range map[string]fs.FileMode{
		"private": 0o700, "private/key": 0o600, "replaced": 0o600, "tightened": 0o600, "shared": 0o664, "frozen": 0o444,
	} {
		info, err := os.Stat(p.path(name))
		p.must(err)
		p.equal(name, info.Mode().Perm(), want)
	}
}

func TestRestoreDoesNotWriteThroughAHardLink(t *testing.T) {
	p := newProject(t, files{"a": "old", "../outside": "theirs"})
	checkpoint := p.snap()
	p.sh("ln -f ../outside a")
	p.rewind(checkpoint)
	p.equal("contents", p.read("a")+" "+p.read("../outside"), "old theirs")
}

func TestADamagedStoreStopsARestoreBeforeItStarts(t *testing.T) {
	p := newProject(t, files{"a": "1", "b": "one\n"})
	checkpoint := p.snap()
	p.write(files{"a": "2", "b": "2"})
	plan := p.plan(checkpoint)
	p.sh(`rm ../store/objects/$(echo one | git hash-object --stdin | sed 's|..|&/|')`)
	if err := p.Restore(t.Context(), plan); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Fatal(err)
	}
	p.equal("tree", p.snap(), plan.Now)
	if _, err := p.ReadFile(checkpoint, "b"); err == nil || errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("damage must not read as an absent file: %v", err)
	}
}
