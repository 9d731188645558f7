package store

import (
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/refs"
)

// This file keeps track of which resource the run means by an id. That is the first one that Discover,
// the plan or the run saw there. A namesake that takes its place is outside the graph.

// Remember notes which resource the run means by id. What is known already is not replaced.
func (s *Store) Remember(id armid.ID, identity target.Identity) {
	if s.CanRead(id) {
		s.records.with(id, func(r *record) { r.identity = r.identity.Or(identity) })
	}
}

// Recognize takes in what a body that was read at id says about itself. It returns Replaced if the body
// is a namesake's, and otherwise Present.
func (s *Store) Recognize(id armid.ID, body refs.Instance) (presence snapshot.Presence) {
	seen := target.Identity{Body: body}
	s.records.with(id, func(r *record) {
		if r.identity.Compare(seen) == target.Namesake {
			presence, r.replaced = snapshot.Replaced, true
		} else {
			presence, r.identity = snapshot.Present, r.identity.Or(seen)
		}
	})
	return presence
}

// Identity returns what is known of the resource that the run means by id.
func (s *Store) Identity(id armid.ID) (identity target.Identity) {
	if s.CanRead(id) {
		s.records.with(id, func(r *record) { identity = r.identity })
	}
	return identity
}

// IsReplaced reports whether [Store.Recognize] has seen a namesake at id.
func (s *Store) IsReplaced(id armid.ID) (replaced bool) {
	if s.CanRead(id) {
		s.records.with(id, func(r *record) { replaced = r.replaced })
	}
	return replaced
}
