package catalog_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
)

func TestAllRemainsAreKnownByTheirOwnID(t *testing.T) {
	const inGroup = "/subscriptions/s/resourceGroups/g"
	fill := strings.NewReplacer("{subscription}", "/subscriptions/s", "{group}", inGroup, "{groupName}", "g", "{location}", "westus", "{name}", "n")
	for _, entry := range catalog.All() {
		if entry.Remains == nil || entry.Remains.Read == "" {
			continue
		}
		remains, err := armid.Parse(fill.Replace(entry.Remains.Read))
		require.NoError(t, err)
		old, err := armid.Parse(inGroup + "/providers/" + entry.Name + "/n")
		require.NoError(t, err)
		require.True(t, catalog.IsRemains(remains), entry.Name)
		assert.False(t, catalog.IsRemains(old), entry.Name)

		body := map[string]any{"properties": map[string]any{strings.TrimPrefix(entry.Remains.OldIDAt, "properties."): old.String()}}
		got, canPurge := catalog.OriginOfRemains(remains, body)
		assert.Equal(t, old.String(), got)
		assert.Equal(t, entry.Name != "Microsoft.Sql/servers", canPurge, entry.Name)
	}
}

func TestProtectedRemainsCannotBePurged(t *testing.T) {
	remains, err := armid.Parse("/subscriptions/s/providers/Microsoft.KeyVault/locations/westus/deletedVaults/n")
	require.NoError(t, err)
	_, canPurge := catalog.OriginOfRemains(remains, map[string]any{"properties": map[string]any{"purgeProtectionEnabled": true}})
	assert.False(t, canPurge)
}
