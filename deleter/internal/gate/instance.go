package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/refs"
)

// This file holds the filters that keep a DELETE from reaching a resource that nobody has looked at.

func needsSelf(g *Gate, w Write) reach {
	if w.removes() && g.store.CanRead(w.Target.ID) {
		return readSelf
	}
	return readNothing
}

var errMayBeNamesake = errclass.WithClass(errors.New("its delete succeeded, and what has its id now may be a new resource"), errclass.Conflict)

// sameInstance stops the delete of a namesake, and of what may be one.
func (c *Check) sameInstance(ctx context.Context) Verdict {
	if c.node == nil || !c.removes() || c.onlyProposed {
		return Verdict{}
	}
	s, id, n := c.gate.store, c.Target.ID, c.node
	wasKnown := s.Identity(id).HasBody()
	if facts := cmp.Or(n.Facts, n.ListedBody); facts != nil {
		// The run never saw the resource that it deleted, so it has nothing to compare this one with.
		if c.Succeeded && !wasKnown && target.IdentityOf(facts, nil).HasBody() {
			return Verdict{Outcome: outcome.Failed, Err: errMayBeNamesake}
		}
		if s.Recognize(id, facts.Instance) == snapshot.Replaced {
			return Verdict{Outcome: outcome.Absent}
		}
	}
	if n.ReadErr != nil && c.Succeeded {
		return Verdict{Outcome: outcome.Failed, Err: fmt.Errorf("its delete succeeded, but it cannot be read: %w", errtext.Brief(n.ReadErr))}
	}
	switch known := s.Identity(id); {
	case known == target.Identity{}, n.Presence == snapshot.Absent:
		return Verdict{}
	case !wasKnown && known.Listing != refs.Instance{}:
		return c.sameInListing(ctx, target.Identity{Listing: known.Listing})
	case n.ReadErr != nil:
		return unreadable(n, whyMayBeNamesake)
	}
	return Verdict{}
}

const whyMayBeNamesake = "it may have been replaced by a new resource of the same name"

// sameInListing is sameInstance for a resource that only its group's listing has dated. A listing lags, so
// another date is no proof that the resource is gone.
func (c *Check) sameInListing(ctx context.Context, known target.Identity) Verdict {
	id, match := c.Target.ID, target.Unclear
	for _, item := range c.gate.store.Group(ctx, id.Group()).Under(id) {
		if item.ID.Key() == id.Key() {
			match = known.Compare(target.IdentityOf(nil, item))
		}
	}
	switch {
	case match == target.Namesake:
		const why = "is listed with another creation time, so " + whyMayBeNamesake
		return blockedBy(c.Target.Name, why, errclass.WithClass(errors.New("it "+why), errclass.Conflict))
	case match == target.Unclear && c.node.ReadErr != nil:
		return unreadable(c.node, whyMayBeNamesake)
	}
	return Verdict{}
}

// unreadable is the verdict that the failed read of a resource stops the write. so completes "…, so".
func unreadable(n *relation.Node, so string) Verdict {
	why, cause := "could not be read, so "+so, causeOf(n.ReadErr)
	return blockedBy(n.Name, why+": "+cause.Error(), fmt.Errorf("%s %s: %w", n.Name, why, cause))
}

// causeOf returns the error of a failed read in a form that is fit for a result.
func causeOf(readErr error) error {
	return errtext.NotAbsence(errtext.Brief(readErr), errclass.Invalid)
}

// readForIdentity reads the resource for a check that needs nothing else. If there is no known resource to
// compare it with, the answer could not stop the delete, so it is not worth waiting out an outage.
func (c *Check) readForIdentity(ctx context.Context) store.Reading {
	s, id := c.gate.store, c.Target.ID
	switch wasKnown := s.Identity(id).HasBody(); {
	case wasKnown && !c.Accepted:
		return s.GetConfirmed(ctx, id, store.ExpectGone) // one 404 could hide a namesake
	case wasKnown, c.Succeeded:
		return s.Get(ctx, id)
	}
	return s.GetBriefly(ctx, id)
}

// notAbsent stops a write to a resource that reads as absent, where Keep or a plan must see all that goes.
// The resource may only be too new to be read. With neither, a DELETE is the quickest proof of absence.
func (c *Check) notAbsent(context.Context) Verdict {
	g, n := c.gate, c.node
	switch {
	case !g.isKeeping() && g.Bound == nil, n == nil, n.Presence != snapshot.Absent, c.Kind == Purge:
		return Verdict{}
	case c.Accepted:
		return Verdict{} // only another DELETE can follow the first to its end
	case c.Kind != DeleteTarget:
		return Verdict{Outcome: outcome.Absent}
	case c.Target.Delete != nil:
		return Verdict{} // the caller's func may remove something that ARM does not show
	case n.ListedAsDeleting && !c.evaluation.MayProtect(n):
		return Verdict{} // the same as for Accepted, after an earlier run's delete
	case g.MayTurnUp(&c.Target):
		return Verdict{AbsentSince: g.survey.absentSince[c.Target.Key()]}
	}
	return Verdict{AbsentSince: n.ReadAt}
}
