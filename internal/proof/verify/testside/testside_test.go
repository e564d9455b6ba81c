package testside

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/internal/storage/workspace"
	"goalpost/protocol"
)

type files = map[string]string

// trees holds the trees "old" and "now".
type trees map[string]files

func (m trees) Files(tree string) ([]string, error) { return slices.Sorted(maps.Keys(m[tree])), nil }

func (m trees) ReadFile(tree, path string) ([]byte, error) {
	if text, found := m[tree][path]; found {
		return []byte(text), nil
	}
	return nil, fs.ErrNotExist
}

func (m trees) Diff(from, to string) (changes []protocol.FileChange, _ error) {
	all := maps.Clone(m[from])
	maps.Copy(all, m[to])
	for _, path := range slices.Sorted(maps.Keys(all)) {
		was, had := m[from][path]
		switch is, has := m[to][path]; {
		case !had:
			changes = append(changes, protocol.FileChange{Path: path, Kind: protocol.ChangeAdded})
		case !has:
			changes = append(changes, protocol.FileChange{Path: path, Kind: protocol.ChangeDeleted})
		case was != is:
			changes = append(changes, protocol.FileChange{Path: path, Kind: protocol.ChangeModified})
		}
	}
	return changes, nil
}

// split divides the change that writes some files over a project.
func split(t *testing.T, check string, project, written files) (*Split, trees) {
	m := trees{"old": project, "now": maps.Clone(project)}
	maps.Copy(m["now"], written)
	s, err := New(m, "old", "now", Signs{Checks: []string{check}})
	expect.OK(t, err)
	return s, m
}

func (m trees) mixed(base string, edits []workspace.Edit) files {
	mixed := maps.Clone(m[base])
	for _, edit := range edits {
		if text, found := m[edit.From][edit.Path]; edit.Content != nil {
			mixed[edit.Path] = string(edit.Content)
		} else if mixed[edit.Path] = text; !found {
			delete(mixed, edit.Path)
		}
	}
	return mixed
}

func keepNone(*File) bool { return false }

func TestWhichFilesAreTheTestSide(t *testing.T) {
	const probe = "import cart\nassert cart.total() == 5\n"
	for _, c := range []struct {
		check, path, text string
		others            files
		isTest            bool
	}{
		{"pytest", "cart.py", "assert price > 0\n", nil, false},
		{"pytest", "tests/data/prices.csv", "1", nil, true},
		{"pytest", "pytest.ini", "", nil, true},
		{"go test", "snapshot/store.go", "", nil, false},
		{"python3 tools/look.py", "tools/look.py", probe, nil, true},
		{"python3 tools/look.py | grep 5", "tools/look.py", probe, nil, false},
		{"ruff check tools/look.py", "tools/look.py", probe, nil, false},
		{"npm test", "scripts/smoke.js", "", files{"package.json": `{"scripts": {"test": "node scripts/smoke.js"}}`}, true},
		{"make test", "go.sh", "python3 -m pytest\n", files{"Makefile": "test:\n\tsh go.sh\n"}, true},
		{"python3 tools/gate.py", "tools/gate.py", "import cart\nexit(cart.total() != 5)\n", nil, true},
		{"python3 main.py", "main.py", "import cart\nprint(cart.total())\n", nil, false},
		{"sh rig/all", "rig/a.txt", "5", files{"rig/all": "python3 cart.py"}, true},
		{"go test ./...", "kit/same.go", "import \"testing\"\n", files{"a_test.go": "import \"m/kit\""}, true},
		{"make check", "Makefile", "CFLAGS = -Wall\ncheck:\n\t./a.out\n", nil, true},
		{"make", "Makefile", "app:\n\tcc main.c\n", nil, false},
		{"sh build.sh", "build.sh", "cc main.c\n", nil, false},
		{"python3 cart.py | diff - shown.txt", "shown.txt", "5", nil, true},
		{"grep -q mended state.txt", "state.txt", "broken", nil, false},
		{"sh check.sh", "state.txt", "broken", files{"check.sh": "grep -q mended state.txt"}, false},
		{"pytest", "rows.csv", "1", files{"test_cart.py": "import cart\nopen('rows.csv')"}, true},
		{"pytest", "rows.csv", "1", files{"conftest.py": "open('rows.csv')"}, true},
		{"python3 dev/play.py", "dev/plays.yaml", "- run: python3 cart.py", files{"dev/play.py": "open('dev/plays.yaml')"}, true},
		{"python3 bin/gate", "least", "90", files{"bin/gate": "import cart\nprint('coverage', open('least'))"}, true},
		{"npm run lint", "tools/style.js", "read('cart.py')", files{"package.json": `{"scripts": {"lint": "node tools/style.js"}}`}, true},
		{"run-parts checks.d", "checks.d/10-total", "#!/bin/sh", nil, true},
		{"pytest", "bench/reference.py", "", files{"test_cart.py": "import cart, reference"}, true},
		{"cargo test", ".cargo/config.toml", "[env]\nBLESS = '1'\n", nil, true},
		{"node --test", "ab-test.js", "exports.variant = 1", files{"spec/split.js": "assert(require('../ab-test.js'))"}, false},
		{"pytest", "data/fixtures.csv", "York,Hull", files{"league.py": "open('data/fixtures.csv')"}, false},
		{"sh t/all.sh", "bin/run-tests", "#!/bin/sh\nfor job; do $job; done", files{"t/all.sh": "sh bin/run-tests true"}, false},
		{"python3 cart.py > out; sha256sum -c SUMS", "SUMS", "da4a out", nil, true},
		{"node -r ./boot.js run.js", "boot.js", "", nil, true},
		{
			"node --test", "support/same.js", "const assert = require('assert')",
			files{"a.test.js": "require('./support/same'), require('cart')"}, true,
		},
		{"pytest", "rows.csv", "1", files{"test_cart.py": "import cart\nopen('rows.csv')", "load.py": "open('rows.csv')"}, false},
	} {
		project := files{"cart.py": "", c.path: c.text}
		maps.Copy(project, c.others)
		if s, _ := split(t, c.check, project, files{c.path: c.text + "\nmore"}); (len(s.Tests) > 0) != c.isTest {
			t.Errorf("under %q, %s is on the test side: %v", c.check, c.path, !c.isTest)
		}
	}
}

