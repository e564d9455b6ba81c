package permit

import (
	"slices"
	"strings"

	"goalpost/internal/config/platform"
)

// unknown precedes each part of a word whose value is not known before the script runs. The part
// follows as it was written. No script contains this byte.
const unknown = "\x00"

func isUnknown(word string) bool { return strings.Contains(word, unknown) }

func written(word string) string { return strings.ReplaceAll(word, unknown, "") }

type stepKind int

const (
	// command is a program and its arguments.
	command stepKind = iota
	// wrapper is a command that does nothing but run others, which follow as steps of their own.
	wrapper
	// redirection is "<" or ">", and a file.
	redirection
	// sideEffect is shell syntax that can change what later commands do, such as setting PATH.
	sideEffect
)

// step is one thing that a script does.
type step struct {
	kind  stepKind
	words []string
	// dir is the working folder, or "" if it is not known.
	dir string
	// assumed says that the words rest on a guess, such as that a variable has its latest value.
	assumed bool
	// launched says that another command answers for this one having effects, as npx does for jest.
	launched bool
	// launches says that this is such a command, and that the one which it runs follows.
	launches bool
	// opaque says why the step may run commands that cannot be seen.
	opaque string
}

func (s step) line() string { return written(strings.Join(s.words, " ")) }

// program is the first word without its folder, .exe, .cmd or @version.
func (s step) program() string { return programName(s.words[0]) }

func programName(word string) string {
	name := strings.ToLower(platform.ProgramName(word))
	if at := strings.IndexByte(name, '@'); at > 0 && !isUnknown(name) {
		return name[:at]
	}
	return name
}

// forms are the ways of writing the step that deny and ask rules are tried on: as written, by the program's bare
// name, and without options before a subcommand.
func (s step) forms() []string {
	forms := []string{s.line()}
	for _, args := range append(subcommands(s.program(), s.words[1:]), s.words[1:]) {
		forms = append(forms, written(strings.Join(append([]string{s.program()}, args...), " ")))
	}
	return forms
}

// scriptFile returns the file that a command runs, which is its program unless that is a shell.
func (s step) scriptFile() string {
	if s.kind != command {
		return ""
	}
	if name := s.program(); isShell(name) || name == "source" || name == "." {
		if files := operandsOf(s.words[1:], "-o -O -eo -euo"); len(files) > 0 && !hasOption(s.words[1:], "-n") {
			return files[0]
		}
	}
	return s.words[0]
}

// maxReadings bounds the ways in which one command line is read.
const maxReadings = 16

// subcommands returns each tail of args that may start with the subcommand. There can be several,
// since a word after an option may be either that option's value or the subcommand.
func subcommands(program string, args []string) [][]string {
	if program == "git" {
		if _, rest := splitGit(args); len(rest) > 0 {
			return [][]string{rest}
		}
		return nil
	}
	var tails [][]string
	for i := 0; i < len(args) && len(tails) < maxReadings; i++ {
		if isOption(args[i]) || strings.HasPrefix(args[i], "+") { // cargo +nightly
			continue
		}
		tails = append(tails, args[i:])
		if i == 0 || !isOption(args[i-1]) || strings.Contains(args[i-1], "=") {
			break
		}
	}
	return tails
}

// oneOf reports whether word is in a list of words separated by spaces.
func oneOf(word, list string) bool {
	for other := range strings.FieldsSeq(list) {
		if other == word {
			return true
		}
	}
	return false
}

func isOption(arg string) bool { return len(arg) > 1 && arg[0] == '-' }

// hasOption looks for any of a list of options. A short one is also found in a cluster such as
// -rf, and a long one with a value or abbreviated.
func hasOption(args []string, options string) bool {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	for _, arg := range args {
		if !isOption(arg) {
			continue
		}
		name, _, _ := strings.Cut(arg, "=")
		for option := range strings.FieldsSeq(options) {
			long := arg[1] == '-' && len(name) > 2 && strings.HasPrefix(option, name)
			short := arg[1] != '-' && len(option) == 2 && strings.Contains(name, option[1:])
			if long || short || name == option {
				return true
			}
		}
	}
	return false
}

// operandsOf returns args without options. Valued lists the options that take the next word.
func operandsOf(args []string, valued string) (operands []string) {
	for len(args) > 0 {
		switch arg := args[0]; {
		case arg == "--":
			return append(operands, args[1:]...)
		case !isOption(arg):
			operands = append(operands, arg)
		case len(args) > 1 && oneOf(arg, valued):
			args = args[1:]
		}
		args = args[1:]
	}
	return operands
}

// afterOptions returns args from the first operand on.
func afterOptions(args []string, valued string) []string {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		option := args[0]
		if args = args[1:]; option == "--" {
			break
		}
		// In a cluster such as -rn, the last letter decides.
		if len(args) > 0 && (oneOf(option, valued) || len(option) == 3 && oneOf("-"+option[2:], valued) && !oneOf(option[:2], valued)) {
			args = args[1:]
		}
	}
	return args
}

// valuesOf returns what is given to any of a list of options, in the same word or the next.
func valuesOf(args []string, options string) (values []string) {
	for i, arg := range args {
		name, value, joined := strings.Cut(arg, "=")
		switch {
		case oneOf(arg, options) && i+1 < len(args):
			values = append(values, args[i+1])
		case joined && oneOf(name, options):
			values = append(values, value)
		case len(arg) > 2 && oneOf(arg[:2], options):
			values = append(values, arg[2:])
		}
	}
	return values
}
