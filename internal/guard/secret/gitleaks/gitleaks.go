// Package gitleaks finds the tokens of known services by the rules of Gitleaks, whose licence is
// beside this file. The rules are copied as data, since its Go packages cost start-up time. To take
// a newer list, change the version below and run go generate.
package gitleaks

//go:generate go run generate.go v8.30.1

import (
	_ "embed"
	"iter"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"goalpost/internal/text/lazy"
)

//go:embed rules.tsv
var table string

type rule struct {
	// keywords are in lower case. The pattern is compiled only once a text has one of them.
	keywords   []string
	minEntropy float64
	pattern    func() *regexp.Regexp
	// exceptions match what is no secret after all.
	exceptions []func() *regexp.Regexp
}

var rules = sync.OnceValue(func() (all []rule) {
	for line := range strings.Lines(table) {
		if line[0] == '#' {
			continue
		}
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		next := rule{keywords: strings.Fields(fields[1]), pattern: lazy.Regexp(fields[3])}
		next.minEntropy, _ = strconv.ParseFloat(fields[2], 64) // The table is tested.
		for _, exception := range fields[4:] {
			next.exceptions = append(next.exceptions, lazy.Regexp(exception))
		}
		all = append(all, next)
	}
	return all
})

// Find yields the start and the end of each token in a short text.
func Find(text string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		lower := strings.ToLower(text)
		for _, r := range rules() {
			if !slices.ContainsFunc(r.keywords, func(keyword string) bool { return strings.Contains(lower, keyword) }) {
				continue
			}
			for _, match := range r.pattern().FindAllStringSubmatchIndex(text, -1) {
				if len(match) > 2 && match[3]-match[2] >= 8 { // a shorter group is only a part of the token
					match = match[2:]
				}
				if r.accepts(text[match[0]:match[1]]) && !yield(match[0], match[1]) {
					return
				}
			}
		}
	}
}

func (r rule) accepts(token string) bool {
	return entropy(token) > r.minEntropy &&
		!slices.ContainsFunc(r.exceptions, func(exception func() *regexp.Regexp) bool { return exception().MatchString(token) })
}

// entropy is Shannon's, in bits for a byte.
func entropy(text string) (bits float64) {
	var counts [256]int
	for i := range len(text) {
		counts[text[i]]++
	}
	for _, count := range counts {
		if share := float64(count) / float64(len(text)); count > 0 {
			bits -= share * math.Log2(share)
		}
	}
	return bits
}
