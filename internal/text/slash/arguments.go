package slash

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/pflag"

	"goalpost/protocol"
)

// arguments is what follows a command: prose, with flags before or after it. No shell has been
// through it, so the prose keeps its quotes, apostrophes and white space.
type arguments struct {
	flags   *pflag.FlagSet
	options protocol.Options
	prose   string
	// literal says that the prose came after --.
	literal bool
}

func newArguments() *arguments {
	a := &arguments{flags: pflag.NewFlagSet("", pflag.ContinueOnError)}
	WorkerFlags(a.flags, &a.options)
	return a
}

// read sets the flags that text gives, and keeps the rest as prose.
func (a *arguments) read(text string) error {
	settings, rest := a.cutFlags(text)
	if word, literal := cutWord(rest); word == "--" {
		a.prose, a.literal = literal, true
	} else {
		last, err := a.cutLastFlags(rest)
		if err != nil {
			return err
		}
		settings = append(settings, last...)
	}
	for _, s := range settings {
		if err := a.flags.Set(s.flag.Name, s.value); err != nil {
			return protocol.Invalid("%v. %s", err, literalHint)
		}
	}
	if a.options.Permissions != "" {
		return protocol.Invalid("--permissions holds for a whole process: give it to goalpost itself, or set [permissions] mode")
	}
	if err := ConflictingFlags(a.flags); err != nil {
		return protocol.Invalid("%v", err)
	}
	return nil
}

const literalHint = "If these are words of the objective, put them in `backticks`, or put -- before it"

// cutLastFlags keeps text as the prose, up to where it is nothing but flags.
func (a *arguments) cutLastFlags(text string) ([]setting, error) {
	inCode := false
	for rest := text; rest != ""; {
		word, next := cutWord(rest)
		if !inCode {
			settings, after := a.cutFlags(rest)
			if after == "" {
				a.prose = strings.TrimSpace(strings.TrimSuffix(text, rest))
				return settings, nil
			}
			for _, s := range settings {
				if s.plainlyMeant() {
					return nil, protocol.Invalid("flags go before or after the objective, and --%s is followed by %q. %s",
						s.flag.Name, firstWord(after), literalHint)
				}
			}
		}
		if strings.Count(word, "`")%2 == 1 {
			inCode = !inCode && strings.Contains(next, "`")
		}
		rest = next
	}
	a.prose = text
	return nil, nil
}

// setting is one flag as it was typed.
type setting struct {
	flag   *pflag.Flag
	value  string
	quoted bool
}

// plainlyMeant tells "--max-iterations 3" from a mention such as "the --check flag".
func (s setting) plainlyMeant() bool {
	checked, is := s.flag.Value.(*Checked)
	return s.quoted || is && checked.Set(s.value) == nil
}

// cutFlags returns the known flags with which text begins, and what follows them.
func (a *arguments) cutFlags(text string) (settings []setting, rest string) {
	for {
		word, after := cutWord(text)
		name, dashed := strings.CutPrefix(word, "--")
		name, _, joined := strings.Cut(name, "=")
		s := setting{flag: a.flags.Lookup(name)}
		switch {
		case !dashed || s.flag == nil:
			return settings, text
		case joined:
			s.value, s.quoted, after = cutValue(text[len("--"+name+"="):])
		case s.flag.NoOptDefVal != "":
			s.value = s.flag.NoOptDefVal
		case after == "":
			return settings, text
		default:
			s.value, s.quoted, after = cutValue(after)
		}
		settings, text = append(settings, s), after
	}
}

// cutValue returns the first word, or the text in quotes that stands in its place. Keyboards may
// curl the quotes. Only a closing quote that ends a word counts, and \" does not.
func cutValue(text string) (value string, quoted bool, rest string) {
	opening, size := utf8.DecodeRuneInString(text)
	if closing := map[rune]string{'"': `"`, '\'': "'", '“': "”", '‘': "’"}[opening]; closing != "" {
		for end := size; end < len(text); end++ {
			after, closes := strings.CutPrefix(text[end:], closing)
			next, _ := utf8.DecodeRuneInString(after)
			if !closes || after != "" && !unicode.IsSpace(next) || opening == '"' && text[end-1] == '\\' {
				continue
			}
			if value = text[size:end]; opening == '"' {
				value = strings.ReplaceAll(value, `\"`, `"`)
			}
			return value, true, strings.TrimSpace(after)
		}
	}
	value, rest = cutWord(text)
	return value, false, rest
}

func firstWord(text string) string {
	word, _ := cutWord(text)
	return word
}
