package judge

import "testing"

func TestMayHaveStoppedShort(t *testing.T) {
	for closing, want := range map[string]bool{
		"Now I'll parse the payload.": true, "Next, I will mend the dropdown.": true, "Shall I run the tests?": true,
		"Shall I drop the table?": false, "I'll make the payment.": false, "Want me to push?": false,
		"Done. Let me know if it helps.": false,
	} {
		if got := MayHaveStoppedShort(closing); got != want {
			t.Errorf("%q: got %v, want %v", closing, got, want)
		}
	}
}
