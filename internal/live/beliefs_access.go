package live

import (
	"context"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armclient"
	"github.com/disarm/disarm/internal/catalog"
)

// A plan predicts a denied delete from these. A run of many groups asks only the subscription, if that grants enough.
func (s *suite) permissionsAreInherited(ctx context.Context) error {
	above, err := s.arm.Grants(ctx, parsed(s.subscription))
	if err != nil {
		return contradictionIfRefused(err)
	}
	own, err := s.arm.Grants(ctx, parsed(s.main))
	if err != nil {
		return contradictionIfRefused(err)
	}
	if right, _ := catalog.RightToDelete(parsed(s.main)); len(above.Permissions) == 0 || catalog.Lacks(above.Permissions, right) {
		return contradiction("the subscription's listing does not let the caller delete a group")
	}
	for _, p := range above.Permissions {
		if !slices.ContainsFunc(own.Permissions, func(other catalog.Permission) bool { return reflect.DeepEqual(p, other) }) {
			return contradictionf("the group's listing lacks the actions %v", p.Actions)
		}
	}
	if own.Principal == "" {
		return contradiction("the token does not say who the caller is")
	}
	return nil
}

// A plan predicts from these that a delete will be denied.
func (s *suite) denialsCanBeListed(ctx context.Context) error {
	list := func(l catalog.Listing, scope string) error {
		_, err := s.arm.List(ctx, armclient.Call{Path: strings.Replace(l.Path, "{id}", scope, 1), APIVersion: l.APIVersion})
		return contradictionIfRefused(err)
	}
	for _, scope := range []string{s.main, s.subscription} {
		if err := list(catalog.DenyAssignments(), scope); err != nil {
			return err
		}
	}
	return list(catalog.Stacks(), s.main)
}

func (s *suite) listLocks(ctx context.Context, scope string) listing {
	return func() ([]*armclient.Document, error) { return s.arm.Locks(ctx, parsed(scope)) }
}

// The deleter makes one listing, and takes it to show every lock that can refuse the delete.
func (s *suite) locksAboveAreListed(ctx context.Context) error {
	if err := s.estate.need(s.userLock, s.userNIC); err != nil {
		return err
	}
	_, err := s.listLocks(ctx, s.userNIC).soonHas(ctx, s.userLock)
	return err
}

// The deleter lists the locks of a group, or of a subscription, in place of those of each resource.
func (s *suite) locksBelowAreListed(ctx context.Context) error {
	if err := s.estate.need(s.storageLock); err != nil {
		return err
	}
	if _, err := s.listLocks(ctx, s.main).soonHas(ctx, s.storageLock); err != nil {
		return err
	}
	_, err := s.listLocks(ctx, s.subscription).soonHas(ctx, s.storageLock)
	return err
}

// After an unlock, the deleter takes a refusal for lag only for so long.
func (s *suite) lockHoldsAndLetsGo(ctx context.Context) error {
	probe := s.probes + nsgType + "locked"
	lock := probe + lockType + "probe"
	if _, err := s.create(ctx, probe, s.nsgBody()); err != nil {
		return err
	}
	if _, err := s.create(ctx, lock, lockBody()); err != nil {
		return err
	}
	// A new lock can lag too. So the refusal is awaited with a child that does not exist, whose delete does no harm.
	if err := eventually(ctx, settle, func() error {
		err := s.plain.complete(ctx, call{method: http.MethodDelete, path: probe + "/securityRules/absent"})
		switch {
		case errclass.Is(err, errclass.Locked):
			return nil
		case err == nil, errclass.Is(err, errclass.NotFound):
			return contradiction("a delete under the lock was not refused")
		}
		return err
	}); err != nil {
		return err
	}
	if err := s.plain.remove(ctx, lock); err != nil {
		return err
	}
	return eventually(ctx, settle, func() error {
		err := s.plain.complete(ctx, call{method: http.MethodDelete, path: probe})
		if errclass.Is(err, errclass.Locked) {
			return contradiction("the deleted lock still refuses the delete")
		}
		return err
	})
}
