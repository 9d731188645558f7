package planner

import (
	"context"
	"slices"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/keep"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/schedule"
	"github.com/disarm/disarm/internal/wait"
)

// Description is a teardown as a plan shows it.
type Description struct {
	Steps  []api.Step // each after all that it follows
	Kept   []string   // what Keep matched
	Unread []string   // what could not be looked for, for any step
}

// planner describes one teardown. It does not change once made.
type planner struct {
	*Teardown
	index      *relation.Index
	evaluation *keep.Evaluation // nil if nothing is to be kept
	purge      bool

	departed []blocker.Departed
	owners   map[string]*order.Node // the graph's resource whose delete removes each owned one, by key
}

// Describe predicts what a run of the teardown will meet, if it purges or not. The teardown must have been
// read with [gate.Config.Describe]. The only error is the context's.
func Describe(ctx context.Context, t *Teardown, purge bool) (*Description, error) {
	p := &planner{Teardown: t, index: t.survey.Index, evaluation: t.survey.Evaluation, purge: purge}
	p.findOwners()
	p.findDeparted(ctx)
	drafts := make([]draft, len(t.Order.Nodes))
	store.Parallel(len(drafts), func(job int) { drafts[job] = p.draft(ctx, t.Order.Nodes[job]) })

	edges := p.edgesInOrderOfDeletion(drafts)
	for _, e := range edges {
		drafts[e.To].After = append(drafts[e.To].After, api.Edge{ID: drafts[e.From].ID, Why: e.Why})
	}
	jobs := schedule.New(make([]schedule.Job, len(drafts)), edges).Order()
	for i, expected := range newForecast(stepsOf(drafts, jobs), nil).workOut() {
		drafts[jobs[i]].Expect = expected
	}

	d := &Description{Kept: p.evaluation.Matched()}
	d.Unread = withUnread(d.Unread, "the users that only Resource Graph shows", t.survey.SearchErr)
	d.Unread = withUnread(d.Unread, "what would be left dangling", p.addLeftovers(ctx, drafts))
	d.Steps = stepsOf(drafts, jobs)
	if err := wait.Interrupted(ctx, nil); err != nil {
		return nil, err
	}
	return d, nil
}

func stepsOf(drafts []draft, jobs []int) (steps []api.Step) {
	for _, job := range jobs {
		steps = append(steps, drafts[job].Step)
	}
	return steps
}

// withUnread adds a failed read to a list of them. It ignores nil.
func withUnread(unread []string, what string, err error) []string {
	if err == nil {
		return unread
	}
	return append(unread, what+": "+errtext.Brief(err).Error())
}

// edgesInOrderOfDeletion returns one edge for each pair of resources. In a run, the job of a child that
// is left to its parent comes after the parent's job. The child itself is gone no later than its parent.
func (p *planner) edgesInOrderOfDeletion(drafts []draft) (edges []schedule.Edge) {
	nodes := p.Order.Nodes
	for _, e := range p.Order.Edges {
		if nodes[e.To].DeletedWith == nodes[e.From] {
			e = schedule.Edge{From: e.To, To: e.From, Why: order.WhyInside, Strength: schedule.Fixed}
		}
		edges = append(edges, e)
	}
	// A run learns these from ARM's refusals.
	for job := range drafts {
		for _, first := range drafts[job].waitsFor {
			if first = first.Representative(); first.Job != job {
				edges = append(edges, schedule.Edge{From: first.Job, To: job, Why: "is in its way", Strength: schedule.Hint})
			}
		}
	}
	edges = slices.DeleteFunc(edges, func(e schedule.Edge) bool { return drafts[e.From].KeptFor != "" || drafts[e.To].KeptFor != "" })
	edges, _ = schedule.BreakCycles(len(nodes), edges) // there is no cycle of declared edges, or there would be no order
	seen := make(map[[2]int]bool)
	return slices.DeleteFunc(edges, func(e schedule.Edge) bool {
		repeated := seen[[2]int{e.From, e.To}]
		seen[[2]int{e.From, e.To}] = true
		return repeated
	})
}

func (p *planner) findOwners() {
	p.owners = make(map[string]*order.Node)
	for _, n := range p.Order.Nodes {
		if p.Gate.Stays(n.Target) != "" {
			continue
		}
		for _, owned := range p.index.Node(n.Key()).Owned() {
			p.owners[owned.Key()] = n
		}
	}
}

// view is the [blocker.View] for one step: all of the graph is yet to be deleted.
type view struct {
	*planner
	self *order.Node
}

func (v view) RequiredBy(armid.ID) string       { return v.self.Name }
func (v view) Departed() []blocker.Departed     { return v.departed }
func (v view) MayTakeStep(string) bool          { return v.self.Delete == nil }
func (view) EditedModel(armid.ID) catalog.Model { return "" }
func (view) AwaitElsewhere(armid.ID) bool       { return false }

func (v view) Locate(id armid.ID) (blocker.Member, bool) {
	n := v.Order.Enclosing(id)
	if n == nil || n.ID.IsGroup() {
		n = v.owners[id.Root().Key()]
	}
	if n == nil || n.ID.IsGroup() || n.ID.Contains(v.self.ID) {
		return blocker.Member{}, false
	}
	// A plan expects every delete to get its try before that matters to another.
	return blocker.Member{Node: n, Verdict: v.Gate.Stays(n.Target), Tried: true}, true
}

func (v view) KnownUsers(id armid.ID) []relation.Use { return usesOf(v.index.Node(id.Key())) }

// usesOf returns the uses of n and of all that is in it. n may be nil.
func usesOf(n *relation.Node) (uses []relation.Use) {
	if n == nil {
		return nil
	}
	for _, link := range n.Users {
		uses = append(uses, link.Use)
	}
	for _, child := range n.Children {
		uses = append(uses, usesOf(child)...)
	}
	return uses
}
