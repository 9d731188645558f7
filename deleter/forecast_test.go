package deleter_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/disarm/disarm/deleter"
)

func TestForecast(t *testing.T) {
	const (
		group   = "/subscriptions/s/resourceGroups/g"
		machine = group + "/providers/Microsoft.Compute/virtualMachines/m"
		disk    = group + "/providers/Microsoft.Compute/disks/d"
		vault   = group + "/providers/Microsoft.KeyVault/vaults/v"
		lock    = group + "/providers/Microsoft.Authorization/locks/hold"
		setting = vault + "/providers/Microsoft.Insights/diagnosticSettings/audit"
	)
	unlock := func(id string) deleter.Action { return deleter.Action{Kind: deleter.ActionUnlock, ID: lock, For: id} }
	locked := func(id string) []deleter.Blocker {
		return []deleter.Blocker{{ID: lock, Actions: []deleter.Action{unlock(id)}}}
	}
	dangling := deleter.Leftover{ID: setting, Kind: deleter.LeftoverDangling}
	plan := &deleter.Plan{Steps: []deleter.Step{
		{ID: machine, Expect: deleter.Blocked, Blockers: locked(machine), With: []string{machine + "/extensions/e", disk}},
		{ID: vault, Expect: deleter.Blocked, Blockers: locked(vault), Purges: true, Leftovers: []deleter.Leftover{dangling}},
		{ID: disk + "2", Expect: deleter.Kept, KeptFor: disk + "2"},
		{ID: disk + "3", Expect: deleter.Absent, Absent: true},
	}}
	along := deleter.Change{Action: deleter.Action{ID: machine}, With: []string{disk}}
	all := []string{machine, vault, machine + "/extensions/e", disk}

	assert.Equal(t, &deleter.Forecast{
		Held: all, Kept: []string{disk + "2"}, Absent: []string{disk + "3"}, Purged: []string{vault}, Changes: []deleter.Change{along},
		Blockers: map[string][]deleter.Blocker{machine: locked(machine), vault: locked(vault)},
	}, plan.Forecast(nil))

	unlocked := plan.Forecast(func(a deleter.Action) bool { return a.Kind == deleter.ActionUnlock })
	assert.Equal(t, all, unlocked.Deleted)
	assert.Equal(t, []deleter.Change{along, {Action: unlock(machine), Undone: true}}, unlocked.Changes)
	assert.Equal(t, []deleter.Leftover{dangling}, unlocked.Leftovers)
	assert.Empty(t, unlocked.Blockers)

	// A run tries a step that is held, and may then tidy after it.
	assert.ElementsMatch(t, append(all, setting), plan.Forecast(func(a deleter.Action) bool { return a.Kind == deleter.ActionTidy }).Held)

	plan.Steps = append(plan.Steps, deleter.Step{ID: group, Expect: deleter.Blocked, Blockers: locked(group)})
	everything := plan.Forecast(func(deleter.Action) bool { return true })
	assert.ElementsMatch(t, append(all, group, lock, setting), everything.Deleted)
	assert.Empty(t, everything.Leftovers)

	assert.Empty(t, (*deleter.Plan)(nil).Forecast(nil).Deleted)
}

func ExampleKey() {
	const disks = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/disks/"
	fmt.Println(deleter.Key(disks+"Café") == deleter.Key(disks+"CAFÉ"))
	fmt.Println(deleter.Key(disks+"kayıt") == deleter.Key(disks+"kayit"))
	// Output:
	// true
	// false
}

func ExampleSplitID() {
	const id = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Sql/servers/a/databases/orders"
	fmt.Println(deleter.SplitID(id))
	fmt.Println(deleter.HoldsData(id))
	// Output:
	// s /subscriptions/s/resourceGroups/g Microsoft.Sql/servers/databases
	// true
}
