package rig

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
)

type failure struct{ error }

// Main parses the flags and runs a benchmark. Like a test, that ends at its first failure, once its deferred calls have run.
func Main(run func()) {
	flag.Parse()
	defer func() {
		if failed, is := caught(recover()); is {
			fmt.Fprintf(os.Stderr, "%s: %v\n", filepath.Base(os.Args[0]), failed.error)
			os.Exit(1)
		}
	}()
	run()
}

// During says what was under way at a failure. It must be deferred.
func During(what string) {
	if failed, is := caught(recover()); is {
		Check(fmt.Errorf("%s: %w", what, failed.error))
	}
}

func caught(cause any) (failure, bool) {
	failed, is := cause.(failure)
	if !is && cause != nil {
		panic(cause)
	}
	return failed, is
}

// Check ends the benchmark if there is an error.
func Check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// Must is Check for a call that has a result.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}

// Require guards against timing something that did not do its job.
func Require(holds bool, format string, args ...any) {
	if !holds {
		Check(fmt.Errorf(format, args...))
	}
}
