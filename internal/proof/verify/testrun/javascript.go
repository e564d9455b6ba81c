package testrun

func nodeTest() runner {
	return runner{name: "node:test", log: "nodetest", read: readEvents,
		summary: `^[#ℹ] (?:pass (?P<passed>\d+)|fail (?P<failed>\d+)|(?:skipped|todo) (?P<skipped>\d+))$`}
}

func jest() runner {
	return runner{name: "Jest", log: "jest", read: readEvents, summary: `^Tests: +(?P<counts>(?:\d+ [a-z]+, )*)\d+ total$`}
}

func vitest() runner {
	return runner{name: "Vitest", log: "vitest", read: readEvents, summary: `^ +Tests  (?:no tests|(?P<counts>\d+ [a-z].*) \(\d+\))$`}
}

func mocha() runner {
	return runner{name: "Mocha", log: "mocha", read: readEvents, summary: `^  (?P<passed>\d+) passing \(\w+\)$|^  (?P<failed>\d+) failing$`}
}
