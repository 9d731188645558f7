package deleter_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/disarm/disarm/deleter"
)

// In each case Allow approves everything, and the change since the plan needs an action of one kind.
func TestUnplannedKinds(t *testing.T) {
	far := elsewhere
	grown := vmBody(far(vm), far(nic), far(disk), "Delete")
	grown["properties"].(obj)["storageProfile"].(obj)["dataDisks"] = []obj{{"lun": 0, "deleteOption": "Delete", "managedDisk": ref(far(disk) + "2")}}
	pairing := func(role, partnerRole string) []obj {
		return []obj{part(aliasOf(bus), obj{"partnerNamespace": bus + "2", "role": role}), part(aliasOf(bus+"2"), obj{"partnerNamespace": bus, "role": partnerRole})}
	}
	for name, c := range map[string]struct {
		estate, change []obj
		target         string
		kind           deleter.ActionKind
		goes           string // only if the kind is asked about
	}{
		"a new blocker":         {bareNetwork(), []obj{nicBody(far(nic), subnet, nil)}, vnet, deleter.ActionDelete, far(nic)},
		"an arrival in a group": {bareNetwork(), []obj{body(disk, nil)}, group, deleter.ActionDelete, disk},
		"a new reference":       {append(bareNetwork(), body(routes, nil)), []obj{part(subnetB, obj{"routeTable": ref(routes)})}, routes, deleter.ActionDetach, routes},
		"a new lock":            {[]obj{body(routes, nil)}, []obj{lockBody(routes, "CanNotDelete")}, routes, deleter.ActionUnlock, routes},
		"a new user":            {[]obj{body(vault, nil)}, []obj{encryptedServer(prodServer)}, vault, deleter.ActionBreak, vault},
		"a new watcher":         {[]obj{body(storage, nil)}, []obj{alertBody(inProd(alert), storage)}, storage, deleter.ActionTidy, inProd(alert)},
		"a new before-step": {
			[]obj{body(bus, nil), body(bus+"2", nil), part(aliasOf(bus), obj{"role": "PrimaryNotReplicating"})}, pairing("Primary", "Secondary"), bus, deleter.ActionModify, bus,
		},
		"a planned blocker that has gained a disk": {
			append(bareNetwork(), body(far(disk), nil), nicBody(far(nic), subnet, nil), vmBody(far(vm), far(nic), far(disk), "Delete")),
			[]obj{body(far(disk)+"2", nil), grown}, vnet, deleter.ActionDelete, far(disk) + "2",
		},
	} {
		t.Run(name, func(t *testing.T) {
			// apply returns all that the caller and ARM can tell of Replan and Apply.
			apply := func(ask bool, kinds []deleter.ActionKind) (story []string, gone bool) {
				inAzure(t, c.estate, func(t *testing.T, az *azure) {
					plan := az.storedPlan(az.discovered(c.target))
					az.load(c.change...)
					az.AskUnplanned, az.UnplannedKinds = ask, kinds
					az.allow(everyKind...)
					again, err := az.Replan(t.Context(), az.client, plan)
					assert.NoError(t, err)
					got, _ := az.apply(plan)
					// How often a refused write is sent again depends on jitter.
					story = slices.Compact(slices.Sorted(slices.Values(append(az.writes(), again.String(), fmt.Sprint(got, az.asked)))))
					gone = !az.Exists(c.goes)
				})
				return story, gone
			}
			strict, gone := apply(false, nil)
			assert.False(t, gone)
			lenient, gone := apply(true, nil)
			assert.True(t, gone)

			only, _ := apply(true, []deleter.ActionKind{c.kind})
			assert.Equal(t, lenient, only, "with only its kind")
			others, _ := apply(true, everyKindBut(c.kind))
			assert.Equal(t, strict, others, "with every other kind")
			none, _ := apply(true, []deleter.ActionKind{})
			assert.Equal(t, strict, none, "with no kind")
			unasked, _ := apply(false, []deleter.ActionKind{c.kind})
			assert.Equal(t, strict, unasked, "without AskUnplanned")
		})
	}
}