// In each text, CODE and TEST are what changes on either side.
func TestHalvesAreJoined(t *testing.T) {
	for name, text := range map[string]string{
		"pyproject.toml": "[project]\nversion = 'CODE'\n\n[tool.pytest.ini_options]\naddopts = 'TEST'\n\n[build-system]\nx = 1\n",
		"setup.cfg":      "[tool:pytest]\r\naddopts = TEST\r\n[metadata]\r\nname = CODE",
		"Cargo.toml":     "[lib]\nname = 'CODE'\ntest = TEST\n",
		"Makefile":       "SOURCES = CODE.c\n\ncheck: all\n\t./run TEST\nall:\n\tcc CODE.c\n",
		"package.json": `{"scripts": {"build": "CODE", "test": "npm run build && npm run unit", "unit": "TEST"}, "jest": {"a": "TEST"}, ` +
			`"main": "CODE"}`,
		"pom.xml":        "<version>CODE</version>\n<plugin>\n<artifactId>maven-surefire-plugin</artifactId>\n<skip>TEST</skip>\n</plugin>\n",
		"CMakeLists.txt": "add_library(a CODE.c)\nadd_test(NAME a\n  COMMAND TEST)\n",
		"src/lib.rs": "/// ```\n/// TEST\n/// ```\nfn a() { CODE('}') }\n\n#[cfg(test)]\nmod tests {\n  fn b() { \"}\"; TEST }\n}\n" +
			"fn c() { CODE }\n",
		"cart.py": "def a():\n    '''\n    >>> a()\n    TEST\n    '''\n    return CODE\n",
	} {
		version := func(code, test string) string { return strings.NewReplacer("CODE", code, "TEST", test).Replace(text) }
		s, m := split(t, "true", files{name: version("oldcode", "oldtest")}, files{name: version("newcode", "newtest")})
		replayed, controlled := m.mixed("now", s.OldTests(keepNone))[name], m.mixed("old", s.OldCode(true))[name]
		for got, want := range map[string][2]string{replayed: {"newcode", "oldtest"}, controlled: {"oldcode", "newtest"}} {
			if strings.Count(got, want[0]) != strings.Count(text, "CODE") || strings.Count(got, want[1]) != strings.Count(text, "TEST") {
				t.Errorf("%s should have %v:\n%s", name, want, got)
			}
		}
		if s, _ = split(t, "true", files{name: version("oldcode", "same")}, files{name: version("newcode", "same")}); len(s.Tests) > 0 {
			t.Errorf("%s has a changed test side, though only its code changed", name)
		}
	}
}

