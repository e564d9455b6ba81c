package permit

import (
	"testing"

	"goalpost/internal/config"
	"goalpost/internal/dev/expect"
)

func TestHosts(t *testing.T) {
	policy, err := New(Options{Permissions: config.Permissions{
		Allow: []string{"network(*.Corp.test)", "network(10.*)", "network(192.0.2.0/28)", "network([2001:db8:0::1])"},
		Ask:   []string{"network(*.ask.corp.test)", "network(crates.io)"},
		Deny:  []string{"network(no.corp.test)", "network(pypi.org)"},
	}})
	expect.OK(t, err)
	policy.Grant(policy.DecideHost("one.ask.corp.test", false).Rules)
	for host, want := range map[string]Effect{
		"a.corp.test": Allow, "a.b.corp.test": Allow, "corp.test": Ask, "evilcorp.test": Ask, "a.corp.test.evil.test": Ask, "no.corp.test": Deny,
		"10.1.2.3": Allow, "10.evil.test": Ask, "192.0.2.15": Allow, "192.0.2.16": Ask, "2001:db8::1": Allow,
		"one.ask.corp.test": Allow, "two.ask.corp.test": Ask,
	} {
		if got := policy.DecideHost(host, false); got.Effect != want {
			t.Errorf("%s: got %+v, want %v", host, got, want)
		}
	}
	for host, want := range map[string]Effect{"registry.npmjs.org": Allow, "crates.io": Ask, "pypi.org": Deny} {
		expect.Equal(t, policy.DecideHost(host, true).Effect, want)
	}
	for _, rule := range []string{"network(https://a.test)", "network(a.test:443)", "network(a.test/x)", "network(.)"} {
		_, err := New(Options{Permissions: config.Permissions{Allow: []string{rule}}})
		expect.Error(t, err, rule, "no scheme, port or path")
	}
}
