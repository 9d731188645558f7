package catalog

import (
	"time"

	"github.com/disarm/disarm/internal/armid"
)

// Type is all that is known about one resource type. Every field but Name is optional.
type Type struct {
	// Name is the type as a URL spells it, such as "Microsoft.Network/virtualNetworks/subnets". A bare
	// provider, such as "Microsoft.Compute", gives Traits, References and RateLimits for all of its types.
	Name   string
	Traits Trait
	// Hooks holds the code for what only this service needs.
	Hooks Hooks

	// APIVersion pins the version for all requests. Default: the provider's newest stable one.
	APIVersion string
	// RateLimits are the provider's own rate limits.
	RateLimits []RateLimit
	// UnsupportedIn describes the parents whose kind or tier has no such children, for a provider that
	// has no code of its own to say so. Only such a parent's 400 means that there are none.
	UnsupportedIn []Condition

	// The next fields describe the body. They belong in the top-level type's entry, and cover its
	// children too: see [Paths].

	// References lists the ids in the body that are not [Forward]. The first matching rule decides.
	References []Rule
	// Detachable lists the references that the resource is valid without.
	Detachable Paths
	// Attachments lists the references to resources that usually exist only for this one's sake. Such a
	// target is deleted too if a deleteOption beside the reference says "Delete".
	Attachments Paths
	// Names lists the bare names in the body.
	Names []NameRule
	// Publishes lists where the body has the hosts and GUIDs by which others refer to the resource. A
	// host whose first label is the resource's name needs no entry.
	Publishes Paths
	// SendsToAddresses lists where the body has the private IP addresses of other resources.
	SendsToAddresses Paths
	// CanNeed lists the only types, or providers, that its body and its children can need. A kept resource far
	// from the teardown is read only if it could need something there. Sources have a list of their own.
	// Default: all types.
	CanNeed []string

	// The next fields describe references from and to other places.

	// HostLabels are the second labels of the host names by which others refer to the resource, whose
	// own name is the first: "vault" for myvault.vault.azure.net. They are the same in every cloud.
	HostLabels []string
	// Sources are the places outside the body, and outside its listed children, that often hold its references. Without
	// an entry, only the children that the REST specs give are read, and only once the resource is known to stay.
	Sources []Source
	// BulkChildren are collections below a top-level type, such as "databases/schemas", that the REST specs mark as holding
	// references, but that need nothing and would cost many requests. They are left out of [ChildSources].
	BulkChildren []string
	// Extension is set for a type that is attached to other resources.
	Extension *Extension
	// EnforcedUsers are the types, or providers, for which ARM is certain to refuse the delete. Those of
	// a top-level type cover the children in its body too.
	EnforcedUsers []string
	// Users lists the users that block the delete, but that neither the body nor the refusal names.
	// Only an item whose own body holds the resource's id counts, unless the listing has Blocks.
	Users []Listing

	// The next fields describe the delete.

	// Removal says how a child of this type is removed. Read it with [RemovalOf].
	Removal Removal
	// Parameters are sent with the DELETE. Read them with [DeleteParameters].
	Parameters []Parameter
	// DeleteBy replaces the DELETE.
	DeleteBy *Request
	// Steps prepare the delete, in this order: see [BeforeStep] for when.
	Steps []BeforeStep
	// BlockingChildren lists children at any depth that make ARM refuse the delete, in the order in which
	// they go. Direct children with [DeleteFirst] need no entry, and go after these.
	BlockingChildren []Listing
	// Approval is what the delete of a child of this type needs, ahead of its parent.
	Approval Approval
	// Protections are checked in the resource after a refusal, and in each blocking child.
	Protections []Protection
	// Duration is about how long a delete takes. Default: 8 seconds.
	Duration time.Duration

	// The next fields describe what follows the delete.

	// GoneWhen says that a body which meets it is that of a deleted resource. Zero: never.
	GoneWhen Condition
	// ConfirmReads is how many reads in a row must find the resource gone. Default: one.
	ConfirmReads int
	// Remains is set for a type that is soft-deleted.
	Remains *Remains
	// Release is set for a type that goes on holding what it used for some time.
	Release *Release
	// Dangling lists the resources that may point at this one, and stay when it is deleted. It is for those that
	// a search would miss: see [Table].
	Dangling []Listing
	// PointsAt is for a type that exists only for something that it does not watch, such as a principal or the other
	// side of a pairing. It lists the members that name that. The type holds no data, and is tidied like a [Watcher].
	PointsAt []string
	// GoesBefore lists, for a [Watcher], the watched types without which ARM can no longer delete it.
	GoesBefore []string

	body bodyRules // set by register
}

// Trait is a yes-or-no fact about a type. Combine traits with "|". A fact that holds for only one or two
// types of one service is a function in that service's file instead, such as [IsLock].
type Trait uint32

// The traits.
const (
	// NeedsListing children are not in their parent's body, and hold references or block its delete.
	NeedsListing Trait = 1 << iota
	// Inline children are in their parent's body, and people know them by name, as they do subnets.
	Inline
	// Undeclared children are missing from their provider's metadata. A plan and Keep list them for a resource that goes.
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
	// Guarded types need no search for their users, because ARM refuses their delete while anything needs them.
	Guarded
	// Watcher types exist only for what they [Watches]. They need nothing once all of that is gone, and may then
	// be tidied. One that Resource Graph keeps apart needs its [Table] too.
	Watcher
	// NeverTidied watchers hold something that a person may want, so they are only reported.
	NeverTidied
	// HoldsData types lose data with their delete that no redeployment brings back. It only decides what a plan points out.
	HoldsData
	// AttachedData types can be attached to a resource whose delete removes them, and are not part of it for that.
	AttachedData
	// TakesData types can have an [AttachedData] resource attached, which only their own body shows.
	TakesData
	// UnstableCreationTime types can show another creation time although they are the same resource.
	UnstableCreationTime
)

// Has reports whether id's type, or its provider, has any of the traits.
func Has(id armid.ID, traits Trait) bool { return (Of(id).Traits|providerOf(id).Traits)&traits != 0 }
