package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
)

func expectUnreadable(t testing.TB, err error, texts ...string) {
	t.Helper()
	if _, is := errors.AsType[*UnreadableError](err); !is {
		t.Fatalf("want an UnreadableError, got %v", err)
	}
	for _, text := range texts {
		if !strings.Contains(err.Error(), text) {
			t.Fatalf("want %q in the error: %v", text, err)
		}
	}
}

// journalOf returns a journal, not yet read, on a file with these bytes.
func journalOf(t testing.TB, dir string, data []byte) *Journal {
	t.Helper()
	path := filepath.Join(dir, "journal.jsonl")
	expect.OK(t, os.WriteFile(path, data, 0o600))
	j := OpenJournal(path)
	t.Cleanup(func() { _ = j.Close() })
	return j
}

// branched is the bytes of a journal whose entries hold a, b, c under a, and d.
func branched(t testing.TB) []byte {
	t.Helper()
	j := journalOf(t, t.TempDir(), nil)
	expect.OK(t, errors.Join(j.Append("item", "a"), j.Append("turn", "b\n")))
	expect.OK(t, errors.Join(j.AppendAt(1, "item", `c,"crc":"0"}`), j.Append("item", "d"), j.Sync()))
	data, err := os.ReadFile(j.path)
	expect.OK(t, err)
	return data
}

func branchOf(t testing.TB, j *Journal, from int) (texts []string) {
	t.Helper()
	for number := range j.Branch(from) {
		var text string
		expect.OK(t, j.Read(number, &text))
		texts = append(texts, text[:1])
	}
	return texts
}

func TestTheHeadsBranchSkipsWhatWasRewound(t *testing.T) {
	j := journalOf(t, t.TempDir(), branched(t))
	expect.OK(t, j.Refresh())
	if got := branchOf(t, j, j.Head()); !slices.Equal(got, []string{"d", "c", "a"}) {
		t.Errorf("the present branch is %q", got)
	}
	if got := branchOf(t, j, j.Latest("turn")); !slices.Equal(got, []string{"b", "a"}) {
		t.Errorf("the old branch is %q", got)
	}
	if got := j.Latest("other"); got != 0 {
		t.Errorf("a kind that never occurs is at %d", got)
	}
}

func TestACutAtAnyByteDropsOnlyTheTornLine(t *testing.T) {
	data, dir := branched(t), t.TempDir()
	for length := range len(data) {
		j := journalOf(t, dir, data[:length])
		expect.OK(t, j.Refresh())
		whole := max(bytes.Count(data[:length], []byte("\n"))-1, 0)
		if j.Head() != whole {
			t.Fatalf("cut at %d: %d entries, want %d", length, j.Head(), whole)
		}
		expect.OK(t, j.Append("item", "x"))
		again := OpenJournal(j.path)
		expect.OK(t, again.Refresh())
		if again.Head() != whole+1 || branchOf(t, again, again.Head())[0] != "x" {
			t.Fatalf("cut at %d: the entry after the torn line is lost", length)
		}
		expect.OK(t, errors.Join(again.Close(), j.Close()))
	}
}

func TestAnyChangedByteIsReportedWithItsLine(t *testing.T) {
	data, dir := branched(t), t.TempDir()
	// Changing the last line end makes a torn line.
	for at := bytes.IndexByte(data, '\n') + 1; at < len(data)-1; at++ {
		damaged := slices.Clone(data)
		damaged[at] ^= 1
		j := journalOf(t, dir, damaged)
		expectUnreadable(t, j.Refresh(), j.path, fmt.Sprintf("line %d.", bytes.Count(data[:at], []byte("\n"))+1))
		expectUnreadable(t, j.Refresh())
	}
}

func TestLinesOutOfPlaceAreDamage(t *testing.T) {
	lines := bytes.SplitAfter(branched(t), []byte("\n"))
	for name, order := range map[string][]int{"missing": {0, 1, 3}, "repeated": {0, 1, 1}, "swapped": {0, 2, 1}, "no header": {1, 2}} {
		t.Run(name, func(t *testing.T) {
			var data []byte
			for _, number := range order {
				data = append(data, lines[number]...)
			}
			expectUnreadable(t, journalOf(t, t.TempDir(), data).Refresh(), "damaged")
		})
	}
}

