package resend

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/jsonpath"
)

// object is a JSON object.
type object = map[string]any

// comparison finds what a write would remove from a resource.
type comparison struct {
	id      armid.ID
	patches bool // the write leaves alone each member that it omits
	dropped []string
}

// dropped returns the names of the inline children and attachments of current that a write of body would remove.
func dropped(id armid.ID, current, body object, patches bool) []string {
	c := &comparison{id: id, patches: patches}
	for _, a := range attachments {
		c.compareAttachments(a, objectAt(current, a.in), objectAt(body, a.in))
	}
	c.compareChildren(current, body)
	return c.dropped
}

// hasAnythingToLose reports whether the worst case, an empty body, would remove something from current.
func hasAnythingToLose(id armid.ID, current object) bool {
	return len(dropped(id, current, nil, false)) > 0
}

// isAtStake reports whether a write can remove any of the items that a member has now.
func (c *comparison) isAtStake(name string, now []object, written object) bool {
	if written[jsonpath.Key(written, name)] != nil {
		return true
	}
	return !c.patches && !isRequiredItem(name, now)
}

func isRequiredItem(member string, items []object) bool {
	return len(items) == 1 && required.has(member)
}

func (c *comparison) compareAttachments(a attachment, current, written object) {
	now, kept := itemsOf(current, a.name), itemsOf(written, a.name)
	if !c.isAtStake(a.name, now, written) {
		return
	}
	for _, item := range now {
		if !isMadeByARM(item) && !slices.ContainsFunc(kept, func(other object) bool { return a.isSame(item, other) }) {
			c.dropped = append(c.dropped, a.describe(item))
		}
	}
}

func (a attachment) isSame(one, other object) bool {
	for _, key := range a.keys {
		if x, y := jsonpath.Text(one, key), jsonpath.Text(other, key); x != "" && y != "" {
			return armid.Key(x) == armid.Key(y) && (key != slot || origin(one) == origin(other))
		}
	}
	return true // a body that creates a machine does not name its disk
}

func (a attachment) describe(item object) string {
	var identity string
	for _, key := range a.keys {
		identity = cmp.Or(identity, jsonpath.Text(item, key))
	}
	if strings.HasPrefix(identity, "/") {
		return identity
	}
	return identity + " in " + a.name
}

// compareChildren looks for inline children at any depth, as for a subnet's delegation within a network.
func (c *comparison) compareChildren(current, written object) {
	for _, name := range slices.Sorted(maps.Keys(current)) {
		switch value := current[name].(type) {
		case object:
			c.compareChildren(value, jsonpath.Object(written, name))
		case []any:
			if now := itemsOf(current, name); !keptByARM.has(name) && c.isAtStake(name, now, written) {
				c.compareList(now, itemsOf(written, name))
			}
		}
	}
}

func (c *comparison) compareList(now, written []object) {
	byName := make(map[string]object, len(written))
	for _, item := range written {
		byName[nameOf(item)] = item
	}
	whole := comparison{id: c.id} // even a PATCH replaces the items of a list whole
	for _, item := range now {
		switch kept, ok := byName[nameOf(item)]; {
		case !c.isInlineChild(item):
		case ok:
			whole.compareChildren(item, kept)
		default:
			whole.dropped = append(whole.dropped, jsonpath.String(item, "id"))
		}
	}
	c.dropped = append(c.dropped, whole.dropped...)
}

// isInlineChild is false for an item that has only an id. That is a reference, as from a frontend to its rules.
func (c *comparison) isInlineChild(item object) bool {
	liesUnder := !c.id.IsZero() && strings.HasPrefix(armid.Key(jsonpath.String(item, "id")), c.id.Key()+"/")
	hasContent := jsonpath.String(item, "name") != "" || jsonpath.Object(item, "properties") != nil
	return liesUnder && hasContent && !isMadeByARM(item)
}

func nameOf(item object) string {
	return armid.Key(path.Base(cmp.Or(jsonpath.String(item, "name"), jsonpath.String(item, "id"))))
}

// itemsOf returns the objects in a member, which may be a list or one object.
func itemsOf(parent object, name string) (items []object) {
	switch value := parent[jsonpath.Key(parent, name)].(type) {
	case object:
		return []object{value}
	case []any:
		for _, item := range value {
			if item, ok := item.(object); ok {
				items = append(items, item)
			}
		}
	}
	return items
}

func objectAt(body object, at string) object {
	for name := range strings.SplitSeq(at, ".") {
		body = jsonpath.Object(body, name)
	}
	return body
}

// attachmentsOf returns a body that holds only attachments of current: all, or else those that it cannot be without.
func attachmentsOf(current object, all bool) object {
	body := object{}
	for _, a := range attachments {
		from := objectAt(current, a.in)
		if !all && !isRequiredItem(a.name, itemsOf(from, a.name)) {
			continue
		}
		parent := body
		for name := range strings.SplitSeq(a.in, ".") {
			if parent[name] == nil {
				parent[name] = object{}
			}
			parent = jsonpath.Object(parent, name)
		}
		parent[a.name] = from[jsonpath.Key(from, a.name)]
	}
	return body
}
