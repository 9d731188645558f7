package order

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/exhaustive"
	"github.com/disarm/disarm/internal/sharedlist"
)

// drawSharing returns a graph with children, an owner and a grant, in which some resources have the same Uses.
func drawSharing(t *rapid.T) []resource {
	const grant = vault + "/providers/Microsoft.Authorization/roleAssignments/grant"
	graph := []resource{
		{id: vm, properties: `"storageProfile": {"osDisk": {"deleteOption": "Delete", "managedDisk": {"id": "` + disk + `"}}}`},
		{id: nic, properties: `"ipConfigurations": [{"properties": {"subnet": {"id": "` + subnet + `"}}}]`},
		holds(gadget, "other", widget), {id: disk}, {id: vault}, {id: grant}, {id: link}, {id: zone}, {id: part}, {id: widget},
		holds(subnet, "networkSecurityGroup", nsg), {id: subnet + "2"}, {id: vnet}, {id: nsg}, {id: group},
	}
	anyOf := func(from, to int) *rapid.Generator[int] { return rapid.IntRange(from, to-1) }
	for range rapid.IntRange(0, 3).Draw(t, "swaps") {
		i, j := anyOf(0, len(graph)).Draw(t, "i"), anyOf(0, len(graph)).Draw(t, "j")
		graph[i], graph[j] = graph[j], graph[i]
	}
	for i := range graph {
		r, kind := &graph[i], rapid.IntRange(0, 7).Draw(t, "kind")
		r.found = kind < 3 && slices.Contains([]string{link, part, subnet, subnet + "2"}, r.id)
		r.stays, r.ownDelete = kind == 6, kind == 7
	}
	for range 3 {
		border := anyOf(1, len(graph)).Draw(t, "border")
		var list []string
		for _, used := range rapid.SliceOfN(anyOf(border, len(graph)), 1, 6).Draw(t, "used") {
			list = append(list, graph[used].id)
		}
		for _, user := range rapid.SliceOfN(anyOf(0, border), 1, 5).Draw(t, "users") {
			graph[user].uses = list
		}
	}
	return graph
}

func describeOrder(t *testing.T, graph []resource) (lines []string) {
	set := setOf(t, graph)
	o, err := Build(set, UsesIn(set), func(job int) bool { return graph[job].stays })
	if err != nil {
		return []string{err.Error()}
	}
	for _, e := range o.Edges {
		for pair := range e.Pairs() {
			lines = append(lines, fmt.Sprint(arrow(o.Nodes[pair.From], o.Nodes[pair.To]), pair))
		}
	}
	predecessors := o.Predecessors()
	for _, n := range o.Nodes {
		for _, other := range o.Nodes {
			lines = append(lines, fmt.Sprint(arrow(n, other), n.DeletedWith == other, n.Owner == other, n.Scope == other,
				o.MustAwait(n, other), slices.Contains(predecessors.Of(n), other)))
		}
	}
	return append(lines, fmt.Sprint(FoundUses(set)))
}

func TestAFanGivesTheSameOrderAsPairs(t *testing.T) {
	outside := slices.Repeat([]string{"not in the graph"}, sharedlist.Long)
	rapid.Check(t, func(rt *rapid.T) {
		graph := drawSharing(rt)
		want := describeOrder(t, graph)
		for i := range graph {
			graph[i].uses = slices.Concat(graph[i].uses, outside)
		}
		require.Equal(rt, want, describeOrder(t, graph))
	})
}

func TestThePairsOfASharedListAreBounded(t *testing.T) {
	var disks []string
	for i := range 1500 {
		disks = append(disks, fmt.Sprint(disk, i))
	}
	for name, each := range map[string]func(machine *target.Target, i int) (more []resource){
		"each owns one of the list": func(machine *target.Target, i int) []resource {
			owner := resource{id: machine.Name, properties: `"storageProfile": {"osDisk": {"deleteOption": "Delete", "managedDisk": {"id": "` + disks[i] + `"}}}`}
			machine.Uses, machine.Facts = disks, setOf(t, []resource{owner}).All()[0].Facts
			return nil
		},
		"each of the list has a grant": func(machine *target.Target, i int) []resource {
			machine.Uses = disks
			return []resource{{id: disks[i] + "/providers/Microsoft.Authorization/roleAssignments/grant"}}
		},
		"a plan has the order, and nobody declares it": func(machine *target.Target, _ int) []resource {
			machine.After = disks
			return nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			exhaustive.Only(t)
			var targets []target.Target
			for i := range disks {
				pair := setOf(t, []resource{{id: fmt.Sprint(vm, i)}, {id: disks[i]}}).All()
				more := setOf(t, each(&pair[0], i)).All()
				targets = append(append(targets, pair...), more...)
			}
			set := target.NewSet(targets)
			_, err := Build(set, UsesIn(set), func(int) bool { return false })
			require.ErrorIs(t, err, ErrTooManyPairs)
		})
	}
}
