package blocker

import (
	"context"
	"slices"
	"strings"

	"github.com/disarm/disarm/deleter/internal/inventory"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/report"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/refs"
)

// reach says which of the users that a body lists are examined. Not every user is a blocker, and
// nothing is done to a user until ARM has refused for it, or is certain to.
type reach uint8

const (
	certainOnly      reach = iota
	likelyToo              // the likely ones become indirect blockers
	anyIfNoneCertain       // for a refusal that names nobody
)

// userSearch says whose users to examine.
type userSearch struct {
	targets   []armid.ID
	children  []armid.ID // those that must go before the targets, so that their users are in the way too
	mentioned []armid.ID // the users that a refusal named
	reach     reach
}

// candidates are the possible blockers of a search, by how sure ARM is to refuse for them.
type candidates struct {
	linkOwners                []armid.ID // the resources that service links name
	certain, likely, unlikely []armid.ID
}

// LikelyUsers examines the users that ARM is likely to refuse the delete for, before any refusal.
// children are those that must be deleted first.
func (f *Finder) LikelyUsers(ctx context.Context, children []armid.ID) {
	f.users(ctx, userSearch{targets: f.targets, children: children, reach: likelyToo})
}

// UsersOfUnexpected follows [Finder.UnexpectedResources] in a plan. It adds the users for which ARM would
// fail the group's delete, although the delete of those resources is approved.
func (f *Finder) UsersOfUnexpected(ctx context.Context) {
	var unexpected []armid.ID
	for _, b := range f.found.In(Outside) {
		unexpected = append(unexpected, b.Remedies[0].ID)
	}
	if len(unexpected) > 0 {
		f.indirectly(func() { f.LikelyUsers(ctx, unexpected) })
	}
}

func (f *Finder) users(ctx context.Context, s userSearch) {
	c := f.readCandidates(ctx, s)
	for _, fallback := range [][]armid.ID{c.likely, c.unlikely} {
		if s.reach == anyIfNoneCertain && len(c.linkOwners)+len(c.certain) == 0 {
			c.certain = fallback
		}
	}
	for _, owner := range c.linkOwners {
		if !f.addMembersBehindLink(s.targets, owner) {
			// The link may name a plan, whose apps are the real users.
			c.certain = append(append(c.certain, owner), f.readListedUsers(ctx, owner, s.targets)...)
		}
	}
	f.examineUsers(ctx, s.targets, slices.Concat(s.mentioned, c.certain))
	if s.reach == likelyToo {
		f.indirectly(func() { f.examineUsers(ctx, s.targets, c.likely) })
	}
}

// examineUsers examines each suspect. It first makes the reads for all of them side by side.
func (f *Finder) examineUsers(ctx context.Context, targets, suspects []armid.ID) {
	outside := f.unexaminedOutside(targets, suspects)
	f.readAll(ctx, outside)
	f.checkAll(ctx, outside, func(id armid.ID) report.ActionKind {
		r := f.read(ctx, id)
		if r.Presence != inventory.Present {
			return ""
		}
		switch h := f.readHolding(ctx, r.Resource, targets); {
		case len(h.held) == 0:
			return ""
		case h.canDetach(id):
			return report.Detach
		}
		return report.Delete
	})
	for _, id := range suspects {
		if !refs.Within(targets, id) {
			f.user(ctx, targets, id)
		} else if !targets[0].IsGroup() {
			f.child(ctx, id)
		}
	}
}

func (f *Finder) readCandidates(ctx context.Context, s userSearch) (c candidates) {
	for _, target := range s.targets {
		f.markExamined(target)
	}
	used := s.targets
	if used[0].IsGroup() {
		used = s.children // nothing uses a group itself
	}
	for _, target := range used {
		c.certain = append(c.certain, f.readListedUsers(ctx, target, []armid.ID{target})...)
		c.certain = append(c.certain, f.indexedUsers(target)...)
	}
	for _, target := range slices.Concat(s.targets, s.children) {
		facts := f.readFacts(ctx, target)
		if facts == nil && f.read(ctx, target).Presence == inventory.Unknown {
			f.noteGap(target, "cannot be read, so its users are not known", f.read(ctx, target).Err)
		}
		for _, use := range relation.ListedUsers(facts) {
			switch {
			case refs.Within(s.targets, use.User):
			case catalog.Of(use.Used).Approval != catalog.NoApproval: // removing that child is enough
			case catalog.IsServiceLink(use.Used):
				c.linkOwners = append(c.linkOwners, use.User)
			case use.Used.Root().Contains(use.User), use.Enforced():
				c.certain = append(c.certain, use.User)
			case use.MayBlock():
				c.likely = append(c.likely, use.User)
			default:
				c.unlikely = append(c.unlikely, use.User)
			}
		}
	}
	return c
}

