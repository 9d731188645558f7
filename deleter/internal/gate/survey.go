package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/disarm/disarm/deleter/internal/keep"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/wait"
)

// Survey is what the gate has read of the whole graph, before the first write. It does not change.
type Survey struct {
	Index      *relation.Index
	Evaluation *keep.Evaluation // nil if nothing is to be kept
	SearchErr  error            // why Resource Graph could not be asked for users

	verdicts    map[string]Verdict   // on the graph's resources that may not be deleted as they are, by key
	absentSince map[string]time.Time // of the graph's resources that read as absent and may yet turn up, by key

	// Later checks read only what is near their resource, and take these from the survey.
	names    relation.Names
	roles    roleScopes
	searched bool // Resource Graph has been asked
}

// NeedsSurvey reports whether a filter needs more than the resource that is about to be deleted.
func (g *Gate) NeedsSurvey() bool { return g.reachFor(Write{Kind: DeleteTarget}) > readSelf }

// Survey reads the whole graph through s, and blocks until it is done. It waits for a slow provider, since
// no write is safe before then. Call it once, before any check, if
// [Gate.NeedsSurvey] says so. Its errors are [ErrStalePlan], an outage while a plan is made, and the end of ctx.
func (g *Gate) Survey(ctx context.Context, s *store.Store) (*Survey, error) {
	survey := &Survey{verdicts: make(map[string]Verdict), absentSince: make(map[string]time.Time)}
	r := g.newReader(s, snapshot.New(g.Graph.All()), g.reachFor(Write{Kind: DeleteTarget}))
	r.names = &survey.names
	if err := survey.read(ctx, r); err != nil {
		return nil, fmt.Errorf("reading the graph: %w", err)
	}
	ix := survey.Index
	if survey.Evaluation != nil {
		g.remember(survey.Evaluation, false)
		g.types = g.typesThatMatter(ix, survey.Evaluation)
		g.known.SetTeardown(ix)
	}
	for _, n := range ix.Nodes() {
		if n.Removed {
			survey.names.Add(n.ID, n.Facts)
		}
	}
	if err := survey.judge(ctx, g); err != nil {
		return nil, err
	}
	g.survey = survey
	return survey, nil
}

// maxHops is how far Resource Graph is asked for users of users, which finds what is kept in other subscriptions.
// A kept disk uses an encryption set, for example,
// and only that set mentions the vault.
const maxHops = 3

// read sets Index, Evaluation and SearchErr.
func (s *Survey) read(ctx context.Context, r *reader) (err error) {
	g := r.gate
	evaluate := func() { s.Index, s.Evaluation, err = r.evaluate(ctx) }
	if evaluate(); err != nil {
		return err
	}
	if outage := s.outage(g.Graph); outage != nil && g.Describe {
		return errtext.Brief(outage) // the plan would be empty of facts
	} else if outage != nil {
		return nil
	}
	if r.reach < readUsers {
		// A plan shows the direct users, which may block.
		if g.Describe && s.search(ctx, r) {
			evaluate()
		}
		return cmp.Or(err, wait.Interrupted(ctx, nil))
	}

	for hop := 0; hop < maxHops && err == nil && s.search(ctx, r); hop++ {
		evaluate()
	}
	if err != nil {
		return err
	}
	if g.isFailure(s.SearchErr) {
		g.known.NoteUnread(searchName, s.SearchErr, true)
	}
	// The reads so far do not count: an outage among them would put off the next reading by three times its length.
	began := time.Now()
	r.lookFar(ctx, s.Index)
	s.roles = r.roles
	evaluate()
	g.keptReads.validUntil = validUntil(began)
	return err
}

// outage returns an error if nothing at all could be read, for a reason that has nothing to do with the resources.
func (s *Survey) outage(graph *target.Set) (err error) {
	for _, t := range graph.All() {
		n := s.Index.Node(t.Key())
		if n.Presence != snapshot.Unknown {
			return nil
		}
		if store.IsOutage(n.ReadErr) {
			err = n.ReadErr
		}
	}
	return err
}

// judge notes what is settled about each resource of the graph before the run begins. Its only error is [ErrStalePlan].
func (s *Survey) judge(ctx context.Context, g *Gate) error {
	stale := make(staleScopes)
	for _, t := range g.Graph.All() {
		c := &Check{Write: Write{Target: t}, gate: g, node: s.Index.Node(t.Key()), evaluation: s.Evaluation}
		kept := c.notKept(ctx)
		if !kept.Passes() {
			s.verdicts[t.Key()] = kept
		}
		if since := c.notAbsent(ctx).AbsentSince; !since.IsZero() {
			s.absentSince[t.Key()] = since
		}
		switch change := c.changeSincePlan(kept); {
		case change == "":
		case g.Bound.SkipStale:
			stale.add(t.ID, change)
		default:
			return staleError(change)
		}
	}
	if len(stale) > 0 {
		g.Bound = g.Bound.without(stale)
	}
	for _, t := range g.Graph.All() {
		planned := g.Bound.settledVerdict(s.Index.Node(t.Key()))
		isKeptAnyway := errors.Is(planned.Err, ErrStalePlan) && s.verdicts[t.Key()].Outcome == outcome.Kept
		if planned.Outcome != "" && !isKeptAnyway {
			s.verdicts[t.Key()] = planned
		}
	}
	return nil
}

// verdictOn returns the zero Verdict on a nil Survey.
func (s *Survey) verdictOn(key string) Verdict {
	if s == nil {
		return Verdict{}
	}
	return s.verdicts[key]
}

// Stays returns Kept or Blocked for a resource of the graph that the survey found may not be deleted as it
// is, and otherwise "".
func (g *Gate) Stays(t *target.Target) outcome.Outcome {
	if verdict := g.survey.verdictOn(t.Key()); !verdict.Passes() {
		return cmp.Or(verdict.Outcome, outcome.Blocked)
	}
	return ""
}

// MayTurnUp reports whether a resource of the graph read as absent in the survey, and may be too new to be read.
func (g *Gate) MayTurnUp(t *target.Target) bool {
	return g.survey != nil && !g.survey.absentSince[t.Key()].IsZero()
}
