package testrun

import "io"

// A runner is what is known of one test runner.
type runner struct {
	// name is shown to people.
	name string
	// log is the extension of the log files that its hook writes, and read parses one.
	log  string
	read func(r *Report, log io.Reader)
	// collect is for a runner that leaves reports in the project.
	collect func(r *Report, run *Recording) bool
	// summary matches the lines that sum up a run, for runs that no hook saw. Its groups are
	// named as tally expects.
	summary string
}

var runners = []runner{
	{name: "go test", log: "go", read: readGo,
		summary: `^(?:ok  |\?   )\t\S+\t.*\[no test(?:s to run| files)\]$|^(?P<passed>ok  )\t\S+\t|^(?P<failed>--- FAIL: )\S+ \(|` +
			`^(?P<passed>Benchmark)\S*\s+\d+\t`},
	{name: "pytest", log: "pytest", read: readEvents,
		summary: `^(?:=+ )?(?:no tests ran|(?P<counts>\d+ (?:passed|failed|skipped|deselected|xfailed|xpassed|errors?|warnings?)` +
			`(?:, \d+ [a-z ]+)*)) in [\d.]+s`},
	{name: "unittest", log: "unittest", read: readEvents,
		summary: `^Ran (?P<total>\d+) tests? in [\d.]+s$|^(?:OK|FAILED) \((?:failures=(?P<failed>\d+))?` +
			`(?:(?:, )?errors=(?P<failed>\d+))?(?:(?:, )?skipped=(?P<skipped>\d+))?[,)]`},
	{name: "node:test", log: "nodetest", read: readEvents,
		summary: `^[#ℹ] (?:pass (?P<passed>\d+)|fail (?P<failed>\d+)|(?:skipped|todo) (?P<skipped>\d+))$`},
	{name: "Jest", log: "jest", read: readEvents, summary: `^Tests: +(?P<counts>(?:\d+ [a-z]+, )*)\d+ total$`},
	{name: "Vitest", log: "vitest", read: readEvents, summary: `^ +Tests  (?:no tests|(?P<counts>\d+ [a-z].*) \(\d+\))$`},
	{name: "Mocha", log: "mocha", read: readEvents, summary: `^  (?P<passed>\d+) passing \(\w+\)$|^  (?P<failed>\d+) failing$`},
	{name: "cargo test", log: "cargo", read: readCargo, summary: `^test result: \w+\. (?P<counts>\d+ passed; .*)`},
	maven,
	gradle,
	// The rest are only asked for a report in a usual format. hooks/shims/reporter asks most of them.
	{name: "cargo nextest", log: "nextest", read: readJUnit, summary: `^ +Summary \[.*\] \S+ tests? run: (?P<counts>.*)`},
	{name: "Bun", log: "bun", read: readJUnit,
		summary: `^ (?:(?P<passed>\d+) pass|(?P<failed>\d+) fail|(?P<skipped>\d+) (?:skip|todo))$`},
	{name: "Deno", log: "deno", read: readJUnit, summary: `^(?:ok|FAILED) \| (?P<counts>\d+ passed .*)`},
	{name: "PHPUnit", log: "phpunit", read: readJUnit, summary: `^No tests executed!$|^OK \((?P<passed>\d+) tests?, |` +
		`^Tests: (?P<total>\d+), Assertions: \d+(?:, Errors: (?P<failed>\d+))?(?:, Failures: (?P<failed>\d+))?` +
		`(?:.*, Skipped: (?P<skipped>\d+))?`},
	{name: "CTest", log: "ctest", read: readJUnit,
		summary: `^No tests were found!!!$|^\d+% tests passed, (?P<failed>\d+) tests? failed out of (?P<total>\d+)$`},
	{name: "dotnet test", log: "trx", read: readTRX,
		summary: `^\w+! +- Failed: +(?P<failed>\d+), Passed: +(?P<passed>\d+), Skipped: +(?P<skipped>\d+), `},
	{name: "RSpec", log: "rspec", read: readEvents,
		summary: `^(?P<total>\d+) examples?, (?P<failed>\d+) failures?(?:, (?P<skipped>\d+) pending)?`},
	{name: tapRunner, log: "tap", read: readTAP},
	{name: "report files", collect: readNamedReports},
}
