//go:build e2e

package shell_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"goalpost/internal/dev/ordinary"
	"goalpost/internal/guard/permit"
	"goalpost/internal/guard/shell"
)

// registrySettings returns the variables that say how to reach the package registries.
func registrySettings() (env []string) {
	for _, name := range []string{
		"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR",
		"NODE_EXTRA_CA_CERTS", "PIP_CERT", "PIP_INDEX_URL", "CARGO_HTTP_CAINFO", "GOPROXY", "GOSUMDB", "npm_config_registry",
	} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func output(t *testing.T, program string, args ...string) string {
	t.Helper()
	text, err := exec.Command(program, args...).Output()
	if err != nil {
		t.Fatalf("%s %q: %v", program, args, err)
	}
	return strings.TrimSpace(string(text))
}

// TestEverydayWork runs each archive in testdata/everyday as a project of a user with an empty home
// folder. Each line of an archive's comment is a command, or after "> " text that it must print.
func TestEverydayWork(t *testing.T) {
	if _, err := shell.SandboxAvailable(); err != nil {
		t.Skip(err)
	}
	files, err := filepath.Glob(filepath.Join(os.Getenv("EVERYDAY_PARENT"), "testdata", "everyday", "*.txtar"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no projects: %v", err)
	}
	// rustup looks for its toolchains in the home folder, so the commands get the toolchain itself.
	path := output(t, "rustc", "--print", "sysroot") + "/bin:" + os.Getenv("PATH")
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			t.Parallel()
			project, err := txtar.ParseFile(file)
			if err != nil {
				t.Fatal(err)
			}
			work(t, project, path)
		})
	}
}

func work(t *testing.T, project *txtar.Archive, path string) {
	userHome := t.TempDir()
	root, home := filepath.Join(userHome, "project"), filepath.Join(userHome, ".goalpost")
	for _, name := range []string{".goalpost/token", ".ssh/id_ed25519", ".netrc", ".cargo/credentials.toml"} {
		if err := txtar.Write(&txtar.Archive{Files: []txtar.File{{Name: name, Data: []byte("# fake\n")}}}, userHome); err != nil {
			t.Fatal(err)
		}
	}
	if err := txtar.Write(project, root); err != nil {
		t.Fatal(err)
	}
	policy, err := permit.New(permit.Options{Root: root, Home: home, UserHome: userHome, Sandboxed: true})
	if err != nil {
		t.Fatal(err)
	}
	// -modcacherw lets the test remove the module cache.
	environ := append(registrySettings(), "PATH="+path, "HOME="+userHome, "GOFLAGS=-modcacherw")
	sh, err := shell.New(shell.Options{Root: root, Home: home, Sandbox: true, Environ: environ})
	if err != nil {
		t.Fatal(err)
	}
	defer sh.Close()

	var last shell.Result
	for line := range strings.Lines("! cat ~/.goalpost/token\n" + string(project.Comment)) {
		line = strings.TrimSpace(line)
		if want, ok := strings.CutPrefix(line, "> "); ok {
			if !strings.Contains(last.Output, want) {
				t.Fatalf("%q is not in:\n%s", want, last.Output)
			}
			continue
		}
		decision := policy.Decide(permit.Request{Tool: "bash", Command: line}, nil)
		if decision.Effect != permit.Allow && line[0] != '!' { // the first line shows that the sandbox is on
			t.Fatalf("%s: %+v", line, decision)
		}
		if last, err = sh.Run(t.Context(), shell.Command{Script: line, Timeout: 10 * time.Minute}); err != nil || last.ExitCode != 0 {
			t.Fatalf("%s: exit code %d, %v\n%s", line, last.ExitCode, err, last.Output)
		}
	}
}

// TestEverydayWorkAsAnOrdinaryUser uses the system's Python and Node. Rust is usually in root's
// private home folder, so the other user gets a copy, of hard links where that can be.
func TestEverydayWorkAsAnOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("TestEverydayWork is running as an ordinary user already")
	}
	dir, rust := ordinary.PublicDir(t), output(t, "rustc", "--print", "sysroot")
	output(t, "sh", "-c", `cp -R testdata "$1" && { cp -al "$2/bin" "$2/lib" "$1" || cp -anR "$2/bin" "$2/lib" "$1"; }`, "sh", dir, rust)
	path := dir + "/bin:" + output(t, "go", "env", "GOROOT") + "/bin:/usr/bin:/bin:" + os.Getenv("PATH")
	ordinary.Nobody.Rerun(t, "^TestEverydayWork$", append(registrySettings(), "PATH="+path, "EVERYDAY_PARENT="+dir)...)
}
