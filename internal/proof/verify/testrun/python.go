package testrun

func pytest() runner {
	return runner{name: "pytest", log: "pytest", read: readEvents,
		summary: `^(?:=+ )?(?:no tests ran|(?P<counts>\d+ (?:passed|failed|skipped|deselected|xfailed|xpassed|errors?|warnings?)` +
			`(?:, \d+ [a-z ]+)*)) in [\d.]+s`}
}

func unittest() runner {
	return runner{name: "unittest", log: "unittest", read: readEvents,
		summary: `^Ran (?P<total>\d+) tests? in [\d.]+s$|^(?:OK|FAILED) \((?:failures=(?P<failed>\d+))?` +
			`(?:(?:, )?errors=(?P<failed>\d+))?(?:(?:, )?skipped=(?P<skipped>\d+))?[,)]`}
}
