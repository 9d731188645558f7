package deleter_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The checks of so many groups need more reads than ARM's rate limit gives in the time that a read stays fresh.
func TestACrowdOfGroupsGoesInOneRun(t *testing.T) {
	var estate []obj
	var groups []string
	for i := range 1000 {
		id := fmt.Sprint(group, "-", i)
		groups, estate = append(groups, id), append(estate, body(id, nil))
	}
	inAzure(t, estate, func(t *testing.T, az *azure) {
		az.Keep = tagged
		_, err := az.DeleteInOrder(t.Context(), az.discovered(groups...))
		require.NoError(t, err)
		assert.False(t, slices.ContainsFunc(groups, az.Exists))
	})
}
