package gate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/refs"
)

// This file keeps track of who mentions what: by an id, or by a host, a GUID or a name.

// subject is a resource whose users matter.
type subject struct {
	id    armid.ID
	facts *refs.Facts // may be nil
}

// holder is a body that mentions something.
type holder struct {
	*refs.Facts
	// fromSource says that it is no resource's own body, so that a read of its id could not confirm it.
	fromSource bool
	// planned is set if only the plan that is being applied shows the need. The facts then hold nothing but the id.
	planned *api.Action
}

// searchResult says when Resource Graph was last asked about a resource, and whether it answered.
type searchResult struct {
	at  time.Time
	err error
}

// mentions holds the bodies that have been seen: the graph's, those of its sources, and Resource Graph's rows.
// They are hints, and may be out of date. The zero mentions is empty. It is safe for concurrent use.
type mentions struct {
	mu       sync.Mutex
	holders  map[string]map[string]holder // by each token or top-level resource that it mentions, and then by its own name
	searched map[string]searchResult      // by the key of a subject

	// These hold the names of holders, by the key of a resource. With them, the check of one subnet need not look at
	// the users of all the others.
	naming      map[string]map[string]bool // those that have had its id
	namingBelow map[string]map[string]bool // those that have had the id of something in it
}

func putAt[T any](m *map[string]map[string]T, key, name string, value T) {
	if *m == nil {
		*m = make(map[string]map[string]T)
	}
	if (*m)[key] == nil {
		(*m)[key] = make(map[string]T)
	}
	(*m)[key][name] = value
}

// add replaces what an earlier body of the same resource has said about the same things.
func (m *mentions) add(h holder) {
	own, name := h.ID.Root().Key(), h.ID.Key()
	if h.fromSource {
		name = fmt.Sprintf("%s %p", name, h.Facts) // one resource has several
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, ref := range h.Refs {
		root := ref.Target.Root().Key()
		if !ref.HolderUsesTarget() || root == own && h.ID.Key() == own {
			continue
		}
		putAt(&m.holders, root, name, h)
		putAt(&m.naming, ref.Target.Key(), name, true)
		for id := ref.Target; id.Key() != root; id = id.Parent() {
			putAt(&m.namingBelow, id.Parent().Key(), name, true)
		}
	}
	for _, mention := range h.Mentions {
		putAt(&m.holders, mention.Token, name, h)
	}
}

// of returns the bodies that may mention one of the subjects, anything in one, or a resource that one is in. They are
// sorted by id.
func (m *mentions) of(subjects ...subject) []holder { return m.ofExceptInside(nil, subjects) }

// ofExceptInside is [mentions.of]. But for a subject whose key is in skipInside, it leaves out the bodies that mention
// only something in that subject.
func (m *mentions) ofExceptInside(skipInside map[string]bool, subjects []subject) (found []holder) {
	all := make(map[string]holder)
	m.mu.Lock()
	for _, s := range subjects {
		for _, token := range relation.TokensOf(s.id, s.facts) {
			maps.Copy(all, m.holders[token])
		}
		root := s.id.Root()
		take := func(names map[string]bool) {
			for name := range names {
				all[name] = m.holders[root.Key()][name]
			}
		}
		for id := s.id; root.Contains(id); id = id.Parent() {
			take(m.naming[id.Key()])
		}
		if !skipInside[s.id.Key()] {
			take(m.namingBelow[s.id.Key()])
		}
	}
	m.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(all)) {
		found = append(found, all[name])
	}
	return found
}

func (m *mentions) resultFor(id armid.ID) searchResult {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.searched[id.Key()]
}

// search asks Resource Graph about the subjects, and blocks until it has answered or failed. The client merges
// the questions of all checks into few queries.
func (m *mentions) search(ctx context.Context, s *store.Store, subjects []subject) error {
	var question store.Search
	for _, subject := range subjects {
		question.Add(subject.id, subject.facts)
	}
	answer := s.Fresh().Search(ctx, &question)
	if ctx.Err() != nil {
		return answer.Err
	}
	for _, row := range answer.Items {
		m.add(holder{Facts: row.Facts()})
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.searched == nil {
		m.searched = make(map[string]searchResult)
	}
	for _, subject := range subjects {
		m.searched[subject.id.Key()] = searchResult{at: time.Now(), err: answer.Err}
	}
	return answer.Err
}
