package leftover_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/armfixture"
	"github.com/disarm/disarm/deleter/internal/leftover"
	"github.com/disarm/disarm/internal/fakearm"
	"github.com/disarm/disarm/internal/refs"
)

const (
	vault     = armfixture.InGroup + "Microsoft.KeyVault/vaults/vault"
	account   = armfixture.InGroup + "Microsoft.CognitiveServices/accounts/account"
	workspace = armfixture.InGroup + "Microsoft.OperationalInsights/workspaces/workspace"
	learning  = armfixture.InGroup + "Microsoft.MachineLearningServices/workspaces/learning"
	disk      = armfixture.InGroup + "Microsoft.Compute/disks/disk"
)

func factsOf(t *testing.T, id string, raw json.RawMessage) *refs.Facts {
	t.Helper()
	var body map[string]any
	require.NoError(t, json.Unmarshal(raw, &body))
	return refs.Read(armfixture.ID(id), body)
}

// remove deletes a resource, and returns the facts that it had.
func remove(t *testing.T, arm *armfixture.ARM, id string) *refs.Facts {
	t.Helper()
	facts := factsOf(t, id, arm.Body(id))
	require.True(t, arm.Remove(id))
	return facts
}

func TestExpected(t *testing.T) {
	expected := func(id, properties string) *leftover.Remains {
		return leftover.Expected(armfixture.ID(id), factsOf(t, id, armfixture.Body(id, `"properties": {`+properties+"}")))
	}
	assert.Nil(t, expected(disk, ""), "the type has no soft delete")
	assert.Nil(t, expected(vault, `"enableSoftDelete": false`))
	assert.Nil(t, leftover.Expected(armfixture.ID(vault), nil), "it has not been read")

	const taken = "is soft-deleted, and its name is taken "
	for _, c := range []struct {
		remains           *leftover.Remains
		whyNotPurged, why string
		canPurge          bool
	}{
		{expected(vault, ""), "", taken + "for 90 days", true},
		{expected(vault, `"softDeleteRetentionInDays": 7`), "it is kept", taken + "for 7 days; it is kept", true},
		{expected(vault, `"enablePurgeProtection": true`), "", taken + "for 90 days; purge protection prevents a purge", false},
		{expected(learning, ""), "", taken + "for 14 days", false},
		{leftover.Unknown(armfixture.ID(vault)), "", taken + "for as long as any remains last", true},
	} {
		assert.Equal(t, api.Leftover{ID: "name", Kind: api.LeftoverSoftDeleted, Why: c.why}, c.remains.Leftover("name", c.whyNotPurged))
		assert.Equal(t, c.canPurge, c.remains.CanPurge(), c.why)
	}
}

func TestPurgedByDelete(t *testing.T) {
	assert.True(t, leftover.PurgedByDelete(armfixture.ID(workspace)))
	assert.False(t, leftover.PurgedByDelete(armfixture.ID(vault)))
	assert.False(t, leftover.PurgedByDelete(armfixture.ID(armfixture.InGroup+"Microsoft.Compute/virtualMachines/m")), "its parameter is for Force")
}

func TestFindMatchesTheWholeID(t *testing.T) {
	for id, body := range map[string]json.RawMessage{vault: fakearm.KeyVault(vault, false), account: fakearm.OpenAIAccount(account), workspace: fakearm.Workspace(workspace)} {
		armfixture.Run(t, armfixture.ID(id).Name(), func(t *testing.T, arm *armfixture.ARM) {
			arm.Seed(body)
			namesake := armfixture.ID(strings.Replace(id, "/g/", "/other/", 1))
			for _, facts := range []*refs.Facts{remove(t, arm, id), nil} {
				remains, err := leftover.Find(t.Context(), arm.NewStore(), armfixture.ID(id), facts)
				require.NoError(t, err)
				require.NotNil(t, remains)
				assert.Equal(t, id, remains.ID.String())

				remains, err = leftover.Find(t.Context(), arm.NewStore(), namesake, facts)
				require.NoError(t, err)
				assert.Nil(t, remains, "they belong to a namesake in another group")
			}
		})
	}
}

func TestFind(t *testing.T) {
	armfixture.Run(t, "reads the protection, the tags and the date", func(t *testing.T, arm *armfixture.ARM) {
		arm.Put(vault, `"location": "westus", "tags": {"keep": "yes"}, "properties": {"enablePurgeProtection": true}`)
		remains, err := leftover.Find(t.Context(), arm.NewStore(), armfixture.ID(vault), remove(t, arm, vault))
		require.NoError(t, err)
		require.NotNil(t, remains)
		assert.False(t, remains.CanPurge())
		assert.Equal(t, "westus", remains.Body["location"])
		assert.Equal(t, map[string]string{"keep": "yes"}, remains.Facts().Tags)
		assert.Contains(t, remains.Leftover(vault, "").Why, "until 2000-03-31")
	})
	armfixture.Run(t, "tells a failed read from no remains", func(t *testing.T, arm *armfixture.ARM) {
		arm.Seed(fakearm.KeyVault(vault, false))
		for _, facts := range []*refs.Facts{factsOf(t, vault, arm.Body(vault)), nil} {
			arm.ClearFaults()
			remains, err := leftover.Find(t.Context(), arm.NewStore(), armfixture.ID(vault), facts)
			require.NoError(t, err)
			assert.Nil(t, remains)

			arm.Inject(fakearm.Fault{Path: "deletedVaults", Status: 403, Code: "AuthorizationFailed"})
			_, err = leftover.Find(t.Context(), arm.NewStore(), armfixture.ID(vault), facts)
			assert.ErrorContains(t, err, "AuthorizationFailed")
		}
	})
}
