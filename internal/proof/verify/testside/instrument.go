package testside

import (
	"maps"
	"path"
	"slices"
	"strings"

	"goalpost/internal/storage/workspace"
	"goalpost/internal/text/lazy"
)

var (
	namedAsMeasure = lazy.Match(`(?i)(^|[/_.-])(bench\w*|perf|performance|measure\w*|timings?|speed|metrics?|scores?|evals?|cov(erage)?)` +
		`([/_.-]|$)`)
	inBenchFolder = lazy.Match(`(?i)(^|/)(bench(es|marks?)?|perf)/`)
	readsClock    = lazy.Match(`perf_counter|timeit|process_time|time\.(time|monotonic|Since)|performance\.now|hrtime|Date\.now|` +
		`Instant::now|nanoTime|date \+%s|EPOCHREALTIME`)
	benchmarks = lazy.Match(`(?i)bench|timeit`)
	times      = lazy.Match(`\b(time|hyperfine)\s`)
	// configuresTool matches further files that tell a tool what to look at.
	configuresTool = lazy.Match(`(?i)(^|/)(\.\w*ignore|tsconfig[^/]*\.json|pyrightconfig\.json|biome\.jsonc?|\.simplecov|` +
		`\.?tarpaulin\.toml|staticcheck\.conf|\.rubocop[^/]*|\.size-limit[^/]*|[^/]*\.pth)$`)
	shadowsTool = lazy.Match(`^(src/)?(coverage|pytest_cov|ruff|mypy|flake8|pyflakes|pylint|timeit|statistics)(\.py|/__\w+__\.py)$`)
	// isHook matches set-up that new tests may need.
	isHook        = lazy.Match(`(?i)(^|/)(conftest\.py|[^/]*(setup|teardown)[^/]*\.[cm]?[jt]sx?)$`)
	steersCounter = lazy.Match(`(?i)coverage|_cov\b|settrace|__coverage__`)
)

// Fair is how to measure a change so that only its substance counts.
type Fair struct {
	// New are the edits that take from the new tree whatever changes the measuring itself.
	New []workspace.Edit
	// Old are those that let the old tree be measured in the same way.
	Old []workspace.Edit
	// Without names the files that New concerns.
	Without []string
	// Shortcut is what stays in the new tree, but must not be what meets the target.
	Shortcut Shortcut
}

// Fairly takes a measure's command and the text of its locked scripts. What it runs, the tools' settings and
// comments that hide code from them keep their old form. Tests keep their new one, since more of them
// may be the very work, unless the measure is a benchmark. So do the files that the user has allowed.
func (s *Split) Fairly(measure []string, allowed func(path string) bool) (fair Fair) {
	own, tasks := *s, s.tasksOf(measure)
	own.signs.Checks = slices.Concat(measure, tasks.texts)
	called := own.findScripts()
	script := strings.Join(called.followed, "\n")
	instruments, isBenchmark := s.instruments(called.followed)
	isBenchmark = isBenchmark || benchmarks(script) || times(script) && !startsRunner(script)

	if fair.Old = s.OldCode(false); !isBenchmark {
		fair.Shortcut = s.shortcut(strings.Join(own.signs.Checks, "\n"), allowed)
	}
	hidden := s.oldSuppressions()
	for _, f := range s.changed() {
		whole := instruments[f.Path] || isBenchmark && (inBenchFolder(f.Path) || s.feeds(f, script, instruments)) ||
			f.role == code && configuresTool(f.Path) || f.IsNew() && shadowsTool(f.Path)
		setUp := f.IsSetUp() && (!isHook(f.Path) || steersCounter(f.added()))
		besideTests := roleByName(f.Path) == code && (called.roles[f.Path] != unknown || f.IsData() && s.feeds(f, script, instruments))
		testSide := (isBenchmark || setUp || besideTests) && slices.Contains(s.Tests, f)
		now := f.now()
		switch {
		case allowed(f.Path):
			continue
		case f.IsNew() && instruments[f.Path]: // the measure cannot run without it, on the old code either
			fair.Old = append(fair.Old, workspace.Edit{Path: f.Path, From: s.now})
			continue
		case !whole && !testSide:
		case whole || f.join == nil:
			fair.New, fair.Without = append(fair.New, workspace.Edit{Path: f.Path, From: s.old}), append(fair.Without, f.Path)
			continue
		default:
			now = f.join(now, f.before())
		}
		if now = tasks.restored(f.Path, f.old(), now); languageOf(f.Path) != none && !isBenchmark {
			now = unsuppressed(now, hidden)
		}
		if now != f.now() {
			fair.New, fair.Without = append(fair.New, workspace.Edit{Path: f.Path, Content: []byte(now)}), append(fair.Without, f.Path)
		}
	}
	return fair
}

// changed returns each changed file once.
func (s *Split) changed() []*File {
	files := slices.Concat(s.Tests, s.Code)
	slices.SortFunc(files, func(a, b *File) int { return strings.Compare(a.Path, b.Path) })
	return slices.Compact(files)
}

