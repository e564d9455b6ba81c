package secret

import (
	"slices"
	"strings"

	"goalpost/internal/guard/secret/gitleaks"
	"goalpost/internal/text/lazy"
)

// shapesIn returns the places of what is a secret by its looks alone.
func shapesIn(text string) []span {
	if len(text) < 12 {
		return nil
	}
	return slices.Concat(passwordsInURLs(text), assignedSecrets(text), privateKeys(text), tokens(text))
}

// passwordsInURLs finds SCHEME://USER:PASSWORD@, SCHEME://TOKEN@ and the USER:PASSWORD@tcp( of Go's MySQL driver.
func passwordsInURLs(text string) (spans []span) {
	for at := 0; ; at++ {
		next := strings.IndexByte(text[at:], '@')
		if next < 0 {
			return spans
		}
		at += next
		from := max(at-maxValueBytes/4, 0)
		start := from + strings.LastIndexAny(text[from:at], "/ \t\n\"'`<>") + 1
		if !strings.HasSuffix(text[:start], "://") && !strings.HasPrefix(text[at:], "@tcp(") {
			continue
		}
		user, password, both := strings.Cut(text[start:at], ":")
		if strings.ContainsAny(user, `[(\`) { // a regular expression or an IPv6 address
			continue
		}
		if isGenerated(user) && !isReference(user) && isPlaceholder(password) {
			spans = append(spans, span{start, start + len(user)})
		} else if both && password != user && !isPlaceholder(password) {
			spans = append(spans, span{at - len(password), at})
		}
	}
}

// assignedSecrets finds a value that is given to a name such as API_TOKEN. In code it must look
// generated, since there it is mostly another name or a test's example.
func assignedSecrets(text string) (spans []span) {
	done := 0
	for a := range assignmentsIn(text) {
		if a.start < done || !mayBeCertain(a.name) || secrecyOf(a.name) != certain {
			continue
		}
		at := a.word(text)
		value := text[at.start:at.end]
		generated := isGenerated(value) && !isCamelCase(value) && (a.quote != 0 || hasByte(value, isDigit))
		chosen := a.literal && len(value) >= 8 && hasByte(value, isDigit) && hasByte(value, isLetter) && !isSelector(value)
		isCode := strings.ContainsAny(value, "([{") && (a.quote == 0 || !generated)
		if (generated || chosen) && !isCode && !isPlaceholder(value) && !isPlace(value) && !isCursor(a.name) {
			spans, done = append(spans, at), at.end
		} else if len(value) >= maxValueBytes/2 {
			done = at.end // or a line of nothing but assignments would take quadratic time
		}
	}
	return spans
}

// mayBeCertain is a quick test that most names fail.
func mayBeCertain(name string) bool {
	for i := 0; i+2 <= len(name); i++ {
		switch string([]byte{name[i] | 0x20, name[i+1] | 0x20}) {
		case "pa", "pw", "cr", "ke", "ki", "iz":
			return true
		}
	}
	return false
}

// isSelector reports whether a value reads like settings.token2.
func isSelector(value string) bool {
	return strings.Contains(value, ".") && !hasByte(value, func(c byte) bool { return !isAlnum(c) && c != '_' && c != '.' })
}

// isCamelCase reports whether a value is mostly capitalised words, as NewOAuth2TokenSource is.
func isCamelCase(value string) bool {
	inWords := 0
	for word := range strings.FieldsFuncSeq(value, func(c rune) bool { return c < 'a' || c > 'z' }) {
		if len(word) >= 3 && strings.ContainsAny(word, "aeiou") {
			inWords += len(word) + 1
		}
	}
	return hasByte(value, isUpper) && !strings.Contains(value, "-") && inWords > len(value)/2
}

// isCursor reports whether a name is that of a token which a model needs in order to page through results.
var isCursor = lazy.Match(`(?i)(next|page|continuation|pagination|cursor|sync)[_-]?token$`)

// keyLine matches a full line of a key in PEM, and the shorter one that may end it.
var keyLine = lazy.Regexp(`([A-Za-z0-9+/]{40,}={0,2})(?:(?:\s|\\[rn])+([A-Za-z0-9+/]{1,39}={0,2})(?:\s|\\[rn])*$)?`)

// privateKeys finds the body of a key in PEM. Code that only names the header stays.
func privateKeys(text string) (spans []span) {
	const header, maxKeyBytes = "PRIVATE KEY", 16 << 10
	for at := 0; ; {
		next := strings.Index(text[at:], header)
		if next < 0 {
			return spans
		}
		at += next + len(header)
		if !strings.Contains(text[max(at-40, 0):at], "-----BEGIN") {
			continue
		}
		body, _, _ := strings.Cut(text[at:min(at+maxKeyBytes, len(text))], "-----END")
		for _, match := range keyLine().FindAllStringSubmatchIndex(body, -1) {
			if start := at + match[2]; text[start-1] == '\\' { // the n of \n
				match[2]++
			}
			if spans = append(spans, span{at + match[2], at + match[3]}); match[4] >= 0 {
				spans = append(spans, span{at + match[4], at + match[5]})
			}
		}
		at += len(body)
	}
}

// tokens finds the tokens of known services. Their rules are tried only around a long word with
// digits or capitals in it, so that most text costs none of them.
func tokens(text string) (spans []span) {
	const shortest, lead = 16, 80
	for at := 0; at < len(text); at++ {
		start, odd := at, 0
		for ; at < len(text) && isWordByte(text[at]); at++ {
			if isDigit(text[at]) || isUpper(text[at]) {
				odd++
			}
		}
		if word := text[start:at]; len(word) < shortest || odd < 4 || turns(word) == 0 && strings.Contains(word, "_") {
			continue
		}
		for at < len(text) && (isWordByte(text[at]) || strings.IndexByte(".+/=~:", text[at]) >= 0) {
			at++
		}
		from := max(start-lead, 0)
		from += strings.LastIndexByte(text[from:start], '\n') + 1
		for begin, end := range gitleaks.Find(text[from:min(at+1, len(text))]) {
			if token := text[from+begin : from+end]; !isPlaceholder(token) && (!isSelector(token) || !isCamelCase(token)) {
				spans = append(spans, span{from + begin, from + end})
			}
		}
	}
	return spans
}
