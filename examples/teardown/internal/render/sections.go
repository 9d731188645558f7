package render

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
	"github.com/disarm/disarm/examples/teardown/internal/list"
)

// This file writes the sections that the plan and the report share.

// writeData names the resources that hold data, by type.
func writeData(p *page, going, blocked []string) {
	all := slices.DeleteFunc(slices.Concat(going, blocked), func(id string) bool { return !deleter.HoldsData(id) })
	oneGroup, isBlocked := ids.CountGroups(all) == 1, ids.SetOf(blocked...)
	for _, typ := range list.Buckets(all, ids.Type) {
		names := list.Map(typ.Items, func(id string) string {
			name := path.Base(id)
			if !oneGroup {
				name = path.Base(ids.Group(id)) + "/" + name
			}
			if isBlocked.Has(id) {
				name += " (blocked)"
			}
			return name
		})
		slices.Sort(names)
		p.list(fmt.Sprintf("  %s (%d): ", strings.TrimPrefix(typ.Key, "Microsoft."), len(names)), shortList, names)
	}
}

// writeKept writes what the keep rules name, counts what stays for their sake, and says why it does.
func writeKept[T any](p *page, items []T, fields func(T) (id, keptFor, why string)) {
	var named, needed []string
	reasons := make(map[string]string)
	for _, item := range items {
		switch id, keptFor, why := fields(item); deleter.Key(keptFor) {
		case "":
		case deleter.Key(id):
			named = list.AppendNew(named, p.name(id))
		default:
			named, needed = list.AppendNew(named, p.name(keptFor)), append(needed, id)
			if !ids.IsWithin(id, keptFor) && !ids.IsWithin(keptFor, id) { // otherwise the ids say why
				reasons[id] = why
			}
		}
	}
	p.list("  ", 2*shortList, named)
	p.list("  and for their sake: ", shortList, CountsByType(needed))

	explained := slices.DeleteFunc(slices.Clone(needed), func(id string) bool { return reasons[id] == "" })
	if !p.verbose {
		explained = slices.DeleteFunc(explained, ids.SetOf(explained...).Encloses)
	}
	for i, id := range explained {
		if i == 2*shortList && !p.verbose {
			p.line("  -v says why %d more stay.", len(explained)-i)
			break
		}
		p.text("  why: ", "%s: %s", p.name(id), Shorten(reasons[id]))
	}
}

func (v *View) writeChanges(p *page, changes []deleter.Change) {
	for _, c := range changes {
		if c.Kind == "" {
			p.line("  with %s:", p.name(c.ID))
			p.list("    ", allLines, p.names(c.With))
			continue
		}
		remark := v.stateRemark(c.Kind)
		switch {
		case c.Undone:
			remark = " (put back afterwards)"
		case c.Kind == deleter.ActionUnlock && !isLock(c.ID):
			remark = " (cannot be put back)"
		case waivesSearch(c):
			remark = " (goes although its users are not known)"
		case isBreak(c.Action):
			remark = ", which loses what it needs of " + p.name(c.For)
		}
		p.text(fmt.Sprintf("  %-7s ", c.Kind), "%s%s", p.name(c.ID), remark)
		p.list("    with:   ", allLines, p.names(c.With))
	}
}

// stateRemark marks a resource that is to be deleted although Terraform does not know it.
func (v *View) stateRemark(kind deleter.ActionKind) string {
	if v.Request.FromState && kind == deleter.ActionDelete {
		return " (not in the state)"
	}
	return ""
}

func (v *View) writeLeftovers(p *page, leftovers []deleter.Leftover) {
	labels := map[deleter.LeftoverKind]string{
		deleter.LeftoverSoftDeleted: "soft-deleted (see --purge)",
		deleter.LeftoverDangling:    "dangling (see --allow tidy)",
		deleter.LeftoverManaged:     "managed by what is deleted",
		deleter.LeftoverWatching:    "still watches or admits what is deleted",
	}
	for _, kind := range list.Buckets(leftovers, func(l deleter.Leftover) string { return cmp.Or(labels[l.Kind], string(l.Kind)) }) {
		// Why a purge did not happen is worth the lines, and so is a change that someone must now put back.
		unpurged := v.Purge && kind.Items[0].Kind == deleter.LeftoverSoftDeleted
		if !p.verbose && !unpurged && kind.Items[0].Kind != deleter.LeftoverChanged {
			p.list("  "+kind.Key+": ", 2*shortList, list.Map(kind.Items, func(l deleter.Leftover) string { return p.name(l.ID) }))
			continue
		}
		for _, l := range kind.Items {
			p.line("  %s", p.name(l.ID))
			p.text("    ", "%s", Shorten(l.Why))
		}
	}
}

func (v *View) writeWarnings(p *page) {
	for _, warning := range v.Warnings[v.warned:] {
		p.text("Warning: ", "%s", warning)
	}
}
