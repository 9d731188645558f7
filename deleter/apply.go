package deleter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/disarm/disarm/deleter/internal/gate"
	"github.com/disarm/disarm/deleter/internal/planner"
)

// ErrStalePlan is in the error of [Deleter.Apply] if a resource has been created again since the plan
// was made, or if a delete would now remove more than the plan shows. Test for it with [errors.Is].
var ErrStalePlan = gate.ErrStalePlan

// Apply runs a plan, which may have been stored and read back. It blocks and reports as
// [Deleter.DeleteInOrder] does.
//
// The plan is an upper bound. Apply keeps its order, deletes only what it shows as going, takes only its
// before-steps, and asks Allow only for actions that it shows, unless [Deleter.AskUnplanned] is set. What the
// plan kept stays kept, also if this Deleter has no Keep. A resource whose tags have changed then stays too.
// If a step would now take more along, Apply returns [ErrStalePlan] before any write, unless [Deleter.SkipStale]
// is set. A resource that has since arrived in a planned group stays, and so does that group.
//
// Apply reads each user that the plan shows as a blocker, whatever a search finds now. That user blocks until
// the read shows that it is gone or has let go, or until its own [ActionBreak] is approved.
// What the plan's failed search for users blocked stays Blocked in the same way, even if a search works now.
// A resource that cannot be read is Blocked, and if the plan kept anything, any failed read blocks as it does under a
// Keep. Remains that have appeared since the plan are reported, and not purged.
//
// Apply refuses a plan for another endpoint, one with a caller's own funcs, and a Purge or Force that
// the plan did not have. A plan stored by the first release does not record enough, and is refused too.
func (d *Deleter) Apply(ctx context.Context, client *Client, plan *Plan) (*Report, error) {
	c, err := d.loadPlan(ctx, client, plan)
	if err != nil {
		return new(Report), err
	}
	return c.run(ctx, "deleter.Apply")
}

// Replan returns what [Deleter.Apply] would meet now, and writes nothing. It refuses the same plans,
// and returns [ErrStalePlan] where Apply would. It shows only the actions that Apply could ask for, so to apply
// the result does no more than to apply the plan.
func (d *Deleter) Replan(ctx context.Context, client *Client, plan *Plan) (*Plan, error) {
	c, err := d.loadPlan(ctx, client, plan)
	if err != nil {
		return nil, err
	}
	return c.plan(ctx)
}

// loadPlan returns the call whose graph and bound are those of a plan.
func (d *Deleter) loadPlan(ctx context.Context, client *Client, plan *Plan) (*call, error) {
	if ctx == nil {
		return nil, errNilContext
	}
	c := d.newCall(client, nil)
	err := c.checkPlan(plan)
	if err == nil {
		c.graph, err = planner.TargetsOf(plan.Steps)
	}
	if err == nil {
		leeway := gate.Leeway{AskUnplanned: c.AskUnplanned, UnplannedKinds: slices.Clone(c.UnplannedKinds), SkipStale: c.SkipStale}
		c.bound, err = gate.NewBound(plan.Steps, plan.Kept, plan.TagDigests, leeway)
	}
	if err != nil {
		return nil, fmt.Errorf("deleter: %w", err)
	}
	return c, nil
}

func (c *call) checkPlan(plan *Plan) error {
	switch endpoint := c.client.toARM().Endpoint(); {
	case plan == nil:
		return errors.New("the plan is nil")
	case endpoint == "":
		return errors.New("the client is nil")
	case plan.isOfFirstRelease():
		return errors.New("the plan was stored by the first release, and does not record enough to be applied: make a new plan")
	case slices.ContainsFunc(plan.Steps, func(s Step) bool { return s.OwnFunc }):
		return errors.New("the plan has resources with their own Delete or Exists, which a plan cannot hold: use DeleteInOrder")
	case !strings.EqualFold(plan.Endpoint, endpoint):
		return fmt.Errorf("the plan was made for the endpoint %q, and the client is for %q", plan.Endpoint, endpoint)
	case c.Purge && !plan.Purge:
		return errors.New("the plan was made without Purge")
	case c.Force && !plan.Force:
		return errors.New("the plan was made without Force")
	}
	return checkSharedLists(plan.Steps)
}
