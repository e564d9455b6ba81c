//go:build e2e

package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"goalpost/internal/dev/modeltest"
	"goalpost/protocol"
)

func TestARunNeedsNoSetUpWithRealTools(t *testing.T) {
	crate := map[string]string{
		"Cargo.toml":  "[package]\nname = \"cart\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
		"src/main.rs": `fn main() { print!("wrong"); }`,
		"tests/run.rs": `#[test] fn price() {
			assert_eq!(std::process::Command::new(env!("CARGO_BIN_EXE_cart")).output().unwrap().stdout, b"right");
		}`,
	}
	for name, c := range map[string]struct {
		files                  map[string]string
		source, install, check string
		sharesTarget           bool
	}{
		"npm workspaces": {
			source: "packages/cart/index.js", install: "npm install --offline --no-audit", check: "npm test",
			files: map[string]string{
				"package.json":               `{"name": "shop", "workspaces": ["packages/*"], "scripts": {"test": "node --test shop.test.js"}}`,
				"shop.test.js":               `require("node:test")("price", () => require("node:assert").equal(require("cart"), "right"));`,
				"packages/cart/package.json": `{"name": "cart", "version": "1.0.0"}`,
				"packages/cart/index.js":     `module.exports = "wrong";`,
			},
		},
		"Cargo": {files: crate, source: "src/main.rs", install: "cargo test --no-run", check: "cargo test"},
		"Cargo with a shared target": {
			files: crate, source: "src/main.rs", install: "cargo test --no-run", check: "cargo test", sharesTarget: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			mended := strings.Replace(c.files[c.source], "wrong", "right", 1)
			p := repository(t, doing(modeltest.Write(c.source, mended)))
			p.Write(".gitignore", "node_modules/\ntarget/\n")
			for path, content := range c.files {
				p.Write(path, content)
			}
			p.Env = append(p.Env, "RUSTUP_HOME="+cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(os.Getenv("HOME"), ".rustup")))
			if c.sharesTarget {
				p.Env = append(p.Env, "CARGO_TARGET_DIR="+filepath.Join(p.Dir, "../target"))
			}
			inCheckout := func(script string) ([]byte, error) {
				command := exec.Command("sh", "-c", script)
				command.Dir, command.Env = p.Dir, p.Env
				return command.CombinedOutput()
			}
			if output, err := inCheckout(c.install); err != nil {
				t.Fatalf("%s: %v\n%s", c.install, err, output)
			}
			waitForRun(t, p, startRun(p, "Mend the price", "--check", c.check), protocol.RunComplete)
			if _, err := inCheckout(c.check); err == nil {
				t.Error("the run's work reached the checkout before it was applied")
			}
			p.Run("runs", "apply").Expect(0, "1 file changed")
			if output, err := inCheckout(c.check); err != nil {
				t.Errorf("after the apply: %v\n%s", err, output)
			}
			p.Run("runs", "rm").Expect(0)
		})
	}
}
