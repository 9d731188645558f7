package target

import (
	"slices"

	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/sharedlist"
)

// This file answers questions about a long list of Uses without reading it again for each resource that has it.

// UsesIndex is what is known of one list of Uses. It does not change.
type UsesIndex struct {
	ByRoot map[string][]string // the ARM ids, by the key of their top-level resource
	Groups []armid.ID          // that those are in, each once

	distinct []string
	has      map[string]bool // by [KeyOf]
}

func newUsesIndex(uses []string) *UsesIndex {
	ix := &UsesIndex{ByRoot: make(map[string][]string), distinct: slices.Clip(Distinct(uses)), has: make(map[string]bool)}
	groups := make(map[string]bool)
	for _, name := range ix.distinct {
		ix.has[KeyOf(name)] = true
		id, err := ParseID(name)
		if err != nil {
			continue
		}
		ix.ByRoot[id.Root().Key()] = append(ix.ByRoot[id.Root().Key()], name)
		if group := id.Group(); !group.IsZero() && !groups[group.Key()] {
			groups[group.Key()], ix.Groups = true, append(ix.Groups, group)
		}
	}
	return ix
}

// IndexOfUses returns the index of a resource's Uses, which must be long. The set has that of its own resources ready.
func (s *Set) IndexOfUses(t *Target) *UsesIndex {
	if ix := s.longUses[sharedlist.AddressOf(t.Uses)]; ix != nil {
		return ix
	}
	return newUsesIndex(t.Uses)
}

// DistinctUses is [Distinct] of a resource's Uses and more. If the result is long, other resources may share it.
func (s *Set) DistinctUses(t *Target, more ...string) []string {
	if !sharedlist.IsLong(t.Uses) {
		return Distinct(slices.Concat(t.Uses, more))
	}
	ix := s.IndexOfUses(t)
	return append(ix.distinct, slices.DeleteFunc(Distinct(more), func(name string) bool { return ix.has[KeyOf(name)] })...)
}
