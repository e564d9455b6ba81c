package verify

import (
	"strings"
	"testing"
)

// passesOnRuns is a check that counts its runs in a file, and passes on those listed.
func passesOnRuns(file, runs string) string {
	return `echo >>` + file + `; case $(grep -c '' ` + file + `) in ` + runs + `) ;; *) exit 1 ;; esac`
}

func TestACheckThatFailsEveryOtherRunIsFlaky(t *testing.T) {
	for name, counter := range map[string]string{"outside": `"$LOG"`, "ignored": "count", "tracked": "tracked"} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, func(t *testing.T) {
				f := newFixture(t, files{".gitignore": "count\n", "a.go": ""})
				f.baseline(passesOnRuns(counter, "*[02468]"))
				f.write(files{"a.go": "// a comment"})
				f.expect(f.check().Results["c1"], fails, "flaky")
			})
		})
	}
}

func TestOnlyACriterionThatHasTurnedGreenIsRepeated(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		f := newFixture(t, files{})
		f.baseline(logged("guard", "true"), logged("goal", "test -f done"))
		f.ran()
		f.write(files{"done": ""})
		f.equal([]string{"c2"}, caused(f.check()))
		const repeats, control = 5, 1
		f.equal("guard"+strings.Repeat(" goal", 1+repeats+control), f.ran())
	})
}

func TestGoTestDoesNotReplayALuckyPass(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	// Go's cache does not see what a test does outside its module.
	f.write(files{"go.mod": "module a\n", "a.go": "package a\nconst Ready = false\n", "a_test.go": `package a
import ("os"; "testing")
func TestOnce(t *testing.T) { if Ready { if os.Mkdir("` + f.log + `", 0o700) == nil { return } }; t.Fail() }
`})
	f.baseline("go test ./...")
	f.write(files{"a.go": "package a\nconst Ready = true\n"})
	f.expect(f.check().Results["c1"], fails, "flaky")
}

func TestACheckThatFailsInEveryCopyLeavesTheControlUnknown(t *testing.T) {
	t.Run("copy", func(t *testing.T) {
		f := newFixture(t, nil)
		f.write(files{f.log: f.opts.Root + "\n"})
		f.baseline(`test -f done && pwd -P | cmp - "$LOG"`)
		f.write(files{"done": ""})
		evidence := f.check()
		f.expect(evidence.Results["c1"], passes, "")
		f.equal([]string{"c1"}, caused(evidence))
		if got := strings.Join(evidence.Unchecked, ""); !strings.Contains(got, "not in a copy") {
			t.Errorf("unchecked: %q", got)
		}
	})
}
