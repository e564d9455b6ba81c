package brief

import (
	"goalpost/internal/goal"
	md "goalpost/internal/text/markdown"
)

func summaryOfWork(state *goal.State) string {
	if state.Claim.Text == "" {
		return ""
	}
	return "In the worker's own words, which Goalpost has not checked:\n\n" + md.Quote(state.Claim.Text)
}

func findings(*goal.State) string { return "" }

func earlierRemarks(*goal.State) string { return "" }
