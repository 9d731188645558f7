package schedule

import (
	"iter"
	"slices"
)

// This file holds the edges of a [Schedule], and how far each has got.

// link is an [Edge] in a third of the space. One whose To is toFan stands for all the edges of a fan from its job.
type link struct {
	From, To         int32
	position         int32 // of its edge, among all that the schedule has been given
	Strength         Strength
	OrderOnly, Early bool
	state            linkState
}

type linkState uint8

const (
	holding  linkState = iota // To waits for From
	released                  // only for a fan: its Early edges are satisfied, and the others are holding
	satisfied
	dropped
)

// fanLinks is a fan, and the links that stand for it.
type fanLinks struct {
	*Fan
	links []*link
}

// inflow is one edge of a fan, as the job at which it ends sees it.
type inflow struct {
	*fanLinks
	edge *Edge
}

// pair returns the link for one edge of the fan that l stands for.
func (l link) pair(e *Edge) link {
	l.To, l.Early = int32(e.To), e.Early
	switch {
	case l.state != released:
	case l.Early:
		l.state = satisfied
	default:
		l.state = holding
	}
	return l
}

// connect adds an edge, and stores its link in l.
func (s *Schedule) connect(e Edge, l *link) {
	*l = link{From: int32(e.From), To: int32(e.To), position: s.edges, Strength: e.Strength, OrderOnly: e.OrderOnly, Early: e.Early}
	s.edges++
	from := &s.jobs[e.From]
	if from.out = append(from.out, l); e.Fan == nil {
		s.jobs[e.To].in = append(s.jobs[e.To].in, l)
	} else {
		s.joinFan(l, e.Fan)
	}
	for pair := range s.holdingPairs(l) {
		if s.jobs[pair.To].open++; !from.begun {
			s.jobs[pair.To].unstarted++
		}
	}
}

func (s *Schedule) joinFan(l *link, fan *Fan) {
	shared := s.fans[fan]
	if shared == nil {
		shared = &fanLinks{Fan: fan}
		s.fans[fan] = shared
		for i := range fan.edges {
			e := &fan.edges[i]
			s.inflows[e.To] = append(s.inflows[e.To], inflow{shared, e})
		}
	}
	s.fanOf[l], shared.links = fan, append(shared.links, l)
}

// unfold replaces the link for a fan by one link for each of its edges, so that one of those can be dropped.
func (s *Schedule) unfold(l *link) {
	edges := s.fanOf[l].edges
	pairs := make([]*link, len(edges))
	for i := range edges {
		pairs[i] = new(l.pair(&edges[i]))
		to := &s.jobs[edges[i].To]
		to.in = append(to.in, pairs[i])
	}
	from := &s.jobs[l.From]
	at := slices.Index(from.out, l)
	from.out, l.state = slices.Concat(from.out[:at], pairs, from.out[at+1:]), dropped
}

// holdingPairs yields the links between two jobs that l stands for, as far as they are holding.
func (s *Schedule) holdingPairs(l *link) iter.Seq[link] {
	return func(yield func(link) bool) {
		if l.To != toFan {
			if l.state == holding {
				yield(*l)
			}
			return
		}
		for i, edges := 0, s.fanOf[l].edges; i < len(edges) && l.state < satisfied; i++ {
			if pair := l.pair(&edges[i]); pair.state == holding && !yield(pair) {
				return
			}
		}
	}
}

// holdingFrom yields the links by which other jobs still wait for the job i.
func (s *Schedule) holdingFrom(i int) iter.Seq[link] {
	return func(yield func(link) bool) {
		for _, l := range s.jobs[i].out {
			for pair := range s.holdingPairs(l) {
				if !yield(pair) {
					return
				}
			}
		}
	}
}

// into yields the links that end at the job i, in any state.
func (s *Schedule) into(i int) iter.Seq[link] {
	return func(yield func(link) bool) {
		for _, l := range s.jobs[i].in {
			if !yield(*l) {
				return
			}
		}
		for _, in := range s.inflows[i] {
			for _, l := range in.links {
				if !yield(l.pair(in.edge)) {
					return
				}
			}
		}
	}
}

// advance moves a link on to a later state, and lets the jobs start that then wait for nothing.
func (s *Schedule) advance(l *link, state linkState) {
	for pair := range s.holdingPairs(l) {
		if state == released && !pair.Early {
			continue
		}
		if s.jobs[pair.To].open--; !s.jobs[l.From].begun {
			s.jobs[pair.To].unstarted--
		}
		s.enqueueIfReady(int(pair.To))
	}
	l.state = max(l.state, state)
}

// seenFans lets a search through the jobs follow each fan only once.
type seenFans map[fanInState]bool

type fanInState struct {
	fan   *Fan
	state linkState
}

// repeats reports whether l leads only where an earlier link has led, and notes it otherwise.
func (seen seenFans) repeats(s *Schedule, l *link) bool {
	if l.To != toFan {
		return false
	}
	key := fanInState{s.fanOf[l], l.state}
	repeated := seen[key]
	seen[key] = true
	return repeated
}

func anyLink(links iter.Seq[link], matches func(link) bool) bool {
	for l := range links {
		if matches(l) {
			return true
		}
	}
	return false
}
