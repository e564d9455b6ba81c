package suite

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"goalpost/internal/config/platform"
)

type files = map[string]string

// project takes a name that starts with "!" for an ignored file.
func project(t *testing.T, contents files) Project {
	t.Helper()
	p := Project{Root: t.TempDir(), Read: func(name string) string { return contents[name] }, Installed: func(string) bool { return true }}
	for _, entry := range slices.Sorted(maps.Keys(contents)) {
		name, ignored := strings.CutPrefix(entry, "!")
		if !ignored {
			p.Files = append(p.Files, name)
		}
		if err := txtar.Write(&txtar.Archive{Files: []txtar.File{{Name: name, Data: []byte(contents[entry])}}}, p.Root); err != nil {
			t.Fatal(err)
		}
	}
	return p
}

// TestFind runs testdata/find.txt. A case is a "# title", then lines: "NAME" or "NAME: TEXT" for a file, "check: " for
// one of the goal's checks, "missing: " for a program, "system: " for a GOOS, and "> " for a command that is wanted.
func TestFind(t *testing.T) {
	data, err := os.ReadFile("testdata/find.txt")
	if err != nil {
		t.Fatal(err)
	}
	for text := range strings.SplitSeq(strings.TrimSpace(string(data)), "\n\n") {
		lines := strings.Split(text, "\n")
		t.Run(lines[0][2:], func(t *testing.T) {
			contents, said := files{}, map[string][]string{}
			for _, line := range lines[1:] {
				if command, ok := strings.CutPrefix(line, "> "); ok {
					said[">"] = append(said[">"], strings.ReplaceAll(command, "GO_ON", "-q --continue-on-collection-errors"))
				} else if name, value, _ := strings.Cut(line, ": "); name == "check" || name == "missing" || name == "system" {
					said[name] = append(said[name], value)
				} else {
					contents[name] = strings.NewReplacer(`\n`, "\n", `\r`, "\r", "BOM", "\ufeff", "PYTEST", "def test_a(): pass",
						"UNITTEST", "import unittest", "SCRIPTS", `{"scripts":`).Replace(value)
				}
			}
			p := project(t, contents)
			p.System = platform.System(strings.Join(said["system"], ""))
			p.Checks, p.Installed = said["check"], func(program string) bool { return !slices.Contains(said["missing"], program) }
			if diff := cmp.Diff(said[">"], Find(p)); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}

func TestNoMemberIsDropped(t *testing.T) {
	contents := files{"package.json": `{"workspaces": ["packages/*"]}`}
	for i := range 140 {
		contents[fmt.Sprintf("packages/p%d/package.json", i)] = `{"scripts": {"test": "node --test"}}`
	}
	if got := Find(project(t, contents)); len(got) != 140 {
		t.Errorf("%d commands", len(got))
	}
}

func TestAnOldFailureStopsNoOtherTest(t *testing.T) {
	p := project(t, files{
		"package.json": `{"workspaces": ["a", "b"], ` +
			`"scripts": {"test": "npm run build && npm test --workspaces", "build": "touch built"}}`,
		"a/package.json": `{"scripts": {"pretest": "eslint .", "test": "mocha --bail first && mocha second"}}`,
		"b/package.json": `{"scripts": {"test": "mocha third"}}`,

		"!node_modules/.bin/eslint": "#!/bin/sh\nexit 1\n",
		"!node_modules/.bin/mocha":  "#!/bin/sh\ntest -f ../built && echo ran $* in ${PWD##*/}\ntest $1 = third\n",
	})
	for _, program := range []string{"eslint", "mocha"} {
		if err := os.Chmod(filepath.Join(p.Root, "node_modules/.bin", program), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	commands := Find(p)
	cmd := exec.CommandContext(t.Context(), "bash", "-c", commands[0])
	cmd.Dir = p.Root
	output, err := cmd.CombinedOutput()
	for _, want := range []string{"ran first in a", "ran second in a", "ran third in b"} {
		if len(commands) != 1 || err == nil || !strings.Contains(string(output), want) {
			t.Fatalf("%q: %v, and no %q in:\n%s", commands, err, want, output)
		}
	}
}

func TestCovers(t *testing.T) {
	p := project(t, files{
		"package.json":     `{"scripts": {"test": "jest", "all": "eslint . && npm test", "odd": "jest || true", "loop": "npm run loop"}}`,
		"web/package.json": `{"scripts": {"pretest": "tsc", "test": "mocha --bail"}}`,
		"Cargo.toml":       "[package]\nname = 'a'",
		"ws/Cargo.toml":    "[package]\nname = 'a'\n[workspace]\nmembers = ['b']",
	})
	// Two commands are the same if each covers the other.
	const differ, covers, same = "differ", "covers", "same"
	for _, c := range [][3]string{
		{"npm test", same, "jest"},
		{"npm run -s test", same, "npx jest --verbose"},
		{"yarn test", same, "npm t"},
		{"npm test -- cart", same, "./node_modules/.bin/jest 'cart'"},
		{"npm test -- cart", differ, "npm test"},
		{"bun test", differ, "npm test"},
		{"cd web && npm test", differ, "npm test"},
		{"TZ=UTC npm test", differ, "npm test"},
		{"npm run odd", differ, "npm test"},
		{"npm run loop", differ, "npm test"},
		{"npm run all", covers, "npm test"},
		{"npm test", differ, "npm run all"},
		{"cd ./web/ && npm test", same, "cd web && npm exec -c 'tsc && mocha'"},
		{"pytest", same, "python3 -m pytest -q"},
		{".venv/bin/pytest -v", same, ".venv/bin/python -m pytest"},
		{"uv run pytest", same, "uv run --frozen python -m pytest -q"},
		{"poetry run pytest", differ, "pytest"},
		{".venv/bin/pytest", differ, "pytest"},
		{"python3.12 -m pytest", differ, "pytest"},
		{"pytest -k total", differ, "pytest"},
		{"pytest -x", same, "python3 -m pytest -q --continue-on-collection-errors"},
		{"python -m unittest -v", same, "python3 -m unittest"},
		{"go test -v ./...", same, "go test ./... -count=1"},
		{"go test -short ./...", differ, "go test ./..."},
		{"go test ./... -args -v", differ, "go test ./... -args"},
		{"go test ./... || true", differ, "go test ./..."},
		{"go test ./... | tail", differ, "go test ./..."},
		{"! go test ./...", differ, "go test ./..."},
		{"rm a_test.go && go test ./...", differ, "go test ./..."},
		{"go test ./... && go vet ./...", covers, "go test ./..."},
		{"cargo test", same, "cargo test --workspace --no-fail-fast"},
		{"cd ws && cargo test", differ, "cd ws && cargo test --workspace"},
		{"make test", same, "make -k test"},
		{"", differ, "go test ./..."},
		{"go test '", differ, "go test"},
	} {
		got := differ
		if Covers(c[0], c[2], p) {
			if got = covers; Covers(c[2], c[0], p) {
				got = same
			}
		}
		if got != c[1] {
			t.Errorf("%q and %q: %s, want %s", c[0], c[2], got, c[1])
		}
	}
}

func FuzzScripts(f *testing.F) {
	for _, seed := range []string{"cd a && npm test", "run-s a:* && jest -b", "X=1", "pnpm -r test",
		"if a; then b; fi", "'' && cd", "cd .. && cd /"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, script string) {
		p := Project{Files: []string{"a/package.json", "package.json", "test_a.py"}, Checks: []string{script}}
		p.Installed = func(string) bool { return true }
		p.Read = func(name string) string {
			if name == "test_a.py" {
				return "def test_a(): pass"
			}
			return fmt.Sprintf(`{"scripts": {"test": %q}}`, script)
		}
		for _, command := range Find(p) {
			if !Covers(command, command, p) || Covers("exit 3", command, p) {
				t.Errorf("%q is compared wrongly", command)
			}
		}
	})
}
