// Package target describes what the caller asked to delete.
//
// A [Target] is one thing to delete, and a [Set] is the copy of a graph that one plan or run works
// on. A Set never changes, so all goroutines of a run may read it. It answers questions about ids:
// in a set that holds a network but not its subnet, [Set.Enclosing] of the subnet is the network.
package target

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/refs"
)

// Origin says how a resource came into the graph. A later value is a more explicit request.
type Origin uint8

// The origins.
const (
	FoundChild Origin = iota // Discover found it nested in another resource
	InGroup                  // Discover found it in a resource group that the caller gave
	Added                    // the caller gave its id to Add
	Given                    // the caller gave its id to Discover
)

// Target is one thing to delete. Its slices and maps are replaced and never changed in place, so a
// copy is safe to keep.
type Target struct {
	Name   string   // as the report spells it
	ID     armid.ID // zero for a name that is not an ARM id
	Origin Origin

	// These are the caller's, as deleter.Resource documents them.
	Uses       []string
	Tags       map[string]string
	APIVersion string
	Delete     func(context.Context) error
	Exists     func(context.Context) (bool, error)

	Facts   *refs.Facts // from its latest read; nil if it has not been read
	Missing bool        // its latest read found nothing
	// Unread says that the read of it or of its children failed, so what it uses is not known. Unreachable says
	// that the cause was an outage, in which its delete may take long too.
	Unread, Unreachable bool

	identities *identities // nil if neither is known
	// After holds the resources that a stored plan puts before this one.
	After []string
}

// identities is kept apart because it is larger than all the rest of a [Target], which is copied often. It does not change.
type identities struct{ own, root Identity }

// Identity says which resource the caller means: the one that Discover or the plan saw.
func (t *Target) Identity() Identity { return t.both().own }

// RootIdentity is [Target.Identity] for the top-level resource that a child is in.
func (t *Target) RootIdentity() Identity { return t.both().root }

// SetIdentity changes no copy of the target.
func (t *Target) SetIdentity(own Identity) { t.setIdentities(identities{own, t.RootIdentity()}) }

// SetRootIdentity changes no copy of the target.
func (t *Target) SetRootIdentity(root Identity) { t.setIdentities(identities{t.Identity(), root}) }

func (t *Target) both() identities {
	if t.identities == nil {
		return identities{}
	}
	return *t.identities
}

func (t *Target) setIdentities(both identities) {
	if t.identities = nil; both != (identities{}) {
		t.identities = new(both)
	}
}

// ByID returns a resource of which only the id is known.
func ByID(id armid.ID, origin Origin) Target {
	return Target{Name: id.String(), ID: id, Origin: origin}
}

// Key is the same for every spelling of an ARM id. Any other name is its own key.
func (t *Target) Key() string { return cmp.Or(t.ID.Key(), t.Name) }

// Requested reports whether the caller wants the resource deleted even if its parent stays.
func (t *Target) Requested() bool { return t.Origin != FoundChild }

// Removal is a way to remove a resource.
type Removal uint8

// The ways to remove a resource.
const (
	NotRemovable Removal = iota // it has no DELETE that may be sent: see [WhyNotRemovable]
	ByDELETE                    // a DELETE request for its id
	ByParentPUT                 // a write of its parent without it
	ByCallerFunc                // the caller's own Delete
)

// Removal says how the resource is removed.
func (t *Target) Removal() Removal {
	switch {
	case t.Delete != nil:
		return ByCallerFunc
	case catalog.RemovalOf(t.ID) == catalog.RemoveByParentPUT:
		return ByParentPUT
	case catalog.RemovalOf(t.ID).Is(catalog.PartOfParent, catalog.NoDELETE), catalog.MissingParameter(t.ID) != "", catalog.IsRemains(t.ID):
		return NotRemovable
	}
	return ByDELETE
}

// WhyNotRemovable tells a person why a resource is [NotRemovable], and what to do instead. body may be nil.
func WhyNotRemovable(id armid.ID, body map[string]any) string {
	if catalog.IsRemains(id) {
		old, canPurge := catalog.OriginOfRemains(id, body)
		why := "it is the soft-deleted remains of " + cmp.Or(old, "a resource")
		if !canPurge {
			return why + ", which cannot be purged, and expire by themselves"
		}
		return why + "; to purge them, give that resource's id, with Deleter.Purge"
	}
	if name := catalog.MissingParameter(id); name != "" {
		return "its DELETE requires the parameter " + name + ", whose value is not known; give the resource a Delete func of its own"
	}
	return "it has no DELETE, and is removed only together with its parent"
}

// Merge adds what another description of the same resource says. Uses and Tags add up, and other
// fields that are set replace the old ones.
func (t *Target) Merge(more Target) {
	if more.Requested() && !t.Requested() {
		t.Name, t.ID = more.Name, more.ID // the caller's spelling wins over ARM's
	}
	t.Origin = max(t.Origin, more.Origin)
	t.Uses = append(t.Uses, more.Uses...) // this writes only past the length of any copy
	t.Tags = MergeTags(t.Tags, more.Tags)
	t.APIVersion = cmp.Or(more.APIVersion, t.APIVersion)
	if more.Delete != nil {
		t.Delete = more.Delete
	}
	if more.Exists != nil {
		t.Exists = more.Exists
	}
	if more.Facts != nil || more.Missing {
		t.Facts, t.Missing, t.identities = more.Facts, more.Missing, more.identities
	}
}

// MergeTags returns the tags of both maps, with those of over winning. It changes neither map, and
// never returns over itself.
func MergeTags(under, over map[string]string) map[string]string {
	if len(over) == 0 {
		return under
	}
	tags := make(map[string]string, len(under)+len(over))
	maps.Copy(tags, under)
	maps.Copy(tags, over)
	return tags
}

// ParseID parses an id that may be deleted, which a subscription's may not.
func ParseID(s string) (armid.ID, error) {
	id, err := armid.Parse(s)
	if id.IsSubscription() {
		return armid.ID{}, fmt.Errorf("id %q: it is a subscription", s)
	}
	return id, err
}

// LooksLikeID reports whether s was probably meant as an ARM id, even if it is malformed.
func LooksLikeID(s string) bool {
	s = strings.TrimLeft(s[:min(len(s), 32)], "/ ")
	startsWith := func(word string) bool { return len(s) >= len(word) && strings.EqualFold(s[:len(word)], word) }
	return startsWith("subscriptions/") || startsWith("providers/")
}

// KeyOf is [Target.Key] for a name that has not been parsed.
func KeyOf(name string) string {
	if LooksLikeID(name) {
		return armid.Key(name)
	}
	return name
}

// Distinct returns the first spelling of each id or name, in a new slice.
func Distinct(names []string) (distinct []string) {
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		if key := KeyOf(name); !seen[key] {
			seen[key] = true
			distinct = append(distinct, name)
		}
	}
	return distinct
}