func TestANewerJournalIsRefused(t *testing.T) {
	expectUnreadable(t, journalOf(t, t.TempDir(), []byte("{\"version\":3}\nanything\n")).Refresh(), "newer Goalpost")
}

func TestAReaderFollowsWritersThatTakeTurns(t *testing.T) {
	first := journalOf(t, t.TempDir(), nil)
	second, reader := OpenJournal(first.path), OpenJournal(first.path)
	defer second.Close()
	defer reader.Close()
	expect.OK(t, errors.Join(reader.Refresh(), first.Append("item", "a")))
	first.EndWriting()
	expect.OK(t, errors.Join(second.Refresh(), second.Append("item", "b"+strings.Repeat("long", 200_000))))
	expect.OK(t, appendFile(first.path, `{"n":3,"parent":2,"kind":"item","data":"torn by a kill, and longer than the entry after it`))
	expect.OK(t, errors.Join(reader.Refresh(), first.Refresh(), first.Append("item", "c"), reader.Refresh()))
	if got := branchOf(t, reader, reader.Head()); !slices.Equal(got, []string{"c", "b", "a"}) {
		t.Errorf("the reader has %q", got)
	}
}

func TestAReaderFindsTheMendedFileAndRefusesAShorterOne(t *testing.T) {
	data := branched(t)
	j := journalOf(t, t.TempDir(), append(slices.Clone(data), "damage\n"...))
	expectUnreadable(t, j.Refresh(), "line 6")
	expect.OK(t, WriteFile(j.path, data))
	expect.OK(t, j.Refresh())
	expect.OK(t, os.Truncate(j.path, 20))
	expectUnreadable(t, j.Refresh(), "shorter")
}

func TestAWriterNeverDropsLinesThatItHasNotTakenIn(t *testing.T) {
	whole := branched(t)
	for name, data := range map[string][]byte{"unread": whole, "damaged": bytes.Replace(whole, []byte(`"b`), []byte(`"x`), 1)} {
		j := journalOf(t, t.TempDir(), data)
		if name == "damaged" {
			expectUnreadable(t, j.Refresh())
		}
		expectUnreadable(t, j.Append("item", "e"), "has changed")
		if after, _ := os.ReadFile(j.path); !bytes.Equal(after, data) {
			t.Errorf("%s lines were dropped:\n%s", name, after)
		}
	}
}

func TestACopyHasTheWholeTreeAndNoTornLine(t *testing.T) {
	data := branched(t)
	j := journalOf(t, t.TempDir(), append(slices.Clone(data), `{"n":5`...))
	path := filepath.Join(t.TempDir(), "fork", "journal.jsonl")
	expect.OK(t, errors.Join(j.Refresh(), j.CopyTo(path)))
	if copied, _ := os.ReadFile(path); !bytes.Equal(copied, data) {
		t.Errorf("the copy is\n%s", copied)
	}
	if j.CopyTo(path) == nil {
		t.Error("a copy replaced a journal")
	}
}

// FuzzJournal shows that whatever opens has skipped no line, and can be appended to.
func FuzzJournal(f *testing.F) {
	data := branched(f)
	for _, seed := range [][]byte{data, data[:len(data)-9], data[14:], nil, []byte("\n"), []byte("{\"version\":1}\n\x00\x00")} {
		f.Add(seed, `{"a":"\n"}`, uint8(1))
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte, text string, parent uint8) {
		j := journalOf(t, dir, data)
		if err := j.Refresh(); err != nil {
			expectUnreadable(t, err)
			return
		}
		entries := max(bytes.Count(data, []byte("\n"))-1, 0)
		if j.Head() != entries {
			t.Fatalf("%d entries from %d lines", j.Head(), entries)
		}
		under := int(parent) % (entries + 1)
		expect.OK(t, j.AppendAt(under, "item", text))
		again := OpenJournal(j.path)
		defer again.Close()
		expect.OK(t, again.Refresh())
		got, err := again.Raw(entries + 1)
		expect.OK(t, err)
		if want, _ := json.Marshal(text); !bytes.Equal(got, want) || again.Head() != entries+1 || again.Parent(entries+1) != under {
			t.Fatalf("the new entry is %s under %d, want %s under %d", got, again.Parent(entries+1), want, under)
		}
		last := entries + 2
		for number := range again.Branch(again.Head()) {
			if number >= last {
				t.Fatalf("the branch goes from %d to %d", last, number)
			}
			last = number
		}
	})
}
