package gate

import (
	"cmp"
	"context"
	"maps"
	"time"

	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/refs"
)

// matcher shows resources to Keep, and remembers the answers. The zero matcher is ready to use. It is
// not safe for concurrent use.
type matcher struct {
	shown   map[string]target.Target // by key, as Keep last saw it
	matched map[string]bool          // by key
	waited  time.Duration            // for all of Keep's answers
}

func (m *matcher) init() {
	if m.shown == nil {
		m.shown, m.matched = make(map[string]target.Target), make(map[string]bool)
	}
}

// assume counts a resource as matched without asking, since Keep has said so before.
func (m *matcher) assume(id armid.ID) {
	m.init()
	m.matched[id.Key()] = true
}

// ask shows keeps each resource that is new or looks different, and returns the keys of all that it has
// ever matched.
func (m *matcher) ask(ctx context.Context, ix *relation.Index, keeps func(target.Target) bool) map[string]bool {
	m.init()
	began := time.Now()
	defer func() { m.waited += time.Since(began) }()
	for _, n := range ix.Nodes() {
		if ctx.Err() != nil || !mayBeKept(n) || m.matched[n.Key()] {
			continue
		}
		view := viewOf(n)
		if last, ok := m.shown[n.Key()]; ok && looksTheSame(last, view) {
			continue
		}
		if m.shown[n.Key()] = view; keeps(view) {
			m.matched[n.Key()] = true
		}
	}
	return m.matched
}

func looksTheSame(a, b target.Target) bool {
	was, is := cmp.Or(a.Facts, new(refs.Facts)), cmp.Or(b.Facts, new(refs.Facts))
	sameFacts := was.Location == is.Location && was.ManagedBy == is.ManagedBy && was.Instance == is.Instance
	return a.Name == b.Name && sameFacts && a.Identity() == b.Identity() && maps.Equal(a.Tags, b.Tags)
}

// mayBeKept is false for an id that is only mentioned, whose tags are not known, and for a resource
// that nothing suggests to exist.
func mayBeKept(n *relation.Node) bool {
	if n.OnlyMentioned {
		return false
	}
	return n.Presence != snapshot.Absent || n.Target != nil || n.Listed != nil
}

// viewOf returns a resource as Keep sees it. A child that cannot be tagged has its parent's tags.
func viewOf(n *relation.Node) target.Target {
	view := target.Target{Name: n.Name, ID: n.ID}
	if n.Target != nil {
		view = *n.Target
	}
	view.Facts = newestFacts(n)
	if n.Listed != nil {
		view.SetIdentity(target.Identity{Body: view.Identity().Body, Listing: n.Listed.Instance})
	}
	for at := n; at != nil; at = at.Parent {
		if facts := newestFacts(at); facts != nil && (facts.Tracked || facts.Tags != nil) {
			view.Tags = target.MergeTags(view.Tags, facts.Tags)
			break
		}
		if at.Parent != nil && at.Parent.ID.IsGroup() {
			break // a group's tags are its own
		}
	}
	return view
}

func newestFacts(n *relation.Node) *refs.Facts {
	facts := cmp.Or(n.Facts, n.Listed)
	if facts == nil && n.Target != nil {
		return n.Target.Facts
	}
	return facts
}
