package schedule

import (
	"iter"
	"slices"
)

// BreakCycles drops edges until no cycle is left, the weakest first, and returns the rest. An edge is
// never dropped for the sake of a weaker one. If [Declared] and [Fixed] edges close a cycle by
// themselves, it returns that cycle's jobs instead, in order. It takes linear time, except that
// it reads a fan that lies on a cycle once for each of its jobs.
func BreakCycles(jobs int, edges []Edge) (kept []Edge, cycle []int) {
	if !slices.ContainsFunc(edges, componentsOf(jobs, edges).isCyclic) {
		return edges, nil
	}
	for _, e := range edges {
		if e.Strength >= Declared {
			kept = append(kept, e)
		}
	}
	if cycle := findCycle(jobs, kept); cycle != nil {
		return nil, cycle
	}
	for strength := Declared; strength > Hint; {
		strength--
		for _, e := range edges {
			if e.Strength == strength {
				kept = append(kept, e)
			}
		}
		kept = dropLevel(jobs, kept, strength)
	}
	return kept, nil
}

// OnCycle reports for each job whether it lies on a cycle with another job.
func OnCycle(jobs int, edges []Edge) []bool {
	c := componentsOf(jobs, edges)
	sizes := make([]int, len(c.of)+1)
	for _, component := range c.of[:jobs] {
		sizes[component]++
	}
	result := make([]bool, jobs)
	for job := range result {
		result[job] = sizes[c.of[job]] > 1
	}
	return result
}

// dropLevel sorts the jobs on cycles topologically. Where it is stuck, it frees a job that only
// edges of the given strength hold back. There always is one: the stronger edges have no cycle.
func dropLevel(jobs int, edges []Edge, strength Strength) []Edge {
	c := componentsOf(jobs, edges)
	out := make([][]Edge, jobs)
	all, stronger := make([]int, jobs), make([]int, jobs)
	for _, e := range edges {
		if c.isCyclic(e) {
			out[e.From] = append(out[e.From], e)
		}
	}
	for e := range c.cyclicPairs(edges) {
		if all[e.To]++; e.Strength > strength {
			stronger[e.To]++
		}
	}
	var free, freeable []int
	for job := jobs - 1; job >= 0; job-- {
		if stronger[job] == 0 {
			freeable = append(freeable, job)
		}
	}
	position := make([]int, jobs) // from 1; 0 is "not placed"
	for placed := 0; placed < jobs; {
		from := &free
		if len(free) == 0 {
			from = &freeable
		}
		job := pop(from)
		if position[job] != 0 {
			continue
		}
		placed++
		position[job] = placed
		for e := range c.cyclicPairs(out[job]) {
			if all[e.To]--; all[e.To] == 0 {
				free = append(free, e.To)
			}
			if e.Strength > strength {
				if stronger[e.To]--; stronger[e.To] == 0 {
					freeable = append(freeable, e.To)
				}
			}
		}
	}
	return slices.DeleteFunc(edges, func(e Edge) bool {
		return e.Strength == strength && c.isCyclic(e) && position[e.From] >= position[e.To]
	})
}

func findCycle(jobs int, edges []Edge) []int {
	c := componentsOf(jobs, edges)
	first := slices.IndexFunc(edges, c.isCyclic)
	if first < 0 {
		return nil
	}
	next := make([]int, jobs)
	for e := range c.cyclicPairs(edges) {
		next[e.From] = e.To
	}
	var path []int
	at := make(map[int]int)
	for job := edges[first].From; ; job = next[job] {
		if i, seen := at[job]; seen {
			return path[i:]
		}
		at[job] = len(path)
		path = append(path, job)
	}
}

// components are the strongly connected components of a graph. Its vertices are the jobs, and then the fans.
type components struct {
	of   []int        // by vertex
	fans map[*Fan]int // the vertex of each
}

// isCyclic reports whether an edge, or one of those that it stands for, lies on a cycle.
func (c components) isCyclic(e Edge) bool {
	if e.Fan != nil {
		return c.of[e.From] == c.of[c.fans[e.Fan]]
	}
	return c.of[e.From] == c.of[e.To]
}

// cyclicPairs yields the pairs of the edges that lie on a cycle.
func (c components) cyclicPairs(edges []Edge) iter.Seq[Edge] {
	return func(yield func(Edge) bool) {
		for _, e := range edges {
			if !c.isCyclic(e) {
				continue
			}
			for pair := range e.Pairs() {
				if c.isCyclic(pair) && !yield(pair) {
					return
				}
			}
		}
	}
}

// componentsOf is Kosaraju's algorithm, without recursion, since a chain may be 100,000 jobs long.
func componentsOf(jobs int, edges []Edge) components {
	out, in, fans := make([][]int, jobs), make([][]int, jobs), make(map[*Fan]int)
	connect := func(from, to int) { out[from], in[to] = append(out[from], to), append(in[to], from) }
	for _, e := range edges {
		if e.Fan == nil {
			connect(e.From, e.To)
			continue
		}
		if _, known := fans[e.Fan]; !known {
			fans[e.Fan], out, in = len(out), append(out, nil), append(in, nil)
			for pair := range e.Pairs() {
				connect(fans[e.Fan], pair.To)
			}
		}
		connect(e.From, fans[e.Fan])
	}
	var stack []int
	finished := make([]int, 0, len(out))
	seen := make([]bool, len(out))
	for start := range out {
		if !seen[start] {
			seen[start] = true
			stack = append(stack, start)
		}
		for len(stack) > 0 {
			job := stack[len(stack)-1]
			if len(out[job]) == 0 {
				finished = append(finished, pop(&stack))
			} else if next := pop(&out[job]); !seen[next] {
				seen[next] = true
				stack = append(stack, next)
			}
		}
	}
	component := make([]int, len(out)) // from 1
	for _, start := range slices.Backward(finished) {
		for stack = append(stack, start); len(stack) > 0; {
			if job := pop(&stack); component[job] == 0 {
				component[job] = start + 1
				stack = append(stack, in[job]...)
			}
		}
	}
	return components{of: component, fans: fans}
}

func pop(stack *[]int) int {
	last := (*stack)[len(*stack)-1]
	*stack = (*stack)[:len(*stack)-1]
	return last
}
