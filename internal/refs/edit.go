package refs

import (
	"path"
	"slices"

	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/jsonpath"
)

// Detach removes from body each detachable reference to one of the targets or to what lies under
// it, and reports whether there was any.
func Detach(id armid.ID, body map[string]any, targets []armid.ID) (changed bool) {
	w := newWalker(id, body)
	w.onRef = func(ref Ref, _ map[string]any) bool {
		remove := ref.Detachable && Within(targets, ref.Target)
		changed = changed || remove
		return remove
	}
	w.walk(body)
	return changed
}

// SwitchOffDelete switches the deleteOption of each reference to one of the targets from Delete to Detach,
// and reports whether there was any.
func SwitchOffDelete(id armid.ID, body map[string]any, targets []armid.ID) (changed bool) {
	w := newWalker(id, body)
	w.onRef = func(ref Ref, options map[string]any) bool {
		if ref.ByOption && Within(targets, ref.Target) {
			options[jsonpath.Key(options, "deleteOption")] = "Detach"
			changed = true
		}
		return false
	}
	w.walk(body)
	return changed
}

// Remove takes direct children out of their parent's body, and returns those that were in it.
func Remove(body map[string]any, children []armid.ID) (removed []armid.ID) {
	properties := jsonpath.Object(body, "properties")
	for _, child := range children {
		collection := jsonpath.Key(properties, path.Base(child.Type()))
		list, _ := properties[collection].([]any)
		at := slices.IndexFunc(list, func(item any) bool {
			entry, _ := item.(map[string]any)
			return armid.Key(jsonpath.String(entry, "name")) == armid.Key(child.Name())
		})
		if at >= 0 {
			properties[collection] = slices.Delete(list, at, at+1)
			removed = append(removed, child)
		}
	}
	return removed
}

// Within reports whether id is one of the scopes, or lies under one.
func Within(scopes []armid.ID, id armid.ID) bool {
	return slices.ContainsFunc(scopes, func(scope armid.ID) bool { return scope.Contains(id) })
}
