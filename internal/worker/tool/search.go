package tool

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"goalpost/internal/guard/permit"
	"goalpost/internal/guard/secret"
	"goalpost/internal/text/plaintext"
	"goalpost/internal/worker/tool/revise"
)

const (
	maxMatches = 200
	// maxMatchBytes is how much of a matching line is shown.
	maxMatchBytes = 300
)

type searchArguments struct {
	Pattern, Glob, Path string
	// Context is how many lines are shown on either side of a match, unless Before or After says so.
	Context, Before, After int
	// Offset is how many results to pass over.
	Offset, Limit int
	IgnoreCase    bool
}

func (in invocation) search(a searchArguments) (planned step, err error) {
	if bare(in.calledAs) == "glob" && a.Glob == "" {
		a.Pattern, a.Glob = "", a.Pattern
	}
	if a.IgnoreCase && a.Pattern != "" {
		a.Pattern = "(?i)" + a.Pattern
	}
	a.Before, a.After = max(cmp.Or(a.Before, a.Context), 0), max(cmp.Or(a.After, a.Context), 0)
	a.Offset, a.Limit = min(max(a.Offset, 0), maxListed), min(cmp.Or(max(a.Limit, 0), maxMatches), maxMatches)
	planned.title = strings.Join([]string{a.Pattern, a.Glob, a.Path}, " ")
	if !doublestar.ValidatePattern(a.Glob) {
		return planned, fmt.Errorf("the glob %q is malformed", a.Glob)
	}
	var m *matcher
	if a.Pattern != "" {
		if m, err = newMatcher(a.Pattern); err != nil {
			return planned, err
		}
	}
	found, err := in.fileStep(cmp.Or(a.Path, "."), false, func(ctx context.Context, start string) (Result, error) {
		return in.find(ctx, start, a, m)
	})
	found.title = planned.title
	return found, err
}

func (in invocation) find(ctx context.Context, start string, a searchArguments, m *matcher) (Result, error) {
	info, err := os.Stat(start)
	if err != nil {
		return Result{}, err
	}
	// A file that is named has had the host's leave. Those in a folder have not.
	files, whole, withheld := []string{start}, true, func(string) bool { return false }
	if info.IsDir() {
		files, whole = listFiles(ctx, in.Root, start, func(file string) bool { return in.globMatches(a.Glob, start, file) })
		withheld = in.withheld
	} else if !info.Mode().IsRegular() {
		return Result{}, fmt.Errorf("%s is not a regular file", start)
	}

	var lines []string
	end := a.Offset + a.Limit
	if m != nil {
		lines = in.grep(ctx, files, m, a, withheld)
	} else {
		for _, file := range files[:min(len(files), end+1)] {
			lines = append(lines, in.display(file))
		}
	}
	switch lines = lines[min(a.Offset, len(lines)):]; {
	case len(lines) > a.Limit:
		lines = append(lines[:a.Limit], fmt.Sprintf("[Only %d are shown. Narrow the search, or go on with offset %d.]", a.Limit, end))
	case !whole:
		lines = append(lines, fmt.Sprintf("[The search stopped at %d files. Narrow the path.]", maxListed))
	case len(lines) == 0:
		lines = []string{fmt.Sprintf("No match in %d files. Ignored, binary and secret files are not searched.", len(files))}
	}
	return Result{Text: strings.TrimPrefix(strings.Join(lines, "\n"), "--\n")}, ctx.Err()
}

// withheld reports whether a search must not quote a file: reading it would need the user's leave.
func (in invocation) withheld(file string) bool {
	return secret.IsFile(in.display(file)) ||
		in.Policy != nil && in.Policy.Decide(permit.Request{Tool: "read", Path: file}, in.Readable).Effect != permit.Allow
}

// globMatches takes a glob with no slash for a file's name, and any other for its path from the
// searched folder or from the project's.
func (b *Box) globMatches(glob, folder, file string) bool {
	if glob == "" {
		return true
	}
	relative := strings.TrimPrefix(filepath.ToSlash(file[len(folder):]), "/")
	if !strings.Contains(glob, "/") {
		return doublestar.MatchUnvalidated(glob, path.Base(relative))
	}
	glob = strings.TrimPrefix(glob, "./")
	return doublestar.MatchUnvalidated(glob, relative) || folder != b.Root && doublestar.MatchUnvalidated(glob, b.display(file))
}

