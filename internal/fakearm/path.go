package fakearm

import (
	"strings"
)

// path is a resource's id, or the path of a collection or an action: an id and one more segment.
type path struct {
	id, key      string // key is id in lower case
	name         string // the last segment
	typeName     string // "Microsoft.Network/virtualNetworks/subnets"
	typ          string // typeName in lower case
	parent       string // the id of the parent, host, group or subscription; "" for the tenant
	subscription string
	group        string
	depth        int // 1 for a top-level or extension resource, more for a child, 0 for a scope
	collection   bool
}

// parsePath reads by position, since keywords recur as names and as child types.
func parsePath(raw string) (p path, ok bool) {
	trimmed := strings.Trim(raw, "/")
	segs := strings.Split(trimmed, "/")
	for _, seg := range segs {
		if seg == "" || seg == "." || seg == ".." {
			return p, false
		}
	}
	p.id = "/" + trimmed
	p.key, p.name, p.collection = strings.ToLower(p.id), segs[len(segs)-1], len(segs)%2 == 1
	parentEnd, inProvider := 0, false
	for i := 0; i < len(segs); i += 2 {
		name := ""
		if i+1 < len(segs) {
			name = segs[i+1]
		}
		switch keyword := strings.ToLower(segs[i]); {
		case keyword == "providers":
			p.typeName, p.depth, parentEnd, inProvider = name, 0, i, true
		case inProvider:
			p.typeName += "/" + segs[i]
			if p.depth++; p.depth > 1 {
				parentEnd = i
			}
		case i == 0 && keyword == "subscriptions":
			p.typeName, p.subscription = "Microsoft.Resources/subscriptions", name
		case i == 2 && keyword == "resourcegroups":
			p.typeName, p.group, parentEnd = "Microsoft.Resources/resourceGroups", name, i
		case i > 0 && name == "" && keyword == "resources":
			p.typeName, parentEnd = "Microsoft.Resources/resources", i
		default:
			return p, false
		}
	}
	p.typ = strings.ToLower(p.typeName)
	if parentEnd > 0 {
		p.parent = "/" + strings.Join(segs[:parentEnd], "/")
	}
	return p, true
}

// parseID accepts only the id of a resource or a group.
func parseID(raw string) (path, bool) {
	p, ok := parsePath(raw)
	return p, ok && !p.collection && (p.depth > 0 || p.typ == groupType)
}

// IsID reports whether id is well formed for a resource, a group or a subscription.
func IsID(id string) bool {
	p, ok := parsePath(id)
	return ok && !p.collection && (p.depth > 0 || p.typ == groupType || p.typ == subscriptionType) && validScopes(p) && hasNamespace(p)
}

// TypeOf returns the type of a whole id in lower case, such as "microsoft.compute/disks".
func TypeOf(id string) string {
	p, _ := parsePath(id)
	return p.typ
}

// IsPath reports whether text is a whole id, or the whole path of a listing or an action.
func IsPath(text string) bool {
	p, ok := parsePath(text)
	return ok && (p.depth == 0 || hasNamespace(p)) && strings.HasPrefix(text, "/") && !strings.Contains(text, "?")
}

// hasNamespace catches an id in which the namespace was left out, so that a type stands in its place.
func hasNamespace(p path) bool {
	return strings.Contains(p.namespace(), ".") && !strings.Contains(p.id, "?")
}

func keyOf(id string) string { return strings.ToLower("/" + strings.Trim(id, "/")) }

func (p path) child(typ, name string) (path, bool) {
	child, ok := parseID(p.id + "/" + typ + "/" + name)
	return child, ok && name != "" && child.parent == p.id
}

// sibling is a top-level resource of the same group.
func (p path) sibling(typeName, name string) (path, bool) {
	sibling, ok := parseID(p.groupID() + "/providers/" + typeName + "/" + name)
	return sibling, ok && sibling.depth == 1
}

// top is the top-level resource that p is, or is a child of.
func (p path) top() path {
	for p.depth > 1 {
		p, _ = parsePath(p.parent)
	}
	return p
}

func (p path) groupID() string {
	return "/subscriptions/" + p.subscription + "/resourceGroups/" + p.group
}

func (p path) namespace() string {
	namespace, _, _ := strings.Cut(p.typeName, "/")
	return namespace
}

func (p path) is(typePrefix string) bool { return strings.HasPrefix(p.typ, typePrefix) }

// within reports whether the key is scope's or lies below it.
func within(key, scope string) bool {
	return strings.HasPrefix(key, scope) && (len(key) == len(scope) || key[len(scope)] == '/')
}

// relative is the id from its last namespace on, as some messages give it.
func (p path) relative() string {
	segs := strings.Split(p.id, "/")
	return strings.Join(segs[len(segs)-2*p.depth-1:], "/")
}

// upperCaseNames upper-cases the group and the names in an id, as Network's messages do.
func upperCaseNames(id string) string {
	segs := strings.Split(id, "/")
	for i := 4; i < len(segs); i += 2 {
		if !strings.EqualFold(segs[i-1], "providers") {
			segs[i] = strings.ToUpper(segs[i])
		}
	}
	return strings.Join(segs, "/")
}

// regionName turns "West US" into "westus".
func regionName(location string) string {
	return strings.ToLower(regionSeparators.Replace(location))
}

var regionSeparators = strings.NewReplacer(" ", "", "/", "")
