package blocker

import (
	"context"
	"slices"
	"strings"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/situation"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/refs"
)

// This file holds the rules about users. Not every user is a blocker, and nothing is done to a user
// until ARM has refused for it, or is certain to.

// findUsers examines the users that the refusal names, and those for which ARM is certain to refuse.
// Before any refusal it also examines the likely ones.
func (f *finder) findUsers(ctx context.Context) {
	if f.isUnsent() {
		f.predictUsers(ctx, f.Targets, nil)
		return
	}
	c := f.readCandidates(ctx, f.Targets, nil)
	f.examineUsers(ctx, f.Targets, slices.Concat(f.namedUsers(), c.certain, f.usersBehindLinks(ctx, f.Targets, c.linkOwners)))
	f.examineUnlinkedUsers(ctx, f.Targets, c.unlinked)
}

// namesNoCause reports whether an in-use refusal names nobody, and no child or certain user has been found.
func namesNoCause(f *finder) bool {
	hasCandidate := slices.ContainsFunc(f.earlier, func(b Blocker) bool { return b.Until.IsZero() })
	return f.isInUse() && len(f.named()) == 0 && !f.isOverChildren() && !hasCandidate
}

// findLikelyUsers examines the likeliest of the users that the targets' bodies list.
func (f *finder) findLikelyUsers(ctx context.Context) {
	c := f.readCandidates(ctx, f.Targets, nil)
	if len(c.likely) == 0 {
		c.likely = c.unlikely
	}
	f.examineUsers(ctx, f.Targets, c.likely)
}

// predictUsers examines the users for which ARM would refuse a delete that has not been sent. inside are
// resources in the targets that must go first, so that their users are in the way too.
func (f *finder) predictUsers(ctx context.Context, targets, inside []armid.ID) {
	c := f.readCandidates(ctx, targets, inside)
	f.examineUsers(ctx, targets, append(c.certain, f.usersBehindLinks(ctx, targets, c.linkOwners)...))
	f.examineUnlinkedUsers(ctx, targets, c.unlinked)
	f.indirectly(func() { f.examineUsers(ctx, targets, c.likely) })
}

// candidates are the possible blockers of a delete, by how sure ARM is to refuse for them.
type candidates struct {
	linkOwners                []armid.ID // the resources that service links name
	certain, likely, unlikely []armid.ID
	unlinked                  []unlinkedUser // these are certain too
}

// unlinkedUser blocks the delete of a resource although neither body names the other: see [catalog.Listing.Blocks].
type unlinkedUser struct {
	id, used armid.ID
	listing  catalog.Listing
}

func (f *finder) readCandidates(ctx context.Context, targets, inside []armid.ID) (c candidates) {
	for _, id := range targets {
		f.isNew(id)
	}
	used := slices.DeleteFunc(slices.Concat(targets, inside), armid.ID.IsGroup) // nothing uses a group itself
	for i, reading := range f.Store.GetAll(ctx, used) {
		if reading.Presence == snapshot.Unknown {
			f.noteGap(used[i], "cannot be read, so its users are not known", reading.Err)
		}
		c.certain = slices.Concat(c.certain, f.readListedUsers(ctx, used[i], used[i:i+1]), f.knownUsers(used[i]))
		c.unlinked = append(c.unlinked, f.readUnlinkedUsers(ctx, used[i])...)
		for _, use := range relation.ListedUsers(reading.Facts) {
			if !refs.Within(targets, use.User) {
				c.add(use)
			}
		}
	}
	return c
}

func (c *candidates) add(use relation.Use) {
	switch {
	case catalog.Of(use.Used).Approval != catalog.NoApproval: // removing that child is enough
	case catalog.IsServiceLink(use.Used):
		c.linkOwners = append(c.linkOwners, use.User)
	case use.Used.Root().Contains(use.User), use.Kind == relation.Enforced:
		c.certain = append(c.certain, use.User)
	case use.MayBlock():
		c.likely = append(c.likely, use.User)
	default:
		c.unlikely = append(c.unlikely, use.User)
	}
}

// readListedUsers reads the listings in which the catalog says that the users of lister are found, and
// returns those that use one of the targets.
func (f *finder) readListedUsers(ctx context.Context, lister armid.ID, targets []armid.ID) (users []armid.ID) {
	for _, l := range catalog.Of(lister).Users {
		if l.Blocks != nil {
			continue
		}
		listing := f.Store.List(ctx, l, lister, nil)
		f.noteGap(lister, "has users that cannot be listed", listing.Err)
		for _, r := range listing.Items {
			if slices.ContainsFunc(relation.UsesOf(r.Facts(), targets), func(use relation.Use) bool { return !use.Removes }) {
				users = append(users, r.ID)
			}
		}
	}
	return users
}

func (f *finder) readUnlinkedUsers(ctx context.Context, used armid.ID) (users []unlinkedUser) {
	for _, l := range catalog.Of(used).Users {
		if l.Blocks == nil {
			continue
		}
		listing := f.Store.List(ctx, l, used, nil)
		f.noteGap(used, "has users that cannot be listed", listing.Err)
		for _, r := range listing.Items {
			if l.Blocks(used, r.ID, r.Body) {
				users = append(users, unlinkedUser{id: r.ID, used: used, listing: l})
			}
		}
	}
	return users
}

