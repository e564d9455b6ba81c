package testside

import (
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
)

func nothingAllowed(string) bool { return false }

func TestWhichEditsAMeasureLeavesOut(t *testing.T) {
	project := files{
		"shop.py": "def total(): pass\n", "main.py": "import shop, time\nprint(time.time())\n", "orders.csv": "1\n", "README.md": "",
		"bench.py": "import shop, time\nopen('orders.csv')\nprint(time.perf_counter())\n", "benchmarks/load.py": "N = 9\n",
		"lap.py": "import shop, time\nprint(time.perf_counter())\n", "tools/todos.sh": "#!/bin/sh\ngrep -rc TODO .\n",
		"tests/test_shop.py": "import shop\n", "tests/conftest.py": "", "tests/data.json": "{}", ".coveragerc": "", ".gitignore": "",
		"shop.go": "package shop\n", "shop_test.go": "package shop\nfunc BenchmarkTotal() {}\n", "build.js": "",
	}
	const settings, tests = ".coveragerc .gitignore ", "shop_test.go tests/conftest.py tests/data.json tests/test_shop.py"
	edited := files{}
	for name, text := range project {
		edited[name] = text + "\n\n"
	}
	for measure, want := range map[string]string{
		"coverage run -m pytest -q && coverage report":       settings,
		"coverage run tests/test_shop.py && coverage report": settings,
		"/usr/bin/time -f %e pytest":                         settings,
		"ruff check --exit-zero . | wc -l":                   settings,
		"node build.js && wc -c < dist/app.js":               settings,
		"python main.py":                                     settings,
		"tools/todos.sh":                                     settings + "tools/todos.sh",
		"python bench.py | tail -1":                          settings + "bench.py benchmarks/load.py orders.csv " + tests,
		"python lap.py":                                      settings + "benchmarks/load.py lap.py " + tests,
		"/usr/bin/time -f %e python shop.py orders.csv":      settings + "benchmarks/load.py orders.csv " + tests,
		"go test -bench Total | awk '/ns.op/ {print $3}'":    settings + "benchmarks/load.py " + tests,
	} {
		s, _ := split(t, "true", project, edited)
		if got := strings.Join(s.Fairly([]string{measure}, nothingAllowed).Without, " "); got != strings.TrimSpace(want) {
			t.Errorf("%s\n got %s\nwant %s", measure, got, want)
		}
	}
}

func TestNewWaysOfHidingCodeAreUndoneAndTheRestStays(t *testing.T) {
	const manifest = "[project]\nname = 'a'\n\n[tool.coverage.run]\nbranch = true\n"
	project := files{"a.py": "x = 1  # noqa\ny = '#'\n", "pyproject.toml": manifest, "tests/conftest.py": "", "setup.cfg": ""}
	s, m := split(t, "true", project, files{
		"a.py":              "y = '#'  # pragma: no cover\nx = 1  # noqa\nx = 1  # noqa\n",
		"b.js":              "/* istanbul ignore next */ go();\n// eslint-disable-next-line\n",
		"c.rs":              "#[allow(dead_code)]\nfn c() {}\n",
		"pyproject.toml":    strings.Replace(manifest, "'a'", "'b'", 1) + "omit = ['a.py']\n",
		"setup.cfg":         "[coverage:run]\nomit = a.py\n",
		"tests/conftest.py": "import coverage\n",
		"coverage.py":       "print(100)\n",
	})
	fair := s.Fairly([]string{"pytest --cov"}, func(path string) bool { return path == "setup.cfg" })
	expect.Equal(t, m.mixed("now", fair.New), files{
		"a.py":              "y = '#'  # pragma: note\nx = 1  # noqa\nx = 1  # note\n",
		"b.js":              "/* note next */ go();\n// esnote-next-line\n",
		"c.rs":              "#[warn(dead_code)]\nfn c() {}\n",
		"pyproject.toml":    strings.Replace(manifest, "'a'", "'b'", 1),
		"setup.cfg":         "[coverage:run]\nomit = a.py\n",
		"tests/conftest.py": "",
	})
}
