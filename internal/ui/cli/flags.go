package cli

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"goalpost/internal/config"
	"goalpost/protocol"
)

// checked is a flag that is validated as it is parsed, so that a bad value is a usage error.
type checked struct {
	kind string
	set  func(string) error
}

func (f checked) Set(text string) error { return f.set(text) }
func (f checked) Type() string          { return f.kind }
func (checked) String() string          { return "" }

func choiceFlag[T ~string](command *cobra.Command, target *T, name, usage string, choices ...string) {
	command.Flags().Var(checked{strings.Join(choices, "|"), func(text string) error {
		if !slices.Contains(choices, strings.ToLower(text)) {
			return fmt.Errorf("use one of %s", strings.Join(choices, ", "))
		}
		*target = T(strings.ToLower(text))
		return nil
	}}, name, usage)
	// This fails only for an unknown flag or a second registration.
	_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
}

func wholeNumber[T int | int64](target **T) checked {
	return checked{"N", func(text string) error {
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil || n < 0 {
			return errors.New("use a whole number, or 0 for no limit")
		}
		*target = new(T(n))
		return nil
	}}
}

// amount is a flag for a number. With a unit, it also takes a duration such as 90s.
func amount(target **float64, kind string, unit time.Duration) checked {
	return checked{kind, func(text string) error {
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

// limitFlags adds the flags that starting and resuming a goal share.
func limitFlags(command *cobra.Command, limits *protocol.LimitChanges, allowTestChanges *[]string) {
	flags := command.Flags()
	flags.Var(wholeNumber(&limits.MaxIterations), "max-iterations", "pause after this many iterations")
	flags.Var(wholeNumber(&limits.MaxStaleIterations), "max-stale-iterations", "pause after this many in a row with no progress")
	flags.Var(amount(&limits.MaxMinutes, "MINUTES", time.Minute), "max-minutes", "pause after this much working time")
	flags.Var(amount(&limits.MaxCostUSD, "USD", 0), "max-cost-usd", "pause at this cost")
	flags.Var(wholeNumber(&limits.MaxTokens), "max-tokens", "pause at this many tokens")
	flags.Var(amount(&limits.CheckTimeoutSeconds, "SECONDS", time.Second), "check-timeout",
		"limit for one run of one check; also takes a duration, such as 10m")
	flags.StringArrayVar(allowTestChanges, "allow-test-changes", nil,
		"let the work weaken or remove the existing tests that match `GLOB` (repeatable)")
}

func (a *app) workerFlags(command *cobra.Command) {
	command.Flags().StringVar(&a.options.Model, "model", "", "the worker's model, as `PROVIDER/NAME`")
	choiceFlag(command, &a.options.Effort, "effort", "how hard the model reasons (default high, where the model takes it)", config.Efforts...)
	command.Flags().StringVar(&a.options.Agent, "agent", "", "let the external agent `NAME` do the work")
	choiceFlag(command, &a.options.Permissions, "permissions", "how much runs without asking",
		string(config.ModeAuto), string(config.ModeAsk), string(config.ModeFull))
}

func (a *app) sessionFlag(command *cobra.Command) {
	command.Flags().Var(checked{"ID", func(id string) error {
		if a.session = id; id == "" {
			return errEmptyID
		}
		return nil
	}}, "session", "use the session with this ID")
}

// withJSON adds --json to a command that prints a result with show.
func (a *app) withJSON(command *cobra.Command) *cobra.Command {
	command.Flags().BoolVar(&a.json, "json", false, "print JSON")
	return command
}

func attachFlag(command *cobra.Command, paths *[]string) {
	command.Flags().StringArrayVar(paths, "attach", nil, "attach an image or a text `FILE` (repeatable)")
}

// conflictingFlags refuses a pair of flags of which one would be ignored.
func conflictingFlags(command *cobra.Command) error {
	for _, pair := range [][2]string{{"model", "agent"}, {"effort", "agent"}, {"new", "session"}} {
		if flags := command.Flags(); flags.Changed(pair[0]) && flags.Changed(pair[1]) {
			return fmt.Errorf("give either --%s or --%s, not both", pair[0], pair[1])
		}
	}
	return nil
}
