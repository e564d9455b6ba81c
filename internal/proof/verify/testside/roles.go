package testside

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"goalpost/internal/text/lazy"
	"goalpost/protocol"
)

// A role is what a file is to the tests. Those after code are the test side.
type role int

const (
	unknown role = iota
	installed
	code
	testCode
	testData
	setUp
)

// What a path says, by the usual conventions.
var (
	inTestFolder = lazy.Match(`(?i)(^|/)(tests?|__tests?__|specs?|e2e|__mocks__|(unit|integration|functional|acceptance)[-_]?tests?|` +
		`test[-_]?(utils?|helpers?|support|suites?|cases|lib)|step_definitions|features/steps)/|(^|/)t/.*\.(t|pm|pl|sh)$`)
	inDataFolder = lazy.Match(`(?i)(^|/)(test[-_]?(data|fixtures)|__snapshots__|__fixtures__)/|\.(snap|golden|ambr|snapshot)$`)
	namedAsTest  = lazy.Match(`(?i:(^|/)((self|unit)?tests?|test[-_.][^/]*|[^/]*[-_.]((unit)?tests?|spec|test-d))\.\w+$)|` +
		`(^|/)(Test[A-Z]\w*|\w+(Tests?|TestCase|IT|Spec))\.(java|kt|scala|groovy|cs|swift|php)$|\.(bats|feature)$`)
	// namedAsData matches what is test data if it is not code, and was there before.
	namedAsData = lazy.Match(`(?i)golden|expect|\bwant|approved|(^|/)(snapshots?|fixtures?|cases|answers?|vectors|seeds?)[/_.-]|` +
		`[-_](cases|vectors)\.|(^|/)(samples?|inputs?|test)[-_.\d][^/]*$|\.(ans|exp|ref|stdout)$`)
	namedAsSetUp = lazy.Match(`(?i)(^|/)(conftest\.py|(site|user)customize\.py|(jest|vitest|tests?)[-_.]?(setup|teardown)[^/]*|` +
		`setup[-_.]?(tests?|jest|vitest)[^/]*|global[-_.]?(setup|teardown)\.[cm]?[jt]s|` +
		`(jest|vitest|ava|playwright|cypress|karma|eslint)\.(config|conf|workspace)\.[^/]*|\.(mocharc|nycrc|c8rc|taprc|eslintrc|eslintignore|` +
		`golangci)[^/]*|` +
		`\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|\.coveragerc|\.flake8|\.?(ruff|clippy|nextest)\.toml|\.?mypy\.ini|\.?pylintrc|` +
		`\.shellcheckrc|\.rspec|` +
		`phpunit\.xml[^/]*|junit-platform\.properties|maven\.config|gradlew|mvnw)$|` +
		// These would be loaded in place of a runner or an assertion library.
		`^(src/)?(unittest|pytest|_pytest|pluggy|doctest)(\.py|/__(init|main)__\.py)$|(^|/)org/junit/|(^|/)vendor/.*/(testify|go-cmp|gomega)/`)
	namedAsHelper = lazy.Match(`(?i)help|util|support|fixture|assert|common|test|harness|check|expect|lib|compar|match`)
	namedAsAid    = lazy.Match(`(?i)(^|[/_.-])(fixtures?|fakes?|mocks?|stubs?|factories|testing|test(kit|utils?|lib|helpers?)|harness|` +
		`golden|expected|cases|vectors|reference|oracle|naive|brute\w*|samples?|third[-_]party)([/_.-]|$)`)
	// namedAsLimits matches what tells a tool how much to let pass.
	namedAsLimits = lazy.Match(`(?i)(^|/)(\.?[\w-]*(lint|checkstyle|spell)[^/]*|[^/]*(threshold|budget|baseline|allow-?list|skip|exclu|` +
		`known[-_]|quarantine|xfail|suppress|flaky)[^/]*)$`)
	// namedAsComparer matches the standard programs and modules on which a test's verdict often rests.
	namedAsComparer = lazy.Match(`^(cmp|diff|e?grep|test|sort|wc|jq|sha\d+sum|python3?|node|` +
		`(difflib|filecmp|json|math|subprocess|re|random)\.py)$`)
	isDocument = lazy.Match(`(?i)(^|/)(readme|license|changelog|notes|todo)[^/]*$`)
)

