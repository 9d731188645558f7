package planner

import (
	"context"
	"slices"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/gate"
	"github.com/disarm/disarm/deleter/internal/keep"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/schedule"
	"github.com/disarm/disarm/internal/wait"
)

// Description is a teardown as a plan shows it.
type Description struct {
	Steps  []api.Step // each after all that it follows
	Kept   []string   // what Keep matched
	Unread []string   // what could not be looked for, for any step

	TagDigests map[string]string // see [gate.Gate.TagDigests]
}

// planner describes one teardown. It does not change while steps are drafted.
type planner struct {
	*Teardown
	index      *relation.Index
	evaluation *keep.Evaluation // nil if nothing is to be kept
	purge      bool

	departed []blocker.Departed
	owners   map[string]*order.Node // the graph's resource whose delete removes each owned one, by key
	left     map[int]bool           // the jobs that are expected to stay although the caller wants them gone
}

// Describe predicts what a run of the teardown will meet, if it purges or not. The teardown must have been
// read with [gate.Config.Describe]. Its errors are the context's and [order.ErrTooManyPairs].
func Describe(ctx context.Context, t *Teardown, purge bool) (*Description, error) {
	p := &planner{Teardown: t, index: t.survey.Index, evaluation: t.survey.Evaluation, purge: purge}
	p.findOwners()
	p.findDeparted(ctx)
	drafts, jobs, err := p.draftAll(ctx)
	if err != nil {
		return nil, err
	}

	for i := range drafts {
		// It was left to a resource whose delete is not expected to remove it after all.
		if d := &drafts[i]; d.Expect == outcome.Failed && d.Denied == "" && d.Why == "" {
			d.Why = p.whyNotRemovable(d.deleted.ID)
		}
	}

	d := new(Description)
	if err := t.survey.SearchErr; err != nil {
		d.Unread = []string{gate.UnreadUsers(err)}
		for i := range drafts {
			drafts[i].Unread = slices.DeleteFunc(drafts[i].Unread, func(what string) bool { return what == d.Unread[0] })
		}
	}
	d.Unread = withUnread(d.Unread, "what would be left dangling", p.addLeftovers(ctx, drafts))
	d.Steps, d.Kept, d.TagDigests = stepsOf(drafts, jobs), p.matched(), t.Gate.TagDigests()
	if err := wait.Interrupted(ctx, nil); err != nil {
		return nil, err
	}
	return d, nil
}

// matched returns what Keep has matched in the survey, and then among the blockers and watchers. It
// adds what the plan that is being made again had kept.
func (p *planner) matched() (names []string) {
	for _, n := range p.evaluation.Matched() {
		names = append(names, n.Name)
	}
	return target.Distinct(slices.Concat(names, p.Gate.Matched(), p.Gate.Bound.Kept()))
}

// draftAll returns the draft of each job, and the jobs in the order of their deletes. What a resource that stays
// needs must stay too, and may need more. So it drafts again until no more is expected to stay.
func (p *planner) draftAll(ctx context.Context) (drafts []draft, jobs []int, _ error) {
	p.left = make(map[int]bool)
	for grew := true; grew && ctx.Err() == nil; {
		p.Gate.ExpectAnew()
		drafts = make([]draft, len(p.Order.Nodes))
		store.Parallel(len(drafts), func(job int) { drafts[job] = p.draft(ctx, p.Order.Nodes[job]) })
		edges := p.edgesInOrderOfDeletion(drafts)
		if err := setAfter(drafts, edges); err != nil {
			return nil, nil, err
		}
		jobs, grew = schedule.New(make([]schedule.Job, len(drafts)), edges).Order(), false
		for i, expected := range newForecast(stepsOf(drafts, jobs), nil).workOut() {
			job := jobs[i]
			if drafts[job].Expect = expected; outcome.Left(expected) && !p.left[job] {
				p.left[job], grew = true, true
			}
		}
	}
	return drafts, jobs, nil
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
	return append(unread, gate.Unread(what, err))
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
	return blocker.Member{Node: n, Verdict: v.Gate.Stays(n.Target), Fate: v.FateOf(n), Tried: true}, true
}

func (v view) FateOf(n *order.Node) blocker.Fate {
	if v.left[n.Job] || v.Gate.Stays(n.Target) == outcome.Kept {
		return blocker.Stays
	}
	return blocker.Goes
}

func (view) CanGoFirst(*order.Node, schedule.Strength) bool { return true }

func (v view) KnownUsers(id armid.ID) []relation.Use { return v.index.Node(id.Key()).UsesOfIt() }
