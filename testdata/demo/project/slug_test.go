package slug

import "testing"

func TestMakeJoinsWords(t *testing.T) {
	if got := Make("Hello World"); got != "hello-world" {
		t.Errorf("got %q, want hello-world", got)
	}
}

func TestMakeCollapsesSpaces(t *testing.T) {
	if got := Make("  Two   spaces "); got != "two-spaces" {
		t.Errorf("got %q, want two-spaces", got)
	}
}

func TestMakeDropsPunctuation(t *testing.T) {
	if got := Make("Ready, set... go!"); got != "ready-set-go" {
		t.Errorf("got %q, want ready-set-go", got)
	}
}

func TestValid(t *testing.T) {
	if !Valid("a-b") || Valid("a b") {
		t.Error("Valid must take hyphens and refuse spaces")
	}
}