// grep returns the matches in the files' order, and stops soon after the last that is wanted. Files are
// taken in order too, so the first matches are the same whatever the timing.
func (b *Box) grep(ctx context.Context, files []string, m *matcher, a searchArguments, withheld func(file string) bool) []string {
	wanted := a.Offset + a.Limit
	found := make([][]string, len(files))
	var next, count atomic.Int64
	var readers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), 8) {
		readers.Go(func() {
			var buffer bytes.Buffer
			for count.Load() <= int64(wanted) && ctx.Err() == nil {
				i := int(next.Add(1)) - 1
				if i >= len(files) {
					return
				}
				data := readSearchable(files[i], &buffer)
				var numbers []int
				for number, line := range m.lines(data) {
					if len(found[i]) > wanted || found[i] == nil && withheld(files[i]) {
						break
					}
					numbers = append(numbers, number)
					found[i] = append(found[i], fmt.Sprintf("%s:%d: %s", b.display(files[i]), number, b.excerpt(line, m)))
				}
				if numbers != nil && a.Before+a.After > 0 {
					b.addContext(found[i], numbers, data, a)
				}
				count.Add(int64(len(found[i])))
			}
		})
	}
	readers.Wait()
	return slices.Concat(found...)
}

// addContext puts around each of a file's matches the lines near it that no other match shows.
func (b *Box) addContext(matches []string, numbers []int, data []byte, a searchArguments) {
	// A secret of several lines is known only as a whole, and blanking it would shift their numbers.
	text := revise.ToLF(string(data))
	shown := b.Shell.Redact(text)
	if strings.Count(shown, "\n") != strings.Count(text, "\n") {
		return
	}
	lines := strings.Split(strings.TrimSuffix(shown, "\n"), "\n")
	quote := func(first, last int) (quoted []string) {
		for number := first; number <= min(last, len(lines)); number++ {
			line := lines[number-1]
			quoted = append(quoted, fmt.Sprintf("%d- %s", number, strings.ToValidUTF8(line[:min(len(line), maxMatchBytes)], "")))
		}
		return quoted
	}
	done := 0
	for i, number := range numbers {
		last := number + min(a.After, len(lines))
		if i+1 < len(numbers) {
			last = min(last, numbers[i+1]-1)
		}
		matches[i] = strings.Join(slices.Concat(quote(max(number-a.Before, done+1), number-1), matches[i:i+1], quote(number+1, last)), "\n")
		if done == 0 || number-a.Before > done+1 {
			matches[i] = "--\n" + matches[i] // as grep parts lines that do not follow each other
		}
		done = last
	}
}

// readSearchable returns a file's text, valid until the buffer's next use, or nil for one that is
// binary, too large or unreadable.
func readSearchable(path string, buffer *bytes.Buffer) []byte {
	// Without the flag, Go spends four more system calls on setting it and taking it off again.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	buffer.Reset()
	if size, _ := buffer.ReadFrom(io.LimitReader(file, sniffBytes)); size == sniffBytes && !isBinary(buffer.Bytes()) {
		_, _ = buffer.ReadFrom(io.LimitReader(file, maxFileSize))
	}
	switch data := buffer.Bytes(); {
	case isBinary(data) || len(data) > maxFileSize:
		return nil
	case isUTF16(data) || plaintext.IsWindows1252(data):
		return []byte(plaintext.Decode(data))
	default:
		return bytes.TrimPrefix(data, []byte(byteOrderMark))
	}
}

// excerpt returns a line or, of a long one, the part around its first match.
func (b *Box) excerpt(line []byte, m *matcher) string {
	text := b.Shell.Redact(string(line))
	if len(text) > maxMatchBytes {
		start := 0
		if match := m.pattern.FindStringIndex(text); match != nil {
			start = max(match[0]-maxMatchBytes/3, 0)
		}
		text = "…" + text[start:min(start+maxMatchBytes, len(text))] + "…"
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
