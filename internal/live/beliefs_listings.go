package live

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/disarm/disarm/internal/armclient"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/jsonpath"
	"github.com/disarm/disarm/internal/refs"
)

// listing makes one of the deleter's own listings or searches.
type listing func() ([]*armclient.Document, error)

// item returns a contradiction if the listing lacks the id.
func (list listing) item(id string) (*armclient.Document, error) {
	items, err := list()
	if err != nil {
		return nil, contradictionIfRefused(err)
	}
	return findItem(items, id)
}

func findItem(items []*armclient.Document, id string) (*armclient.Document, error) {
	for _, item := range items {
		if item.ID.Key() == armid.Key(id) {
			return item, nil
		}
	}
	return nil, contradictionf("the answer lacks %s", id)
}

// soonHas waits until one answer has all the ids, and returns that answer.
func (list listing) soonHas(ctx context.Context, ids ...string) (items []*armclient.Document, err error) {
	var refusal error
	err = eventually(ctx, settle, func() error {
		if items, refusal = list(); refusal != nil {
			return nil // to wait would not change it
		}
		for _, id := range ids {
			if _, err := findItem(items, id); err != nil {
				return err
			}
		}
		return nil
	})
	if refusal != nil {
		return nil, contradictionIfRefused(refusal)
	}
	return items, err
}

// soonShows waits until the listing has the id, and returns its body.
func (list listing) soonShows(ctx context.Context, id string) (*armclient.Document, error) {
	items, err := list.soonHas(ctx, id)
	if err != nil {
		return nil, err
	}
	return findItem(items, id)
}

func (s *suite) listGroups(ctx context.Context) listing {
	return func() ([]*armclient.Document, error) {
		groups, _, err := s.arm.Groups(ctx, parsed(s.subscription))
		return groups, err
	}
}

func (s *suite) listContents(ctx context.Context, group string) listing {
	return func() ([]*armclient.Document, error) { return s.arm.Contents(ctx, parsed(group)) }
}

// tracked returns what was made in a group, less the locks, which a group's listing does not show.
func (s *suite) tracked(group string) []string {
	return slices.DeleteFunc(s.estate.madeIn(group), func(id string) bool { return catalog.IsLock(parsed(id)) })
}

// A sweep takes a group's age from this. Without it, an empty group is never chosen by age.
func (s *suite) groupsHaveCreatedTime(ctx context.Context) error {
	group, err := s.listGroups(ctx).soonShows(ctx, s.main)
	if err != nil {
		return err
	}
	return expectCreatedTime(group)
}

func expectCreatedTime(item *armclient.Document) error {
	text := jsonpath.Text(item.Body, "createdTime")
	if created, err := time.Parse(time.RFC3339, text); err != nil || time.Since(created).Abs() > lifetime {
		return contradictionf("the createdTime of %s is %q", item.ID, text)
	}
	return nil
}

// A large run watches this listing for a group that someone has tagged to keep it.
func (s *suite) groupListingShowsNewTag(ctx context.Context) error {
	body := s.groupBody()
	body["tags"] = with(jsonpath.Object(body, "tags"), "added", "later")
	if _, err := s.plain.send(ctx, call{method: http.MethodPut, path: s.probes, body: body}); err != nil {
		return err
	}
	return eventually(ctx, lag, func() error {
		group, err := s.listGroups(ctx).item(s.probes)
		if err == nil && group.Facts().Tags["added"] == "" {
			return contradiction("the listing lacks the tag")
		}
		return err
	})
}

// Discover finds a group's contents here, and Keep is shown these tags.
func (s *suite) groupListsContents(ctx context.Context) error {
	return s.expectContents(ctx, s.listContents(ctx, s.main))
}

// A run of many groups reads this in place of their own listings.
func (s *suite) subscriptionListsContents(ctx context.Context) error {
	return s.expectContents(ctx, func() ([]*armclient.Document, error) { return s.arm.Resources(ctx, parsed(s.subscription), 0) })
}

