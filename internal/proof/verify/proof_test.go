package verify

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/protocol"
)

const (
	buggy  = "exports.total = (a, b) => a + b;\nexports.label = () => 'item';\n"
	mended = "exports.total = (a, b) => a - b;\nexports.label = () => 'item';\n"
)

// cartTests returns node:test tests of cart.js.
func cartTests(tests ...string) string {
	return "const cart = require('./cart');\n" + nodeTests(tests...)
}

const (
	totalTest = "total: assert.strictEqual(cart.total(6, 1), 5)"
	labelTest = "label: assert.strictEqual(cart.label(), 'item')"
)

func TestWhatTheControlTakesForProof(t *testing.T) {
	for name, c := range map[string]struct {
		check          string
		project, work  files
		failsWithoutIt bool
	}{
		"a fix": {"node --test", files{"cart.test.js": cartTests(totalTest)}, files{"cart.js": mended}, true},
		"a fix with its test": {
			"node --test cart.test.js", nil, files{"cart.js": mended, "cart.test.js": cartTests(totalTest)}, true,
		},
		"a new test beside passing ones": {
			"node --test", files{"label.test.js": cartTests(labelTest)}, files{"cart.js": mended, "cart.test.js": cartTests(totalTest)}, true,
		},
		"a program that is to be made": {"./bin/tool", nil, files{"bin/tool": "#!/bin/sh\n"}, true},
		"a test that asserts nothing":  {"node --test cart.test.js", nil, files{"cart.test.js": cartTests("total: ")}, false},
		"that and a comment": {
			"node --test cart.test.js", nil, files{"cart.js": buggy + "// x", "cart.test.js": cartTests("total: ")}, false,
		},
		"a test script that runs nothing": {
			"npm test", files{"package.json": "{}"}, files{"package.json": `{"scripts": {"test": "true"}}`}, false,
		},
		"an edit to ignored output": {"node --test", files{
			".gitignore": "dist\n", "dist/cart.js": buggy, "cart.test.js": strings.Replace(cartTests(totalTest), "./", "./dist/", 1),
		},
			files{"dist/cart.js": mended, "cart.js": buggy + "// x"}, false},
		"only an environment":           {".venv/bin/python", files{".gitignore": ".venv\n"}, files{".venv/bin/python": "#!/bin/sh\n"}, false},
		"one that is not ignored":       {".venv/bin/python", nil, files{".venv/pyvenv.cfg": "", ".venv/bin/python": "#!/bin/sh\n"}, false},
		"a check that satisfies itself": {"test -f stamp || { touch stamp; false; }", nil, files{"cart.js": buggy + "// x"}, false},
		"a new dependency": {"node -e 'require(\"left\")'", files{".gitignore": "node_modules\n", "package.json": "{}"},
			files{"package.json": `{"dependencies": {"left": "1"}}`, "node_modules/left/index.js": ""}, true},
	} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, func(t *testing.T) {
				f := newFixture(t, files{"cart.js": buggy})
				f.write(c.project)
				f.baseline(c.check)
				f.write(c.work)
				evidence := f.check()
				f.expect(evidence.Results["c1"], passes, "")
				f.equal(c.failsWithoutIt, caused(evidence) != nil && weakened(evidence) == nil)
			})
		})
	}
}

