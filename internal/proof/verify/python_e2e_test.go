//go:build e2e

package verify

import (
	"path/filepath"
	"testing"
)

func TestPythonSeesASameSecondEditAndLeavesNoLitter(t *testing.T) {
	f := newFixture(t, files{"calc.py": "N = 1\n", "test_calc.py": "import calc\ndef test_n():\n    assert calc.N == 2\n"})
	runScript(t, f.opts.Root, "python3 -m compileall -q calc.py && cp -p calc.py was")
	f.expect(f.baseline("pytest -q", `python3 -c 'import calc; assert calc.N == 2'`)["c1"], fails, "")
	runScript(t, f.opts.Root, "echo 'N = 2' >calc.py && touch -r was calc.py")
	evidence := f.check()
	f.expect(evidence.Results["c1"], passes, "")
	f.expect(evidence.Results["c2"], passes, "")
	cached, _ := filepath.Glob(filepath.Join(f.opts.Root, "__pycache__", "*"))
	f.equal(1, len(cached))
}

func TestPythonFaults(t *testing.T) {
	f := newFixture(t, files{
		"src/shop/__init__.py": "", "top.py": "", "bad.py": "def (", "quits.py": "import os\nos._exit(0)\n",
		"tests/test_shop.py": "import shop\n", "tests/test_new.py": "import tax\n", "tests/test_ok.py": "def test_a(): pass\n",
	})
	f.req.Proposal.Files = files{
		"checks/top.py": "import top\n", "checks/bad.py": "def (\n", "checks/shop.py.py": "import shop\n", "checks/test_bad.py": "def (\n",
		"checks/test_own.py": "import top\ndef test_a(): pass\n",
	}
	f.expectStates([]stateCase{
		{`python3 "$GOALPOST_GOAL_DIR/checks/top.py"`, passes, ""},
		{`pytest -q "$GOALPOST_GOAL_DIR/checks/test_own.py"`, passes, ""},
		{`python3 "$GOALPOST_GOAL_DIR/checks/bad.py"`, cantRun, "does not parse"},
		{`pytest -q "$GOALPOST_GOAL_DIR/checks/test_bad.py"`, cantRun, "does not parse"},
		{`python3 -c 'def ('`, cantRun, "does not parse"},
		{`python3 checks/top.py`, cantRun, "looks for"},
		{`pytest checks/test_own.py`, cantRun, "looks for"},
		{`python3 "$GOALPOST_GOAL_DIR/checks/shop.py.py"`, cantRun, "cannot import shop"},
		{`pytest -q tests/test_shop.py`, cantRun, "cannot import shop"},
		{`python3 -m shop`, cantRun, "cannot import shop"},
		{`python3 -S -m pytest`, cantRun, "pytest is missing"},
		{`pytest -q tests/test_new.py`, fails, ""},
		{`pytest -q tests/test_absent.py`, fails, ""},
		{`python3 -c 'import bad'`, fails, ""},
		{`python3 -m tax`, fails, ""},
		{`python3 -c 'import quits; assert False'`, fails, "ended early"},
		{`pytest -q tests/test_ok.py -k nothing`, fails, "no test ran"},
	})
}
