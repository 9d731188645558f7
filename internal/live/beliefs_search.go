package live

import (
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/disarm/disarm/internal/armclient"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/pager"
)

// This file checks Resource Graph, with the deleter's own queries. A user in another group is protected only if they find it.

// search waits for its turn. The client would merge searches that overlap, and one's term could then find another's row.
func (s *suite) search(ctx context.Context, terms ...string) listing {
	return func() ([]*armclient.Document, error) {
		if err := s.searchTurn.Acquire(ctx, 1); err != nil {
			return nil, err
		}
		defer s.searchTurn.Release(1)
		return s.arm.Search(ctx, terms)
	}
}

// The term is a network's id, which is only the beginning of the subnet's id in the user's body.
func (s *suite) searchFindsUser(ctx context.Context) error {
	if err := s.estate.need(s.userNIC); err != nil {
		return err
	}
	row, err := s.search(ctx, s.sharedNetwork).soonShows(ctx, s.userNIC)
	if err != nil {
		return err
	}
	read, err := s.arm.Get(ctx, parsed(s.userNIC), "")
	if err != nil {
		return err
	}
	return expectSameFacts(read.Facts(), row.Facts())
}

// The id of an identity is a key of an object, and lies outside the properties.
func (s *suite) searchFindsIdentityUser(ctx context.Context) error {
	if err := s.estate.need(s.userStorage); err != nil {
		return err
	}
	_, err := s.search(ctx, s.sharedIdentity).soonHas(ctx, s.userStorage)
	return err
}

// A storage account is searched for by its name, which is one word of a host name. The seconds show the index's lag.
func (s *suite) searchFindsNewMention(ctx context.Context) error {
	probe, account := s.probes+nsgType+"mentioning", "absent"+path.Base(s.userStorage)
	if _, err := s.create(ctx, probe, with(s.nsgBody(), "tags", object{"logs": "https://" + account + ".blob.core.windows.net/"})); err != nil {
		return err
	}
	_, err := s.search(ctx, account).soonHas(ctx, probe)
	return err
}

// fiftyGroups returns main among groups that do not exist.
func (s *suite) fiftyGroups() (groups []armid.ID) {
	for i := range 49 {
		groups = append(groups, parsed(fmt.Sprintf("%s-absent-%d", s.main, i)))
	}
	return append(groups, parsed(s.main))
}

// A sweep looks for the users of all its groups at once, by the beginning that their resources' ids share.
func (s *suite) searchTakesManyGroups(ctx context.Context) error {
	if err := s.estate.need(s.userNIC); err != nil {
		return err
	}
	var terms []string
	for _, group := range s.fiftyGroups() {
		terms = append(terms, group.Key()+"/providers")
	}
	_, err := s.search(ctx, terms...).soonHas(ctx, s.userNIC)
	return err
}

// Before a group's delete, this finds a resource that the group's own listing does not show yet.
func (s *suite) searchFindsContents(ctx context.Context) error {
	list := listing(func() ([]*armclient.Document, error) { return s.arm.SearchGroups(ctx, s.fiftyGroups()...) })
	_, err := list.soonHas(ctx, s.tracked(s.main)...)
	return err
}

// The client cuts a long question into queries of the greatest length that it believes Resource Graph to take.
func (s *suite) searchTakesEveryTable(ctx context.Context) error {
	var terms []string
	for i := range 200 {
		terms = append(terms, fmt.Sprintf("%sabsent-%d", s.main+networkType, i))
	}
	if _, err := s.search(ctx, terms...)(); err != nil {
		return contradictionIfRefused(err)
	}
	for _, table := range append([]catalog.Table{catalog.MainTable()}, catalog.SideTables()...) {
		if _, err := s.arm.SearchTable(ctx, table.Name, table.Types, terms); err != nil {
			return fmt.Errorf("the table %s: %w", table.Name, contradictionIfRefused(err))
		}
	}
	return nil
}

// A search reads its answer in pages. Here they are made small, since the estate would not fill one.
func (s *suite) searchPagesAreWhole(ctx context.Context) error {
	query := fmt.Sprintf(`resources | where resourceGroup =~ "%s" | project id, type, properties | order by id asc`, path.Base(s.main))
	list := func(pageSize int) listing {
		return func() (items []*armclient.Document, err error) {
			rows, err := pager.All(pager.Query[struct{ ID string }](ctx, s.plain.Client, query, &pager.QueryOptions{AllSubscriptions: true, PageSize: pageSize}))
			for _, row := range rows {
				items = append(items, &armclient.Document{ID: parsed(row.ID)})
			}
			return items, err
		}
	}
	// To wait for the index in small pages would use up the quota of queries.
	want := s.tracked(s.main)
	if _, err := list(0).soonHas(ctx, want...); err != nil {
		return err
	}
	paged, err := list(len(want)/3 + 1)()
	if err != nil {
		return contradictionIfRefused(err)
	}
	if lost := slices.DeleteFunc(want, func(id string) bool { item, _ := findItem(paged, id); return item != nil }); len(lost) > 0 {
		return contradictionf("the pages lack %v", lost)
	}
	return nil
}