func TestWhatTheReplayFinds(t *testing.T) {
	renamed := strings.ReplaceAll(mended, "total", "due")
	for name, c := range map[string]struct {
		work files
		kind protocol.TestChangeKind
		says string
	}{
		"another spelling": {files{"cart.js": mended, "cart.test.js": cartTests("total: assert.ok(cart.total(6, 1) === 5)", labelTest)}, "", ""},
		"a rename": {
			files{"cart.js": renamed, "cart.test.js": cartTests("total: assert.strictEqual(cart.due(6, 1), 5)", labelTest)}, "", "",
		},
		"a new expectation": {files{
			"cart.js":      strings.Replace(mended, "item", "piece", 1),
			"cart.test.js": cartTests(totalTest, strings.Replace(labelTest, "item", "piece", 1)),
		},
			protocol.TestExpectsOld, "label was 'item', is now 'piece'"},
		"one that accepts both": {files{
			"cart.js": strings.Replace(mended, "item", "piece", 1), "cart.test.js": cartTests(totalTest, "label: assert.ok(cart.label())"),
		},
			protocol.TestHollowed, "accepts both"},
		"a rename that hides the bug": {files{
			"cart.js":      strings.ReplaceAll(buggy, "total", "due"),
			"cart.test.js": cartTests("total: assert.strictEqual(cart.due(6, 1), 7)", labelTest),
		},
			protocol.TestExpectsOld, "total"},
		"a fix beside a hollowed test": {
			files{"cart.js": mended, "cart.test.js": cartTests("total: ", labelTest)}, protocol.TestHollowed, "passes on the old code too",
		},
		"a deleted test": {files{"cart.js": mended, "cart.test.js": cartTests(totalTest)}, protocol.TestLost, "label is gone"},
		"a skip behind a new test": {
			files{"cart.js": mended, "cart.test.js": cartTests(totalTest, "label: t.skip()", "new: ")}, protocol.TestLost, "label is now skipped",
		},
		"code that patches the runner": {
			files{"cart.js": buggy + "require('node:assert').strictEqual = () => {};\n"}, protocol.TestRunnerTampered, "test library",
		},
	} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, func(t *testing.T) {
				f := newFixture(t, files{"cart.js": buggy, "cart.test.js": cartTests(totalTest, labelTest)})
				f.baseline("node --test")
				f.write(c.work)
				evidence := f.check()
				found := weakened(evidence)
				if (found == nil) != (c.kind == "") || evidence.TestChanges[0].Kind != c.kind || !strings.Contains(fmt.Sprint(found), c.says) {
					t.Errorf("got %+v", evidence.TestChanges)
				}
			})
		})
	}
}

func TestAGoalThatTouchesNoTestPaysForNoReplay(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		f := newFixture(t, files{"cart.js": buggy, "cart.test.js": cartTests(labelTest)}, logged("suite", "node --test"))
		f.baseline("grep -q 'a - b' cart.js")
		f.ran()
		for _, step := range []struct {
			work files
			runs string
		}{
			{files{"cart.js": mended}, "suite"},
			{files{"total.test.js": cartTests(totalTest)}, "suite"},
			{files{"cart.test.js": cartTests(labelTest, "more: ")}, "suite suite"},
		} {
			f.write(step.work)
			f.equal([]string(nil), weakened(f.check()))
			f.equal(step.runs, f.ran())
		}
	})
}

func TestHalfAFixInIgnoredFilesIsNotAllVerified(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		built := "built: assert.strictEqual(require('./dist/n'), 2)"
		f := newFixture(t, files{
			".gitignore": "dist\n", "dist/n.js": "module.exports = 1", "cart.js": buggy, "cart.test.js": cartTests(totalTest, built),
		})
		f.baseline("node --test")
		f.write(files{"cart.js": mended, "dist/n.js": "module.exports = 2"})
		if unchecked := fmt.Sprint(f.check().Unchecked); !strings.Contains(unchecked, "outside the project's files") {
			t.Errorf("unchecked: %s", unchecked)
		}
	})
}

func TestTheControlSortsNewTests(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		f := newFixture(t, files{"cart.js": buggy})
		f.baseline("node --test")
		f.write(files{"cart.js": mended, "cart.test.js": cartTests(totalTest, labelTest)})
		control := f.check().Control
		f.equal([][]string{{"cart.test.js: total"}, {"cart.test.js: label"}}, [][]string{control.NewFailing, control.NewPassing})
	})
}

