package engine

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/sharedlist"
)

func TestLotsGiveTheSameRivalsAsSingleKeys(t *testing.T) {
	const names = 60
	rapid.Check(t, func(t *rapid.T) {
		var targets []target.Target
		for _, own := range rapid.SliceOfNDistinct(rapid.IntRange(0, names), 2, 6, rapid.ID).Draw(t, "resources") {
			r := target.Target{Name: fmt.Sprint(own)}
			from := rapid.IntRange(0, names).Draw(t, "from")
			for i := range rapid.SampledFrom([]int{0, 1, sharedlist.Long, sharedlist.Long + 4}).Draw(t, "length") {
				r.Uses = append(r.Uses, fmt.Sprint(from+i))
			}
			targets = append(targets, r)
		}
		set := target.NewSet(targets)
		lots := lotsOf(set)
		keysOf := func(r target.Target) overlapKeys {
			if sharedlist.IsLong(r.Uses) {
				return lots.keysFor([]string{r.Name}, r.Uses)
			}
			return lots.keysFor(append([]string{r.Name}, r.Uses...), r.Uses)
		}
		for _, a := range set.All() {
			for _, b := range set.All() {
				var o overlaps
				o.begin(a.Name, keysOf(a), false)
				_, rival := o.begin(b.Name, keysOf(b), true)
				isOfB := func(name string) bool { return name == b.Name || slices.Contains(b.Uses, name) }
				require.Equal(t, isOfB(a.Name) || slices.ContainsFunc(a.Uses, isOfB), rival != nil, "%s and %s", a.Name, b.Name)
			}
		}
	})
}
