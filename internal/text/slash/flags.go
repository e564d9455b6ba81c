package slash

import (
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"goalpost/internal/config"
	"goalpost/protocol"
)

// The flags here are those of both the command line and the slash commands.

// StartFlags adds the flags of a new goal, but for those of WorkerFlags.
func StartFlags(flags *pflag.FlagSet, params *protocol.StartParams) {
	// Each measure gets the target in the same position. The server refuses one that lacks its other half.
	var measures, targets int
	next := func(count *int) *protocol.Measure {
		if *count++; *count > len(params.Measures) {
			params.Measures = append(params.Measures, protocol.Measure{})
		}
		return &params.Measures[*count-1]
	}
	flags.StringArrayVar(&params.Checks, "check", nil, "a shell `COMMAND` that must exit 0; skips drafting and approval (repeatable)")
	flags.Var(each(func(command string) { next(&measures).Measure = command }), "measure",
		"like --check, for a `COMMAND` whose last line holds a number (repeatable)")
	flags.Var(each(func(comparison string) { next(&targets).Target = comparison }), "target",
		"the `COMPARISON` that the measure must meet: '>= 95', or '<= 50%' of the baseline")
	flags.BoolVar(&params.Draft, "draft", false, "keep the checks, and have the agent propose criteria for what they leave out")
	flags.Var(choice(&params.Verify, protocol.VerifyCriteria, protocol.VerifyJudge, protocol.VerifyReport), "verify",
		"the strongest stage of proof")
	AttachFlag(flags, &params.Attachments)
	flags.BoolVar(&params.Background, "bg", false, "work in the background, in a git worktree, and print the run's id")
	flags.BoolVar(&params.Approve, "approve", false, "with --bg, lock the agent's criteria if they can run, and ask nothing")
	flags.StringVar(&params.After, "after", "", "work in the background from the result of run `ID`, once that is complete")
	limitFlags(flags, &params.Limits, &params.AllowTestChanges)
}

// ResumeFlags adds the flags of a goal that goes on, but for those of WorkerFlags.
func ResumeFlags(flags *pflag.FlagSet, params *protocol.ResumeParams) {
	limitFlags(flags, &params.Limits, &params.AllowTestChanges)
}

func limitFlags(flags *pflag.FlagSet, limits *protocol.LimitChanges, allowTestChanges *[]string) {
	flags.Var(wholeNumber(&limits.MaxIterations), "max-iterations", "pause after this many iterations")
	flags.Var(wholeNumber(&limits.MaxStaleIterations), "max-stale-iterations", "pause after this many in a row with no progress")
	flags.Var(amount(&limits.MaxMinutes, "MINUTES", time.Minute), "max-minutes", "pause after this much working time")
	flags.Var(amount(&limits.MaxCostUSD, "USD", 0), "max-cost-usd", "pause at this cost")
	flags.Var(wholeNumber(&limits.MaxTokens), "max-tokens", "pause at this many tokens")
	CheckTimeoutFlag(flags, &limits.CheckTimeoutSeconds)
	flags.StringArrayVar(allowTestChanges, "allow-test-changes", nil,
		"let the work weaken or remove the existing tests that match `GLOB` (repeatable)")
}

// CheckTimeoutFlag adds --check-timeout.
func CheckTimeoutFlag(flags *pflag.FlagSet, seconds **float64) {
	flags.Var(amount(seconds, "SECONDS", time.Second), "check-timeout", "limit for one run of one check; also takes a duration, such as 10m")
}

// AttachFlag adds --attach.
func AttachFlag(flags *pflag.FlagSet, uploads *[]protocol.Upload) {
	flags.Var(each(func(path string) { *uploads = append(*uploads, protocol.Upload{Path: path}) }), "attach",
		"attach an image or a text `FILE` (repeatable)")
}

// WorkerFlags adds the flags that say who works, and with what permissions.
func WorkerFlags(flags *pflag.FlagSet, options *protocol.Options) {
	flags.StringVar(&options.Model, "model", "", "the worker's model, as `PROVIDER/NAME`")
	flags.Var(choice(&options.Effort, config.Efforts...), "effort", "how hard the model reasons (default high, where the model takes it)")
	flags.StringVar(&options.Agent, "agent", "", "let the external agent `NAME` do the work")
	PermissionsFlag(flags, options)
}

// PermissionsFlag adds --permissions.
func PermissionsFlag(flags *pflag.FlagSet, options *protocol.Options) {
	flags.Var(choice(&options.Permissions, string(config.ModeAuto), string(config.ModeAsk), string(config.ModeFull)), "permissions",
		"how much runs without asking")
}

// ConflictingFlags refuses a pair of flags of which one would be ignored.
func ConflictingFlags(flags *pflag.FlagSet) error {
	for _, pair := range [][2]string{{"model", "agent"}, {"effort", "agent"}, {"new", "session"}} {
		if flags.Changed(pair[0]) && flags.Changed(pair[1]) {
			return fmt.Errorf("give either --%s or --%s, not both", pair[0], pair[1])
		}
	}
	return nil
}
