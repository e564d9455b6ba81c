package ignore

import "strings"

// An outcome says how an attempt to match ended. The two kinds of giving up tell enclosing stars
// that trying further is useless, which keeps matching polynomial.
type outcome int

const (
	matched outcome = iota
	mismatch
	needsDeepStar // a single star would have to cross a slash
	hopeless
)

// glob matches text against pattern[p:] as gitignore(5) describes, byte by byte.
func glob(pattern string, p int, text string) outcome {
	for ; p < len(pattern); p, text = p+1, text[1:] {
		c := pattern[p]
		switch {
		case c == '*':
			return globStar(pattern, p, text)
		case text == "":
			return hopeless
		case c == '?':
			if text[0] == '/' {
				return mismatch
			}
		case c == '[':
			member, length := inClass(pattern[p+1:], text[0])
			if length == 0 {
				return hopeless
			}
			if !member || text[0] == '/' {
				return mismatch
			}
			p += length
		case c == '\\':
			if p++; p == len(pattern) || pattern[p] != text[0] {
				return mismatch
			}
		case c != text[0]:
			return mismatch
		}
	}
	if text != "" {
		return mismatch
	}
	return matched
}

func globStar(pattern string, p int, text string) outcome {
	rest := strings.TrimLeft(pattern[p:], "*")
	next := len(pattern) - len(rest)
	// Two stars cross slashes only where they are a whole path element.
	deep := next-p > 1 && (p == 0 || pattern[p-1] == '/') && (rest == "" || rest[0] == '/')
	if deep && rest == "" {
		return matched
	}
	if deep {
		next++ // "**/" is any number of folders, none included
	}
	for i := 0; i <= len(text); i++ {
		if deep && i > 0 && text[i-1] != '/' {
			continue
		}
		result := glob(pattern, next, text[i:])
		if result == matched || result == hopeless || result == needsDeepStar && !deep {
			return result
		}
		if !deep && i < len(text) && text[i] == '/' {
			return needsDeepStar
		}
	}
	return hopeless
}

// inClass reports whether c is in the bracket expression whose opening bracket precedes class, and
// the length up to and including its closing bracket: 0 if it is malformed.
func inClass(class string, c byte) (member bool, length int) {
	i, negated := 0, strings.HasPrefix(class, "!") || strings.HasPrefix(class, "^")
	if negated {
		i++
	}
	low := -1 // the byte before, if it can start a range
	for first := i; i < len(class); i++ {
		if class[i] == ']' && i > first {
			return member != negated, i + 1
		}
		if end := strings.IndexByte(class[i:], ']'); strings.HasPrefix(class[i:], "[:") && end > 2 && class[i+end-1] == ':' {
			ranges := namedClass(class[i+2 : i+end-1])
			if ranges == "" {
				break
			}
			for ; ranges != ""; ranges = ranges[2:] {
				member = member || ranges[0] <= c && c <= ranges[1]
			}
			i, low = i+end, -1
			continue
		}
		isRange := class[i] == '-' && low >= 0 && i+1 < len(class) && class[i+1] != ']'
		if isRange {
			i++
		}
		if class[i] == '\\' {
			if i++; i == len(class) {
				break
			}
		}
		if isRange {
			member, low = member || low <= int(c) && c <= class[i], -1
		} else {
			member, low = member || c == class[i], int(class[i])
		}
	}
	return false, 0
}

// namedClass returns the first and last byte of each range in a POSIX class.
func namedClass(name string) string {
	return map[string]string{
		"alnum": "09AZaz", "alpha": "AZaz", "blank": "  \t\t", "cntrl": "\x00\x1f\x7f\x7f",
		"digit": "09", "graph": "!~", "lower": "az", "print": " ~",
		"punct": "!/:@[`{~", "space": "  \t\n\r\r", "upper": "AZ", "xdigit": "09AFaf",
	}[name]
}
