package sharedlist

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAPoolSharesOnlyEqualLists(t *testing.T) {
	var pool Pool[int]
	given := make([]int, Long, 2*Long)
	shared := pool.Share(given)
	assert.Same(t, &shared[0], &pool.Share(slices.Clone(given))[0])
	assert.Len(t, shared, cap(shared))

	given[Long-1] = 1
	assert.Equal(t, given, pool.Share(given))
	assert.Equal(t, make([]int, Long), shared, "the pool has a copy of its own")
}

func TestAMemoKnowsALongListByItsAddress(t *testing.T) {
	var memo Memo[int, int]
	calls := 0
	length := func(list []int) int { calls++; return len(list) }
	list := make([]int, Long+1)
	for range 2 {
		assert.Equal(t, Long+1, memo.Get(list, length))
		assert.Equal(t, Long, memo.Get(list[:Long], length))
	}
	assert.Equal(t, 2, calls)
}
