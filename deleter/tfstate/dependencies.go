package tfstate

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/schedule"
	"github.com/disarm/disarm/internal/sharedlist"
)

// maxDependencies bounds memory, since a dependency names a whole block. Instances that depend on the same blocks
// share one list, which counts once. But two blocks with a count of 1,000 that depend on each other still have two
// million dependencies, of which each may have to be dropped.
const maxDependencies = 2_000_000

var errTooManyDependencies = fmt.Errorf("the state has more than the limit of %d dependencies between instances", maxDependencies)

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
	if err == nil {
		edges, err = g.withoutCycles(edges)
	}
	if err != nil {
		return nil, err
	}
	from := make([][]schedule.Edge, len(g.targets))
	for _, e := range edges {
		from[e.From] = append(from[e.From], e)
	}
	var resources []deleter.Resource
	byFan, count := make(map[*schedule.Fan][]string), 0
	for i, t := range g.targets {
		var onlyFan *schedule.Fan
		if len(from[i]) == 1 {
			onlyFan = from[i][0].Fan
		}
		uses, known := byFan[onlyFan]
		if !known {
			uses = slices.Clip(g.idsAfter(from[i]))
			if count += len(uses); count > maxDependencies {
				return nil, errTooManyDependencies
			}
		}
		if onlyFan != nil && sharedlist.IsLong(uses) {
			byFan[onlyFan] = uses
		}
		resources = append(resources, deleter.Resource{ID: t.id.String(), APIVersion: t.apiVersion, Uses: uses})
	}
	return resources, nil
}

// idsAfter returns the ids of the targets at which the edges end, in the order of the state.
func (g *dependencyGraph) idsAfter(edges []schedule.Edge) (ids []string) {
	var used []int
	for _, e := range edges {
		for pair := range e.Pairs() {
			used = append(used, pair.To)
		}
	}
	slices.Sort(used)
	for _, index := range slices.Compact(used) {
		ids = append(ids, g.targets[index].id.String())
	}
	return ids
}

// dependencies returns an edge from each owner's target to a fan of all the targets that it depends on.
func (g *dependencyGraph) dependencies() ([]schedule.Edge, error) {
	edges, fans, count := g.pairs, make(map[string]*schedule.Fan), 0
	for _, o := range g.owners {
		key := g.keyOfDependencies(o)
		if fans[key] == nil {
			var pairs []schedule.Edge
			for _, block := range o.dependencies {
				resolved := g.resolve(o.module, block)
				if count += len(resolved); count > maxDependencies {
					return nil, errTooManyDependencies
				}
				for _, index := range resolved {
					if goesBefore(g.targets[o.target].id, g.targets[index].id) {
						pairs = append(pairs, schedule.Edge{To: index, Strength: schedule.Declared})
					}
				}
			}
			fans[key] = schedule.NewFan(pairs)
		}
		edges = append(edges, fans[key].From(o.target))
	}
	return edges, nil
}

// keyOfDependencies is the same for owners that depend on the same targets.
func (g *dependencyGraph) keyOfDependencies(o owner) string {
	module := o.module
	if !slices.ContainsFunc(o.dependencies, func(block string) bool { return g.byModuleInstance[moduleBlock{module, block}] != nil }) {
		module = "-" // no module has this address
	}
	return fmt.Sprintf("%t %q %q", catalog.IsGrant(g.targets[o.target].id), module, o.dependencies)
}

// withoutCycles drops the dependencies that close a cycle. For that, it writes out the fan of each target on one.
func (g *dependencyGraph) withoutCycles(edges []schedule.Edge) ([]schedule.Edge, error) {
	// The deleter refuses Uses that close a cycle with the rule that a child goes before its parent,
	// so that rule takes part here. It has no cycle of its own, so BreakCycles always succeeds.
	containment := g.containment()
	onCycle := schedule.OnCycle(len(g.targets), slices.Concat(edges, containment))
	var whole, pairs []schedule.Edge
	for _, e := range edges {
		if e.Fan != nil && !onCycle[e.From] && !e.Fan.Reaches(e.From) {
			whole = append(whole, e)
			continue
		}
		for pair := range e.Pairs() {
			if pair.Strength = schedule.Weak; pair.To != pair.From {
				pairs = append(pairs, pair)
			}
		}
		if len(pairs) > maxDependencies {
			return nil, errTooManyDependencies
		}
	}
	pairs, _ = schedule.BreakCycles(len(g.targets), append(pairs, containment...))
	return append(whole, slices.DeleteFunc(pairs, func(e schedule.Edge) bool { return e.Strength == schedule.Fixed })...), nil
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
