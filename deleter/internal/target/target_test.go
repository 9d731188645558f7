package target_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/refs"
)

const (
	group    = "/subscriptions/s/resourceGroups/g"
	vnet     = group + "/providers/Microsoft.Network/virtualNetworks/vnet"
	subnet   = vnet + "/subnets/subnet"
	server   = group + "/providers/Microsoft.Sql/servers/server"
	auditing = server + "/auditingSettings/default" // it has no DELETE
)

func given(t *testing.T, text string) target.Target {
	t.Helper()
	id, err := target.ParseID(text)
	require.NoError(t, err)
	return target.ByID(id, target.Given)
}

func TestResolve(t *testing.T) {
	set := target.NewSet([]target.Target{given(t, group), given(t, vnet), {Name: "Job"}, {Name: "dns"}, {Name: "DNS"}})
	for name, want := range map[string]string{
		vnet: vnet, strings.ToUpper(vnet): vnet, subnet: vnet, vnet + "2": group, group + "2": "",
		"Job": "Job", "JOB": "Job", "dns": "dns", "DNS": "DNS", "other": "",
	} {
		got := ""
		if index, ok := set.Resolve(name); ok {
			got = set.All()[index].Name
		}
		assert.Equal(t, want, got, name)
	}
	_, found := set.Find(given(t, subnet).ID)
	assert.False(t, found, "Find takes only the exact id")
}

func TestAChildThatOnlyGoesWithItsParentIsNotRequested(t *testing.T) {
	withFunc := given(t, auditing)
	withFunc.Delete = func(context.Context) error { return nil }
	for name, c := range map[string]struct {
		child, other target.Target
		requested    bool
	}{
		"with its parent":         {given(t, auditing), given(t, server), false},
		"with only its group":     {given(t, auditing), given(t, group), true},
		"without its parent":      {given(t, auditing), given(t, vnet), true},
		"with the caller's func":  {withFunc, given(t, server), true},
		"a child that can go too": {given(t, subnet), given(t, vnet), true},
	} {
		assert.Equal(t, c.requested, target.NewSet([]target.Target{c.child, c.other}).All()[0].Requested(), name)
	}
}

func TestUpdatedLeavesTheSetAsItIs(t *testing.T) {
	network := given(t, vnet)
	set := target.NewSet([]target.Target{network})
	updated := set.Updated(func(_ int, r *target.Target) { r.APIVersion = "2024-01-01" })
	assert.Equal(t, "2024-01-01", updated.APIVersion(network.ID))
	assert.Empty(t, set.APIVersion(network.ID))
}

func TestMerge(t *testing.T) {
	found, named := given(t, strings.ToUpper(subnet)), given(t, subnet)
	found.Origin, found.Facts = target.FoundChild, new(refs.Facts)
	found.SetIdentity(target.Identity{Body: refs.Instance{GUID: "a"}})
	found.Uses, found.Tags, found.APIVersion = []string{"x"}, map[string]string{"a": "old", "b": "old"}, "2024-01-01"
	named.Uses, named.Tags = []string{"y"}, map[string]string{"a": "new"}

	merged, want := found, found
	want.Name, want.ID, want.Origin = named.Name, named.ID, target.Given
	want.Uses, want.Tags = []string{"x", "y"}, map[string]string{"a": "new", "b": "old"}
	merged.Merge(named)
	assert.Equal(t, want, merged)
	assert.Equal(t, "old", found.Tags["a"], "a copy must not change")

	want.Facts, want.Missing = nil, true
	want.SetIdentity(target.Identity{})
	merged.Merge(target.Target{Name: found.Name, ID: found.ID, Missing: true})
	assert.Equal(t, want, merged, "a later read replaces the earlier one, and nothing else")
}

func TestParseIDRefusesASubscription(t *testing.T) {
	_, err := target.ParseID("/subscriptions/s")
	assert.ErrorContains(t, err, "it is a subscription")
}

func TestDistinctIgnoresTheCaseOfIDsOnly(t *testing.T) {
	assert.Equal(t, []string{vnet, "dns", "DNS"}, target.Distinct([]string{vnet, "dns", strings.ToUpper(vnet), "DNS", "dns"}))
}
