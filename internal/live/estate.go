package live

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/jsonpath"
	"github.com/disarm/disarm/lro"
)

// resource is one part of the estate.
type resource struct {
	id     string
	bodies []object // they are tried in turn, until ARM accepts one; none for what comes with another resource
	uses   []string // what must exist before it, and must stay while it stays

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
	e.add(s.keptRules, s.rulesBody())
	e.add(s.detachedRules, s.rulesBody())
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
	e.add(s.disk).uses = []string{s.machine}
	e.add(s.storage, s.storageBody())
	e.add(s.storageLock, lockBody())
	e.add(s.vault, s.vaultBody(tenant))
	e.add(s.zone, zoneBody())
	e.add(s.zoneLink, zoneLinkBody(s.network))
	e.add(s.keptNIC, with(s.nicBody(subnetOf(s.keptNetwork), "", s.keptRules), "tags", object{keepTag: s.run}))

	e.add(s.userNIC, s.nicBody(subnetOf(s.sharedNetwork), "", s.detachedRules))
	e.add(s.userStorage, with(s.storageBody(), "identity", actingAs(s.sharedIdentity)))
	e.add(s.userLock, lockBody())
	return e
}

// providers are those that the estate needs. To register one would change the subscription, so the suite does not.
var providers = []string{"Microsoft.Compute", "Microsoft.KeyVault", "Microsoft.ManagedIdentity", "Microsoft.Network", "Microsoft.Storage"}

// prepare only reads. It describes the estate, unless it finds that the subscription cannot have it.
func (s *suite) prepare(ctx context.Context) error {
	subscription, err := s.plain.get(ctx, s.subscription)
	if err != nil {
		return fmt.Errorf("reading the subscription: %w", errtext.Brief(err))
	}
	var unregistered []error
	for _, namespace := range providers {
		unregistered = append(unregistered, s.needProvider(ctx, namespace))
	}
	s.estate = s.describeEstate(jsonpath.Text(subscription, "tenantId"))
	return errors.Join(unregistered...)
}

// needProvider returns a skip if the subscription has not registered the provider.
func (s *suite) needProvider(ctx context.Context, namespace string) error {
	provider, err := s.plain.get(ctx, s.subscription+"/providers/"+namespace)
	if err == nil && !strings.EqualFold(jsonpath.Text(provider, "registrationState"), "Registered") {
		return skip(fmt.Sprintf("%s is not registered; run: az provider register --wait --namespace %[1]s", namespace))
	}
	return err
}

// lifetime is how long after its start a run's groups are due for a sweeper.
const lifetime = 3 * time.Hour

func (s *suite) createGroups(ctx context.Context) error {
	// An abandoned PUT could still create a group after the clean-up had found it absent.
	patient, cancel := context.WithTimeout(context.WithoutCancel(ctx), settle)
	defer cancel()
	for _, group := range s.groups() {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if _, err := s.plain.send(patient, call{method: http.MethodPut, path: group, body: s.groupBody()}); err != nil {
			return fmt.Errorf("creating %s: %w", group, errtext.Brief(err))
		}
	}
	return nil
}

func (s *suite) groupBody() object {
	return object{"location": s.location, "tags": object{expiryTag: s.expiry.Format(time.RFC3339)}}
}

// createEstate makes each resource as soon as those that it uses exist. What the subscription refuses is no error.
func (s *suite) createEstate(ctx context.Context) error {
	var creating sync.WaitGroup
	for _, r := range s.estate {
		creating.Go(func() {
			defer close(r.made)
			if r.err = s.estate.need(r.uses...); r.err != nil {
				return
			}
			for _, body := range r.bodies {
				if _, r.err = s.create(ctx, r.id, body); !isSkip(r.err) {
					return
				}
			}
		})
	}
	creating.Wait()
	var failures, refusals []error
	for _, r := range s.estate {
		if isSkip(r.err) {
			refusals = append(refusals, r.err)
		} else {
			failures = append(failures, r.err)
		}
	}
	if len(refusals) > 0 {
		s.say("Left out of the estate:\n%v", errors.Join(refusals...))
	}
	return errors.Join(failures...)
}

// create returns a skip if a role, a policy or a quota does not let the resource be made.
func (s *suite) create(ctx context.Context, id string, body object) (object, error) {
	created, err := s.plain.put(ctx, id, body)
	if failure, ok := errors.AsType[*lro.Error](err); ok && !failure.MayExist && errclass.Is(err, errclass.Denied, errclass.Quota) {
		if strings.Contains(id, lockType) {
			return nil, skip(fmt.Sprintf("a lock needs more than the role Contributor: %v", errtext.Brief(err)))
		}
		return nil, skip(errtext.Brief(err).Error())
	}
	return created, err
}
