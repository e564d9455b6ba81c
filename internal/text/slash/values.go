package slash

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
)

// Checked is a flag's value that is validated as it is parsed, so that a bad one is a usage error.
type Checked struct {
	// Kind stands for the value in help.
	Kind  string
	Parse func(string) error
	// Choices lists the values, if they are few.
	Choices []string
}

// Set implements pflag.Value.
func (f *Checked) Set(text string) error { return f.Parse(text) }

// Type implements pflag.Value.
func (f *Checked) Type() string { return f.Kind }

func (*Checked) String() string { return "" }

func choice[T ~string](target *T, choices ...T) pflag.Value {
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	return &Checked{Kind: strings.Join(names, "|"), Choices: names, Parse: func(text string) error {
		if !slices.Contains(names, strings.ToLower(text)) {
			return fmt.Errorf("use one of %s", strings.Join(names, ", "))
		}
		*target = T(strings.ToLower(text))
		return nil
	}}
}

func wholeNumber[T int | int64](target **T) pflag.Value {
	return &Checked{Kind: "N", Parse: func(text string) error {
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil || n < 0 {
			return errors.New("use a whole number, or 0 for no limit")
		}
		*target = new(T(n))
		return nil
	}}
}

// amount is a number. With a unit, it may also be a duration such as 90s.
func amount(target **float64, kind string, unit time.Duration) pflag.Value {
	return &Checked{Kind: kind, Parse: func(text string) error {
		n, err := strconv.ParseFloat(text, 64)
		if duration, notDuration := time.ParseDuration(text); unit > 0 && notDuration == nil {
			n, err = float64(duration)/float64(unit), nil
		}
		switch {
		case err == nil && n >= 0 && !math.IsInf(n, 0):
			*target = &n
			return nil
		case unit > 0:
			return fmt.Errorf("use a number of %s or a duration such as 1m30s, or 0 for no limit", strings.ToLower(kind))
		}
		return errors.New("use a number, or 0 for no limit")
	}}
}

// each is a repeatable flag that takes any text.
type each func(string)

func (add each) Set(text string) error { add(text); return nil }
func (each) Type() string              { return "stringArray" }
func (each) String() string            { return "" }
