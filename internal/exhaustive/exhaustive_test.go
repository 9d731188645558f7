package exhaustive

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheSwitch(t *testing.T) {
	cases := []int{0, 1, 2, 3, 4, 5, 6}
	for value, want := range map[string][]int{"": {0, 3, 6}, "0": {0, 3, 6}, "1": cases, "true": cases} {
		t.Setenv("DISARM_EXHAUSTIVE", value)
		assert.Equal(t, want, Sample(t, cases, 3), value)

		ran := false
		t.Run("only", func(t *testing.T) {
			Only(t)
			ran = true
		})
		assert.Equal(t, len(want) == len(cases), ran, value)
	}
}