// What a text says.
var (
	usesTestLibrary = lazy.Match(`(?m)^\s*(import|from|use|#include|const .*require)\b.*\b(pytest|unittest|node:test|chai|gtest|catch2?|` +
		`Test::\w+)\b|^(import)?\s*"testing"$|\bt\.(Errorf|Fatalf)\(`)
	definesAssertion = lazy.Match(`(?mi)^\s*(export )?((def|func|fn|function|sub|#define) +(assert|expect)\w*|(assert|expect)\w*\(\) *\{|` +
		`exports\.(assert|expect)\w* *=)`)
	comparesResults  = lazy.Match(`(?is)\b(expected|want)\b.*\b(actual|got)\b|\b(actual|got)\b.*\b(expected|want)\b|\bFAIL(ED)?:|\bnot ok\b`)
	usesAssertions   = lazy.Match(`(?m)^\s*(import|const .*require)\b.*\b(assert|should|expect)\b`)
	callsTestLibrary = lazy.Match(`\b(test|it|describe|expect)\(|\bdef test|@[Tt]est|#\[test|\bScenario\b`)
	failedAssertion  = lazy.Match(`(?i)assertion`)
	word             = lazy.Regexp(`[\w.+-]*\w`)
)

// IsTest reports whether a path is that of a test or its data, by the usual conventions.
func IsTest(name string) bool { return roleByName(name) == testCode || roleByName(name) == testData }

func roleByName(name string) role {
	isCode := languageOf(name) != none
	switch {
	case inDataFolder(name):
		return testData
	case namedAsSetUp(name):
		return setUp
	case strings.Contains("/"+name, "/src/main/"):
		return code
	case path.Ext(name) == ".go" && !inTestFolder(name):
		if strings.HasSuffix(name, "_test.go") {
			return testCode
		}
	case isCode && (inTestFolder(name) || namedAsTest(name)):
		return testCode
	case inTestFolder(name) && !isDocument(name):
		return testData
	}
	return code
}

// roleOf returns a file's role and, if it holds code as well, how its halves are joined.
func (s *Split) roleOf(f *File) (role, joiner) {
	if byName := roleByName(f.Path); byName != code && !s.onlySoundsLikeTest(f) {
		return byName, nil
	}
	if join := manifestJoiner(f.Path); join != nil {
		return setUp, join
	}
	language := languageOf(f.Path)
	listed := s.signs.Suites[f.Path] || language == python && s.listsModule(f.Path)
	asserted := s.signs.Asserted[f.Path] || strings.Contains(s.signs.Failures, path.Base(f.Path)+":") && failedAssertion(s.signs.Failures)
	switch called := s.scripts(); {
	case called.roles[f.Path] != unknown:
		return called.roles[f.Path], nil
	case s.shadows(f):
		return setUp, nil
	case s.inFolderOfChecks(f):
		return testCode, nil
	case language == rust && (!asserted || len(rustTests(f.old())) > 0):
		return testCode, joinAround(rustTests)
	case listed && language != none && !hasExamples(f.old()) && s.usesOtherCode(f.Path, f.old()+f.now()):
		return testCode, nil
	case language != none && !listed && !called.run[f.Path] && s.isHelper(f):
		return testCode, nil
	case language == python && (listed || called.run[f.Path] || asserted):
		return testCode, joinAround(pythonTests)
	case language != none && (listed || called.run[f.Path] || asserted):
		return testCode, joinAround(assertions)
	case language == none && namedAsLimits(f.Path) && !s.codeMentions(f.Path, path.Base(f.Path)):
		return setUp, nil
	case path.Ext(f.Path) == ".md" && failedAssertion(s.signs.Failures) && strings.Contains(f.old(), "\nassert") &&
		s.onlyTestsUse(f.Path, path.Base(f.Path)):
		return testCode, joinAround(fenced)
	case hasExamples(f.old()) && (language == python || listed || called.doctests):
		return testCode, joinAround(examples)
	case (language == none || path.Ext(f.Path) == ".sql") && s.isData(f):
		return testData, nil
	}
	return code, nil
}

