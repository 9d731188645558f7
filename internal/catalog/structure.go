package catalog

import (
	"path"
	"slices"
	"strings"

	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/spec"
)

// This file holds the general rules that rest on the table from the REST specs. An entry overrides each of them.

func specOf(id armid.ID) *spec.Type { return spec.Of(id.TypeKey()) }

// Collection is a kind of child that the REST specs give a type, and that can be read.
type Collection struct {
	Name string
	// Members are the names to read one by one, for a collection that has no listing. It is nil for any other.
	Members []string
}

// collectionOf returns false for a child type whose resources cannot be found. A type that has only preview
// versions counts as such, since it is not served at its parent's version.
func collectionOf(child *spec.Type) (_ Collection, ok bool) {
	if child.Has(spec.Stable, spec.Listed) {
		return Collection{Name: child.Collection}, true
	}
	return Collection{Name: child.Collection, Members: child.FixedNames}, child.Has(spec.Stable, spec.HasGET) && child.FixedNames != nil
}

// HasListing reports whether an entry or the REST specs say that the collection which holds member can be listed.
func HasListing(member armid.ID) bool {
	return CanBeListed(member) || specOf(member).Has(spec.Stable, spec.Listed)
}

// leadsTo reports whether a child type can be found, and it or a type below it has the facts.
func leadsTo(child *spec.Type, facts ...spec.Fact) bool {
	if _, ok := collectionOf(child); !ok {
		return false
	}
	return child.Has(facts...) || slices.ContainsFunc(child.Children, func(below *spec.Type) bool { return leadsTo(below, facts...) })
}

// ChildSources returns a source for each kind of writable child that can hold references, or that leads to such, and
// for each secret setting. They are read only for a resource that stays. It leaves out the children that an entry
// already says how to read, or says not to read.
func ChildSources(id armid.ID) (sources []*Source) {
	canName := topLevel(id).CanNeed
	for _, child := range specOf(id).Children {
		if isReadByEntry(id, child.Collection) || listsUsers(child.Collection) || isBulk(id, child.Collection) {
			continue
		}
		if collection, _ := collectionOf(child); leadsTo(child, spec.HasPUT, spec.References) {
			sources = append(sources, &Source{FromSpecs: true, Collection: &collection, CanName: canName})
		}
		for _, action := range child.ShownBy {
			sources = append(sources, &Source{
				FromSpecs: true, Request: Request{Method: "POST", Path: "{id}/" + action}, Single: true, CanName: canName,
				Permission: permissionFor(id, action),
			})
		}
	}
	return sources
}

// permissionFor names the right to send a POST under id, whose path is an action or "collection/name/action".
func permissionFor(id armid.ID, action string) string {
	if collection, _, isOfChild := strings.Cut(action, "/"); isOfChild {
		action = collection + "/" + path.Base(action)
	}
	return id.Type() + "/" + action + "/action"
}

// isBulk reports whether a collection under parent is one of [Type.BulkChildren].
func isBulk(parent armid.ID, collection string) bool {
	top := topLevel(parent)
	below, _ := strings.CutPrefix(parent.TypeKey()+"/"+collection, armid.Key(top.Name)+"/")
	return containsFold(top.BulkChildren, below)
}

func isReadByEntry(parent armid.ID, collection string) bool {
	isAt := func(source Source) bool {
		return strings.HasPrefix(armid.Key(source.Request.Path)+"/", armid.Key("{id}/"+collection+"/"))
	}
	return BodyHolds(parent, collection) || containsFold(KnownChildren(parent), collection) || slices.ContainsFunc(Of(parent).Sources, isAt)
}

// DeletableChildren returns the collections under id whose items have a DELETE, or lead to children that have one.
func DeletableChildren(id armid.ID) (collections []Collection) {
	for _, child := range specOf(id).Children {
		if leadsTo(child, spec.HasDELETE) && !BodyHolds(id, child.Collection) {
			collection, _ := collectionOf(child)
			collections = append(collections, collection)
		}
	}
	return collections
}

// HasDeletableBelow reports whether isWanted accepts the name of a collection whose items have a DELETE, and that is the
// given one under parent or lies below that.
func HasDeletableBelow(parent armid.ID, collection string, isWanted func(name string) bool) bool {
	var isAtOrBelow func(*spec.Type) bool
	isAtOrBelow = func(t *spec.Type) bool {
		return t.Has(spec.HasDELETE) && isWanted(t.Collection) || slices.ContainsFunc(t.Children, isAtOrBelow)
	}
	return isAtOrBelow(spec.Of(armid.Key(parent.TypeKey() + "/" + collection)))
}

// HasDELETE reports whether the REST specs give id a DELETE, and no entry overrides that.
func HasDELETE(id armid.ID) bool {
	return specOf(id).Has(spec.HasDELETE) && RemovalOf(id).Is(UnknownRemoval, DeleteFirst, DeletedWithParent) && MissingParameter(id) == ""
}

// hasNoDELETE is false for a top-level resource. No parent would take that along, so it would hold up its group for
// good if the specs are out of date.
func hasNoDELETE(id armid.ID) bool {
	return (id.IsChild() || id.IsExtension()) && specOf(id).Has(spec.NoDELETE) && Of(id).DeleteBy == nil
}

// IsSetting reports whether id is a child that people think of as a setting of its parent, and not as a resource: it
// has one of a few fixed names, or an entry says that it has no DELETE.
func IsSetting(id armid.ID) bool { return Of(id).Removal == NoDELETE || specOf(id).FixedNames != nil }

// IsKnownType reports whether id is known to be a resource of its own. Any other id in a reference may name a mere
// part of a body.
func IsKnownType(id armid.ID) bool {
	return Of(id) != noEntry || specOf(id).Has(spec.HasGET, spec.HasPUT)
}

// IsReadByHEAD reports whether id's type has no GET.
func IsReadByHEAD(id armid.ID) bool { return specOf(id).Has(spec.OnlyHEAD) }

const ifMatch = "If-Match"

// requiredIfMatch returns the header for a DELETE that ARM refuses without one. It has the ETag if the body shows that.
func requiredIfMatch(id armid.ID) []Parameter {
	if !slices.Contains(specOf(id).Required, spec.HeaderPrefix+ifMatch) {
		return nil
	}
	return []Parameter{{Name: ifMatch, Value: "*", Header: true}, {Name: ifMatch, ValueAt: "etag", Header: true}}
}

// MissingParameter returns the name of a parameter that id's DELETE requires and that nothing gives a value, or "".
func MissingParameter(id armid.ID) string {
	for _, required := range specOf(id).Required {
		name := strings.TrimPrefix(required, spec.HeaderPrefix)
		if !slices.ContainsFunc(DeleteParameters(id), func(p Parameter) bool { return p.Name == name && p.Occasion == Always }) {
			return name
		}
	}
	return ""
}
