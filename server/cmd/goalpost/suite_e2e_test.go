//go:build e2e && unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
)

// A shape is a project with two source files. The check tests only the first, and the suite has to be found.
type shape struct {
	target, other string
	// check holds the goal's options, from --check on.
	check []string
	// first is what the worker runs before it edits.
	first string
}

const (
	right, wrong = "right", "wrong"
	// otherTest is the name of the test that the worker breaks.
	otherTest = "keeps_the_total"
)

func TestTheSuiteGuardsEveryShapeOfProject(t *testing.T) {
	both, pnpm := []string{"foreground", "background"}, e2e.NPM(t, "pnpm@10.18.0")
	for _, c := range []struct {
		name string
		ways []string
		make func(*testing.T, *e2e.Project) shape
	}{
		{"poetry", append([]string{"foreground with copies", "background with copies"}, both...), poetryProject},
		{"uv", both, uvProject},
		{"uv with its environment elsewhere", []string{"background with copies"}, func(t *testing.T, p *e2e.Project) shape {
			p.Env = append(p.Env, "UV_PROJECT_ENVIRONMENT="+filepath.Join(p.Dir, "../venv"))
			return uvProject(t, p)
		}},
		{"editable install elsewhere", both, editableProject},
		{"npm ci comes late", both, func(t *testing.T, p *e2e.Project) shape {
			s := dependentProject(t, p, "--package-lock-only")
			s.first = "npm ci --offline --no-audit"
			return s
		}},
		{"node_modules only in the checkout", both[1:], func(t *testing.T, p *e2e.Project) shape {
			s := dependentProject(t, p, "")
			s.check = []string{"--check", "npm run test:target"}
			return s
		}},
		{"slower than a check", both, func(_ *testing.T, p *e2e.Project) shape {
			s := monorepo(p, 2, `{"workspaces": ["packages/*"]}`)
			p.Write("packages/p02/package.json", `{"scripts": {"test": "sleep 3; node test.js"}}`)
			s.check = []string{"--check", "grep -q right " + s.target, "--check-timeout", "2"}
			return s
		}},
		{"typecheck alone at the root", both, func(_ *testing.T, p *e2e.Project) shape {
			return monorepo(p, 2, `{"workspaces": ["packages/*"], "scripts": {"typecheck": "node --check packages/p01/index.js"}}`)
		}},
		{"14 packages", both, func(_ *testing.T, p *e2e.Project) shape {
			return monorepo(p, 14, `{"workspaces": ["packages/*"]}`)
		}},
		{"pnpm with an old failure", both, func(t *testing.T, p *e2e.Project) shape {
			putOnPath(p, filepath.Join(pnpm, ".bin"))
			return pnpmProject(t, p)
		}},
	} {
		for _, way := range c.ways {
			t.Run(c.name+"/"+way, func(t *testing.T) {
				p := repository(t, modeltest.Script{})
				if strings.HasSuffix(way, "copies") {
					p.Env = append(p.Env, "GOALPOST_TRIALS=copy")
				}
				p.Write(".gitignore", "node_modules\n.venv\n__pycache__\n")
				breakAndMend(t, p, c.make(t, p), strings.HasPrefix(way, "background"))
			})
		}
	}
}

// breakAndMend has the worker mend the target and break the other file, which it mends in a second turn if it gets one.
func breakAndMend(t *testing.T, p *e2e.Project, s shape, background bool) {
	p.Commit()
	set := func(file, from, to string) string {
		return fmt.Sprintf(`text=$(sed s/%s/%s/ %s); echo "$text" >%[3]s`, from, to, file)
	}
	p.Model.Append(
		modeltest.Bash(s.first+"\n"+set(s.target, wrong, right)+"\n"+set(s.other, right, wrong)), modeltest.Text("Done."),
		modeltest.Bash(set(s.other, wrong, right)), modeltest.Text("Mended."))
	args := append([]string{"Mend the target", "--max-iterations", "2"}, s.check...)
	var id []string
	if background {
		id = []string{startRun(p, args...)}
		p.Run("attach", id[0]).Expect(0)
		expect.Equal(t, p.Git("status", "--porcelain"), "")
	} else {
		p.Run(append([]string{"goal"}, args...)...).Expect(0)
	}
	p.Run(append([]string{"goal", "report"}, id...)...).Expect(0, "Complete (verified)")
	requests := p.Model.WorkerRequests()
	if len(requests) != 4 {
		t.Fatalf("the worker was asked %d times, not 4: the broken test went unnoticed", len(requests))
	}
	expect.Holds(t, requests[2].LastUser(), "new failures", otherTest)
}

// prepare runs a script in the project, as its owner would.
func prepare(t *testing.T, p *e2e.Project, script string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-c", script)
	cmd.Dir, cmd.Env = p.Dir, p.Env
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
}

