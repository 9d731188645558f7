package catalog

import (
	"slices"
	"strings"

	"github.com/disarm/disarm/internal/armid"
)

// This file holds the references that are not ids in the resource's own body.

// NameRule says that the values at some paths are bare names of resources of one type. A type that
// the holder's own top-level resource has as a child is looked for only there, and any other anywhere.
type NameRule struct {
	Paths Paths
	Type  string
}

// NamedAt returns the keys of the types whose bare names may be at a path in id's body.
func NamedAt(id armid.ID, path string) (typeKeys []string) {
	for _, rule := range topLevel(id).body.names {
		if rule.match(path) {
			typeKeys = append(typeKeys, rule.typeKey)
		}
	}
	isSetting := settings.match(path)
	for _, rule := range commonNames {
		if isSetting || rule.match(path) {
			typeKeys = append(typeKeys, rule.typeKey)
		}
	}
	return typeKeys
}

// Source is a place outside a resource's body where it keeps references. It is read only for a
// resource that is kept.
type Source struct {
	Request Request
	Single  bool // it answers with one body, not with a list
	// CanName lists the types, or providers, that it can refer to. It is read only if the job would
	// remove such a resource, and if that read fails, those resources are blocked. Default: all types.
	CanName []string

	// Permission is set for a source that holds secrets, and names what a role needs to read it. Such a
	// source is never shown to anyone, and a failed read blocks only in the resource's own group.
	Permission string
}

// listed returns the source that is a collection under the resource.
func listed(collection string, canName ...string) Source {
	return Source{Request: Request{Path: "{id}/" + collection}, CanName: canName}
}

// MayName reports whether the source can refer to id.
func (s *Source) MayName(id armid.ID) bool {
	return len(s.CanName) == 0 || isOfType(id.Root(), s.CanName...)
}

// Sources returns the sources for id: those of its type, and the extensions that it may have.
func Sources(id armid.ID) (sources []*Source) {
	own := Of(id).Sources
	for i := range own {
		sources = append(sources, &own[i])
	}
	for _, extension := range extensions {
		if attachesTo(extension, id) {
			sources = append(sources, extension.Extension.Source)
		}
	}
	return sources
}

// Extension describes a type that is attached to other resources, and holds references for them.
type Extension struct {
	// On lists the types that it is attached to. "*" is every top-level type but those in Except.
	On, Except []string
	Source     *Source
	// Outlives says that it stays when its resource is deleted, and attaches to the next one with that id.
	Outlives bool
	// NotSearchedOn lists types that come in such numbers that they get no request of their own in the
	// search for leftovers.
	NotSearchedOn []string
}

func attachesTo(extension *Type, id armid.ID) bool {
	return slices.ContainsFunc(extension.Extension.On, func(name string) bool {
		if name == "*" {
			return !id.IsGroup() && id.Root().Key() == id.Key() && !isOfType(id, extension.Extension.Except...)
		}
		return strings.EqualFold(id.TypeKey(), name)
	})
}
