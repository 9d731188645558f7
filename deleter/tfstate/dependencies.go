package tfstate

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/schedule"
)

// maxDependencies is needed because a dependency names a whole block. Two blocks with a count of
// 1,000 each have a million dependencies between their instances.
const maxDependencies = 2_000_000

// dependencyGraph turns the dependencies between Terraform's blocks into Uses between resources.
type dependencyGraph struct {
	targets []target
	indexOf map[string]int // into targets, by the id's key
	owners  []owner

	// These hold indexes into targets.
	byBlock          map[string][]int // by an address without instance keys
	byModuleInstance map[moduleBlock][]int

	pairs []schedule.Edge // between the two targets of one instance
}

// owner is an instance with one of its targets.
type owner struct {
	instance
	target int
}

// moduleBlock is a block within one instance of its module.
type moduleBlock struct{ module, block string }

var instanceKey = regexp.MustCompile(`\[(?:\d+|"(?:[^"\\]|\\.)*")\]`)

func withoutKeys(address string) string { return instanceKey.ReplaceAllString(address, "") }

func (g *dependencyGraph) add(inst instance, targets []target) {
	if g.indexOf == nil {
		g.indexOf, g.byBlock, g.byModuleInstance = map[string]int{}, map[string][]int{}, map[moduleBlock][]int{}
	}
	block := joinAddress(withoutKeys(inst.module), inst.typ+"."+inst.name)
	local := moduleBlock{inst.module, block}
	for i, t := range targets {
		index, known := g.indexOf[t.id.Key()]
		if !known {
			index = len(g.targets)
			g.indexOf[t.id.Key()], g.targets = index, append(g.targets, t)
		}
		if i > 0 {
			g.pairs = append(g.pairs, schedule.Edge{From: g.indexOf[targets[i-1].id.Key()], To: index, Strength: schedule.Weak})
		}
		g.owners = append(g.owners, owner{inst, index})
		g.byBlock[block] = append(g.byBlock[block], index)
		g.byModuleInstance[local] = append(g.byModuleInstance[local], index)
	}
}

func (g *dependencyGraph) has(id armid.ID) bool {
	_, ok := g.indexOf[id.Key()]
	return ok
}

// resources returns the targets with their Uses.
func (g *dependencyGraph) resources() ([]deleter.Resource, error) {
	edges, err := g.dependencies()
	if err != nil {
		return nil, err
	}
	// The deleter refuses Uses that close a cycle with the rule that a child goes before its parent,
	// so that rule takes part here. It has no cycle of its own, so BreakCycles always succeeds.
	edges, _ = schedule.BreakCycles(len(g.targets), append(edges, g.containment()...))

	used := make([][]int, len(g.targets))
	for _, e := range edges {
		if e.Strength == schedule.Weak {
			used[e.From] = append(used[e.From], e.To)
		}
	}
	var resources []deleter.Resource
	for i, t := range g.targets {
		r := deleter.Resource{ID: t.id.String(), APIVersion: t.apiVersion}
		slices.Sort(used[i])
		for _, index := range slices.Compact(used[i]) {
			r.Uses = append(r.Uses, g.targets[index].id.String())
		}
		resources = append(resources, r)
	}
	return resources, nil
}

// dependencies returns an edge from each target to each target that it depends on.
func (g *dependencyGraph) dependencies() ([]schedule.Edge, error) {
	count := 0
	for _, o := range g.owners {
		for _, block := range o.dependencies {
			if count += len(g.resolve(o.module, block)); count > maxDependencies {
				return nil, fmt.Errorf("the state has more than the limit of %d dependencies between instances", maxDependencies)
			}
		}
	}
	edges := slices.Grow(g.pairs, count)
	for _, o := range g.owners {
		for _, block := range o.dependencies {
			for _, index := range g.resolve(o.module, block) {
				if index != o.target && goesBefore(g.targets[o.target].id, g.targets[index].id) {
					edges = append(edges, schedule.Edge{From: o.target, To: index, Strength: schedule.Weak})
				}
			}
		}
	}
	return edges, nil
}

// goesBefore reports whether a dependency says what to delete first. A role assignment depends on its scope and its
// principal only to be created. Their deletes may need it, so the deleter puts it after them, and a Uses would overrule that.
func goesBefore(dependent, dependency armid.ID) bool {
	return !catalog.IsGrant(dependent) || !catalog.MayNeedGrant(dependency)
}

// resolve returns the targets that a dependency names. A block of the dependent's own module means
// the same instance of that module: module.site["a"] does not wait for module.site["b"].
func (g *dependencyGraph) resolve(module, block string) []int {
	if local, ok := g.byModuleInstance[moduleBlock{module, block}]; ok {
		return local
	}
	return g.byBlock[block]
}

// containment returns an edge from each target to the nearest target that it lies in.
func (g *dependencyGraph) containment() (edges []schedule.Edge) {
	for i, t := range g.targets {
		if parent, ok := g.enclosing(t.id); ok {
			edges = append(edges, schedule.Edge{From: i, To: parent, Strength: schedule.Fixed})
		}
	}
	return edges
}

func (g *dependencyGraph) enclosing(id armid.ID) (int, bool) {
	for above := id.Parent(); !above.IsZero(); above = above.Parent() {
		if index, ok := g.indexOf[above.Key()]; ok {
			return index, true
		}
	}
	return 0, false
}