func putOnPath(p *e2e.Project, dir string) { p.Env = append(p.Env, "PATH="+dir+":"+os.Getenv("PATH")) }

func nodeModule(p *e2e.Project, dir, value, test string) string {
	p.Write(dir+"/index.js", "module.exports = '"+value+"'\n")
	p.Write(dir+"/test.js", "require('node:test')('"+test+"', () => require('node:assert').equal(require('./index.js'), 'right'))\n")
	return dir + "/index.js"
}

// monorepo has the target in its first member, and the other file in its last.
func monorepo(p *e2e.Project, members int, manifest string) shape {
	p.Write("package.json", manifest)
	s := shape{target: "packages/p01/index.js", check: []string{"--check", "node packages/p01/test.js"}}
	for n := 1; n <= members; n++ {
		dir, value, test := fmt.Sprintf("packages/p%02d", n), right, "works"
		switch n {
		case 1:
			value = wrong
		case members:
			test = otherTest
		}
		p.Write(dir+"/package.json", fmt.Sprintf(`{"name": "p%02d", "scripts": {"test": "node test.js"}}`, n))
		s.other = nodeModule(p, dir, value, test)
	}
	return s
}

func pnpmProject(t *testing.T, p *e2e.Project) shape {
	s := monorepo(p, 3, `{"scripts": {"test": "pnpm -r test"}}`)
	p.Write("pnpm-workspace.yaml", "packages: [packages/*]\n")
	nodeModule(p, "packages/p02", wrong, "has always failed")
	// This puts the broken member after the old failure.
	p.Write("packages/p03/package.json", `{"name": "p03", "scripts": {"test": "node test.js"}, "dependencies": {"p02": "workspace:*"}}`)
	p.Write("packages/p02/package.json", `{"name": "p02", "version": "1.0.0", "scripts": {"test": "node test.js"}}`)
	prepare(t, p, "pnpm install --offline")
	return s
}

// dependentProject has scripts that need a package from node_modules.
func dependentProject(t *testing.T, p *e2e.Project, installOption string) shape {
	p.Write("package.json", `{"dependencies": {"dep": "file:dep.tgz"}, "scripts": {
		"test": "node -r dep --test target/test.js other/test.js", "test:target": "node -r dep target/test.js"}}`)
	p.Write("../package/package.json", `{"name": "dep", "version": "1.0.0"}`)
	p.Write("../package/index.js", "")
	prepare(t, p, "tar czf dep.tgz -C .. package && npm install --offline --no-audit "+installOption)
	return shape{
		target: nodeModule(p, "target", wrong, "works"), other: nodeModule(p, "other", right, otherTest),
		check: []string{"--check", "node target/test.js"},
	}
}

// pythonProject can be imported only in its own environment, which the check starts with launcher.
func pythonProject(p *e2e.Project, launcher, manifest string) shape {
	p.Write("pyproject.toml", "[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.9'\n"+manifest)
	p.Write("src/shop/__init__.py", "")
	for module, c := range map[string][2]string{"target": {wrong, "works"}, "other": {right, otherTest}} {
		p.Write("src/shop/"+module+".py", "VALUE = '"+c[0]+"'\n")
		p.Write("tests/test_"+module+".py", fmt.Sprintf("import unittest, installed_dependency\nfrom shop.%s import VALUE\n"+
			"class T(unittest.TestCase):\n    def test_%s(self): self.assertEqual(VALUE, 'right')\n", module, c[1]))
	}
	check := launcher + " -m unittest tests/test_target.py"
	return shape{target: "src/shop/target.py", other: "src/shop/other.py", check: []string{"--check", check}}
}

const installDependency = ` -c "import sysconfig; open(sysconfig.get_path('purelib') + '/installed_dependency.py', 'w')"`

func poetryProject(t *testing.T, p *e2e.Project) shape {
	putOnPath(p, e2e.Pip(t, "poetry==2.5.4"))
	s := pythonProject(p, "poetry run python", "[tool.poetry]\npackages = [{include = 'shop', from = 'src'}]\n")
	prepare(t, p, "poetry install && poetry run python"+installDependency)
	return s
}

func uvProject(t *testing.T, p *e2e.Project) shape {
	putOnPath(p, e2e.Pip(t, "uv==0.14.0"))
	p.Env = append(p.Env, "UV_OFFLINE=1") // its own build backend is built in
	s := pythonProject(p, "uv run python", "[build-system]\nrequires = ['uv_build>=0.14,<0.15']\nbuild-backend = 'uv_build'\n")
	prepare(t, p, "uv run python"+installDependency)
	return s
}

func editableProject(t *testing.T, p *e2e.Project) shape {
	python := filepath.Join(installEditable(t, p, filepath.Join(p.Dir, "../venv")), "python")
	prepare(t, p, python+installDependency)
	return pythonProject(p, python, "")
}
