//go:build e2e

package workspace

import "testing"

func TestABigRepository(t *testing.T) { testBigRepository(t, 50_000, 200_000, 200) }
