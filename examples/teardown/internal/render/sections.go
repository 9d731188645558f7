package render

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
	"github.com/disarm/disarm/examples/teardown/internal/list"
)

// This file writes the sections that the plan and the report share.

func writeNames(e *entry, maxLines int, resources []string) {
	e.list(phrase{}, maxLines, e.names(resources))
}

// writeData names the resources that hold data, by type.
func writeData(e *entry, going, blocked []string) {
	stores := where(slices.Concat(going, blocked), deleter.HoldsData)
	oneGroup, isBlocked := ids.CountGroups(stores) == 1, ids.SetOf(blocked...)
	for _, typ := range list.Buckets(stores, ids.Type) {
		names := list.Map(typ.Items, func(id string) phrase {
			name := path.Base(id)
			if group := ids.Group(id); group == "" {
				name = id
			} else if !oneGroup {
				name = path.Base(group) + "/" + name
			}
			if isBlocked.Has(id) {
				return say("%s (blocked)", whole(name))
			}
			return whole(name)
		})
		slices.SortFunc(names, func(a, b phrase) int { return strings.Compare(a.String(), b.String()) })
		e.list(say("%s (%d): ", strings.TrimPrefix(typ.Key, "Microsoft."), len(names)), shortList, names)
	}
}

// kept is what a step and a result both say of keeping. keptFor is "" for a resource that is not kept.
type kept struct{ id, keptFor, why string }

// writeKept writes what the keep rules name, counts what stays for their sake, and says why it does.
func writeKept(e *entry, resources []kept) {
	idOf := func(k kept) string { return k.id }
	resources = where(resources, func(k kept) bool { return k.keptFor != "" })
	writeNames(e, 2*shortList, unique(list.Map(resources, func(k kept) string { return k.keptFor }), deleter.Key))
	needed := where(resources, func(k kept) bool { return !ids.Equal(k.id, k.keptFor) })
	e.list(own("and for their sake: "), shortList, typeCounts(list.Map(needed, idOf)))

	// Where one lies in the other, the ids say why.
	explained := where(needed, func(k kept) bool {
		return k.why != "" && !ids.IsWithin(k.id, k.keptFor) && !ids.IsWithin(k.keptFor, k.id)
	})
	if !e.verbose {
		parents := ids.SetOf(list.Map(explained, idOf)...)
		explained = where(explained, func(k kept) bool { return !parents.Encloses(k.id) })
	}
	for i, k := range explained {
		if i == 2*shortList && !e.verbose {
			e.add("%s says why %d more stay.", "-v", len(explained)-i)
			break
		}
		e.labelled(own("why: "), say("%s: %s", e.name(k.id), Shorten(k.why)))
	}
}

// writeChanges cuts nothing short, since it shows what happens outside the input.
func (v *View) writeChanges(e *entry, changes []deleter.Change) {
	for _, c := range changes {
		if c.Kind == "" {
			writeNames(e.labelled(own("with "), say("%s:", e.name(c.ID))), allLines, c.With)
			continue
		}
		remark := v.stateRemark(c.Kind)
		switch {
		case c.Undone:
			remark = own(" (put back afterwards)")
		case c.Kind == deleter.ActionUnlock && !isLock(c.ID):
			remark = own(" (cannot be put back)")
		case waivesSearch(c):
			remark = own(" (goes although its users are not known)")
		case isBreak(c.Action):
			remark = say(", which loses what it needs of %s", e.name(c.For))
		}
		e.labelled(field(string(c.Kind)), say("%s%s", e.name(c.ID), remark)).list(field("with:"), allLines, e.names(c.With))
	}
}

// stateRemark marks a resource that is to be deleted although Terraform does not know it.
func (v *View) stateRemark(kind deleter.ActionKind) phrase {
	if v.Request.FromState && kind == deleter.ActionDelete {
		return own(" (not in the state)")
	}
	return phrase{}
}

func (v *View) writeLeftovers(e *entry, leftovers []deleter.Leftover) {
	labels := map[deleter.LeftoverKind]phrase{
		deleter.LeftoverSoftDeleted: say("soft-deleted (see %s)", "--purge"),
		deleter.LeftoverDangling:    say("dangling (see %s)", "--allow tidy"),
		deleter.LeftoverManaged:     own("managed by what is deleted"),
		deleter.LeftoverWatching:    own("still watches or admits what is deleted"),
	}
	for _, same := range list.Buckets(leftovers, func(l deleter.Leftover) string { return string(l.Kind) }) {
		// Why a purge did not happen is worth the lines, and so is a change that someone must now put back.
		kind := same.Items[0].Kind
		unpurged := v.Purge && kind == deleter.LeftoverSoftDeleted
		if !e.verbose && !unpurged && kind != deleter.LeftoverChanged {
			label := say("%s: ", cmp.Or(labels[kind], say("%s", kind)))
			e.list(label, 2*shortList, list.Map(same.Items, func(l deleter.Leftover) phrase { return e.name(l.ID) }))
			continue
		}
		for _, l := range same.Items {
			e.add("%s", e.name(l.ID)).add("%s", Shorten(l.Why))
		}
	}
}

func (v *View) writeWarnings(e *entry) {
	for i, warning := range v.Warnings {
		e.labelled(own("Warning: "), say("%s", warning)).printed = i < v.warned
	}
}