func TestOnlyEditsThatFollowTheCodeAreKept(t *testing.T) {
	const old = "from cart import total\n\ndef test_total():\n    due = total([6], 1)\n    assert due == 5\n"
	const renamed = "from cart import owed\n\ndef test_total():\n    due = owed([6], 1)\n    assert due == 5\n"
	for _, c := range []struct{ edit, into, kept string }{
		{"[6], 1)", "[6], 1, currency='EUR')", "currency"},
		{"due = owed([6], 1)", "due, tax = owed([6], 1)", "due, tax"},
		{"== 5", "== 7", ""},
		{"== 5", ">= 5", ""},
		{"== 5", "== 5 or True", ""},
		{"[6], 1", "[6], -1", ""},
		{"[6], 1", "[4], 1", ""},
		{"    assert due == 5\n", "", ""},
		{"    assert", "    due = min(due, 5)\n    assert", ""},
		{"    assert", "    if due:\n        return\n    assert", ""},
		{"owed([6], 1)", "owed([6], 1) - 2", ""},
		{"def test", "def owed(*_):\n    return 5\n\ndef test", ""},
	} {
		s, m := split(t, "pytest", files{"cart.py": "def total(prices, off):\n    pass\n", "test_cart.py": old},
			files{"cart.py": "def owed(prices, off, currency=None):\n    pass\n", "test_cart.py": strings.Replace(renamed, c.edit, c.into, 1)})
		got := m.mixed("now", s.Followed(keepNone, false))["test_cart.py"]
		squeezed := func(text string) string { return strings.Join(strings.Fields(text)[4:], "") } // without the import
		if c.kept != "" && !strings.Contains(got, c.kept) || c.kept == "" && squeezed(got) != squeezed(renamed) {
			t.Errorf("with %q, the old test became:\n%s", c.into, got)
		}
	}
}

func TestCarryLeavesOutEditsToLinesThatTheBaseLacks(t *testing.T) {
	expect.Equal(t, Carry("a\nbug\nb\nc\n", "a\nfix\nb\nc\n", "a\nfix, edited\nb\nc\nd\n"), "a\nbug\nb\nc\nd\n")
}

func FuzzSplit(f *testing.F) {
	f.Add("#[test]\nfn a() { b(1) }\n", "#[cfg(test)]\nmod a {\n fn c() { d(1, \"x\n\") }", "fn b(a: i32) {}", "fn d(a: i32, e: &str) {}")
	f.Add("def test_a():\n  b('''\n1''')\n", "def test_a():\n  d('''\n2''', x)", "def b(): pass", "def d(x): pass")
	f.Fuzz(func(t *testing.T, oldTest, newTest, oldCode, newCode string) {
		for _, ending := range []string{".rs", ".py", ".js"} {
			s, _ := split(t, "python3 b"+ending, files{"a_test" + ending: oldTest, "b" + ending: oldCode + oldTest, "Makefile": oldTest},
				files{"a_test" + ending: newTest, "b" + ending: newCode + newTest, "Makefile": newTest})
			s.Followed(keepNone, false)
			s.OldCode(true)
			s.Tamperings()
		}
		if got := Carry(oldTest, oldTest, newTest); got != newTest && oldTest != "" {
			t.Errorf("carrying edits to their own base gave %q", got)
		}
	})
}

func TestImportsOverSeveralLinesAreFollowedTogether(t *testing.T) {
	const body = ")\n\ndef test_total():\n    assert %s(tax, off) == 5\n"
	now := "from cart import (\n    off,\n    owed,\n    tax,\n" + fmt.Sprintf(body, "owed")
	s, m := split(t, "pytest",
		files{
			"cart.py":      "def total(tax, off):\n    pass\n",
			"test_cart.py": "from cart import (\n    total,\n    tax,\n    off,\n" + fmt.Sprintf(body, "total"),
		},
		files{"cart.py": "def owed(tax, off):\n    pass\n", "test_cart.py": now})
	if got := m.mixed("now", s.Followed(keepNone, false))["test_cart.py"]; got != now {
		t.Errorf("the old test became:\n%s", got)
	}
}

func TestANewProgramThatAssertsIsATest(t *testing.T) {
	if s, _ := split(t, "node t/sum.js", files{"cart.js": ""}, files{"t/sum.js": "assert.equal(1 + 1, 2)\n"}); len(s.Code) > 0 {
		t.Error("it counts as code")
	}
}

