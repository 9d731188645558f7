// Package target describes what the caller asked to delete.
//
// A [Resource] is one thing to delete, and a [Set] is the copy of a graph that one plan or run works
// on. A Set never changes, so all goroutines of a run may read it. It answers questions about ids:
// in a set that holds a network but not its subnet, [Set.Enclosing] of the subnet is the network.
package target

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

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
	Given                    // the caller gave its id
)

// Resource is one thing to delete. Its slices and maps are replaced and never changed in place, so a
// copy is safe to keep.
type Resource struct {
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
	ReadAt  time.Time   // of Facts; zero if they are only those of a listing
	Missing bool        // its latest read found nothing

	// OnlyEnforcedOrder says to order it as a run without a Keep would if it had been added by id: by
	// the uses that ARM enforces, and by no others. A plan that is applied can ask for that.
	OnlyEnforcedOrder bool

	// Instance says which resource the caller means: the one that Discover or the plan saw.
	Instance refs.Instance
	// Listed is the same as its group's listing told it, which has a creation time for every type.
	Listed refs.Instance
}

// ByID returns a resource of which only the id is known.
func ByID(id armid.ID, origin Origin) Resource {
	return Resource{Name: id.String(), ID: id, Origin: origin}
}

// Key is the same for every spelling of an ARM id. Any other name is its own key.
func (r *Resource) Key() string { return cmp.Or(r.ID.Key(), r.Name) }

// Requested reports whether the caller wants the resource deleted even if its parent stays.
func (r *Resource) Requested() bool { return r.Origin != FoundChild }

// Removal is a way to remove a resource.
type Removal uint8

// The ways to remove a resource.
const (
	NotRemovable Removal = iota // it only goes with its parent
	ByDELETE                    // a DELETE request for its id
	ByParentPUT                 // a write of its parent without it
	ByCallerFunc                // the caller's own Delete
)

// Removal says how the resource is removed.
func (r *Resource) Removal() Removal {
	switch {
	case r.Delete != nil:
		return ByCallerFunc
	case catalog.RemovalOf(r.ID) == catalog.RemoveByParentPUT:
		return ByParentPUT
	case catalog.RemovalOf(r.ID).Is(catalog.PartOfParent, catalog.NoDELETE):
		return NotRemovable
	}
	return ByDELETE
}

// Merge adds what another description of the same resource says. Uses and Tags add up, and other
// fields that are set replace the old ones.
func (r *Resource) Merge(more Resource) {
	if more.Requested() && !r.Requested() {
		r.Name, r.ID = more.Name, more.ID // the caller's spelling wins over ARM's
	}
	r.Origin = max(r.Origin, more.Origin)
	r.Uses = append(r.Uses, more.Uses...) // this writes only past the length of any copy
	r.Tags = MergeTags(r.Tags, more.Tags)
	r.APIVersion = cmp.Or(more.APIVersion, r.APIVersion)
	if more.Delete != nil {
		r.Delete = more.Delete
	}
	if more.Exists != nil {
		r.Exists = more.Exists
	}
	if more.Facts != nil || more.Missing {
		r.Facts, r.ReadAt, r.Missing, r.Instance = more.Facts, more.ReadAt, more.Missing, more.Instance
		r.Listed = more.Listed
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
	s = strings.TrimLeft(armid.Key(s[:min(len(s), 32)]), "/ ")
	return strings.HasPrefix(s, "subscriptions/") || strings.HasPrefix(s, "providers/")
}

// Distinct returns the first spelling of each id or name, in a new slice.
func Distinct(names []string) (distinct []string) {
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		key := name
		if LooksLikeID(name) {
			key = armid.Key(name)
		}
		if !seen[key] {
			seen[key] = true
			distinct = append(distinct, name)
		}
	}
	return distinct
}
