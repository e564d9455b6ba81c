package config

import "goalpost/internal/text/lazy"

var variable = lazy.Regexp(`\$\{\w+\}`)

// Expand replaces each ${NAME} in a setting's value. Any other $ stays as it is.
func Expand(value string, lookUp func(name string) string) string {
	return variable().ReplaceAllStringFunc(value, func(match string) string { return lookUp(match[2 : len(match)-1]) })
}
