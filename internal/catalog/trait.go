package catalog

import (
	"path"
	"slices"
	"strings"

	"github.com/disarm/disarm/internal/armid"
)

// Trait is a yes-or-no fact about a type. Combine traits with "|".
type Trait uint32

// The traits.
const (
	// NeedsListing children are not in their parent's body, and hold references or block its delete.
	NeedsListing Trait = 1 << iota
	// Inline children are in their parent's body, and people know them by name, as they do subnets.
	Inline
	// Undeclared children are missing from their provider's metadata. A plan and Keep list them too.
	Undeclared
	// Tracked children are in their group's listing, even where the provider's metadata does not say so.
	Tracked
	// NeverInUse types can be deleted while others refer to them, so those references are [Soft].
	NeverInUse
	// HoldsKeys types hold other resources' keys or rights, and ARM deletes them without a warning.
	HoldsKeys
	// Repairable types can be written back as they read without losing anything, such as a secret that
	// the read withholds.
	Repairable
	// ReadByHEAD types have no GET.
	ReadByHEAD
)

// Has reports whether id's type, or its provider, has any of the traits.
func Has(id armid.ID, traits Trait) bool { return (Of(id).Traits|providerOf(id).Traits)&traits != 0 }

// Removal says how a child is removed, and what its parent's delete does to it.
type Removal uint8

// The ways in which a child is removed.
const (
	// UnknownRemoval children are taken to have a DELETE, and may or may not block their parent's.
	UnknownRemoval Removal = iota
	// DeleteFirst children have a DELETE, and make ARM refuse their parent's.
	DeleteFirst
	// DeletedWithParent children have a DELETE, and are known to be removed by their parent's too.
	DeletedWithParent
	// RemoveByParentPUT children have no DELETE. They are removed by writing the parent without them.
	RemoveByParentPUT
	// PartOfParent children only go with their parent, and so does all that is nested in them. They may have no GET.
	PartOfParent
	// NoDELETE children can be read, but only go with their parent. What is nested in them may have a DELETE.
	NoDELETE
)

// Is reports whether r is one of the removals.
func (r Removal) Is(removals ...Removal) bool { return slices.Contains(removals, r) }

// inParentBody reports whether such a child is only a piece of its parent's body.
func (r Removal) inParentBody() bool { return r.Is(RemoveByParentPUT, PartOfParent) }

// RemovalOf returns how id is removed. Whatever is nested in a [RemoveByParentPUT] or [PartOfParent] child
// is PartOfParent.
func RemovalOf(id armid.ID) Removal {
	if id.IsChild() && RemovalOf(id.Parent()).inParentBody() {
		return PartOfParent
	}
	return Of(id).Removal
}

// ReadThroughParent reports whether id must be looked up in its parent's body, since it may have no GET.
func ReadThroughParent(id armid.ID) bool {
	return RemovalOf(id).inParentBody() && InstancesOf(id.Root()) == nil
}

// ListedChildren returns the names of the collections under id whose type has [NeedsListing].
func ListedChildren(id armid.ID) []string {
	return childCollections(id, func(child *Type) bool { return child.Traits&NeedsListing != 0 })
}

// KnownChildren returns the names of the collections under id that are known to exist, and whose items
// its body does not hold. They include the extensions that a soft delete of id removes for good.
func KnownChildren(id armid.ID) []string {
	collections := childCollections(id, func(child *Type) bool {
		return child.Traits&(NeedsListing|Undeclared) != 0 || child.Removal == DeleteFirst
	})
	if remains := Of(id).Remains; remains != nil {
		for _, extension := range remains.LostExtensions {
			collections = append(collections, "providers/"+extension)
		}
	}
	return collections
}

func childCollections(id armid.ID, wanted func(child *Type) bool) (collections []string) {
	for _, child := range children[id.TypeKey()] {
		if wanted(child) {
			collections = append(collections, path.Base(child.Name))
		}
	}
	return collections
}

// CanBeListed reports whether the collection that holds member is known to have a listing. Provider
// metadata declares many that have none.
func CanBeListed(member armid.ID) bool {
	return Has(member, NeedsListing|Undeclared) || RemovalOf(member).Is(DeleteFirst, DeletedWithParent)
}

// BodyHolds reports whether parent's body holds the items of a collection under it.
func BodyHolds(parent armid.ID, collection string) bool {
	child := childType(parent, collection)
	return child.Traits&Inline != 0 || child.Removal.inParentBody()
}

// GroupListingHolds reports whether a collection under parent has the trait [Tracked].
func GroupListingHolds(parent armid.ID, collection string) bool {
	return childType(parent, collection).Traits&Tracked != 0
}

func childType(parent armid.ID, collection string) *Type {
	return lookup(parent.TypeKey() + "/" + armid.Key(collection))
}

// Actionable returns the resource that a person would change or delete to remove id: the NIC for
// its IP configuration, the scale set for anything in it, and otherwise id itself.
func Actionable(id armid.ID) armid.ID {
	actionable := id
	for ; id.IsChild(); id = id.Parent() {
		if isInternalPart(id) {
			actionable = id.Parent()
		}
	}
	return actionable
}

func isInternalPart(child armid.ID) bool {
	if RemovalOf(child).inParentBody() || InstancesOf(child.Parent()) != nil {
		return true
	}
	// Many network types have IP configurations, each under a name with this ending.
	return strings.HasSuffix(child.TypeKey(), "ipconfigurations") && RemovalOf(child) != DeleteFirst
}
