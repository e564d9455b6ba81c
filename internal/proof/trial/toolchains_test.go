//go:build e2e && linux

package trial

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/ordinary"
)

// registrySettings returns the variables that say how to reach the Python package index.
func registrySettings() (env []string) {
	for _, name := range strings.Fields("HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy PIP_CERT PIP_INDEX_URL") {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// rustFolder returns where the real cargo and rustc are, which work in any home folder.
func rustFolder(t *testing.T) string {
	t.Helper()
	sysroot, err := exec.Command("rustc", "--print", "sysroot").Output()
	expect.OK(t, err)
	return strings.TrimSpace(string(sysroot))
}

func TestToolchainsAsAnOrdinaryUser(t *testing.T) {
	rust := ordinary.PublicDir(t) // the installed one may be in root's home folder
	const share = `cp -al "$0/bin" "$0/lib" "$1" 2>/dev/null || cp -a "$0/bin" "$0/lib" "$1"`
	expect.OK(t, exec.Command("sh", "-c", share, rustFolder(t), rust).Run())
	env := append(registrySettings(), "PATH="+rust+"/bin:/usr/bin:/bin")
	expect.Holds(t, ordinary.Unlisted.Rerun(t, "^TestWith", env...), "--- PASS")
}

// installed sets a project up once. It then changes the project from old to new by a script, which
// also builds it, and expects the check to tell the two apart in every kind of trial.
func installed(t *testing.T, setUp func(w *world), change, check string) {
	t.Helper()
	first := newWorld(t, "copy", false)
	setUp(first)
	old := first.snapshot()
	first.user(change)
	expect.Equal(t, first.user(check), "new")
	current, before := first.snapshot(), first.fingerprint(first.top+"/code")
	anySize(t, func(w *world) {
		w.top, w.root, w.home = first.top, first.root, first.home
		w.env = append(first.env[:len(first.env):len(first.env)], modeVariable+"="+variables(w.env).get(modeVariable))
		w.snapshot()
		expect.Equal(w, w.try(old, check), "old")
		expect.Equal(w, w.try(current, check), "new")
		expect.Equal(w, w.fingerprint(w.top+"/code"), before)
	})
	expect.Equal(t, first.user(check), "new")
}

func TestWithAnEditableInstall(t *testing.T) {
	const project = "[project]\nname = 'shop'\nversion = '1'\nscripts = {shop = 'shop:main'}\n"
	tools := t.TempDir()
	expect.OK(t, exec.Command("/usr/bin/python3", "-m", "venv", tools).Run())
	for _, c := range []struct{ name, venv, folder, settings string }{
		{"path file", ".venv", "src/shop", ""},
		{"path file in the tree", "unignored", "src/shop", ""},
		{"finder", "ignores-itself", "shop", "[tool.setuptools]\npackages = ['shop']\n"},
		{"path file outside", "../venv", "src/shop", ""},
		{"finder outside, by another name", "../venv", "lib", "[tool.setuptools]\npackages = ['shop']\npackage-dir = {shop = 'lib'}\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			installed(t, func(w *world) {
				w.env = append(w.env, registrySettings()...)
				w.write(".gitignore", ".venv\n__pycache__\n*.egg-info\n", "pyproject.toml", project+c.settings,
					c.folder+"/__init__.py", "def main(): print('old')\n")
				w.write("ignores-itself/.gitignore", "*\n")
				w.user("/usr/bin/python3 -m venv --without-pip " + c.venv)
				w.user(tools + "/bin/pip --python " + c.venv + " install -q -e .")
				w.env = append(w.env, "PATH="+w.user("cd "+c.venv+"; pwd")+"/bin:/usr/bin:/bin")
			}, "sed -i s/old/new/ "+c.folder+"/__init__.py", `cd /; test "$(shop)" = "$(python -c 'import shop; shop.main()')" && shop`)
		})
	}
}

