package gitleaks

import "testing"

func TestEveryRuleIsUsable(t *testing.T) {
	if len(rules()) < 150 {
		t.Fatalf("there are only %d rules", len(rules()))
	}
	for _, r := range rules() {
		if pattern := r.pattern(); len(r.keywords) == 0 || pattern.MatchString("") {
			t.Errorf("%s has no keyword, or matches anything", pattern)
		}
		for _, exception := range r.exceptions {
			exception()
		}
	}
}
