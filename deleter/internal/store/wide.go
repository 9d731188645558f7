package store

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/disarm/disarm/deleter/internal/timing"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/ratelimit"
)

// This file lets one question about a subscription stand in for the same question about each of many groups. If
// that question is slow or fails, as it does for a caller whose roles are on the groups, each group is asked by itself.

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

// byGroup is one answer about many groups, divided among them by their keys. It is nil if the question has failed.
type byGroup map[string]Listing

func divide(items []*Document) map[string][]*Document {
	divided := make(map[string][]*Document)
	for _, item := range items {
		key := item.ID.Group().Key()
		divided[key] = append(divided[key], item)
	}
	return divided
}

// askWidely calls ask, which asks a subscription in place of so many groups, and reports whether that has worked. It
// allows little more time than their own requests would take, and does not repeat a question that has lately failed.
func (s *Store) askWidely(ctx context.Context, question string, groups int, ask func(context.Context) (ok bool)) bool {
	s.records.mu.Lock()
	failedAt := s.records.failedWidely[question]
	s.records.mu.Unlock()
	if time.Since(failedAt) < timing.Settle {
		return false
	}
	// Many jobs wait for the answer, so it must not queue by the priority of whichever asked first.
	bounded, cancel := context.WithTimeout(ratelimit.Urgent(ctx), min(timing.Fresh/3, 3*time.Second+time.Duration(groups)*time.Second/10))
	defer cancel()
	ok := ask(bounded)
	if !ok && ctx.Err() == nil {
		s.records.mu.Lock()
		defer s.records.mu.Unlock()
		if s.records.failedWidely == nil {
			s.records.failedWidely = make(map[string]time.Time)
		}
		s.records.failedWidely[question] = time.Now()
	}
	return ok
}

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

// askAmongGroups returns a group's part of one answer about all expected groups of its subscription. memoOf says where
// that answer is remembered. ok is false if there is none, or if it has no part for the group.
func (s *Store) askAmongGroups(
	ctx context.Context, group armid.ID, question string, memoOf func(*span) *memo[byGroup], ask func(context.Context, []armid.ID) byGroup,
) (listing Listing, ok bool) {
	span, groups := s.spanOf(group)
	if span == nil {
		return listing, false
	}
	s.askWidely(ctx, group.Parent().Key()+question, groups, func(ctx context.Context) bool {
		all := memoOf(span).get(ctx, s.Optional(), armid.ID{}, func(ctx context.Context) byGroup {
			s.records.mu.Lock()
			expected := slices.Collect(maps.Values(span.groups))
			s.records.mu.Unlock()
			return ask(ctx, expected)
		})
		listing, ok = all[group.Key()]
		return all != nil
	})
	return listing, ok
}

// contentsFromSubscription returns a group's part of its subscription's listing. That cannot tell an empty
// group from an absent one, so ok is false if it shows nothing in the group.
func (s *Store) contentsFromSubscription(ctx context.Context, group armid.ID) (listing Listing, ok bool) {
	memoOf := func(span *span) *memo[byGroup] { return &span.contents }
	return s.askAmongGroups(ctx, group, "/resources", memoOf, func(ctx context.Context, groups []armid.ID) byGroup {
		items, err := s.arm.Resources(ctx, group.Parent(), len(groups)*summariesPerRead)
		if err != nil {
			return nil
		}
		all := make(byGroup)
		for key, items := range divide(items) {
			all[key] = contentsOf(items, nil)
		}
		return all
	})
}

// searchAmongGroups returns a group's part of one search for what is in many.
func (s *Store) searchAmongGroups(ctx context.Context, group armid.ID) (listing Listing, ok bool) {
	memoOf := func(span *span) *memo[byGroup] { return &span.rows }
	return s.askAmongGroups(ctx, group, " search", memoOf, func(ctx context.Context, groups []armid.ID) byGroup {
		rows, err := s.arm.SearchGroups(ctx, groups...)
		if err != nil {
			return nil
		}
		all, divided := make(byGroup), divide(rows)
		for _, group := range groups {
			all[group.Key()] = listingOf(divided[group.Key()], nil)
		}
		return all
	})
}

// aroundGroup lists what is at, above and below a scope, as locks and deny assignments are listed. For one of many
// groups it takes the subscription's listing, less what is in other groups. question tells such listings apart.
func (s *Store) aroundGroup(ctx context.Context, scope armid.ID, question string, list func(context.Context, *Store, armid.ID) Listing) Listing {
	var all Listing
	listAll := func(ctx context.Context) bool {
		all = list(ctx, s.Optional(), scope.Parent())
		return all.State == Complete
	}
	if span, groups := s.spanOf(scope); span == nil || !s.askWidely(ctx, scope.Parent().Key()+question, groups, listAll) {
		return list(ctx, s, scope)
	}
	isElsewhere := func(item *Document) bool { return !item.ID.Group().IsZero() && !scope.Contains(item.ID) }
	all.Items = slices.DeleteFunc(slices.Clone(all.Items), isElsewhere)
	return all
}