func TestWithWorkspacePackages(t *testing.T) {
	const app = `{"name": "app", "version": "1.0.0", "bin": "main.js", "dependencies": {"lib": "1.0.0"}}`
	setUp := func(w *world) {
		w.write(".gitignore", "node_modules\n", "packages/app/package.json", app,
			"package.json", `{"workspaces": ["packages/*"], "scripts": {"test": "app"}, "dependencies": {"@x/dep": "file:dep.tgz"}}`,
			"packages/app/main.js", "#!/usr/bin/env node\nrequire('@x/dep')(require('lib'))",
			"packages/lib/package.json", `{"name": "lib", "version": "1.0.0"}`, "packages/lib/index.js", "module.exports = 'old'",
			"../package/package.json", `{"name": "@x/dep", "version": "1.0.0"}`, "../package/index.js", "module.exports = console.log")
		w.user("tar czf dep.tgz -C .. package; npm install --offline --no-audit --silent; git init -q")
	}
	t.Run("the workspace", func(t *testing.T) {
		installed(t, setUp, "sed -i s/old/new/ packages/lib/index.js", "npm test --silent")
	})
	t.Run("one package of it", func(t *testing.T) {
		installed(t, func(w *world) {
			setUp(w)
			w.root += "/packages/lib"
		}, "sed -i s/old/new/ index.js", `node -e "require('@x/dep')(require('lib'))"`)
	})
}

func TestWithCargo(t *testing.T) {
	// The test runs the program by a path that is compiled into it.
	const test = `#[test] fn shows() { std::process::Command::new(env!("CARGO_BIN_EXE_shop")).status().unwrap(); }`
	for name, arrange := range map[string]func(w *world){
		"ignored":     func(w *world) { w.write(".gitignore", "target\n") },
		"in the tree": func(*world) {},
		"elsewhere":   func(w *world) { w.env = append(w.env, "CARGO_TARGET_DIR="+w.top+"/code/target") },
		"of the workspace": func(w *world) {
			w.write("../Cargo.toml", "[workspace]\nmembers = ['shop']\nresolver = '2'\n")
			w.user("git init -q ..")
		},
	} {
		t.Run(name, func(t *testing.T) {
			installed(t, func(w *world) {
				w.env = append(w.env, "PATH="+rustFolder(t)+"/bin:/usr/bin:/bin", "CARGO_INCREMENTAL=0")
				w.write("Cargo.toml", "[package]\nname = 'shop'\nversion = '1.0.0'\nedition = '2021'\n",
					"src/main.rs", `fn main() { println!("old") }`, "tests/shows.rs", test)
				arrange(w)
				w.user("cargo test -q --offline --test shows")
			}, "sed -i s/old/new/ src/main.rs", "cargo test -q --offline --test shows | grep -o 'old\\|new'")
		})
	}
}

func TestCargoStaysWarm(t *testing.T) {
	anySize(t, func(w *world) {
		w.env = append(w.env, "PATH="+rustFolder(t)+"/bin:/usr/bin:/bin")
		w.write(".gitignore", "target\n", "Cargo.toml", "[package]\nname = 'shop'\nversion = '1.0.0'\n", "src/lib.rs", "")
		w.user("cargo build -q --offline")
		expect.Holds(w, w.try(w.snapshot(), "cargo build -v --offline"), "Fresh shop")
	})
}

func TestGoStampsTheRevision(t *testing.T) {
	cache := t.TempDir()
	everyWay(t, func(w *world) {
		w.env = append(w.env, "GOCACHE="+cache, "GOTOOLCHAIN=local")
		w.write("go.mod", "module shop\n", "main.go", "package main\nfunc main() {}\n")
		revision := w.user("git init -q; git add -A; git commit -qm first; git rev-parse HEAD")
		expect.Holds(w, w.try(w.snapshot(), "go build -buildvcs=true; go version -m shop"), revision, "vcs.modified=false")
	})
}
