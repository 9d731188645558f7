package store

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/disarm/disarm/internal/armclient"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/refs"
)

// ErrNoSearch is in the error of a search in a cloud that has no Resource Graph.
var ErrNoSearch = armclient.ErrNoSearch

// manyInGroup is the number of resources of one group from which the group's id replaces theirs in a search.
const manyInGroup = 50

// Search is a question to Resource Graph: who mentions these resources? The zero Search is ready to use.
type Search struct {
	byGroup map[string][]string // the ids to look for, by the key of their group
	tokens  []string
}

// Add looks for a resource's id, and for the tokens that it publishes. For a group it looks for the id of
// anything in that group. facts may be nil.
func (s *Search) Add(id armid.ID, facts *refs.Facts) {
	if s.byGroup == nil {
		s.byGroup = make(map[string][]string)
	}
	s.byGroup[id.Group().Key()] = append(s.byGroup[id.Group().Key()], cmp.Or(id.Root(), id).Key())
	if catalog.HasUniqueName(id) {
		// In an escaped URL the name runs on from "%2F", and a search goes by whole words.
		s.tokens = append(s.tokens, armid.Key(id.Name()), "2f"+armid.Key(id.Name()))
	}
	if facts != nil {
		s.tokens = append(s.tokens, facts.Tokens...)
	}
}

// AddText looks for any other text, such as a principal.
func (s *Search) AddText(text string) { s.tokens = append(s.tokens, armid.Key(text)) }

func (s *Search) terms() []string {
	terms := slices.Clone(s.tokens)
	slices.Sort(terms)
	texts := terms
	for group, ids := range s.byGroup {
		if _, covered := slices.BinarySearch(texts, group); covered && group != "" {
			continue // the id of the group is part of each of those
		}
		slices.Sort(ids)
		if ids = slices.Compact(ids); group != "" && (ids[0] == group || len(ids) >= manyInGroup) {
			ids = []string{group + "/providers"}
		}
		terms = append(terms, ids...)
	}
	slices.Sort(terms)
	return slices.Compact(terms)
}

// Search asks Resource Graph. The answer has whole bodies, but lags and holds false matches: read a
// resource before relying on it.
func (s *Store) Search(ctx context.Context, q *Search) Listing {
	return s.search(ctx, "", q, func(ctx context.Context, terms []string) ([]*Document, error) { return s.arm.Search(ctx, terms) })
}

// SearchTable is [Store.Search] among the types of one table.
func (s *Store) SearchTable(ctx context.Context, table catalog.Table, q *Search) Listing {
	return s.search(ctx, table.Name, q, func(ctx context.Context, terms []string) ([]*Document, error) {
		return s.arm.SearchTable(ctx, table.Name, table.Types, terms)
	})
}

// search asks a question. scope tells it from the same question about other resources.
func (s *Store) search(ctx context.Context, scope string, q *Search, ask func(context.Context, []string) ([]*Document, error)) Listing {
	terms := q.terms()
	if s.arm == nil || len(terms) == 0 {
		return Listing{State: Complete}
	}
	search := func(ctx context.Context) Listing { return listingOf(ask(ctx, terms)) }
	if s.reuse.isOff() && !s.optional {
		return search(ctx) // most such questions are never asked again, and their answers are large
	}
	return s.listing(ctx, armid.ID{}, "search "+scope+" "+strings.Join(terms, " "), search)
}

// SearchGroup asks Resource Graph what is in a group. It often knows of a new resource before the group's
// listing does. The items have no properties.
func (s *Store) SearchGroup(ctx context.Context, group armid.ID) Listing {
	if listing, ok := s.searchAmongGroups(ctx, group); ok {
		return listing
	}
	return s.listing(ctx, group, "search", func(ctx context.Context) Listing { return listingOf(s.arm.SearchGroups(ctx, group)) })
}
