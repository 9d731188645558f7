package planner_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/armfixture"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/planner"
)

const (
	group   = armfixture.Group
	network = armfixture.InGroup + "Microsoft.Network/virtualNetworks/net"
	subnet  = network + "/subnets/subnet"
	nic     = armfixture.InGroup + "Microsoft.Network/networkInterfaces/nic"
	machine = armfixture.InGroup + "Microsoft.Compute/virtualMachines/machine"
	disk    = armfixture.InGroup + "Microsoft.Compute/disks/disk"
	storage = armfixture.InGroup + "Microsoft.Storage/storageAccounts/storage"
	service = storage + "/fileServices/default" // it has no DELETE
	widget  = armfixture.InGroup + "Contoso.Things/widgets/widget"
	part    = widget + "/parts/part"
	gadget  = armfixture.InGroup + "Contoso.Things/gadgets/gadget"
)

func after(id string) []api.Edge { return []api.Edge{{ID: id}} }

// needs returns one blocker, which actions of the kinds would clear for the step of forID.
func needs(id, forID string, kinds ...api.ActionKind) []api.Blocker {
	b := api.Blocker{ID: id}
	for _, kind := range kinds {
		b.Actions = append(b.Actions, api.Action{Kind: kind, ID: id, For: forID})
	}
	return []api.Blocker{b}
}

