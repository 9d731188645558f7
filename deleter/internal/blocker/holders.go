package blocker

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/situation"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
)

// This file holds the rule about resources that the run has deleted, and that go on holding what they used.

func mayBeHeldLate(f *finder) bool { return f.isUnsent() || f.isInUse() }

// findLateHolders adds the deleted resources that are known to hold the target for some time afterwards.
func (f *finder) findLateHolders(context.Context) {
	// A use that is only configuration, such as a firewall rule that names a subnet, holds nothing.
	holds := func(use relation.Use) bool { return !use.Soft }
	for _, d := range f.View.Departed() {
		release := catalog.Of(d.ID).Release
		until := d.At.Add(release.After)
		switch {
		case release.Lock != "": // see addIfLiftedLate
		case d.Facts != nil && !slices.ContainsFunc(relation.UsesOf(d.Facts, f.Targets), holds):
		case release.NeedsPurge && d.Remains != nil && d.Facts != nil:
			f.proposePurge(d)
		case time.Now().Before(until):
			f.add(Blocker{Name: d.ID.String(), Situation: situation.Lagging, Why: "has been deleted, and has yet to let go", Until: until})
		}
	}
}

func (f *finder) proposePurge(d Departed) {
	if !d.Remains.CanPurge() || f.Gate.Keeps(d.Remains.Facts()) {
		f.note(d.ID, situation.Immovable, "is soft-deleted, and its remains hold it and are protected from a purge")
		return
	}
	remedy := f.remedy(Purge, api.ActionPurge, d.ID, f.Targets[:1])
	remedy.Remains = d.Remains
	f.add(Blocker{Name: d.ID.String(), Situation: situation.Outside, Why: "is soft-deleted, and its remains hold it", Remedies: []Remedy{remedy}})
}

// addIfLiftedLate adds a lock as lagging if a resource that the run deletes has placed it, and its
// service lifts it by itself. It reports whether it did.
func (f *finder) addIfLiftedLate(lock armid.ID) (added bool) {
	for _, d := range f.View.Departed() {
		release := catalog.Of(d.ID).Release
		until := d.At.Add(release.After)
		mayHaveUsedScope := d.Facts == nil || len(relation.UsesOf(d.Facts, []armid.ID{lock.Parent()})) > 0
		if strings.EqualFold(release.Lock, lock.Name()) && mayHaveUsedScope && time.Now().Before(until) {
			f.add(Blocker{Name: lock.String(), Situation: situation.Lagging, Why: "is lifted by its service", Until: until})
			return true
		}
	}
	return false
}
