package planner_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/armfixture"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/planner"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/refs"
)

func TestTargetsOf(t *testing.T) {
	facts := refs.Read(armfixture.ID(nic), map[string]any{"properties": map[string]any{"resourceGuid": "11111111-2222-3333-4444-555555555555"}})
	identity := target.IdentityOf(facts, nil)
	require.True(t, identity.HasBody())

	set, err := planner.TargetsOf([]api.Step{
		{ID: nic, Expect: outcome.Deleted, Uses: []string{subnet}, APIVersion: "2020-01-01", Instance: identity.String()},
		{ID: subnet, Expect: outcome.Skipped, Origin: api.OriginChild, LeftTo: strings.ToUpper(network), After: after(nic)},
		{ID: network, Expect: outcome.Blocked, Origin: api.OriginGroup},
		{ID: disk, Expect: outcome.Kept, Origin: api.OriginAdded, LeftTo: machine},
	})
	require.NoError(t, err)
	first := target.Target{Name: nic, ID: armfixture.ID(nic), Origin: target.Given, Uses: []string{subnet}, APIVersion: "2020-01-01"}
	first.SetIdentity(identity)
	assert.Equal(t, []target.Target{
		first,
		{Name: subnet, ID: armfixture.ID(subnet), Origin: target.FoundChild, After: []string{nic}},
		{Name: network, ID: armfixture.ID(network), Origin: target.InGroup},
		{Name: disk, ID: armfixture.ID(disk), Origin: target.Added},
	}, set.All())
}

func TestTargetsOfRefusesWhatItCannotUnderstand(t *testing.T) {
	for name, c := range map[string]struct {
		step api.Step
		want string
	}{
		"an unknown origin":      {api.Step{ID: nic, Expect: outcome.Deleted, Origin: "elsewhere"}, "elsewhere"},
		"no expected outcome":    {api.Step{ID: nic}, "expected outcome"},
		"an impossible outcome":  {api.Step{ID: nic, Expect: outcome.Interrupted}, "interrupted"},
		"no id":                  {api.Step{ID: "cache", Expect: outcome.Deleted}, "cache"},
		"a subscription":         {api.Step{ID: armfixture.Subscription, Expect: outcome.Deleted}, armfixture.Subscription},
		"an unknown instance":    {api.Step{ID: nic, Expect: outcome.Deleted, Instance: "v9:new"}, nic},
		"a second step":          {api.Step{ID: strings.ToUpper(disk), Expect: outcome.Kept}, "two steps"},
		"a child with no parent": {api.Step{ID: subnet, Expect: outcome.Deleted, Origin: api.OriginChild, LeftTo: network}, "has no step"},
	} {
		_, err := planner.TargetsOf([]api.Step{{ID: disk, Expect: outcome.Deleted}, c.step})
		assert.ErrorContains(t, err, c.want, name)
	}
}
