// Package planner predicts what a run will meet. It only reads.
//
// [Plan] makes one [Step] for each resource of an analysis. It finds blockers with the same package
// as the run, and differs only in its view: nothing has been deleted yet. So a NIC in the graph is no
// blocker of its subnet, since the run will delete it first, but a NIC outside the graph is.
package planner

import (
	"context"
	"slices"
	"time"

	"github.com/disarm/disarm/deleter/internal/analysis"
	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/inventory"
	"github.com/disarm/disarm/deleter/internal/leftover"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/report"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/refs"
	"github.com/disarm/disarm/internal/schedule"
	"github.com/disarm/disarm/internal/wait"
)

// Step mirrors deleter.Step, which documents its fields.
type Step struct {
	ID       string
	After    []Edge
	With     []string
	LeftTo   string
	KeptFor  string
	Absent   bool
	Blockers []Blocker
	Unread   []string

	Expect      report.Outcome
	BeforeSteps []string
	Purges      bool
	Leftovers   []report.Leftover

	Resource       *target.Resource // what Apply needs to know of it
	OtherInstances map[string]analysis.Instance

	deleted        leftover.Deleted
	mayLeave       []*refs.Facts // see [relation.MayLeaveSomething]
	waitsFor       []*order.Node // the graph's resources that are in its way
	blocked        bool          // something is in its way that needs an approval, or that nothing can clear
	locked         bool          // a lock is in its way
	inManagedGroup bool
	holdsParent    bool // it is blocked, and must be deleted before the parent that it is left to
	byUsers        bool // an approval would clear that, and it is no lock
}

// Edge mirrors deleter.Edge.
type Edge struct{ ID, Why string }

// Blocker mirrors deleter.Blocker.
type Blocker struct {
	ID, Why string
	Actions []report.Action
	With    []string
}

// Result is a whole plan.
type Result struct {
	Steps  []Step   // each after all that it follows
	Kept   []string // what Keep matched
	Unread []string // what could not be looked for, for any step
}

// planner makes the steps of one plan. It does not change once made.
type planner struct {
	analysis *analysis.Analysis
	purge    bool
	departed []blocker.Departed
	locks    map[string]*blocker.Locks // by the key of the scope
	owners   map[string]*order.Node    // the graph's resource whose delete removes each owned one, by key
}

// Plan makes the plan for a run that purges or not. Its only error is the context's.
func Plan(ctx context.Context, a *analysis.Analysis, purge bool) (*Result, error) {
	p := &planner{analysis: a, purge: purge, locks: listLocks(ctx, a), owners: findOwners(a), departed: findDeparted(ctx, a, purge)}
	nodes := a.Order.Nodes
	steps := make([]Step, len(nodes))
	inventory.Parallel(len(nodes), func(i int) { steps[i] = p.step(ctx, nodes[i]) })
	p.expect(steps)
	result := &Result{Kept: a.Evaluation.Matched()}
	result.noteUnread("the users that only Resource Graph shows", a.SearchErr)
	result.noteUnread("what would be left dangling", p.addLeftovers(ctx, steps))
	if err := wait.Interrupted(ctx, nil); err != nil {
		return nil, err
	}
	edges := p.edgesInOrderOfDeletion(steps)
	for _, e := range edges {
		steps[e.To].After = append(steps[e.To].After, Edge{ID: nodes[e.From].Name, Why: e.Why})
	}
	for _, job := range schedule.New(make([]schedule.Job, len(steps)), edges).Order() {
		result.Steps = append(result.Steps, steps[job])
	}
	return result, nil
}

func (r *Result) noteUnread(what string, err error) {
	if err != nil {
		r.Unread = append(r.Unread, what+": "+errtext.Brief(err).Error())
	}
}

// edgesInOrderOfDeletion returns one edge for each pair of resources. In a run, the job of a child that
// is left to its parent comes after the parent's job. The child itself is gone no later than its parent.
func (p *planner) edgesInOrderOfDeletion(steps []Step) (edges []schedule.Edge) {
	nodes := p.analysis.Order.Nodes
	for _, e := range p.analysis.Order.Edges {
		if nodes[e.To].DeletedWith == nodes[e.From] {
			e = schedule.Edge{From: e.To, To: e.From, Why: order.WhyInside, Strength: schedule.Fixed}
		}
		if steps[e.From].KeptFor == "" && steps[e.To].KeptFor == "" {
			edges = append(edges, e)
		}
	}
	edges, _ = schedule.BreakCycles(len(nodes), edges) // there is no cycle of declared edges, or there would be no order
	seen := make(map[[2]int]bool)
	return slices.DeleteFunc(edges, func(e schedule.Edge) bool {
		repeated := seen[[2]int{e.From, e.To}]
		seen[[2]int{e.From, e.To}] = true
		return repeated
	})
}

