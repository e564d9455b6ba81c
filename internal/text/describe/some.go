package describe

import (
	"fmt"
	"strings"
)

// First returns the first items and, if there are more, a last one that counts those.
func First(items []string, limit int) []string {
	if len(items) <= limit {
		return items
	}
	return append(items[:limit:limit], fmt.Sprintf("and %d more", len(items)-limit))
}

// Some returns "a, b" or "a, b and 2 more".
func Some(items []string, limit int) string {
	if first := First(items, limit); len(items) > limit {
		return strings.Join(first[:limit], ", ") + " " + first[limit]
	}
	return strings.Join(items, ", ")
}
