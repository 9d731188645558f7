package main

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// withUnmanagedItems returns the body for an update. A PUT replaces whole lists, such as a network's subnets or a
// machine's disks. So the planned body gets each child, NIC or disk of current that neither it nor prior has. The
// plan has not shown those, and someone else manages them. An item that only prior has is one that the plan removes.
func withUnmanagedItems(planned, prior, current json.RawMessage) (json.RawMessage, error) {
	var bodies [3]object
	for i, body := range []json.RawMessage{planned, prior, current} {
		var err error
		if bodies[i], err = decode(body); err != nil {
			return nil, err
		}
	}
	addUnmanaged(bodies[0], bodies[1], bodies[2], "properties")
	return json.Marshal(bodies[0])
}

// addUnmanaged adds to one member of planned, at any depth.
func addUnmanaged(planned, prior, current object, key string) {
	switch now := current[key].(type) {
	case object:
		want, given := planned[key].(object)
		was, managed := prior[key].(object)
		if !given && managed {
			return // the plan removes the whole member
		} else if !given {
			want = object{}
		}
		for inner := range now {
			addUnmanaged(want, was, now, inner)
		}
		if len(want) > 0 {
			planned[key] = want
		}
	case []any:
		want, _ := planned[key].([]any)
		was, _ := prior[key].([]any)
		if want = addUnmanagedItems(want, was, now); len(want) > 0 {
			planned[key] = want
		}
	}
}

func addUnmanagedItems(planned, prior, current []any) []any {
	for _, item := range current {
		now, _ := item.(object)
		switch want, was := findItem(planned, now), findItem(prior, now); {
		case want != nil:
			addUnmanaged(want, was, now, "properties") // such as a subnet's delegations
		case was == nil && isResource(now):
			planned = append(planned, item)
		}
	}
	return planned
}

// isResource reports whether an item is a child, a NIC or a disk. Other items are settings, which the plan governs.
func isResource(item object) bool { return identity(item, "id") != "" }

// findItem returns the item of a list that is the same as wanted, or nil. The first identity that both have decides.
func findItem(items []any, wanted object) object {
	for _, item := range items {
		other, _ := item.(object)
		keys := []string{"id", "name", "lun"}
		at := slices.IndexFunc(keys, func(key string) bool { return identity(other, key) != "" && identity(wanted, key) != "" })
		if at >= 0 && strings.EqualFold(identity(other, keys[at]), identity(wanted, keys[at])) {
			return other
		}
	}
	return nil
}

// identity returns a member of an item as text, or "". A disk has its id one level down.
func identity(item object, key string) string {
	text, _ := item[key].(string)
	number, _ := item[key].(json.Number)
	if disk, ok := item["managedDisk"].(object); ok && key == "id" {
		return identity(disk, key)
	}
	return cmp.Or(text, number.String())
}
