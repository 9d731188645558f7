package store

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/disarm/disarm/internal/armclient"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/ratelimit"
)

// This file lets one question about a subscription stand in for the same question about each of many groups. If
// that question fails, as it does for a caller whose roles are on the groups, each group is asked by itself.

const (
	// manyGroups is the number of groups from which their subscription is asked in their place. Fewer fit well within
	// ARM's burst of reads, and a subscription's listing may be far longer than all of theirs.
	manyGroups = 8
	// summariesPerRead is [itemsPerRead] for ARM's own listings, whose items are short and whose pages are long.
	summariesPerRead = 500
)

// span is what a store remembers about the groups that it works on in one subscription.
type span struct {
	groups   map[string]armid.ID // by key; records.mu guards it
	contents memo[byGroup]
	rows     memo[byGroup] // from Resource Graph
}

// byGroup is one answer about many groups, divided among them.
type byGroup struct {
	listings map[string]Listing // by the group's key
	tooLong  bool               // it was given up as not worth its cost
}

func divide(items []*Document) map[string][]*Document {
	divided := make(map[string][]*Document)
	for _, item := range items {
		key := item.ID.Group().Key()
		divided[key] = append(divided[key], item)
	}
	return divided
}

// forMany returns the context for a request that the work on many groups waits for. It must not queue by the priority of
// whichever of them happened to ask first.
func forMany(ctx context.Context) context.Context { return ratelimit.Urgent(ctx) }

// ExpectGroup says that a group will be read, and so will its contents, its locks and the caller's rights in it.
func (s *Store) ExpectGroup(group armid.ID) {
	if !s.CanRead(group) {
		return
	}
	s.Expect(group)
	s.records.mu.Lock()
	defer s.records.mu.Unlock()
	span := entryOf(&s.records.spans, group.Parent().Key())
	if span.groups == nil {
		span.groups = make(map[string]armid.ID)
	}
	span.groups[group.Key()] = group
}

// spanOf returns the span that a scope belongs to, and its number of groups. It returns nil unless the scope is one of
// many expected groups, and the view accepts their subscription's answer.
func (s *Store) spanOf(scope armid.ID) (_ *span, groups int) {
	if !s.reuse.byListing || !scope.IsGroup() {
		return nil, 0
	}
	s.records.mu.Lock()
	defer s.records.mu.Unlock()
	span := s.records.spans[scope.Parent().Key()]
	if span == nil || len(span.groups) < manyGroups || span.groups[scope.Key()].IsZero() {
		return nil, 0
	}
	return span, len(span.groups)
}

// contentsFromSubscription returns a group's part of its subscription's listing. That cannot tell an empty
// group from an absent one, so ok is false if it shows nothing in the group.
func (s *Store) contentsFromSubscription(ctx context.Context, group armid.ID) (listing Listing, ok bool) {
	span, groups := s.spanOf(group)
	if span == nil {
		return listing, false
	}
	if last, _ := span.contents.latest(); last.tooLong {
		return listing, false
	}
	all := span.contents.get(ctx, s.Optional(), armid.ID{}, func(ctx context.Context) byGroup {
		items, err := s.arm.Resources(forMany(ctx), group.Parent(), groups*summariesPerRead)
		all := byGroup{listings: make(map[string]Listing), tooLong: errors.Is(err, armclient.ErrTooMany)}
		for key, items := range divide(items) {
			all.listings[key] = contentsOf(items, nil)
		}
		return all
	})
	listing, ok = all.listings[group.Key()]
	return listing, ok
}

// searchAmongGroups returns a group's part of one search for what is in all expected groups of its subscription.
func (s *Store) searchAmongGroups(ctx context.Context, group armid.ID) (listing Listing, ok bool) {
	span, _ := s.spanOf(group)
	if span == nil {
		return listing, false
	}
	all := span.rows.get(ctx, s.Optional(), armid.ID{}, func(ctx context.Context) byGroup {
		s.records.mu.Lock()
		groups := slices.Collect(maps.Values(span.groups))
		s.records.mu.Unlock()
		rows, err := s.arm.SearchGroups(ctx, groups...)
		if err != nil {
			return byGroup{}
		}
		all, divided := byGroup{listings: make(map[string]Listing)}, divide(rows)
		for _, group := range groups {
			all.listings[group.Key()] = listingOf(divided[group.Key()], nil)
		}
		return all
	})
	listing, ok = all.listings[group.Key()]
	return listing, ok
}

// aroundGroup lists what is at, above and below a scope, as locks and deny assignments are listed. For one of many
// groups it takes the subscription's listing, less what is in other groups.
func (s *Store) aroundGroup(ctx context.Context, scope armid.ID, list func(context.Context, *Store, armid.ID) Listing) Listing {
	if span, _ := s.spanOf(scope); span != nil {
		if all := list(forMany(ctx), s.Optional(), scope.Parent()); all.State == Complete {
			isElsewhere := func(item *Document) bool { return !item.ID.Group().IsZero() && !scope.Contains(item.ID) }
			all.Items = slices.DeleteFunc(slices.Clone(all.Items), isElsewhere)
			return all
		}
	}
	return list(ctx, s, scope)
}
