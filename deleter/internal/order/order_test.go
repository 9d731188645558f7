package order

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/refs"
	"github.com/disarm/disarm/internal/schedule"
)

const (
	group     = "/subscriptions/s/resourceGroups/group"
	providers = group + "/providers/Microsoft."
	cluster   = providers + "ContainerService/managedClusters/cluster"
	disk      = providers + "Compute/disks/disk"
	vm        = providers + "Compute/virtualMachines/vm"
	vault     = providers + "KeyVault/vaults/vault"
	nic       = providers + "Network/networkInterfaces/nic"
	nsg       = providers + "Network/networkSecurityGroups/nsg"
	vnet      = providers + "Network/virtualNetworks/vnet"
	subnet    = vnet + "/subnets/subnet"
	zone      = providers + "Network/privateDnsZones/zone"
	link      = zone + "/virtualNetworkLinks/link"

	// The catalog does not know these types.
	widget = providers + "Example/widgets/widget"
	part   = widget + "/parts/part"
	gadget = providers + "Example/gadgets/gadget"

	nodeGroup = "/subscriptions/s/resourceGroups/nodes"
	pool      = nodeGroup + "/providers/Microsoft.Compute/virtualMachineScaleSets/pool"
)

// resource is one resource of a test's graph.
type resource struct {
	id         string
	properties string // the JSON members of its properties
	uses       []string
	found      bool // Discover found it in its parent; otherwise the caller gave it
	stays      bool
	ownDelete  bool
}

// holds returns a resource that has another's id in one of its properties.
func holds(id, member, other string) resource {
	return resource{id: id, properties: fmt.Sprintf(`%q: {"id": %q}`, member, other)}
}

// testCase is a graph, and what is expected of it. Resources are written by the last part of their id.
type testCase struct {
	graph []resource
	want  []string
}

func setOf(t *testing.T, graph []resource) *target.Set {
	t.Helper()
	resources := make([]target.Target, len(graph))
	for i, r := range graph {
		id, err := armid.Parse(r.id)
		require.NoError(t, err)
		var body map[string]any
		require.NoError(t, json.Unmarshal([]byte(`{"properties": {`+r.properties+`}}`), &body))
		resources[i] = target.Target{Name: r.id, ID: id, Origin: target.Given, Uses: r.uses, Facts: refs.Read(id, body)}
		if r.found {
			resources[i].Origin = target.FoundChild
		}
		if r.ownDelete {
			resources[i].Delete = func(context.Context) error { return nil }
		}
	}
	return target.NewSet(resources)
}

// runCases runs the passes on each case's graph, and compares what describe says of the result.
func runCases(t *testing.T, run []pass, describe func(*Order) []string, cases map[string]testCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			set := setOf(t, c.graph)
			b := newBuilder(set, UsesIn(set), func(job int) bool { return c.graph[job].stays })
			for _, pass := range run {
				pass(b)
			}
			require.Empty(t, b.cycle)
			assert.ElementsMatch(t, c.want, slices.Compact(slices.Sorted(slices.Values(describe(b.Order)))))
		})
	}
}

func arrow(from, to *Node) string { return path.Base(from.Name) + " → " + path.Base(to.Name) }

// edgesWhere describes the edges that meet a condition.
func edgesWhere(meets func(schedule.Edge) bool) func(*Order) []string {
	return func(o *Order) (lines []string) {
		for _, e := range o.Edges {
			if meets(e) {
				lines = append(lines, arrow(o.Nodes[e.From], o.Nodes[e.To]))
			}
		}
		return lines
	}
}

var allEdges = edgesWhere(func(schedule.Edge) bool { return true })

// pointers describes a field of each node that has it set.
func pointers(field func(*Node) *Node) func(*Order) []string {
	return func(o *Order) (lines []string) {
		for _, n := range o.Nodes {
			if field(n) != nil {
				lines = append(lines, arrow(n, field(n)))
			}
		}
		return lines
	}
}

var deletedWith = pointers(func(n *Node) *Node { return n.DeletedWith })

func TestADeclaredCycleIsAnErrorThatNamesItsMembers(t *testing.T) {
	for name, c := range map[string]testCase{
		"two resources": {
			[]resource{{id: vault}, {id: widget, uses: []string{gadget, vault}}, {id: gadget, uses: []string{widget}}},
			[]string{widget, gadget},
		},
		"one that uses itself": {[]resource{{id: widget, uses: []string{widget}}}, []string{widget}},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Build(setOf(t, c.graph), nil, func(int) bool { return false })
			require.ErrorIs(t, err, ErrCycle)
			var cycle *CycleError
			require.ErrorAs(t, err, &cycle)
			assert.ElementsMatch(t, c.want, cycle.Names)
		})
	}
}
