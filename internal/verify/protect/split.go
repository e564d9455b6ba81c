package protect

import (
	"maps"
	"slices"

	"goalpost/internal/verify/protect/syntax"
)

// splitInto returns the tests that between them hold all of old's statements, each with the
// preparation that it had, or nil.
func (c *comparison) splitInto(old *unit) []*unit {
	flat := c.reshaped(old, c.before)
	missing := map[*syntax.Node]bool{}
	for _, p := range flat.body {
		missing[p[0]] = true
	}
	var parts []*unit
	for _, now := range c.candidates(old, func(u *unit) bool { return u.partner == nil || u.partner == old || u.partner.content() != u.content() }) {
		if c.standingLoss(old, now) != "" {
			continue
		}
		gained := false
		for first := range c.share(flat, c.reshaped(now, c.after)) {
			gained = gained || missing[first]
			delete(missing, first)
		}
		if gained {
			parts = append(parts, now)
		}
	}
	m := c.newMatcher(flat, flat)
	if slices.ContainsFunc(flat.body, func(p syntax.Phrase) bool { return missing[p[0]] && !m.dispensable(p, nil) }) {
		return nil
	}
	return parts
}

// share returns the first nodes of the statements of old that now keeps at full strength.
func (c *comparison) share(old, now *unit) map[*syntax.Node]bool {
	m := c.newMatcher(old, now)
	if m.marksLoss() != "" {
		return nil
	}
	// A part must begin somewhere among the old statements; the longest share that is sound counts.
	var best map[*syntax.Node]bool
	for start := range min(len(old.body), maxCandidates) {
		m.try(func() bool {
			rest, kept := now.body, map[*syntax.Node]bool{}
			for _, p := range old.body[start:] {
				if at := m.find(p, rest); at >= 0 {
					rest, kept[p[0]] = rest[at+1:], true
				}
			}
			if len(kept) > len(best) && m.sound(kept) {
				best = maps.Clone(kept)
			}
			return false
		})
	}
	return best
}

// sound reports whether neither what a part adds nor what it leaves out affects what it keeps.
func (m *matcher) sound(kept map[*syntax.Node]bool) bool {
	if _, why := m.harmfulAddition(m.now.body, set{}, false, slices.ContainsFunc(m.now.marks, expectsError)); why != "" {
		return false
	}
	live := set{}
	for _, p := range slices.Backward(m.old.body) {
		if kept[p[0]] {
			stepBack(live, p, m.old.file.language)
			continue
		}
		w := watch{c: m.c, file: m.old.file, follows: len(live) > 0, visited: set{}, live: func(name string) bool { return live[name] }}
		if w.harm(p, set{}, reach{scope: true}) != "" {
			return false
		}
	}
	return true
}
