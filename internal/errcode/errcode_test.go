package errcode_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/disarm/disarm/internal/errcode"
)

func TestHasEffect(t *testing.T) {
	const pools = "microsoft.containerservice/managedclusters/agentpools"
	for name, c := range map[string]struct {
		resourceType, code string
		effect             errcode.Effect
		want               bool
	}{
		"its own type, in any case": {pools, "PODDRAINFAILURE", errcode.Lasting, true},
		"another effect":            {pools, "PodDrainFailure", errcode.NoCollection, false},
		"another code":              {pools, "Conflict", errcode.Lasting, false},
		"no code":                   {pools, "", errcode.Lasting, false},
		"the parent's type":         {"Microsoft.ContainerService/managedClusters", "PodDrainFailure", errcode.Lasting, false},
		"a nested type":             {pools + "/machines", "PodDrainFailure", errcode.Lasting, false},
		"a code of any type":        {pools, "SkuNotSupported", errcode.NoCollection, true},
		"that code is not lasting":  {pools, "SkuNotSupported", errcode.Lasting, false},
		"one service's listing":     {"Microsoft.DBforPostgreSQL/flexibleServers/backups", "ServerStoppedError", errcode.NoCollection, true},
		"another service's listing": {pools, "ServerStoppedError", errcode.NoCollection, false},
	} {
		assert.Equal(t, c.want, errcode.HasEffect(c.resourceType, c.code, c.effect), name)
	}
}

func TestEveryRowSaysSomething(t *testing.T) {
	for _, row := range errcode.Services {
		assert.NotEmpty(t, row.Codes, row.Type)
		if row.Class == "" {
			assert.NotZero(t, row.Effect, row.Type)
			assert.Equal(t, errcode.Row{Type: row.Type, Codes: row.Codes, Effect: row.Effect}, row, "Method and Vague need a Class")
		}
	}
}

func TestTheRowsOfAServiceStandTogether(t *testing.T) {
	var types []string
	for _, row := range errcode.Services {
		types = append(types, strings.ToLower(row.Type))
	}
	assert.IsNonDecreasing(t, types)
}
