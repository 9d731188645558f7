package catalog

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPathsMatch(t *testing.T) {
	for _, c := range []struct {
		entry, key string
		want       bool
	}{
		{"properties.subnets", "subnets", true},
		{"properties.subnets", "subnets.routetable", true},
		{"properties.subnets", "subnetsv6", false},
		{"properties.subnets", "hub.subnets", false},
		{"properties.firewallPolicies", "firewallpolicies", true},
		{"properties.subnets.properties.routeTable.id", "subnets.routetable", true},
		{"managedBy", "managedby", true},
		{"properties.disk$", "disk", true},
		{"properties.disk$", "disk.encryptionset", false},
		{"**.source", "source", true},
		{"**.source", "versions.profile.source.vm", true},
		{"**.source", "datasource", false},
		{"**.env.value$", "env.value.env.value", true},
		{"**.env.value$", "env.value.more", false},
		{"**", "anything", true},
		{"**", "", true},
		{"afdEndpoints/routes/properties.ruleSets", "afdendpoints.routes.rulesets", true},
		{"afdEndpoints/routes/properties.ruleSets", "rulesets", false},
		{"backupJobs/**", "backupjobs.datasourceid", true},
		{"backupJobs/**", "backupinstances.datasourceid", false},
	} {
		assert.Equal(t, c.want, compile(Paths{c.entry}).match(c.key), "%+v", c)
	}
}

func TestAMalformedPathIsRefused(t *testing.T) {
	for _, entry := range []string{
		"", "*", "*.source", "**.", "**$", "**.id", "properties", "properties.", "properties..subnets",
		"firewallPolicies", "firewallpolicies", "Properties.subnets", "managedby",
		"properties.subnets[].id", "properties.*.id", "properties.**.id", "properties.a$.b", "properties.a b",
		"/properties.a", "slots//properties.a", "slots/hostNames", "slots/**.a", "properties.slots/properties.a",
	} {
		assert.Panics(t, func() { compile(Paths{entry}) }, entry)
	}
}
