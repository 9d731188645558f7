package live

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/jsonpath"
	"github.com/disarm/disarm/lro"
)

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
			if r.err = s.estate.need(slices.Concat(r.uses, r.comesWith)...); r.err != nil {
				return
			}
			r.err = s.createFirst(ctx, r.id, r.bodies)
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
	if err := s.estate.need(s.network); err != nil {
		// Some subscriptions allow only a few regions. A run that skipped nearly everything must not pass, so the skip is
		// quoted and not wrapped.
		return fmt.Errorf("the run cannot go on without a network, so try another DISARM_LIVE_LOCATION: %s", err.Error())
	}
	return errors.Join(failures...)
}

// createFirst tries the bodies until one works. It removes what a failed attempt leaves, since that would spoil the next.
func (s *suite) createFirst(ctx context.Context, id string, bodies []object) (err error) {
	for _, body := range bodies {
		if _, err = s.create(ctx, id, body); err == nil {
			break
		}
		if failure, ok := errors.AsType[*lro.Error](err); ok && failure.MayExist && s.plain.remove(ctx, id) != nil {
			break
		}
	}
	return err
}

// create returns a skip if a role, a policy or a quota does not let the resource be made.
func (s *suite) create(ctx context.Context, id string, body object) (object, error) {
	created, err := s.plain.put(ctx, id, body)
	if failure, ok := errors.AsType[*lro.Error](err); ok && !failure.MayExist && errclass.Is(err, errclass.Denied, errclass.Quota) {
		if catalog.IsLock(parsed(id)) {
			return nil, skip(fmt.Sprintf("a lock needs more than the role Contributor: %v", errtext.Brief(err)))
		}
		return nil, skip(errtext.Brief(err).Error())
	}
	return created, err
}

func (s *suite) createNetworkWithNIC(ctx context.Context, network, nic string) error {
	_, err := s.create(ctx, network, s.networkBody())
	if err == nil {
		_, err = s.create(ctx, nic, s.nicBody(subnetOf(network), "", ""))
	}
	return err
}