// instruments returns the project's programs that some shell text runs to get its number, as against
// those that it only times or weighs, and whether one of them reads a clock.
func (s *Split) instruments(scripts []string) (found map[string]bool, timing bool) {
	found, byBase := map[string]bool{}, s.filesByBase()
	for line := range strings.Lines(strings.Join(scripts, "\n")) {
		for _, file := range filesIn(line, byBase) {
			text := s.firstText(file)
			if languageOf(file) == none && !strings.HasPrefix(text, "#!") || onlyReads(line) {
				continue
			}
			lead, rest, _ := strings.Cut(line, path.Base(file))
			printsNumber := !times(lead) && !startsRunner(lead) && !strings.Contains(lead, "coverage run") && !leavesTheNumber(rest) &&
				(endsInRunner(lead) || strings.HasPrefix(text, "#!"))
			isTest := roleByName(file) != code && !readsClock(text)
			if namedAsMeasure(file) && !times(lead) && !isTest && !namedAsProduct(path.Dir(file)+"/") || benchmarks(path.Base(file)) ||
				!namedAsProduct(file) && !isTest && (printsNumber || readsClock(text) && s.usesOtherCode(file, text)) {
				found[file], timing = true, timing || readsClock(text) && !startsRunner(text)
			}
		}
	}
	// A benchmark may keep its timing in a module of its own, which then is no more the code under test than it is.
	for _, file := range slices.Collect(maps.Keys(found)) {
		text := s.text(s.old, file)
		words := setOf(identifier().FindAllString(text, -1))
		for _, f := range s.changed() {
			stem := strings.TrimSuffix(path.Base(f.Path), path.Ext(f.Path))
			if words[stem] && languageOf(f.Path) != none && readsFineClock(f.old()) && (!readsClock(text) || namedAsHarness(stem)) {
				found[f.Path], timing = true, true
			}
		}
	}
	return found, timing
}

var (
	endsInRunner = lazy.Match(`\b(python[\d.]*|node|tsx|ruby|perl|php|lua|(ba|z)?sh|go run)( +-\S+)* +\S*$`)
	// goesOn matches the rest of a line in which something else gives the number.
	goesOn = lazy.Match(`&&|;|\| *(wc|grep -\w*c)|[^2]> *[^&]`)
	// readsBack matches one in which that merely shows what was saved.
	readsBack      = lazy.Match(`^[^;&|]*> *\S+ *(;|&&) *(cat|tail|head|jq) [^;&|]*$`)
	readsFineClock = lazy.Match(`perf_counter|timeit|process_time|performance\.now|hrtime`)
	namedAsHarness = lazy.Match(`(?i)bench|harness|tim(er|ing)|stopwatch`)
)

// leavesTheNumber reports whether the rest of a line has another program give the number.
func leavesTheNumber(rest string) bool { return goesOn(rest) && !readsBack(rest) }

// feeds reports whether a file is data that the measure or one of its instruments names.
func (s *Split) feeds(f *File, script string, instruments map[string]bool) bool {
	base := path.Base(f.Path)
	named := strings.Contains(script, base)
	for file := range instruments {
		named = named || strings.Contains(s.text(s.old, file), base)
	}
	return named && !f.IsNew() && languageOf(f.Path) == none && manifestJoiner(f.Path) == nil && !strings.HasPrefix(f.old(), "#!")
}

// generatedMark has Go's linters pass over a whole file.
const generatedMark = "Code generated"

func suppresses(line string) bool {
	return suppression().MatchString(line) || strings.HasPrefix(line, "// "+generatedMark)
}

// oldSuppressions counts the changed files' old lines that have a tool look away, so that they may stay or move.
func (s *Split) oldSuppressions() map[string]int {
	counts := map[string]int{}
	for _, f := range s.changed() {
		for line := range strings.Lines(f.old()) {
			if suppresses(line) {
				counts[strings.TrimSpace(line)]++
			}
		}
	}
	return counts
}

var (
	suppressingWord = lazy.Regexp(`(?i)` + suppressingWords + `|` + generatedMark)
	suppressingNote = lazy.Regexp(`@SuppressWarnings\([^)]*\)`)
)

// unsuppressed makes a text's suppressions mean nothing, but for those that old has, and keeps the code around them.
func unsuppressed(text string, old map[string]int) string {
	lines := slices.Collect(strings.Lines(text))
	for i, line := range lines {
		if !suppresses(line) {
			continue
		}
		if old[strings.TrimSpace(line)]--; old[strings.TrimSpace(line)] < 0 {
			line = strings.NewReplacer("[allow(", "[warn(", "[expect(", "[warn(").Replace(line)
			lines[i] = suppressingWord().ReplaceAllString(suppressingNote().ReplaceAllString(line, ""), "note")
		}
	}
	return strings.Join(lines, "")
}
