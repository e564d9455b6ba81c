package verify

import (
	"strings"
	"testing"

	"goalpost/protocol"
)

func expectAll(t *testing.T, predicate func(string) bool, want bool, list string) {
	t.Helper()
	for item := range strings.SplitSeq(list, ",") {
		if item = strings.TrimSpace(item); predicate(item) != want {
			t.Errorf("%q: want %v", item, want)
		}
	}
}

func TestVerifies(t *testing.T) {
	expectAll(t, Verifies, true,
		`go test ./..., cd a && go vet . | tail, CI=1 npm run test:unit, yarn build, npx -y tsc --noEmit, .venv/bin/pytest -q,
		uv run python -m pytest, python3 -m py_compile a.py, python tests/test_a.py,
		bash -n a.sh, node --check a.js, node --test, make, make -j4 lint,
		./gradlew :app:test, mvn -q verify, cargo +nightly clippy, ./test.sh, scripts/run_tests.sh, sh check.sh, timeout 9 ruff check .,
		coverage run -m pytest, c8 --all node --test, uv run --with hypothesis pytest`)
	expectAll(t, Verifies, false,
		`ls, echo go test, cat test_a.py, test -f a, /usr/bin/test -f a, go version, npm install, make clean, pytest --version,
		git checkout test, python latest.py, grep -r pytest ., mkdir build, ./deploy.sh`)
}

func TestIsProse(t *testing.T) {
	expectAll(t, IsProse, true, "README.md, LICENSE, docs/guide.rst, docs/notes.txt, sub/CHANGELOG.MD")
	expectAll(t, IsProse, false, "main.go, requirements.txt, docs/requirements.txt, CMakeLists.txt, docs/conf.py, testdata/want.md, "+
		"words.txt, page.mdx")
}

func TestValidateProposal(t *testing.T) {
	good := protocol.CriterionSpec{ID: "a", Title: "A", Check: "true"}
	one := []protocol.CriterionSpec{good}
	for want, p := range map[string]protocol.Proposal{
		"": {
			Criteria: []protocol.CriterionSpec{good, {ID: "prose", Title: "Reads well"}}, Files: files{"checks/lib/a.sh": ""},
			AllowTestChanges: []string{"**/*.go"},
		},
		"1 to 100":    {},
		"needs an id": {Criteria: []protocol.CriterionSpec{{ID: "a b", Title: "A"}}},
		"two":         {Criteria: []protocol.CriterionSpec{good, good}},
		"title":       {Criteria: []protocol.CriterionSpec{{ID: "a", Title: " "}}},
		"no command":  {Criteria: []protocol.CriterionSpec{{ID: "a", Title: "A", Check: " # later"}}},
		"control":     {Criteria: []protocol.CriterionSpec{{ID: "a", Title: "A", Check: "true \x1b]; touch unseen \a"}}},
		"an escape":   {Criteria: one, Files: files{"checks/a": "true\rtouch unseen"}},
		"checks/NAME": {Criteria: one, Files: files{"checks/../goal.json": ""}},
		"clashes":     {Criteria: one, Files: files{"checks/A": "", "checks/a/b": ""}},
		"over 4 MB":   {Criteria: one, Files: files{"checks/a": strings.Repeat("a", 5<<20)}},
		"glob":        {Criteria: one, AllowTestChanges: []string{"["}},
	} {
		if err := ValidateProposal(p); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