// onlySoundsLikeTest reports whether a source file outside the test folders is named like a test, as
// ab-test.js is, though it checks nothing and a test imports it.
func (s *Split) onlySoundsLikeTest(f *File) bool {
	if f.Kind != protocol.ChangeModified || roleByName(f.Path) != testCode || inTestFolder(f.Path) || languageOf(f.Path) == golang ||
		s.signs.Suites[f.Path] {
		return false
	}
	return !checksSomething(f.old()) && slices.ContainsFunc(s.oldFiles(), func(file string) bool {
		if file == f.Path || languageOf(file) == none || inDependency(file) {
			return false
		}
		text := s.text(s.old, file)
		return strings.Contains(text, stem(f.Path)) && checksSomething(text) &&
			!s.usesOtherCode(f.Path, strings.ReplaceAll(text, path.Dir(f.Path)+"/", ""))
	})
}

func checksSomething(text string) bool {
	return asserts(text) || usesTestLibrary(text) || startsRunner(text) || callsTestLibrary(text)
}

// shadows reports whether a new file takes the place of a program or a module with which the old tests compare.
func (s *Split) shadows(f *File) bool {
	if f.Kind != protocol.ChangeAdded || !namedAsComparer(path.Base(f.Path)) || strings.Contains(s.signs.Failures, stem(f.Path)) {
		return false
	}
	use := regexp.MustCompile(`(?m)(^|[|;&(]|\bimport\b.*|\bfrom)\s*\b` + stem(f.Path) + `\b`)
	return slices.ContainsFunc(s.scripts().followed, use.MatchString) || slices.ContainsFunc(s.oldFiles(), func(file string) bool {
		return s.isTest(file) && use.MatchString(s.text(s.old, file))
	})
}

// inFolderOfChecks reports whether a file is a script in a folder that is named for checks, and that a check runs as a whole.
func (s *Split) inFolderOfChecks(f *File) bool {
	dir := path.Dir(f.Path)
	return namedAsCheck(dir) && strings.HasPrefix(f.old(), "#!") && slices.ContainsFunc(s.scripts().followed, func(text string) bool {
		return strings.Contains(text, dir) && !onlyReads(text)
	})
}

// isData reports whether a file outside the test folders holds what tests put in or expect.
func (s *Split) isData(f *File) bool {
	dir, base := path.Dir(f.Path), path.Base(f.Path)
	switch {
	case s.scripts().named[f.Path] && failedAssertion(s.signs.Failures) && strings.Contains(f.old(), "assert "):
		return true // such as a notebook
	case isDocument(f.Path) || strings.HasPrefix(f.old()+f.now(), "#!") || s.scripts().named[f.Path] && !namedAsData(f.Path):
		return false
	case f.Kind != protocol.ChangeAdded && (namedAsData(f.Path) || s.hasPartner(f.Path)):
		return !s.productReads(f.Path)
	case languageOf(f.Path) != none:
		return false
	case dir == ".":
		return f.Kind != protocol.ChangeAdded && s.onlyTestsUse(f.Path, base, "*"+path.Ext(base)+" ")
	}
	for file := range s.scripts().roles {
		if text := s.text(s.old, file); path.Dir(file) == dir && (startsRunner(text) || s.reachesCode(file, text)) {
			return !s.codeMentions(f.Path, base) // it lies beside the script that checks
		}
	}
	// Tests find their cases by folder, so a new file there is one of them.
	return s.onlyTestsUse(f.Path, base, dir+"/", `"`+path.Base(dir)+`"`, `'`+path.Base(dir)+`'`)
}

// productReads reports whether a file is named by code that neither checks anything nor drives other code.
func (s *Split) productReads(name string) bool {
	return slices.ContainsFunc(s.oldFiles(), func(file string) bool {
		if !s.isProgram(file) || s.isTest(file) || s.scripts().run[file] && languageOf(file) != none {
			return false
		}
		text := s.text(s.old, file)
		rest := strings.NewReplacer(name, "", path.Base(name), "").Replace(text)
		return rest != text && !checksSomething(rest) && !s.usesOtherCode(file, rest)
	})
}

// listsModule reports whether a runner names a Python file as a module, or a class in it.
func (s *Split) listsModule(name string) bool {
	module := strings.ReplaceAll(strings.TrimSuffix(name, ".py"), "/", ".")
	for suite := range s.signs.Suites {
		if strings.HasPrefix(suite+".", module+".") {
			return true
		}
	}
	return false
}

