//go:build darwin || linux

package shell

import (
	"slices"
	"strings"
	"testing"
)

func TestSeatbeltPathsStayOutOfTheProfile(t *testing.T) {
	const odd = `/tmp/a/") (allow default`
	arguments := seatbeltArguments(zones{{"/", readable}, {"/tmp", writable}, {odd, hidden}}, nil)
	if want := []string{"-DP0=/tmp", "-DP1=" + odd, "-DP2=/tmp/a", "-p"}; !slices.Equal(arguments[:4], want) {
		t.Fatalf("got %q", arguments)
	}
	rest := arguments[4]
	for _, rule := range []string{
		`(allow file-read-data file-write* (subpath (param "P0")))`,
		`(deny file-read-data file-write* (subpath (param "P1")))`,
		`(deny file-write-unlink (literal (param "P2")))`,
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, rule); !found {
			t.Fatalf("%s is missing or out of order in\n%s", rule, arguments[4])
		}
	}
}
