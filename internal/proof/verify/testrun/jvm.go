package testrun

import (
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var maven = runner{
	name: "Maven",
	collect: func(r *Report, run *Recording) bool {
		return run.uses("mvn", "pom.xml") && readReports(r, run, "/surefire-reports/", "/failsafe-reports/")
	},
	summary: `^\[\w+\] (?:No tests to run\.|Tests are skipped\.|Tests run: (?P<total>\d+), Failures: (?P<failed>\d+), ` +
		`Errors: (?P<failed>\d+), Skipped: (?P<skipped>\d+)$)`,
}

func (run *Recording) usesGradle() bool {
	return run.uses("gradle", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
}

var gradle = runner{
	name: "Gradle",
	collect: func(r *Report, run *Recording) bool {
		return run.usesGradle() && readReports(r, run, "/build/test-results/")
	},
	summary: `^> Task \S*:test (?:NO-SOURCE|SKIPPED)$`,
}

// Prelude returns whole lines of shell text, or "", to run in the root before the command. They never fail.
// They remove Gradle's reports: while those are there, it calls the tests up to date and does not run them.
func (run *Recording) Prelude() string {
	if !run.usesGradle() || !strings.Contains(run.opts.Command, "gradle") && strings.Contains(run.opts.Command, "test-results") {
		return ""
	}
	return `find . \( -name '.?*' -o -name src -o -name node_modules \) -prune -o ` +
		`-path '*/build/test-results/*' -name 'TEST-*.xml' -type f -exec rm -f {} + 2>/dev/null || true` + "\n"
}

// uses reports whether the command may start a build tool: it names it, or the root has its build file.
func (run *Recording) uses(program string, buildFiles ...string) bool {
	return strings.Contains(run.opts.Command, program) || slices.ContainsFunc(buildFiles, run.report.has)
}

// findReports returns the JUnit XML reports whose paths, relative to root, hold one of the folders.
func findReports(root string, folders ...string) (files []string) {
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, _ error) error {
		base := path.Base(name)
		switch {
		case name == ".":
		case entry.IsDir():
			if base[0] == '.' || slices.Contains([]string{"src", "node_modules", "classes", "test-classes"}, base) {
				return fs.SkipDir
			}
		case strings.HasPrefix(base, "TEST-") && strings.HasSuffix(base, ".xml") && entry.Type().IsRegular() &&
			slices.ContainsFunc(folders, func(folder string) bool { return strings.Contains("/"+name, folder) }):
			files = append(files, name)
		}
		return nil
	})
	return files
}

// readReports reads the reports that this run wrote, and says whether there were any.
func readReports(r *Report, run *Recording, folders ...string) (found bool) {
	for _, name := range findReports(run.opts.Output, folders...) {
		if info, err := os.Stat(filepath.Join(run.opts.Output, name)); err != nil || !info.ModTime().After(run.started) {
			continue
		}
		module, _, _ := strings.Cut(strings.Replace("/"+name, "/build/", "/target/", 1), "/target/")
		read := func(r *Report, report io.Reader) { readJUnitIn(r, report, strings.TrimPrefix(module, "/")) }
		found = r.readFile(filepath.Join(run.opts.Output, name), read) || found
	}
	return found
}

func locateJava(r *Report, module, class string, problem *junitProblem) {
	frame, err := regexp.Compile(`at ` + regexp.QuoteMeta(class) + `[.$][^(]*\((\w+\.(\w+)):(\d+)\)`)
	if err != nil {
		return
	}
	if m := frame.FindStringSubmatch(problem.Trace); m != nil {
		line, _ := strconv.Atoi(m[3])
		language := strings.Replace(m[2], "kt", "kotlin", 1)
		r.locate(path.Join(module, "src/test", language, path.Dir(strings.ReplaceAll(class, ".", "/")), m[1]), line, problem.text())
	}
}
