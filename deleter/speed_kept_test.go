package deleter_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/disarm/disarm/internal/bench"
)

func holdToLimits(t *testing.T, cases ...bench.Case) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			for _, f := range c.Measure(t) {
				assert.True(t, f.Holds(), "%.4g %s is over the limit of %.4g", f.Value, f.Unit, f.Limit)
			}
		})
	}
}

// At these sizes, a read of each kept resource's group would break the first limit, and one of its children the second.
func TestWhatIsKeptElsewhereCostsLittle(t *testing.T) {
	t.Parallel()
	holdToLimits(t, bench.KeptElsewhere(3000), bench.KeptElsewhereWithRoles(300))
}

// This one counts the allocations of the whole process, so no other test may run beside it.
func TestMemoryGrowsWithTheKeptApps(t *testing.T) {
	holdToLimits(t, bench.KeptApps(10), bench.KeptAppsElsewhere(10))
}
