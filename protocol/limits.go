package protocol

import (
	"encoding/json"
	"strings"
)

// UnmarshalJSON also takes the names that the configuration uses, and refuses any other: a
// misspelt budget must not quietly become no budget.
func (c *LimitChanges) UnmarshalJSON(data []byte) error {
	var given map[string]json.RawMessage
	if err := json.Unmarshal(data, &given); err != nil {
		return err
	}
	fields := map[string]any{
		"maxiterations": &c.MaxIterations, "maxstaleiterations": &c.MaxStaleIterations, "maxminutes": &c.MaxMinutes,
		"maxcostusd": &c.MaxCostUSD, "maxtokens": &c.MaxTokens,
		"checktimeoutseconds": &c.CheckTimeoutSeconds, "checktimeout": &c.CheckTimeoutSeconds,
	}
	for name, value := range given {
		field, known := fields[strings.ToLower(strings.ReplaceAll(name, "_", ""))]
		if !known {
			return Invalid("there is no limit %q: "+
				"use maxIterations, maxStaleIterations, maxMinutes, maxCostUsd, maxTokens or checkTimeoutSeconds", name)
		}
		if err := json.Unmarshal(value, field); err != nil {
			return Invalid("the limit %s cannot be %.40s", name, value)
		}
	}
	return nil
}
