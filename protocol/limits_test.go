package protocol_test

import (
	"encoding/json"
	"strings"
	"testing"

	"goalpost/protocol"
)

func TestLimitNames(t *testing.T) {
	want := protocol.Limits{MaxIterations: 1, MaxStaleIterations: 2, MaxMinutes: 3, MaxCostUSD: 4, MaxTokens: 5, CheckTimeoutSeconds: 6}
	own, _ := json.Marshal(want)
	for _, data := range []string{
		string(own), `{"max_iterations":1,"max_stale_iterations":2,"max_minutes":3,"max_cost_usd":4,"max_tokens":5,"check_timeout":6}`,
	} {
		var changes protocol.LimitChanges
		if err := json.Unmarshal([]byte(data), &changes); err != nil || (protocol.Limits{}).With(changes) != want {
			t.Errorf("%s gave %+v, %v", data, protocol.Limits{}.With(changes), err)
		}
	}
	for _, name := range []string{"maxCost", "maxTokens"} {
		err := json.Unmarshal([]byte(`{"`+name+`":"5"}`), &protocol.LimitChanges{})
		if err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got error %v", name, err)
		}
	}
}
