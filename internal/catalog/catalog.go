// Package catalog holds everything that the library knows about Azure's resource types.
//
// The structure of the types comes from the REST specs, through package spec: which children a type has, and
// whether it has a DELETE. structure.go has the general rules that rest on that.
//
// Each family of services has one file, such as azure_storage.go, that registers a [Type] for every
// resource type that needs more, and so overrides those rules. Most types need none: without an entry, every id in a
// body is a resource that the holder uses, and a plain DELETE removes the resource together with its children.
//
// An entry is data where several services share the mechanism. For example, a private DNS zone refuses its
// delete while it has network links, and the links are not in the zone's body. One entry says so:
//
//	Type{Name: "Microsoft.Network/privateDnsZones/virtualNetworkLinks", Traits: NeedsListing, Removal: DeleteFirst}
//
// What only one service needs is a few lines of code in that service's file: one of the entry's [Hooks], or
// a function such as [IsLock]. A member of a body is always spelled as in the JSON: see [Paths].
//
// The other packages ask questions such as [RemovalOf] and [ListedChildren], and never name a type
// themselves. The catalog does no I/O and does not change after start-up, so it is safe for concurrent use.
package catalog

import (
	"path"
	"slices"
	"strings"

	"github.com/disarm/disarm/internal/armid"
)

var (
	// types holds every entry, by its name in lower case.
	types = map[string]*Type{}
	// children holds the entries of child types, by the parent's name in lower case, sorted by name.
	children = map[string][]*Type{}
	// hostLabels holds the key of the type that has each of [Type.HostLabels].
	hostLabels = map[string]string{}
	// named holds the keys of the types that others refer to by name, or by a host that starts with it.
	named = map[string]bool{}
	// extensions holds the entries that have [Type.Extension], sorted by name.
	extensions []*Type

	noEntry = new(Type)
)

func init() {
	for _, rule := range commonNames {
		named[rule.typeKey] = true
	}
}

// register adds entries to the catalog. It panics on a mistake in one, so that every test fails.
func register(entries ...Type) {
	for _, t := range entries {
		key := armid.Key(t.Name)
		if types[key] != nil {
			panic("catalog: two entries for " + t.Name)
		}
		if err := check(&t); err != nil {
			panic("catalog: " + t.Name + ": " + err.Error())
		}
		t.body = compileBodyRules(&t)
		types[key] = &t
		registerRemains(&t)
		for i := range t.RateLimits {
			t.RateLimits[i].owner = key
		}
		for _, label := range t.HostLabels {
			hostLabels[label], named[key] = key, true
		}
		for _, rule := range t.Names {
			named[armid.Key(rule.Type)] = true
		}
		if t.Extension != nil {
			extensions = append(extensions, &t)
			slices.SortFunc(extensions, byName)
		}
		if parent := path.Dir(key); strings.Contains(parent, "/") {
			children[parent] = append(children[parent], &t)
			slices.SortFunc(children[parent], byName)
		}
	}
}

func byName(a, b *Type) int { return strings.Compare(a.Name, b.Name) }

func lookup(key string) *Type {
	if t := types[key]; t != nil {
		return t
	}
	return noEntry
}

// Of returns the entry for id's own type. It is empty, never nil, for a type that has none. Callers
// must not change it.
func Of(id armid.ID) *Type { return lookup(id.TypeKey()) }

// topLevel returns the entry for the top-level type that id's type belongs to: the network's entry
// for a subnet. An extension resource belongs to its own provider, not to what it is attached to.
func topLevel(id armid.ID) *Type {
	namespace, rest, _ := strings.Cut(id.TypeKey(), "/")
	name, _, _ := strings.Cut(rest, "/")
	return lookup(namespace + "/" + name)
}

func providerOf(id armid.ID) *Type {
	namespace, _, _ := strings.Cut(id.TypeKey(), "/")
	return lookup(namespace)
}

// All returns every entry, sorted by name.
func All() []*Type {
	all := make([]*Type, 0, len(types))
	for _, t := range types {
		all = append(all, t)
	}
	slices.SortFunc(all, func(a, b *Type) int { return strings.Compare(armid.Key(a.Name), armid.Key(b.Name)) })
	return all
}

// isOfType reports whether id has one of the named types, or belongs to one of the named providers.
func isOfType(id armid.ID, names ...string) bool {
	return containsFold(names, id.TypeKey()) || containsFold(names, id.Namespace())
}
