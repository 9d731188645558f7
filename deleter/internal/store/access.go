package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/disarm/disarm/internal/armclient"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
)

// This file reads what the caller may do. One answer serves a whole group or, for what is in no group, a subscription.

// Permissions is what the caller's roles grant in a group or a subscription. It lacks the roles that are
// assigned on single resources.
type Permissions struct {
	armclient.Grants
	Err error
}

// Denials is what deny assignments forbid in a group or a subscription.
type Denials struct {
	All []catalog.Denial
	Err error // set if there may be more
}

func (p Permissions) isFinal() bool { return !IsOutage(p.Err) }
func (d Denials) isFinal() bool     { return !IsOutage(d.Err) }

// accessScope returns the group or else the subscription that id is, or lies in. It is zero at tenant level.
func accessScope(id armid.ID) armid.ID {
	subscription, _ := armid.Parse("/subscriptions/" + id.Subscription())
	return cmp.Or(id.Group(), subscription)
}

// Permissions reads the caller's permissions around a resource. It knows of none at tenant level.
//
// A role on a subscription holds in all its groups, whose own roles can only add to it. So one of many groups gets
// the subscription's answer, unless lacking says that this does not grant what the caller is asking about.
func (s *Store) Permissions(ctx context.Context, id armid.ID, lacking func([]catalog.Permission) bool) Permissions {
	scope := accessScope(id)
	if !s.CanRead(scope) {
		return Permissions{}
	}
	if span, groups := s.spanOf(scope); span != nil {
		var p Permissions
		s.askWidely(ctx, scope.Parent().Key()+catalog.PermissionsPath, groups, func(ctx context.Context) bool {
			p = s.Optional().permissionsAt(ctx, scope.Parent())
			return p.Err == nil
		})
		if len(p.Permissions) > 0 && !lacking(p.Permissions) {
			return p
		}
	}
	return s.permissionsAt(ctx, scope)
}

// Principal returns the caller's object id, or "" if its token does not show that. id says where to ask.
func (s *Store) Principal(ctx context.Context, id armid.ID) string {
	return s.Permissions(ctx, id, func([]catalog.Permission) bool { return false }).Principal
}

func (s *Store) permissionsAt(ctx context.Context, scope armid.ID) Permissions {
	return s.records.of(scope).permissions.get(ctx, s, scope, func(ctx context.Context) (p Permissions) {
		p.Grants, p.Err = s.arm.Grants(ctx, scope)
		return p
	})
}

// Denials reads the deny assignments around a resource. It knows of none at tenant level. It adds those that
// the group's own deployment stacks say they have made, since a plan must show such a stack even to a caller
// whose listing of deny assignments is refused or lags.
func (s *Store) Denials(ctx context.Context, id armid.ID) Denials {
	scope := accessScope(id)
	if !s.CanRead(scope) {
		return Denials{}
	}
	return s.records.of(scope).denials.get(ctx, s, scope, func(ctx context.Context) Denials {
		var assignments, stacks Listing
		list := func(ctx context.Context, s *Store, scope armid.ID) Listing {
			return s.List(ctx, catalog.DenyAssignments(), scope, nil)
		}
		reads := []func(){func() { assignments = s.aroundGroup(ctx, scope, catalog.DenyAssignments().Path, list) }}
		if scope.IsGroup() {
			reads = append(reads, func() { stacks = s.GuardingStacks(ctx, scope) })
		}
		Parallel(len(reads), func(i int) { reads[i]() })

		found := Denials{Err: assignments.Err}
		for _, item := range assignments.Items {
			if d, enforced := catalog.DenialOf(item.ID, item.Body); enforced {
				found.All = append(found.All, d)
			}
		}
		for _, stack := range stacks.Items {
			found.All = append(found.All, catalog.DenialsOfStack(stack.ID, stack.Body)...)
		}
		return found
	})
}

// GuardingStacks lists those of a group's deployment stacks that protect resources, wherever those lie.
func (s *Store) GuardingStacks(ctx context.Context, group armid.ID) Listing {
	stacks := s.List(ctx, catalog.Stacks(), group, nil)
	stacks.Items = slices.DeleteFunc(stacks.Items, func(r *Document) bool { return len(catalog.GuardedBy(r.ID, r.Body)) == 0 })
	return stacks
}
