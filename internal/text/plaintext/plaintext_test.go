package plaintext

import "testing"

func TestRevealShowsWhatCleanDropsWithAnEscape(t *testing.T) {
	const command = "ls \x1b]0; git push \a\n"
	if got, want := Clean(command), "ls \n"; got != want {
		t.Errorf("Clean gave %q, want %q", got, want)
	}
	if got, want := Reveal(command), "ls \uFFFD]0; git push \uFFFD\n"; got != want {
		t.Errorf("Reveal gave %q, want %q", got, want)
	}
}
