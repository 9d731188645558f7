package live

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/disarm/disarm/internal/errtext"
)

// resource is one part of the estate.
type resource struct {
	id        string
	bodies    []object // they are tried in turn; none for what comes with another resource
	uses      []string // what must exist before it, and must stay while it stays
	comesWith []string // what must exist before it, and may go without it

	made chan struct{} // closed when err is final
	err  error         // why it does not exist
}

// estate is what a run makes before its checks. Each resource stands after those that it uses.
type estate []*resource

// add notes that a resource uses its parent, and each earlier resource whose id is in its body. The suite judges the
// library by this, so it must not use the library's own reading of references.
func (e *estate) add(id string, bodies ...object) *resource {
	text, _ := json.Marshal(bodies) // they hold only what JSON can
	r := &resource{id: id, bodies: bodies, made: make(chan struct{})}
	for _, other := range *e {
		if isWithin(id, other.id) || strings.Contains(string(text), other.id+`"`) || strings.Contains(string(text), other.id+"/") {
			r.uses = append(r.uses, other.id)
		}
	}
	*e = append(*e, r)
	return r
}

func (e estate) find(id string) *resource {
	return e[slices.IndexFunc(e, func(r *resource) bool { return r.id == id })]
}

// need returns a skip if one of the resources was not made.
func (e estate) need(ids ...string) error {
	for _, id := range ids {
		r := e.find(id)
		if <-r.made; r.err != nil {
			return skip(fmt.Sprintf("it needs %s, which was not made: %v", id, errtext.Brief(r.err)))
		}
	}
	return nil
}

// madeIn returns the ids of what was made in a group.
func (e estate) madeIn(group string) (ids []string) {
	for _, r := range e {
		if isWithin(r.id, group) && e.need(r.id) == nil {
			ids = append(ids, r.id)
		}
	}
	return ids
}

// withAllTheyUse returns those of the resources that were made, and all that these use at any depth.
func (e estate) withAllTheyUse(ids ...string) (all []string) {
	for _, id := range ids {
		if e.need(id) == nil {
			all = append(append(all, id), e.withAllTheyUse(e.find(id).uses...)...)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (s *suite) describeEstate(tenant string) (e estate) {
	for _, id := range []string{s.network, s.keptNetwork, s.sharedNetwork} {
		e.add(id, s.networkBody())
	}
	e.add(s.keptNSG, s.nsgBody())
	e.add(s.detachedNSG, s.nsgBody())
	e.add(s.identity, s.identityBody())
	e.add(s.sharedIdentity, s.identityBody())
	e.add(s.address, s.addressBody())
	e.add(s.addressNIC, s.nicBody(subnetOf(s.network), s.address, ""))
	e.add(s.machineNIC, s.nicBody(subnetOf(s.network), "", ""))
	var machines []object
	for _, size := range s.machineSizes {
		machines = append(machines, s.machineBody(size))
	}
	e.add(s.machine, machines...)
	e.add(s.disk).comesWith = []string{s.machine}
	e.add(s.storage, s.storageBody())
	e.add(s.storageLock, lockBody())
	e.add(s.vault, s.vaultBody(tenant))
	e.add(s.zone, zoneBody())
	e.add(s.zoneLink, zoneLinkBody(s.network))
	e.add(s.keptNIC, with(s.nicBody(subnetOf(s.keptNetwork), "", s.keptNSG), "tags", object{keepTag: s.run}))

	e.add(s.userNIC, s.nicBody(subnetOf(s.sharedNetwork), "", s.detachedNSG))
	e.add(s.userStorage, with(s.storageBody(), "identity", actingAs(s.sharedIdentity)))
	e.add(s.userLock, lockBody())
	return e
}
