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

// keys returns what [mentions] finds the subject by.
func (s subject) keys() []string { return append(relation.TokensOf(s.id, s.facts), s.id.Root().Key()) }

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
	holders  map[string]map[string]holder // by each key that it mentions, and then by its own key
	searched map[string]searchResult      // by the key of a subject
}

// add replaces what an earlier body of the same resource has said about the same things.
func (m *mentions) add(h holder) {
	own, name := h.ID.Root().Key(), h.ID.Key()
	if h.fromSource {
		name = fmt.Sprintf("%s %p", name, h.Facts) // one resource has several
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	addAt := func(key string) {
		if m.holders == nil {
			m.holders = make(map[string]map[string]holder)
		}
		if m.holders[key] == nil {
			m.holders[key] = make(map[string]holder)
		}
		m.holders[key][name] = h
	}
	for _, ref := range h.Refs {
		if key := ref.Target.Root().Key(); ref.HolderUsesTarget() && (key != own || h.ID.Key() != own) {
			addAt(key)
		}
	}
	for _, mention := range h.Mentions {
		addAt(mention.Token)
	}
}

// of returns the bodies that may mention one of the subjects, sorted by id.
func (m *mentions) of(subjects ...subject) (found []holder) {
	all := make(map[string]holder)
	m.mu.Lock()
	for _, s := range subjects {
		for _, key := range s.keys() {
			maps.Copy(all, m.holders[key])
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
