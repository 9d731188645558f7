// Package exhaustive is the switch between the quick tests and all of them. A plain `go test ./...`
// replays a sample of the recordings, leaves out the largest estates and draws few random cases, so
// that it takes about a minute. .ci/run sets the switch, and so can anyone:
//
//	DISARM_EXHAUSTIVE=1 go test ./...
package exhaustive

import (
	"os"
	"testing"
)

const variable = "DISARM_EXHAUSTIVE"

// On reports whether every case is to run.
func On() bool {
	value := os.Getenv(variable)
	return value != "" && value != "0"
}

// Only skips a test that is too slow for the quick run.
func Only(tb testing.TB) {
	tb.Helper()
	if !On() {
		tb.Skip("it is slow, and runs with " + variable + "=1")
	}
}

// Sample returns all the cases in an exhaustive run. Otherwise it returns the first and every
// stride-th after it, so that a failure repeats.
func Sample[T any](tb testing.TB, cases []T, stride int) []T {
	tb.Helper()
	if On() {
		return cases
	}
	var sample []T
	for i := 0; i < len(cases); i += stride {
		sample = append(sample, cases[i])
	}
	tb.Logf("this is a sample of %d of the %d cases: %s=1 runs all", len(sample), len(cases), variable)
	return sample
}
