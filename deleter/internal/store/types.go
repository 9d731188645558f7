package store

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/disarm/disarm/internal/armclient"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
)

// This file says whether [Store.Fill] finds the resources of a type in what a delete would remove. It finds them in three
// places: the group's listing, the parent's body, and the collections that [Store.AllChildren] lists.

// TypeInfo is what is known of a type. deleter.TypeInfo explains the fields.
type TypeInfo struct{ Declared, Tracked, Listed bool }

// SampleOf returns the id of a made-up resource of a type, in a made-up group of the subscription. It refuses
// whatever is not just a subscription's GUID and the name of a type.
func SampleOf(subscription, typeName string) (armid.ID, error) {
	group, err := armid.Parse("/subscriptions/" + subscription + "/resourceGroups/any")
	if err != nil || !group.IsGroup() || group.Subscription() != subscription {
		return armid.ID{}, fmt.Errorf("%.100q is not a subscription's GUID", subscription)
	}
	if armid.Key(typeName) == group.TypeKey() {
		return group, nil
	}
	namespace, rest, _ := strings.Cut(typeName, "/")
	id, err := armid.Parse(group.String() + "/providers/" + namespace + "/" + strings.ReplaceAll(rest, "/", "/any/") + "/any")
	if err != nil || id.Type() != typeName {
		return armid.ID{}, fmt.Errorf("%.100q is not the name of a resource type, which has the form Namespace/type or Namespace/type/childType", typeName)
	}
	return id, nil
}

// TypeOf describes the type of sample, which need not exist. It reads only the provider's metadata.
func TypeOf(ctx context.Context, client *armclient.Client, sample armid.ID) (TypeInfo, error) {
	if sample.IsGroup() {
		return TypeInfo{Declared: true, Listed: true}, nil
	}
	if catalog.IsLock(sample) { // ARM refuses the delete of what a lock is on, and the unlock is shown to Keep
		return TypeInfo{Declared: true, Listed: true}, nil
	}
	declaration, err := client.Declaration(ctx, sample)
	if err != nil {
		return TypeInfo{}, err
	}
	info := TypeInfo{Declared: declaration.Declared, Tracked: declaration.Tracked, Listed: declaration.Tracked}
	if info.Listed || !sample.IsChild() {
		return info, nil
	}
	parent, err := TypeOf(ctx, client, sample.Parent())
	if err != nil || !parent.Listed {
		return info, err
	}
	if catalog.GroupListingHolds(sample.Parent(), collectionOf(sample)) {
		info.Tracked, info.Listed = true, true
		return info, nil
	}
	info.Listed, err = isFoundUnderParent(ctx, client, sample)
	return info, err
}

func isFoundUnderParent(ctx context.Context, client *armclient.Client, child armid.ID) (bool, error) {
	switch parent := child.Parent(); {
	case isInParentBody(child):
		// Some parts, such as the NICs of a scale set's machine, are in no body.
		return catalog.RemovalOf(child) != catalog.PartOfParent, nil
	case isInParentBody(parent):
		return false, nil // it gets no request of its own, so its collections are not listed
	case !catalog.HasListing(child):
		return false, nil // a run may ask for the collection, but takes a refusal to mean that there is none
	}
	dry := &Store{arm: oneOfEach{client}, records: new(records)}
	children := dry.AllChildren(ctx, child.Parent(), false)
	return slices.ContainsFunc(children.Items, func(item *Document) bool { return item.ID.TypeKey() == child.TypeKey() }), children.Err
}

func isInParentBody(id armid.ID) bool {
	return id.IsChild() && catalog.BodyHolds(id.Parent(), collectionOf(id))
}

func collectionOf(id armid.ID) string { return path.Base(id.Type()) }

// oneOfEach answers the listing of any collection with one item, and sends no request for it. Through it, the
// code of a run shows which collections it lists.
type oneOfEach struct{ source }

func (oneOfEach) Siblings(_ context.Context, member armid.ID) ([]*Document, error) {
	return []*Document{{ID: member}}, nil
}