// indexedUsers returns, in a plan, the users for which ARM is certain to refuse, of all that it has read.
func (f *Finder) indexedUsers(target armid.ID) (users []armid.ID) {
	if !f.planning() || f.env.Index.Node(target.Key()) == nil {
		return nil
	}
	var visit func(n *relation.Node)
	visit = func(n *relation.Node) {
		for _, use := range n.Users {
			blocks := use.Enforced() || !use.Soft && catalog.RefusesForAllUsers(use.Used)
			if use.Evidence == relation.IDInUser && blocks && !target.Contains(use.User) {
				users = append(users, use.User)
			}
		}
		for _, child := range n.Children {
			visit(child)
		}
	}
	visit(f.env.Index.Node(target.Key()))
	return users
}

// addMembersBehindLink adds the resources of the run that a service link may be there for, and reports
// whether there are any. A web app's link names its plan. The plan need not go: the link lingers for
// a while after the app is gone, and then disappears.
func (f *Finder) addMembersBehindLink(targets []armid.ID, owner armid.ID) (added bool) {
	if f.LagRuledOut || f.inRun(owner) {
		return false
	}
	for _, n := range f.env.Order.Nodes {
		if !strings.EqualFold(n.ID.Namespace(), owner.Namespace()) {
			continue
		}
		if n.Facts != nil && len(relation.UsesOf(n.Facts, targets)) == 0 {
			continue
		}
		switch m, ok := f.env.View.Locate(n.ID); {
		case !ok, m.Verdict.Forbids():
		case m.Outcome.Gone():
			f.note(owner, Lagging, "has yet to let go")
			added = true
		case m.Outcome == "" && !m.WaitsForAsker:
			f.addMember(m)
			added = true
		}
	}
	return added
}

// unexaminedOutside returns the resources behind some suspects that are outside the run, and new.
func (f *Finder) unexaminedOutside(targets, suspects []armid.ID) (ids []armid.ID) {
	seen := make(map[string]bool)
	for _, suspect := range suspects {
		id := actionableFor(suspect, targets[0])
		if id.IsZero() || refs.Within(targets, suspect) {
			continue
		}
		if !f.examined[id.Key()] && !seen[id.Key()] && !f.inRun(id) {
			seen[id.Key()] = true
			ids = append(ids, id)
		}
	}
	return ids
}

// actionableFor returns the resource to act on for a user of target. It is zero for what the target
// itself is in. A sibling of the target stands for itself, not for their common parent.
func actionableFor(user, target armid.ID) armid.ID {
	if user.Contains(target) || user.IsGroup() || user.IsSubscription() {
		return armid.ID{}
	}
	if id := catalog.Actionable(user); !id.Contains(target) {
		return id
	}
	for !user.Parent().Contains(target) {
		user = user.Parent()
	}
	return user
}

// user examines one suspected user of the targets. Only its own body, or a child's, is proof.
func (f *Finder) user(ctx context.Context, targets []armid.ID, suspect armid.ID) {
	id := actionableFor(suspect, targets[0])
	if id.IsZero() || !f.markExamined(id) {
		return
	}
	m, inRun := f.env.View.Locate(id)
	// No body can show that it holds a target which is not read from ARM.
	if inRun && m.Outcome != "" && !f.env.Reader.CanRead(targets[0]) {
		f.addMember(m)
		return
	}
	if inRun && f.addUnverified(m) {
		return
	}
	r := f.readLive(ctx, id)
	if r == nil {
		return
	}
	switch h := f.readHolding(ctx, r, targets); {
	case len(h.held) == 0:
		f.note(r.ID, Lagging, "does not refer to it")
	case inRun:
		f.addMember(m)
	case h.canDetach(r.ID):
		f.proposeDetach(ctx, r, h)
	case len(h.own) == 0:
		for _, use := range h.byChildren {
			f.user(ctx, targets, use.User) // deleting the child is enough
		}
	default:
		f.proposeDelete(ctx, r, targets, "uses it, at "+h.own[0].Spelled)
	}
}