func (s *suite) expectContents(ctx context.Context, list listing) error {
	if err := s.estate.need(s.keptNIC); err != nil {
		return err
	}
	items, err := list.soonHas(ctx, s.tracked(s.main)...)
	if err != nil {
		return err
	}
	kept, _ := findItem(items, s.keptNIC)
	if kept.Facts().Tags[keepTag] != s.run {
		return contradictionf("%s is listed without its tag", s.keptNIC)
	}
	return expectCreatedTime(kept)
}

// The deleter takes a body from such a listing as if it had read the resource, and writes on the strength of it.
func (s *suite) typeListingIsWhole(ctx context.Context) error {
	return s.expectWholeBodies(ctx, parsed(s.main))
}

// A run of many groups does the same with this listing.
func (s *suite) wideTypeListingIsWhole(ctx context.Context) error {
	return s.expectWholeBodies(ctx, parsed(s.subscription))
}

// expectWholeBodies compares one resource of each type, which has references where the estate has such a one.
func (s *suite) expectWholeBodies(ctx context.Context, scope armid.ID) error {
	for _, id := range []string{s.network, s.address, s.addressNIC, s.keptNSG, s.machine, s.disk, s.identity, s.storage, s.vault, s.zone} {
		if s.estate.need(id) != nil {
			continue
		}
		list := listing(func() ([]*armclient.Document, error) {
			items, _, err := s.arm.ListByType(ctx, parsed(id), scope, 0)
			return items, err
		})
		listed, err := list.soonShows(ctx, id)
		if err != nil {
			return err
		}
		read, err := s.arm.Get(ctx, parsed(id), "")
		if err != nil {
			return err
		}
		if err := expectSameFacts(read.Facts(), listed.Facts()); err != nil {
			return err
		}
	}
	return nil
}

// expectSameFacts returns a contradiction if got lacks something that the deleter takes from want.
func expectSameFacts(want, got *refs.Facts) error {
	has := describeFacts(got)
	if lacks := slices.DeleteFunc(describeFacts(want), func(fact string) bool { return slices.Contains(has, fact) }); len(lacks) > 0 {
		return contradictionf("%s lacks %s", want.ID, strings.Join(lacks, "; "))
	}
	return nil
}

func describeFacts(f *refs.Facts) (facts []string) {
	for _, ref := range f.Refs {
		facts = append(facts, fmt.Sprintf("%s at %s", ref.Target.Key(), ref.Path))
	}
	for _, child := range f.Children {
		facts = append(facts, "the child "+child.Key())
	}
	for _, name := range slices.Sorted(maps.Keys(f.Tags)) {
		facts = append(facts, "the tag "+name)
	}
	if f.Instance.GUID != "" {
		facts = append(facts, "the GUID "+armid.Key(f.Instance.GUID))
	} else if !f.Instance.Created.IsZero() && !f.Instance.Unstable {
		facts = append(facts, "the creation time "+f.Instance.Created.Truncate(time.Second).String())
	}
	if f.Principal != "" {
		facts = append(facts, "the principal "+f.Principal)
	}
	return append(facts, f.Tokens...)
}

// What a group's listing does not show goes with the group unseen. What it shows for too long delays the group's delete.
func (s *suite) groupListingKeepsUp(ctx context.Context) error {
	probe, list := s.probes+nsgType+"listed", s.listContents(ctx, s.probes)
	if _, err := s.create(ctx, probe, s.nsgBody()); err != nil {
		return err
	}
	if _, err := list.soonHas(ctx, probe); err != nil {
		return err
	}
	if err := s.plain.remove(ctx, probe); err != nil {
		return err
	}
	return eventually(ctx, settle, func() error {
		items, err := list()
		if stale, _ := findItem(items, probe); stale != nil {
			return contradictionf("the listing still has %s", probe)
		}
		return err
	})
}
