package permit

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"goalpost/internal/text/plaintext"
)

// networkTool is the name in rules for a sandboxed command's connection to another host.
const networkTool = "network"

// DecideHost judges a host, a name in lower case or an address, that a sandboxed command is about to
// reach. A package registry needs no rule.
func (p *Policy) DecideHost(host string, registry bool) Decision {
	matches := func(r rule) bool { return r.names(networkTool) && (r.pattern == "" || matchesHost(r.pattern, host)) }
	e, own := evaluation{Policy: p}, networkTool+"("+host+")" // an answer is for one host, whatever an ask rule matches
	if i := slices.IndexFunc(p.deny, matches); i >= 0 {
		e.refuse(fmt.Sprintf("the rule %s denies it", quoted(p.deny[i].text)))
	} else if i := slices.IndexFunc(p.ask, matches); i >= 0 {
		e.question(fmt.Sprintf("the rule %s says to ask", quoted(p.ask[i].text)), own)
	} else if !registry && !slices.ContainsFunc(p.allow, matches) {
		e.question("it is not a known package registry", own)
	}
	return e.decision()
}

// matchesHost keeps a pattern for addresses, such as 10.*, from matching a name that anyone can make.
func matchesHost(pattern, host string) bool {
	address, err := netip.ParseAddr(host)
	if prefix, bad := netip.ParsePrefix(pattern); bad == nil {
		return prefix.Contains(address)
	}
	if one, bad := netip.ParseAddr(pattern); bad == nil {
		return one.Unmap() == address
	}
	numeric := strings.Trim(pattern, "0123456789.*") == "" && strings.Trim(pattern, ".*") != ""
	return plaintext.Wildcard(pattern, host) && (!numeric || err == nil)
}

func isHostPattern(pattern string) bool {
	_, noAddress := netip.ParseAddr(pattern)
	_, noPrefix := netip.ParsePrefix(pattern)
	return noAddress == nil || noPrefix == nil || pattern != "" && strings.Trim(pattern, "abcdefghijklmnopqrstuvwxyz0123456789.-_*") == ""
}