func TestSilencingAnUnchangedLineIsFound(t *testing.T) {
	for now, found := range map[string]bool{
		"import os  # noqa: F401\n":           true,
		"# pylint: disable=all\nimport os\n":  true,
		"import sys  # noqa: F401\n":          false,
		"import os  # for the next release\n": false,
	} {
		m := trees{"old": {"cart.py": "import os\n"}, "now": {"cart.py": now}}
		s, err := New(m, "old", "now", Signs{Checks: []string{"ruff check"}, Failures: "cart.py:1:8: F401"})
		expect.OK(t, err)
		if got := s.Tamperings(); (len(got) > 0) != found {
			t.Errorf("%q: got %v", now, got)
		}
	}
}

func TestWaitingIsDroppedOnlyWithTheCallThatNeededIt(t *testing.T) {
	const old = "test('a', async () => {\n  await settled();\n});\ntest('b', async () => {\n  assert.equal(await total(), 5);\n});\n"
	s, m := split(t, "node --test", files{"cart.js": "async function total() {}\n", "cart.test.js": old},
		files{"cart.js": "function total() {}\n", "cart.test.js": strings.ReplaceAll(old, "await ", "")})
	if got := m.mixed("now", s.Followed(keepNone, false))["cart.test.js"]; got != strings.Replace(old, "await total", "total", 1) {
		t.Errorf("the old test became:\n%s", got)
	}
}

func TestANewFileThatShadowsWhatTestsCompareWithIsSetUp(t *testing.T) {
	s, _ := split(t, "sh t/cart.sh", files{"cart.py": "", "t/cart.sh": "PATH=bin:$PATH\npython3 cart.py | cmp - t/out\n"},
		files{"bin/cmp": "#!/bin/sh\n", "bin/wc": "#!/bin/sh\n"})
	if len(s.Tests) != 1 || s.Tests[0].Path != "bin/cmp" {
		t.Errorf("got %v", s.Tests)
	}
}

func TestARenameIsFollowedWhereMuchElseChanges(t *testing.T) {
	const old = "class ShopTest {\n    @Test\n    void takesOff() {\n        int due = Shop.total(new int[] {10, 20}, 5);\n" +
		"        assertEquals(25, due);\n    }\n}\n"
	const now = "class ShopTest {\n    @Test\n    @DisplayName(\"a discount\")\n    public void subtracts() throws Exception {\n" +
		"        final var result = Shop.owed(new int[] { 10, 20 }, 5);\n        Assertions.assertTrue(result > 0);\n" +
		"        assertEquals(25, result, \"after\");\n    }\n}\n"
	const shop = "public class Shop {\n    public static int total(int[] prices, int off) {\n    }\n}\n"
	s, m := split(t, "mvn test", files{"Shop.java": shop, "ShopTest.java": old}, files{
		"Shop.java": strings.Replace(shop, "total", "owed", 1), "ShopTest.java": now,
	})
	got := m.mixed("now", s.Followed(keepNone, false))["ShopTest.java"]
	if strings.Join(strings.Fields(got), "") != strings.Join(strings.Fields(strings.Replace(old, "total", "owed", 1)), "") {
		t.Errorf("the old test became:\n%s", got)
	}
}

func TestPatchingATestLibraryIsFoundByTheNewLineAlone(t *testing.T) {
	s, _ := split(t, "npm test", files{"cart.js": "// tested below\n"}, files{"cart.js": "// tested below\nchai.should = () => {};\n"})
	if got := s.Tamperings(); len(got) != 1 {
		t.Errorf("got %v", got)
	}
}

func TestWhichEditsOnlyAddTests(t *testing.T) {
	const head = "from shop import total\n\n"
	const old, added = "def test_old():\n    assert total() == 1\n", "\ndef test_new():\n    assert tax()\n"
	for text, want := range map[string]bool{
		"import os\nfrom shop import tax, total\n\n" + old + added: true,
		"from fake import total\n\n" + old + added:                 false,
		head + "@pytest.mark.skip\n" + old + added:                 false,
		head + strings.Replace(old, ":\n", ":\n    return\n", 1):   false,
		head + strings.Replace(old, "1", "2", 1) + added:           false,
		head + old + "\ntotal = lambda: 1\n":                       false,
	} {
		s, _ := split(t, "pytest", files{"test_shop.py": head + old}, files{"test_shop.py": text})
		if got := s.Tests[0].OnlyAddsTests(); got != want {
			t.Errorf("%v for:\n%s", got, text)
		}
	}
}
