package suite

import (
	"path"
	"slices"
	"strings"

	"goalpost/internal/config/platform"
	"goalpost/internal/text/lazy"
)

var (
	// launcher matches the words that give the program after them its environment.
	launcher = lazy.Match(`^(?:\S*/)?(?:(?:uv|poetry|pdm|pipenv|hatch|rye|pixi|conda|mamba|micromamba|devbox|rustup)(?: \S+)*? run|` +
		`(?:bundle|mise|asdf|direnv|pyenv|rbenv|fnm) exec|nix (?:develop|shell)|docker(?:-compose| compose)?(?: \S+)*? (?:exec|run)|` +
		`env|xvfb-run|dotenv)(?: |$)`)
	// takesName matches a launcher's options whose value may be spelled like a program.
	takesName = lazy.Match(`^(?:--(?:with|python|group|extra|name|package|env)|-[npe])$`)
	// narrowing matches a variable that may choose tests, or rewrite what they expect.
	narrowing = lazy.Match(`^\w*(?:TESTS?|SPEC|OPTS|FLAGS|FILTER|GREP|UPDATE\w*)=`)
)

// A launch is how a check starts a program.
type launch struct {
	// start is the step up to and with the program, and args is the rest.
	start step
	args  []string
}

// launches returns how the checks that run in dir start the programs whose names match.
func (t *tree) launches(dir string, match func(program string) bool) (found []launch) {
	for _, s := range t.checked {
		for i, word := range s.words {
			started := i == 0 || launcher(strings.Join(s.words[:i], " ")) && !takesName(s.words[i-1])
			if s.dir != dir || !started || !match(platform.ProgramName(unquote(word))) {
				continue
			}
			env := slices.DeleteFunc(slices.Clone(s.env), narrowing)
			found = append(found, launch{step{dir: dir, env: env, words: s.words[:i+1]}, s.words[i+1:]})
			break
		}
	}
	return found
}

// from returns the start as it is spelled in another folder.
func (l launch) from(dir string) string {
	s := l.start
	if program := s.words[0]; dir != s.dir && strings.Contains(program, "/") && isRelative(program) {
		s.words = append([]string{quote(relative(dir, path.Join(s.dir, unquote(program))))}, s.words[1:]...)
	}
	return s.String()
}

// launch returns the nearest check's way of starting a program for the project in dir, or else usual.
func (t *tree) launch(dir, program, usual string) string {
	for _, around := range upwards(dir) {
		if found := t.launches(around, func(name string) bool { return name == program }); found != nil {
			return found[0].from(dir)
		}
	}
	return usual
}

// checkedWith returns the words of the first step of a check that has this one, or nil.
func (t *tree) checkedWith(word string) []string {
	for _, s := range t.checked {
		if slices.Contains(s.words, word) {
			return s.words
		}
	}
	return nil
}
