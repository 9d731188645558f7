package deleter_test

import (
	"path"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/internal/exhaustive"
	"github.com/disarm/disarm/internal/fakearm"
	"github.com/disarm/disarm/internal/recorded"
)

// Each group and top-level resource of each recorded estate is planned and deleted alone, and so is one child of each type.
func TestEveryExpectOfTheRecordedEstatesComesTrue(t *testing.T) {
	t.Parallel()
	steps := 0
	for _, estate := range exhaustive.Sample(t, recorded.Estates(t), 5) {
		inEstate := func(name string, test func(*testing.T, *azure)) {
			t.Run(estate.Name+"/"+name, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					az := newAzure(t, fakearm.Options{})
					require.NoError(t, az.Load(estate.Resources...))
					test(t, az)
				})
			})
		}
		var ids []string
		inEstate("discover", func(_ *testing.T, az *azure) { ids = idsIn(az.discovered(az.groups()...)) })
		tried := make(map[string]bool)
		for _, id := range ids {
			if tried[typeOf(id)] && len(id) > len(topLevel(id)) {
				continue
			}
			tried[typeOf(id)] = true
			inEstate(path.Base(id), func(t *testing.T, az *azure) {
				plan := az.storedPlan(az.discovered(id))
				got, err := az.apply(plan)
				for _, step := range plan.Steps {
					steps++
					assert.Equal(t, step.Expect, got[step.ID], "%s: %v", step.ID, err)
				}
			})
		}
	}
	t.Logf("%d steps", steps)
}
