// Package armid parses and compares ARM resource ids.
//
// An id is a path of pairs, each a keyword or type followed by a name. ARM ignores case, so an [ID]
// keeps the original spelling for requests and messages, and has a key for comparisons:
//
//	id, err := armid.Parse("/subscriptions/s/resourceGroups/RG/providers/Microsoft.Network/virtualNetworks/hub/subnets/web")
//	id.Type()               // "Microsoft.Network/virtualNetworks/subnets"
//	id.Parent().Name()      // "hub"
//	id.Group().Key()        // "/subscriptions/s/resourcegroups/rg"
//	id.Group().Contains(id) // true
//
// [Parse] is stricter than azcore's parser, which skips empty segments and accepts "?", "#" and "..".
// With those, an id can appear to name one resource while its URL addresses another.
package armid

import (
	"net/url"
	"strings"
)

// GroupType is the type of a resource group.
const GroupType = "Microsoft.Resources/resourceGroups"

const subscriptionType = "Microsoft.Resources/subscriptions"

// ID is a well-formed id of a subscription, a resource group or a resource. The zero ID is none of
// them, and its methods return zero values. Compare ids by [ID.Key], not with ==.
type ID struct {
	text string
	key  string

	// These follow from key. Nearly every question needs them, and a run asks dozens about each resource.
	segments        uint16
	namespaceIndex  uint16 // the index of the segment after the last "providers" keyword; 0 if there is none
	namespaceOffset uint16 // the byte of key at which that segment starts
	providers       uint16 // how many such keywords there are
}

// newID returns the id of a well-formed text. Keywords stand at even indexes only: at an odd one the same word is a name.
func newID(text, key string) ID {
	id := ID{text: text, key: key}
	for rest := key; rest != ""; id.segments++ {
		rest = rest[1:]
		if id.segments%2 == 0 && strings.HasPrefix(rest, "providers/") {
			id.namespaceIndex, id.namespaceOffset = id.segments+1, uint16(len(key)-len(rest)+len("providers/"))
			id.providers++
		}
		if end := strings.IndexByte(rest, '/'); end >= 0 {
			rest = rest[end:]
		} else {
			rest = ""
		}
	}
	return id
}

// String returns the id as it was spelled.
func (id ID) String() string { return id.text }

// Key returns the id in a form that is the same for every spelling of it.
func (id ID) Key() string { return id.key }

// IsZero reports whether id is the zero ID.
func (id ID) IsZero() bool { return id.text == "" }

// Path returns the id escaped for the path of a URL.
func (id ID) Path() string { return (&url.URL{Path: id.text}).EscapedPath() }

// IsSubscription reports whether id is a subscription itself.
func (id ID) IsSubscription() bool { return id.depth() == 2 }

// IsGroup reports whether id is a resource group itself.
func (id ID) IsGroup() bool { return id.depth() == 4 && id.Subscription() != "" }

// IsChild reports whether id is nested in another resource of its provider, as a subnet is.
func (id ID) IsChild() bool {
	at := id.provider()
	return at >= 0 && id.depth()-at > 4
}

// IsExtension reports whether id is attached to another resource by a second "providers" segment,
// as a diagnostic setting is.
func (id ID) IsExtension() bool {
	return id.providers > 1 && !id.IsChild()
}

// Subscription returns the subscription's GUID, or "" for an id at tenant level.
func (id ID) Subscription() string {
	if !strings.HasPrefix(id.key, "/subscriptions/") {
		return ""
	}
	_, rest, _ := strings.Cut(id.text[1:], "/")
	guid, _, _ := strings.Cut(rest, "/")
	return guid
}

// Group returns the resource group that id is, or lies in. It is zero where there is none.
func (id ID) Group() ID {
	rest, inSubscription := strings.CutPrefix(id.key, "/subscriptions/")
	if _, rest, _ = strings.Cut(rest, "/"); !inSubscription || !strings.HasPrefix(rest, "resourcegroups/") {
		return ID{}
	}
	return id.prefix(4)
}

// Name returns the last segment.
func (id ID) Name() string { return id.text[strings.LastIndexByte(id.text, '/')+1:] }

// Namespace returns the provider that serves id, such as "Microsoft.Network".
func (id ID) Namespace() string {
	if id.namespaceIndex > 0 {
		return cut(id.text[len(cut(id.text, int(id.namespaceIndex)))+1:], 0)
	}
	return cut(id.Type(), 0)
}

// Type returns the whole type as spelled, such as "Microsoft.Network/virtualNetworks/subnets".
// An extension has the type of its last provider.
func (id ID) Type() string {
	switch {
	case id.IsZero():
		return ""
	case id.IsSubscription():
		return subscriptionType
	case id.IsGroup():
		return GroupType
	}
	return typeIn(id.text, id.provider())
}

// TypeKey returns [ID.Type] in lower case, for tables.
func (id ID) TypeKey() string {
	switch at := id.provider(); {
	case at < 0:
		return Key(id.Type())
	case id.IsChild():
		return typeIn(id.key, at)
	}
	return id.key[id.namespaceOffset:strings.LastIndexByte(id.key, '/')]
}

// typeIn returns the type that follows the "providers" keyword at an index. A top-level one costs no
// allocation.
func typeIn(path string, provider int) string {
	rest := path[len(cut(path, provider+1))+1:]
	typ := cut(rest, 1)
	isName := true
	for segment := range strings.SplitSeq(rest[len(typ)+1:], "/") {
		if !isName {
			typ += "/" + segment
		}
		isName = !isName
	}
	return typ
}

// Parent returns what id lies directly in: a resource, a group or a subscription. It is zero for a
// subscription, and at tenant level.
func (id ID) Parent() ID {
	depth := id.depth()
	if at := id.provider(); at >= 0 && depth-at == 4 {
		return id.prefix(at)
	}
	return id.prefix(depth - 2)
}

// Root returns the outermost resource that contains id, below the group. For a subnet that is its
// network. It returns id itself if id is neither a child nor an extension.
func (id ID) Root() ID {
	for id.providers > 1 || id.IsChild() {
		id = id.Parent()
	}
	return id
}

// Contains reports whether other is id, or lies under it at any depth.
func (id ID) Contains(other ID) bool {
	rest, ok := strings.CutPrefix(other.key, id.key)
	return ok && !id.IsZero() && (rest == "" || rest[0] == '/')
}

func (id ID) depth() int { return int(id.segments) }

// provider returns the index of the last "providers" keyword, or -1.
func (id ID) provider() int { return int(id.namespaceIndex) - 1 }

// prefix returns the id that consists of so many of id's segments.
func (id ID) prefix(segments int) ID {
	if segments <= 0 {
		return ID{}
	}
	id.text, id.key, id.segments = cut(id.text, segments), cut(id.key, segments), min(id.segments, uint16(segments))
	switch {
	case segments > id.provider():
		return id
	case id.providers == 1:
		return ID{text: id.text, key: id.key, segments: id.segments}
	}
	return newID(id.text, id.key)
}

// cut returns the start of a path, up to the slash that follows so many others.
func cut(s string, segments int) string {
	end := -1
	for ; segments >= 0; segments-- {
		next := strings.IndexByte(s[end+1:], '/')
		if next < 0 {
			return s
		}
		end += 1 + next
	}
	return s[:end]
}