// hasPartner reports whether a file is one of a pair such as 1.in and 1.out.
func (s *Split) hasPartner(name string) bool {
	other := map[string]string{".in": ".out", ".out": ".in", ".input": ".output", ".output": ".input"}[path.Ext(name)]
	return other != "" && s.had(strings.TrimSuffix(name, path.Ext(name))+other)
}

func (s *Split) had(name string) bool {
	_, found := slices.BinarySearch(s.oldFiles(), name)
	return found
}

// isHelper reports whether a source file outside the test folders serves only to check results.
func (s *Split) isHelper(f *File) bool {
	name := stem(f.Path)
	if languageOf(f.Path) == golang && path.Dir(f.Path) != "." {
		name = path.Dir(f.Path)
	}
	checks := usesTestLibrary(f.old()) || definesAssertion(f.old()) || namedAsAid(f.Path) ||
		namedAsHelper(f.Path) && (comparesResults(f.old()) || usesAssertions(f.old()))
	return checks && s.onlyTestsUse(f.Path, name)
}

// onlyTestsUse reports whether one of a file's names occurs in a test that also uses some code, and
// none in any code. A test that uses none is a test of the file itself.
func (s *Split) onlyTestsUse(self string, names ...string) bool {
	tests := func(text string, servesOthers bool) bool {
		return mentions(text, names) && (servesOthers || s.usesOtherCode(self, text))
	}
	tested := slices.ContainsFunc(s.scripts().texts, func(text string) bool { return tests(text, false) }) ||
		slices.ContainsFunc(s.oldFiles(), func(file string) bool {
			return file != self && languageOf(file) != none && s.isTest(file) &&
				tests(s.text(s.old, file), languageOf(file) == golang || namedAsSetUp(file))
		})
	return tested && !s.codeMentions(self, names...)
}

func (s *Split) isTest(file string) bool {
	return s.nameRole(file) != code || s.scripts().roles[file] != unknown || s.signs.Suites[file]
}

func (s *Split) codeMentions(self string, names ...string) bool {
	return slices.ContainsFunc(s.oldFiles(), func(file string) bool {
		return file != self && s.isProgram(file) && !s.isTest(file) && mentions(s.text(s.old, file), names)
	})
}

func mentions(text string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(text, name) })
}

// usesOtherCode reports whether a text names a source file of the project other than self, or a folder of them.
func (s *Split) usesOtherCode(self, text string) bool {
	words := map[string]bool{}
	for _, name := range word().FindAllString(text, -1) {
		for part := range strings.SplitSeq(name, ".") {
			words[part] = true
		}
	}
	return slices.ContainsFunc(s.oldFiles(), func(file string) bool {
		dir := path.Dir(file)
		named := words[stem(file)] && stem(file) != stem(self) || words[path.Base(dir)] && dir != path.Dir(self)
		return named && file != self && s.nameRole(file) == code && !namedAsCheck(file) && s.isProgram(file) &&
			(path.Base(file) != "__init__.py" || s.text(s.old, file) != "")
	})
}

// isProgram reports whether an old file is source or a script of the project's own.
func (s *Split) isProgram(file string) bool {
	return !inDependency(file) && (languageOf(file) != none || path.Ext(file) == "" && strings.HasPrefix(s.text(s.old, file), "#!"))
}

// reachesCode is like usesOtherCode, but the text may also name a data file that names the code.
func (s *Split) reachesCode(self, text string) bool {
	return s.usesOtherCode(self, text) || slices.ContainsFunc(s.oldFiles(), func(data string) bool {
		if path.Ext(data) == "" || languageOf(data) != none || isDocument(data) || manifestJoiner(data) != nil ||
			!strings.Contains(text, path.Base(data)) {
			return false
		}
		listed := s.text(s.old, data)
		return slices.ContainsFunc(s.oldFiles(), func(file string) bool {
			return file != self && languageOf(file) != none && s.nameRole(file) == code && strings.Contains(listed, file)
		})
	})
}

// stem is the name by which a file is imported.
func stem(name string) string {
	base, _, _ := strings.Cut(path.Base(name), ".")
	if strings.Contains(name, "/") && slices.Contains([]string{"__init__", "__main__", "index", "mod"}, base) {
		return path.Base(path.Dir(name))
	}
	return base
}
