package schedule

import "iter"

// Fan is a list of edges that many jobs have in common, and that is stored only once. If 400 machines each go before
// the same 400 disks, each machine has one [Edge] with that Fan in place of 400. A fan is no job: everything
// behaves as if each of those edges stood in its place. A Fan does not change.
//
// A fan's edges are [Declared] and not OrderOnly, so only a refusal during the run ever drops one.
type Fan struct {
	edges []Edge // their From means nothing
	to    map[int]bool
}

// NewFan returns the fan of some declared edges, whose From it ignores. It takes the slice over.
func NewFan(edges []Edge) *Fan {
	f := &Fan{edges: edges, to: make(map[int]bool, len(edges))}
	for _, e := range edges {
		f.to[e.To] = true
	}
	return f
}

// toFan is the To of an edge or a link that stands for a whole fan. It is no job's index.
const toFan = -1

// From returns the edge that stands for all of the fan's edges from a job.
func (f *Fan) From(job int) Edge { return Edge{From: job, To: toFan, Strength: Declared, Fan: f} }

// Reaches reports whether one of the fan's edges ends at the job. It is false for a nil Fan.
func (f *Fan) Reaches(job int) bool { return f != nil && f.to[job] }

// Pairs yields the edges between two jobs that e stands for. Without a Fan that is only e.
func (e Edge) Pairs() iter.Seq[Edge] {
	return func(yield func(Edge) bool) {
		if e.Fan == nil {
			yield(e)
			return
		}
		for _, pair := range e.Fan.edges {
			if pair.From = e.From; !yield(pair) {
				return
			}
		}
	}
}

// Rewrite appends to dst what rewrite appends for each pair that the edges stand for. For the pairs of a fan, rewrite
// must keep From and append only declared edges. It is shown a fan only once for each kind of edge that has it, so
// kindOf must tell apart the edges whose From would make a difference.
func Rewrite[K comparable](dst, edges []Edge, kindOf func(Edge) K, rewrite func(dst []Edge, pair Edge) []Edge) []Edge {
	type variant struct {
		fan  *Fan
		kind K
	}
	fans := make(map[variant]*Fan)
	for _, e := range edges {
		if e.Fan == nil {
			dst = rewrite(dst, e)
			continue
		}
		v := variant{e.Fan, kindOf(e)}
		if fans[v] == nil {
			var pairs []Edge
			for pair := range e.Pairs() {
				pairs = rewrite(pairs, pair)
			}
			fans[v] = NewFan(pairs)
		}
		dst = append(dst, fans[v].From(e.From))
	}
	return dst
}

// OneKind is the kindOf for a [Rewrite] that does not look at From.
func OneKind(Edge) struct{} { return struct{}{} }

// Inflow is the jobs that go before one job by the same edge of a fan.
type Inflow struct {
	Fan  *Fan
	Why  string
	From []int // all inflows of the fan share it
}

// Inflows returns the edges that fans stand for, by the job at which they end.
func Inflows(edges []Edge) map[int][]Inflow {
	var fans []*Fan
	from := make(map[*Fan][]int)
	for _, e := range edges {
		if e.Fan == nil {
			continue
		}
		if from[e.Fan] == nil {
			fans = append(fans, e.Fan)
		}
		from[e.Fan] = append(from[e.Fan], e.From)
	}
	inflows := make(map[int][]Inflow)
	for _, fan := range fans {
		for _, e := range fan.edges {
			// A fan can reach a job many times, as it does the parent of many children.
			if known := inflows[e.To]; len(known) == 0 || known[len(known)-1].Fan != fan {
				inflows[e.To] = append(known, Inflow{Fan: fan, Why: e.Why, From: from[fan]})
			}
		}
	}
	return inflows
}

// FansFrom returns the fans that each job has.
func FansFrom(edges []Edge) map[int][]*Fan {
	fans := make(map[int][]*Fan)
	for _, e := range edges {
		if e.Fan != nil {
			fans[e.From] = append(fans[e.From], e.Fan)
		}
	}
	return fans
}
