// Package lazy compiles regular expressions when they are first used, so that start-up does not pay
// for the many that a run never needs.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp returns a function that gives the compiled expression.
func Regexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// Match returns a function that reports whether a text matches the expression.
func Match(expression string) func(string) bool {
	compiled := Regexp(expression)
	return func(text string) bool { return compiled().MatchString(text) }
}
