package verify

import (
	"slices"
	"strings"

	"goalpost/internal/proof/verify/testside"
	"goalpost/internal/text/lazy"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

var (
	// labelled matches the messages that say which value was expected.
	labelled = lazy.Regexp(`(?im)\b(?:expected|want(?:ed)?)(?: \w+)?\s*:\s*<?(?P<was>.+?)>?[,;]?\s+(?:but was|got|actual|received|` +
		`found)(?: \w+)?\s*:\s*<?(?P<now>.+?)>?$|` +
		`\b(?:got|actual|have)\s*:\s*(?P<now>.+?)[,;]?\s+(?:expected|want)\s*:\s*(?P<was>.+)|` +
		`(?-i:\bexpected) (?P<now>.+?) to (?:be|equal|deeply equal|strictly equal) (?P<was>.+?)(?: //.*)?$|` +
		`\b(?:expected|want(?:ed)?):? (?P<was>.+?)[,;]? (?:but )?(?:got|was|found|received):? (?P<now>.+)|` +
		`(?:\bgot:?| =) (?P<now>.+?)[,;]? (?:but )?(?:want(?:ed)?|expected):? (?P<was>.+)`)
	// symmetric matches those that only say that two values differ.
	symmetric = lazy.Regexp(`(?m)left: (.+)\s+right: (.+)|assert (.+?) (?:==|is) (.+)|^(?:\w+Error: )?(.+?) !==? (.+)`)
	diffLine  = lazy.Regexp(`(?m)^(?:E )?\s*([-+]) +(\S.*)`)
	legend    = lazy.Match(`^(?i:expected|received|actual|snapshot)\b`)
)

// difference says how the behaviour that an old test sees has changed: as "was 5, is now 7" if its
// message allows, and else by the message and the edit to the test.
func (f finding) difference(file *testside.File) string {
	var removed, added, had, has string
	if file != nil {
		out, in := file.Lines()
		removed, added = strings.Join(out, ""), strings.Join(in, "")
		had, has = file.EditAfter(f.wordIn(file))
	}
	text := "fails on the new code"
	was, now := values(f.message, removed, added)
	if f.test.Name == "" && f.test.Suite != "" {
		text, was = "no longer builds or loads in its old form", ""
	}
	switch {
	case was != "" && was != now:
		was, now = aroundDifference(was, now)
		text = "was " + was + ", is now " + now
	case f.message != "":
		text += " (" + plaintext.Line(f.message, 150) + ")"
		fallthrough
	default:
		if had, has = aroundDifference(had, has); had != "" && has != "" && f.kind != protocol.TestLost {
			text += "; it had " + quote(had) + " and now has " + quote(has)
		}
	}
	switch f.kind {
	case protocol.TestLost:
		return text + ", and the test is gone"
	case protocol.TestHollowed:
		return text + ", and the edited test accepts both"
	}
	return text
}

// values returns what a failed test expected and what it got. Where its message does not say which
// is which, the lines that were removed from the test and added to it do.
func values(message, removed, added string) (was, now string) {
	if match := labelled().FindStringSubmatch(message); match != nil {
		for i, name := range labelled().SubexpNames() {
			switch name {
			case "was":
				was += match[i]
			case "now":
				now += match[i]
			}
		}
		if !legend(was) && !strings.HasPrefix(now, "+") {
			return was, now
		}
	}
	signed := map[string]string{}
	for _, match := range diffLine().FindAllStringSubmatch(message, -1) {
		if !legend(match[2]) && signed[match[1]] == "" {
			signed[match[1]] = strings.TrimSuffix(match[2], ",")
		}
	}
	was, now = signed["-"], signed["+"]
	if match := symmetric().FindStringSubmatch(message); match != nil && (was == "" || now == "" || !strings.Contains(match[0], "...")) {
		pair := slices.DeleteFunc(match[1:], func(group string) bool { return group == "" })
		was, now = pair[1], pair[0]
	}
	in := func(lines, value string) bool { return strings.Contains(lines, strings.Trim(value, `"'`)) }
	switch {
	case was == "" || now == "":
		return "", ""
	case in(removed, now) && !in(removed, was), in(added, was) && !in(removed, was) && !in(added, now):
		return now, was
	}
	return was, now
}

// aroundDifference shortens two values to a line each, starting near the place where they first differ.
func aroundDifference(a, b string) (string, string) {
	const width, lead = 90, 20
	x, y, same := []rune(a), []rune(b), 0
	for same < min(len(x), len(y)) && x[same] == y[same] {
		same++
	}
	if same > width-2*lead && max(len(x), len(y)) > width {
		a, b = "…"+string(x[same-lead:]), "…"+string(y[same-lead:])
	}
	return plaintext.Line(a, width), plaintext.Line(b, width)
}
