package deleter_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/internal/fakearm"
)

// The vault is not in the graph, so it needs an ActionDelete. ARM refuses that delete while the vault holds a backup.
func TestAPlanShowsTheDiscardThatAnUnexpectedVaultNeeds(t *testing.T) {
	inAzure(t, []obj{body(backupVault, nil), part(drawnBackup, nil)}, func(t *testing.T, az *azure) {
		plan := az.storedPlan(az.added(group))
		az.allow(everyKind...)
		_, err := az.apply(plan)
		require.NoError(t, err, plan.String())
		assert.Contains(t, az.asked, action(deleter.ActionDiscard, drawnBackup, group))
	})
}

// The refusal names no resource. The namespace's own body cannot be read, although its alias can.
func TestAPairedNamespaceThatCannotBeReadSaysWhatIsInItsWay(t *testing.T) {
	withServices(t, seeds{fakearm.PairedNamespaces(bus, bus+"2")}, func(t *testing.T, az *azure) {
		az.Inject(unreadable(bus))
		assert.NotEmpty(t, az.run(az.added(bus), all(deleter.Blocked, bus))[bus].BlockedBy)
	})
}