// findDeparted returns the graph's resources that will hold on to others after their delete.
func findDeparted(ctx context.Context, a *analysis.Analysis, purge bool) (departed []blocker.Departed) {
	for _, n := range a.Order.Nodes {
		if catalog.Of(n.ID).Release == nil || a.Guard.Verdict(n).Forbids() {
			continue
		}
		facts, remains := expectedRemains(ctx, a.Reader, a.Index.Node(n.Key()))
		if remains != nil && purge && remains.CanPurge() {
			remains = nil
		}
		if facts != nil {
			departed = append(departed, blocker.Departed{ID: n.ID, Facts: facts, At: time.Now(), Remains: remains})
		}
	}
	return departed
}

// expectedRemains returns a resource's facts, and the remains that its delete will leave. For one that is
// absent, both come from the remains that it has left. Either may be nil.
func expectedRemains(ctx context.Context, reader *inventory.Reader, n *relation.Node) (*refs.Facts, *leftover.Remains) {
	if n.Presence == inventory.Absent {
		remains, _ := leftover.Find(ctx, reader.Optional(), n.ID, nil) // the resource's own step reports a failed read
		if remains == nil {
			return nil, nil
		}
		return remains.Facts(), remains
	}
	remains := leftover.Expected(n.ID, n.Facts)
	if remains != nil {
		remains.Body = n.Facts.Body
	}
	return n.Facts, remains
}

func findOwners(a *analysis.Analysis) map[string]*order.Node {
	owners := make(map[string]*order.Node)
	for _, n := range a.Order.Nodes {
		for _, owned := range a.Index.Node(n.Key()).Owned() {
			if !a.Guard.Verdict(n).Forbids() {
				owners[owned.Key()] = n
			}
		}
	}
	return owners
}

// listLocks lists the locks of each scope that something would be removed from.
func listLocks(ctx context.Context, a *analysis.Analysis) map[string]*blocker.Locks {
	locks := make(map[string]*blocker.Locks)
	var scopes []armid.ID
	for _, n := range a.Index.Nodes() {
		scope := blocker.LockScope(n.ID)
		if _, seen := locks[scope.Key()]; n.Removed && !seen && !n.OnlyMentioned && a.Reader.CanRead(scope) {
			locks[scope.Key()], scopes = nil, append(scopes, scope)
		}
	}
	listed := make([]*blocker.Locks, len(scopes))
	inventory.Parallel(len(scopes), func(i int) { listed[i] = blocker.ListLocks(ctx, a.Reader, scopes[i]) })
	for i, scope := range scopes {
		locks[scope.Key()] = listed[i]
	}
	return locks
}

// view is the [blocker.View] for one step: all of the graph is yet to be deleted.
type view struct {
	planner *planner
	self    *order.Node
}

func (v view) RequiredBy(armid.ID) string { return v.self.Name }

func (v view) Departed() []blocker.Departed { return v.planner.departed }

func (view) EditedModel(armid.ID) catalog.Model { return "" }

func (v view) Locate(id armid.ID) (blocker.Member, bool) {
	n := v.planner.analysis.Order.Enclosing(id)
	if n == nil || n.ID.IsGroup() {
		n = v.planner.owners[id.Root().Key()]
	}
	if n == nil || n.ID.IsGroup() || n.ID.Contains(v.self.ID) {
		return blocker.Member{}, false
	}
	return blocker.Member{Node: n, Verdict: v.planner.analysis.Guard.Verdict(n), Replaced: v.planner.isReplaced(n)}, true
}

// isReplaced reports whether another resource has taken the id of one of the graph.
func (p *planner) isReplaced(n *order.Node) bool {
	now := p.analysis.Index.Node(n.Key()).Facts
	return now != nil && n.Instance.Differs(now.Instance)
}

func (p *planner) newFinder(n *order.Node) *blocker.Finder {
	env := p.analysis.Env(view{planner: p, self: n})
	env.Index = p.analysis.Index
	if n.Delete == nil {
		env.MayTakeStep = func(string) bool { return true }
	}
	return blocker.NewFinder(env, n.ID)
}
