package store_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/disarm/disarm/deleter/internal/armfixture"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/fakearm"
)

func TestWhatARefusedCollectionMeans(t *testing.T) {
	const (
		redis   = armfixture.InGroup + "Microsoft.Cache/redis/cache"
		links   = redis + "/linkedServers"
		unknown = gallery + "/things"
	)
	invalid := func(path string) fakearm.Fault { return fakearm.Fault{ID: path, Code: "BadRequest"} }
	sku := func(name string) []string { return []string{`"properties": {"sku": {"name": "` + name + `"}}`} }
	secondPage := forbid(unknown)
	secondPage.Skip = 1
	for name, c := range map[string]struct {
		parent, collection string
		members            []string // of the parent
		faults             faults
		want               store.ListState
	}{
		"no refusal":                      {gallery, "images", nil, nil, store.Complete},
		"one wrong 404":                   {gallery, "images", nil, faults{miss(images, 1)}, store.Complete},
		"forbidden":                       {gallery, "images", nil, faults{forbid(images)}, store.Failed},
		"invalid":                         {gallery, "images", nil, faults{invalid(images)}, store.Failed},
		"a code that says there is none":  {gallery, "images", nil, faults{{ID: images, Code: "SkuNotSupported"}}, store.Unsupported},
		"404 under a live parent":         {gallery, "images", nil, faults{miss(images, 0)}, store.Failed},
		"404 under an unreadable parent":  {gallery, "images", nil, faults{miss(images, 0), forbid(gallery)}, store.Failed},
		"404 under an absent parent":      {gallery + "2", "images", nil, nil, store.Unsupported},
		"404 under a parent that goes":    {gallery, "images", []string{beingDeleted}, faults{miss(images, 0)}, store.Unsupported},
		"a kind of parent that has none":  {redis, "linkedServers", sku("Basic"), faults{invalid(links)}, store.Unsupported},
		"a kind of parent that has some":  {redis, "linkedServers", sku("Premium"), faults{invalid(links)}, store.Failed},
		"forbidden, whatever the kind":    {redis, "linkedServers", sku("Basic"), faults{forbid(links)}, store.Failed},
		"not in the catalog, invalid":     {gallery, "things", nil, faults{invalid(unknown)}, store.Unsupported},
		"not in the catalog, an outage":   {gallery, "things", nil, faults{unavailable(unknown, 0)}, store.Failed},
		"not in the catalog, second page": {gallery, "things", nil, faults{{Kind: fakearm.EmptyPages}, secondPage}, store.Failed},
	} {
		armfixture.Run(t, name, func(t *testing.T, arm *armfixture.ARM) {
			arm.Seed(body(gallery, c.members...), body(redis, c.members...))
			arm.Inject(c.faults...)
			listing := arm.NewStore().Collection(t.Context(), id(c.parent), c.collection)
			assert.Equal(t, c.want, listing.State, listing.Err)
			assert.Equal(t, c.want == store.Failed, listing.Err != nil)
			assert.Empty(t, arm.UnusedFaults())
		})
	}
}

func TestWhatARefusedGroupListingMeans(t *testing.T) {
	for name, c := range map[string]struct {
		group  string
		faults faults
		want   store.ListState
	}{
		"one wrong 404":        {group, faults{miss(contents, 1)}, store.Complete},
		"404 for a live group": {group, faults{miss(contents, 0)}, store.Failed},
		"forbidden":            {group, faults{forbid(contents)}, store.Failed},
		"the group is gone":    {group + "2", nil, store.Unsupported},
	} {
		armfixture.Run(t, name, func(t *testing.T, arm *armfixture.ARM) {
			arm.Put(disk)
			arm.Inject(c.faults...)
			assert.Equal(t, c.want, arm.NewStore().Contents(t.Context(), id(c.group)).State)
		})
	}
}

func TestWhatARefusedCatalogListingMeans(t *testing.T) {
	for name, c := range map[string]struct {
		faults faults
		want   store.ListState
		items  int
	}{
		"one wrong 404": {faults{miss(images, 1)}, store.Complete, 1},
		"404":           {faults{miss(images, 0)}, store.Complete, 0},
		"forbidden":     {faults{forbid(images)}, store.Failed, 0},
	} {
		armfixture.Run(t, name, func(t *testing.T, arm *armfixture.ARM) {
			arm.Put(image)
			arm.Inject(c.faults...)
			listing := arm.NewStore().List(t.Context(), catalog.Listing{Path: "{id}/images"}, id(gallery), nil)
			assert.Equal(t, c.want, listing.State)
			assert.Len(t, listing.Items, c.items)
		})
	}
}

func TestAllChildren(t *testing.T) {
	armfixture.Run(t, "one refused collection fails the listing, which keeps the others' items", func(t *testing.T, arm *armfixture.ARM) {
		const server = armfixture.InGroup + "Microsoft.Sql/servers/server"
		arm.Put(server + "/databases/db")
		arm.Inject(forbid(server + "/virtualNetworkRules"))
		listing := arm.NewStore().AllChildren(t.Context(), id(server), true)
		assert.Equal(t, store.Failed, listing.State)
		assert.ErrorContains(t, listing.Err, "virtualNetworkRules")
		assert.NotEmpty(t, listing.Items)
	})
}