func TestOutcomes(t *testing.T) {
	type steps = []api.Step
	all := func(api.Action) bool { return true }
	onlyDetach := func(a api.Action) bool { return a.Kind == api.ActionDetach }
	onlyForDisk := func(a api.Action) bool { return a.For == disk }
	stuckMachine := api.Step{ID: machine, Blockers: needs(gadget, machine)}
	takesWidget := needs(gadget, disk, api.ActionDelete)
	takesWidget[0].With = []string{widget}
	blockedPart := api.Step{ID: part, LeftTo: widget, Origin: api.OriginChild, Blockers: needs(gadget, part, api.ActionDelete)}
	usedSubnet := api.Step{ID: subnet, LeftTo: network, Blockers: needs(nic, subnet, api.ActionDetach)}
	lockedNetwork := api.Step{ID: network, After: after(subnet), Blockers: append(needs(widget, network, api.ActionUnlock), needs(nic, network, api.ActionDetach)...)}

	for _, c := range []struct {
		name  string
		steps steps
		allow func(api.Action) bool
		want  string
	}{
		{"nothing in the way", steps{{ID: disk}, {ID: nic, Absent: true}, {ID: widget, KeptFor: widget}}, nil, "[deleted absent kept]"},
		{"no approval", steps{{ID: disk, Blockers: needs(machine, disk, api.ActionDetach)}}, nil, "[blocked]"},
		{"an approval", steps{{ID: disk, Blockers: needs(machine, disk, api.ActionDetach)}}, onlyDetach, "[deleted]"},
		{"one approval of two", steps{{ID: disk, Blockers: needs(machine, disk, api.ActionDetach, api.ActionUpgrade)}}, onlyDetach, "[blocked]"},
		{"a blocker that no action clears", steps{stuckMachine}, all, "[blocked]"},
		{"a chain behind a blocked step", steps{{ID: network, After: after(nic)}, {ID: nic, After: after(machine)}, stuckMachine}, nil, "[skipped skipped blocked]"},
		{"behind an absent step", steps{{ID: machine, Absent: true}, {ID: nic, After: after(machine)}}, nil, "[absent deleted]"},
		{"a skip comes before ARM's refusal", steps{stuckMachine, {ID: nic, After: after(machine), Blockers: needs(widget, nic), Expect: outcome.Skipped}}, nil, "[blocked skipped]"},
		{"the gate comes before a skip", steps{stuckMachine, {ID: nic, After: after(machine), Blockers: needs(widget, nic), Expect: outcome.Blocked}}, nil, "[blocked blocked]"},
		{"a managed group is blocked before its turn", steps{stuckMachine, {ID: group, After: after(machine), Blockers: needs(group, group, api.ActionDiscard)}}, nil, "[blocked blocked]"},
		{"unless it may be emptied", steps{stuckMachine, {ID: group, After: after(machine), Blockers: needs(group, group, api.ActionDiscard)}}, all, "[blocked skipped]"},

		{"a blocker that goes for another step", steps{{ID: nic, Blockers: needs(gadget, nic, api.ActionDelete)}, {ID: disk, Blockers: needs(gadget, disk, api.ActionDelete)}}, onlyForDisk, "[deleted deleted]"},
		{"one that goes along with that", steps{{ID: nic, Blockers: needs(widget, nic, api.ActionDelete)}, {ID: disk, Blockers: takesWidget}}, onlyForDisk, "[deleted deleted]"},
		{"one that is only edited for it", steps{{ID: nic, Blockers: needs(gadget, nic, api.ActionDelete)}, {ID: disk, Blockers: needs(gadget, disk, api.ActionDetach)}}, onlyForDisk, "[blocked deleted]"},
		{"one that the plan shows as staying", steps{{ID: nic, Blockers: needs(gadget, nic)}, {ID: disk, Blockers: takesWidget}}, all, "[blocked deleted]"},
		{"one whose other step is skipped", steps{stuckMachine, {ID: nic, Blockers: needs(widget, nic, api.ActionDelete)}, {ID: disk, After: after(machine), Blockers: takesWidget}}, onlyForDisk, "[blocked blocked skipped]"},

		{"a child with no DELETE", steps{{ID: service}}, nil, "[failed]"},
		{"that is absent", steps{{ID: service, Absent: true}}, nil, "[absent]"},
		{"that the caller deletes", steps{{ID: service, OwnFunc: true}}, nil, "[deleted]"},
		{"that goes with its parent", steps{{ID: service, LeftTo: storage}, {ID: storage, After: after(service)}}, nil, "[deleted deleted]"},
		{"a found child stays with its parent", steps{{ID: subnet, LeftTo: network, Origin: api.OriginChild}, {ID: network, After: after(subnet), Blockers: needs(gadget, network)}}, nil, "[skipped blocked]"},
		{"a requested child goes alone", steps{{ID: subnet, LeftTo: network}, {ID: network, After: after(subnet), Blockers: needs(gadget, network)}}, nil, "[deleted blocked]"},
		{"a blocked child holds its parent", steps{blockedPart, {ID: widget, After: after(part)}}, nil, "[blocked skipped]"},
		{"a lock comes before its requested child", steps{usedSubnet, lockedNetwork}, nil, "[blocked blocked]"},
		{"unless it goes for another step", steps{usedSubnet, lockedNetwork, {ID: disk, Blockers: needs(widget, disk, api.ActionUnlock)}}, onlyForDisk, "[blocked skipped deleted]"},
		{"that is no child of its own", steps{usedSubnet, lockedNetwork, {ID: subnet + "2", LeftTo: network, Blockers: needs(widget, disk, api.ActionUnlock)}}, onlyForDisk, "[blocked blocked deleted]"},
		{"an owner is no parent", steps{stuckMachine, {ID: disk, LeftTo: machine, After: after(machine)}}, nil, "[blocked skipped]"},
		{"a cycle in an edited plan", steps{{ID: nic, After: after(disk)}, {ID: disk, After: after(nic)}}, nil, "[deleted deleted]"},
		{"an edge from a step that was taken out", steps{stuckMachine, {ID: nic, After: after(disk)}}, nil, "[blocked deleted]"},
	} {
		assert.Equal(t, c.want, fmt.Sprint(planner.Outcomes(c.steps, c.allow)), c.name)
	}
}

func TestOutcomesAsksOnceAboutAnAction(t *testing.T) {
	blockers, asked := needs(gadget, widget, api.ActionDelete), 0
	planner.Outcomes([]api.Step{{ID: widget, Blockers: blockers}, {ID: disk, Blockers: blockers}}, func(api.Action) bool { asked++; return false })
	assert.Equal(t, 1, asked)
}