// examineUnlinkedUsers is [finder.examineUsers] where the catalog, and not a reference, is the proof.
func (f *finder) examineUnlinkedUsers(ctx context.Context, targets []armid.ID, users []unlinkedUser) {
	for _, user := range users {
		if refs.Within(targets, user.id) || !f.isNew(user.id) {
			continue
		}
		m, inRun := f.View.Locate(user.id)
		if inRun && f.addIfHarmless(m) {
			continue
		}
		switch r := f.readLive(ctx, user.id); {
		case r == nil, !user.listing.Blocks(user.used, r.ID, r.Body):
		case inRun:
			f.add(m.AsBlocker())
		default:
			f.proposeDelete(ctx, r, targets, "makes ARM refuse the delete of "+user.used.String())
		}
	}
}

// knownUsers returns those of the view's known users for which ARM is certain to refuse.
func (f *finder) knownUsers(id armid.ID) (users []armid.ID) {
	for _, use := range f.View.KnownUsers(id) {
		if use.Kind == relation.Enforced && use.Evidence == relation.IDInUser && !id.Contains(use.User) {
			users = append(users, use.User)
		}
	}
	return users
}

// usersBehindLinks returns the suspects behind the service links in the targets. A link may name an App
// Service plan, whose apps are the real users.
func (f *finder) usersBehindLinks(ctx context.Context, targets, owners []armid.ID) (suspects []armid.ID) {
	for _, owner := range owners {
		if !f.addMembersBehindLink(targets, owner) {
			suspects = append(append(suspects, owner), f.readListedUsers(ctx, owner, targets)...)
		}
	}
	return suspects
}

// addMembersBehindLink adds the resources of the run that a service link may be there for, and reports
// whether there are any. The link's owner need not go then: the link stays for a while after the last
// user is gone, and then disappears.
func (f *finder) addMembersBehindLink(targets []armid.ID, owner armid.ID) (added bool) {
	if f.LagRuledOut || f.inRun(owner) {
		return false
	}
	for _, n := range f.Order.Nodes {
		if !strings.EqualFold(n.ID.Namespace(), owner.Namespace()) {
			continue
		}
		if n.Facts != nil && len(relation.UsesOf(n.Facts, targets)) == 0 {
			continue
		}
		switch m, ok := f.View.Locate(n.ID); {
		case !ok, m.Verdict != "":
		case outcome.Gone(m.Outcome):
			f.note(owner, situation.Lagging, "has yet to let go")
			added = true
		case m.CanBeAwaited():
			f.add(m.AsBlocker())
			added = true
		}
	}
	return added
}

// examineUsers examines each suspect that is not in the targets. It first makes the reads for all of
// them side by side.
func (f *finder) examineUsers(ctx context.Context, targets, suspects []armid.ID) {
	var users, outside []armid.ID
	for _, suspect := range suspects {
		if id := actionableFor(suspect, targets); !id.IsZero() && f.isNew(id) {
			if users = append(users, id); !f.inRun(id) {
				outside = append(outside, id)
			}
		}
	}
	f.clearAll(ctx, outside, func(id armid.ID) (Change, bool) {
		reading := f.Store.Get(ctx, id)
		if reading.Presence != snapshot.Present {
			return Change{}, false
		}
		h := f.readHolding(ctx, reading.Document, targets)
		return changeOf(id, h.canDetach(), api.ActionDelete), len(h.held) > 0
	})
	for _, id := range users {
		f.examineUser(ctx, targets, id)
	}
}

// actionableFor returns the resource to act on for a user of the targets. It is zero for what is in a
// target, and for what the targets are in. A sibling of a target stands for itself, not for their common parent.
func actionableFor(user armid.ID, targets []armid.ID) armid.ID {
	switch {
	case user.Contains(targets[0]), refs.Within(targets, user), user.IsGroup(), user.IsSubscription():
		return armid.ID{}
	case !catalog.Actionable(user).Contains(targets[0]):
		return catalog.Actionable(user)
	}
	for !user.Parent().Contains(targets[0]) {
		user = user.Parent()
	}
	return user
}

// examineUser examines one suspected user of the targets. Only its own body, or a child's, is proof.
func (f *finder) examineUser(ctx context.Context, targets []armid.ID, id armid.ID) {
	m, inRun := f.View.Locate(id)
	// No body can show that it holds a target which is not read from ARM.
	if inRun && m.Outcome != "" && !f.Store.CanRead(targets[0]) {
		f.add(m.AsBlocker())
		return
	}
	if inRun && f.addIfHarmless(m) {
		return
	}
	r := f.readLive(ctx, id)
	if r == nil {
		return
	}
	switch h := f.readHolding(ctx, r, targets); {
	case len(h.held) == 0:
		f.note(r.ID, situation.Lagging, "does not refer to it")
	case inRun:
		f.add(m.AsBlocker())
	case h.canDetach():
		f.proposeDetach(ctx, h)
	case len(h.own) == 0:
		f.examineUsers(ctx, targets, h.holdingChildren()) // deleting those is enough
	default:
		f.proposeDelete(ctx, r, targets, "uses it, at "+h.own[0].Spelled)
	}
}