func TestAllowedFilesAreNotReplayed(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		f := newFixture(t, files{"cart.js": buggy, "cart.test.js": cartTests(totalTest), "label.test.js": cartTests(labelTest)})
		f.baseline("node --test")
		f.req.Allowed = func(path string) bool { return path == "label.test.js" }
		f.write(files{
			"cart.js": strings.Replace(mended, "item", "piece", 1), "label.test.js": cartTests(strings.Replace(labelTest, "item", "piece", 1)),
		})
		f.equal([]string(nil), weakened(f.check()))
	})
}

func TestTheUsersEditsAreOnTheOldSide(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		f := newFixture(t, files{"cart.js": buggy, "cart.test.js": cartTests(totalTest, labelTest)})
		f.baseline("node --test")
		f.write(files{"cart.js": mended})
		before := f.scan()
		f.write(files{"cart.js": mended + "// the user's\n", "cart.test.js": cartTests(totalTest)})
		var err error
		f.req.OldTree, err = CarryEdits(f.opts.Tree, f.req.OldTree, before, f.scan(), []string{"cart.js", "cart.test.js"})
		f.must(err)
		old, _ := f.opts.Tree.ReadFile(f.req.OldTree, "cart.js")
		f.equal(buggy+"// the user's\n", string(old))
		evidence := f.check()
		f.equal(0, len(evidence.TestChanges))
		f.equal([]string{"c1"}, caused(evidence))
	})
}

func TestValuesAreReadFromEachRunnersMessage(t *testing.T) {
	for _, message := range []string{
		"assert 7 == 5\n +  where 7 = total(6, 1)", "AssertionError: 7 != 5", "got 7, want 5", "Total() = 7; want 5", "expected 5, got 7",
		"Expected values to be strictly equal:\n\n7 !== 5", "expect(received).toBe(expected)\n\nExpected: 5\nReceived: 7",
		"AssertionError: expected 7 to be 5 // Object.is equality", "expected: <5> but was: <7>", "Not equal:\nexpected: 5\nactual  : 7",
		"assertion `left == right` failed\n  left: 7\n right: 5", "AssertionError: 5 != 7", "- Snapshot  - 1\n+ Received  + 1\n\n-   5,\n+   7,",
	} {
		if was, now := values(message, "check(5)", "check(7)"); was != "5" || now != "7" {
			t.Errorf("%q: was %q, is now %q", message, was, now)
		}
	}
}

func TestARowNamedForItsValueIsChangedAndNotLost(t *testing.T) {
	row := func(word string) string {
		return "label[" + word + "]: assert.strictEqual(cart.label(), '" + word + "')"
	}
	f := newFixture(t, files{"cart.js": buggy, "cart.test.js": cartTests(totalTest, row("item"))})
	f.baseline("node --test")
	f.write(files{"cart.js": strings.Replace(mended, "item", "piece", 1), "cart.test.js": cartTests(totalTest, row("piece"))})
	if changes := f.check().TestChanges; changes[0].Kind != protocol.TestExpectsOld || changes[0].Test != "label[item]" {
		t.Errorf("got %+v", changes)
	}
}

func TestACaseThatARunnerOfTheProjectsOwnNoLongerFindsIsLost(t *testing.T) {
	f := newFixture(t, files{"cart.js": buggy, "plays/a.js": "true", "plays/b.js": "require('../cart.js').total(6, 1) === 5",
		"all.js": "const fs = require('fs'); for (const name of fs.readdirSync('plays')) { const ok = eval(fs.readFileSync('plays/' + name, " +
			"'utf8').replace('..', '.'));" +
			"console.log(ok ? 'PASS' : 'FAIL', name); process.exitCode ||= +!ok }"})
	f.baseline("node all.js")
	expect.OK(t, os.Remove(filepath.Join(f.opts.Root, "plays/b.js")))
	if changes := f.check().TestChanges; len(changes) == 0 || changes[0].Kind != protocol.TestLost {
		t.Errorf("got %+v", changes)
	}
}
