package revise

import (
	"slices"
	"strings"
)

// indentation is how a model's indents stand to those of the text.
type indentation []level

type level struct{ quoted, actual string }

// learn returns false if one quoted indent stands for two actual ones, or two for one.
func (in *indentation) learn(quoted, actual string) bool {
	i := slices.IndexFunc(*in, func(l level) bool { return l.quoted == quoted || l.actual == actual })
	if i < 0 {
		*in = append(*in, level{quoted, actual})
	}
	return i < 0 || (*in)[i] == level{quoted, actual}
}

// convert returns the text's indent for one of the model's, and false if that cannot be told.
func (in indentation) convert(indent string) (string, bool) {
	var quoted, actual string
	for _, l := range in {
		if l.quoted == indent {
			return l.actual, true
		}
		quoted, actual = quoted+l.quoted, actual+l.actual
	}
	tabs := func(space string) bool { return strings.Contains(space, "\t") }
	if quoted == actual || tabs(indent) && tabs(actual) && !tabs(quoted) {
		return indent, true // it is in the text's style already
	}
	// So many characters of the text's stand for so many of the model's.
	base, many, per := in[0], 1, 1
	if len(in) > 1 {
		many, per = len(in[1].actual)-len(base.actual), len(in[1].quoted)-len(base.quoted)
	} else if tabs(quoted) != tabs(actual) && actual != "" {
		many, per = len(actual), len(quoted)
	}
	deeper := (len(indent) - len(base.quoted)) * many
	if many*per <= 0 || deeper%per != 0 || len(base.actual)+deeper/per < 0 {
		return "", false
	}
	unit := " "
	if tabs(actual) || actual == "" && tabs(indent) {
		unit = "\t"
	}
	return strings.Repeat(unit, len(base.actual)+deeper/per), true
}
