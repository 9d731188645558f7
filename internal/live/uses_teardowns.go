package live

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/deleter/sweep"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/jsonpath"
)

// teardownUses try the third level of use. They run in turn, and each deletes more of the estate.
var teardownUses = []check{
	{"Level 3: a plan writes nothing, and can read all that it needs", (*suite).usePlan},
	{"Level 3: Apply does as planned, and spares what is kept or needed", (*suite).useApply},
	{"Level 3: with no approvals, what the second group needs survives", (*suite).useDefaults},
	{"Level 3: a sweep finds the groups, and one run deletes and purges all", (*suite).useSweep},
}

// keeper returns the deleter of the first teardown. It keeps a NIC and the machine's disk.
func (s *suite) keeper() *deleter.Deleter {
	return &deleter.Deleter{
		Keep:         func(r deleter.Resource) bool { return r.Tags[keepTag] == s.run || isWithin(r.ID, s.disk) },
		Allow:        func(_ context.Context, a deleter.Action) bool { return s.approves(a) },
		BlockerGrace: shortGrace,
	}
}

// approves lets the first teardown remove main's lock, take a security group off the second group's NIC, and switch
// off the deleteOption of the machine's disk.
func (s *suite) approves(a deleter.Action) bool {
	switch a.Kind {
	case deleter.ActionUnlock:
		return isWithin(a.ID, s.main)
	case deleter.ActionDetach:
		return isWithin(a.For, s.detachedNSG) || isWithin(a.ID, s.machine)
	}
	return false
}

func (s *suite) discover(ctx context.Context, ids ...string) (*deleter.Graph, error) {
	graph := deleter.NewGraph(s.deleter)
	return graph, graph.Discover(ctx, ids...)
}

func (s *suite) planMain(ctx context.Context) (*deleter.Plan, error) {
	graph, err := s.discover(ctx, s.main)
	if err != nil {
		return nil, err
	}
	return s.keeper().Plan(ctx, graph)
}

func (s *suite) usePlan(ctx context.Context) error {
	before, _ := s.fence.writes()
	plan, err := s.planMain(ctx)
	if err != nil {
		return err
	}
	if after, _ := s.fence.writes(); after != before {
		return contradictionf("it sent %d writes", after-before)
	}
	unread := slices.Clone(plan.Unread)
	for _, step := range plan.Steps {
		unread = append(unread, step.Unread...)
	}
	if len(unread) > 0 {
		return contradictionf("it could not read: %s", strings.Join(unread, "; "))
	}
	return nil
}

// useApply stores the plan and reads it back, as a tool does that has a person approve it.
func (s *suite) useApply(ctx context.Context) error {
	if err := s.estate.need(s.keptNIC); err != nil {
		return err
	}
	made, err := s.planMain(ctx)
	if err != nil {
		return err
	}
	stored, err := json.Marshal(made)
	var plan deleter.Plan
	if err = errors.Join(err, json.Unmarshal(stored, &plan)); err != nil {
		return err
	}
	report, runErr := s.keeper().Apply(ctx, s.deleter, &plan)
	if err := s.expectOnly(ctx, report, runErr, slices.Concat(s.estate.withAllTheyUse(s.keptNIC, s.disk), s.neededByUser())); err != nil {
		return err
	}
	expected := plan.Outcomes(s.approves)
	for _, r := range report.Results {
		if r.Outcome != expected[r.ID] {
			return contradictionf("%s was planned as %s, and ended as %s: %v", r.ID, expected[r.ID], r.Outcome, errtext.Brief(r.Err))
		}
	}
	return nil
}

// neededByUser returns the second group's resources with all that they need, once its NIC has let go of its security group.
func (s *suite) neededByUser() []string {
	return slices.DeleteFunc(s.estate.withAllTheyUse(s.estate.madeIn(s.user)...), func(id string) bool { return id == s.detachedNSG })
}

// useDefaults deletes the group again, without Keep and Allow. ARM would not refuse the delete of the shared identity.
func (s *suite) useDefaults(ctx context.Context) error {
	if err := s.estate.need(s.userNIC, s.userStorage); err != nil {
		return err
	}
	graph, err := s.discover(ctx, s.main)
	if err != nil {
		return err
	}
	// If the first teardown has not removed the lock or the reference, what they hold stays this time.
	canaries := s.neededByUser()
	if s.plain.expectPresent(ctx, s.storageLock) == nil {
		canaries = append(canaries, s.storageLock, s.storage)
	}
	if nic, _ := s.plain.get(ctx, s.userNIC); jsonpath.Text(nic, "properties.networkSecurityGroup.id") != "" {
		canaries = append(canaries, s.detachedNSG)
	}
	report, runErr := (&deleter.Deleter{BlockerGrace: shortGrace}).DeleteInOrder(ctx, graph)
	if err := s.expectOnly(ctx, report, runErr, canaries); err != nil {
		return err
	}
	if runErr == nil {
		return contradiction("the run returned no error, although resources stay")
	}
	return nil
}

// useSweep also names the vault, which is gone by now, so that its remains are purged.
func (s *suite) useSweep(ctx context.Context) error {
	choices, err := sweep.Groups(ctx, s.deleter, sweep.Rule{
		Subscriptions: []string{parsed(s.subscription).Subscription()}, Names: []string{s.run + "-*"}, ExpiryTag: expiryTag,
	})
	if err != nil {
		return err
	}
	for _, group := range []string{s.user, s.probes} {
		i := slices.IndexFunc(choices, func(c sweep.Choice) bool { return deleter.Key(c.ID) == deleter.Key(group) })
		if i < 0 || choices[i].Chosen || !choices[i].Due.Equal(s.expiry) {
			return contradictionf("the sweep does not spare %s until its tag's time", group)
		}
	}
	graph, err := s.discover(ctx, append(s.groups(), s.vault)...)
	if err != nil {
		return err
	}
	unlock := func(_ context.Context, a deleter.Action) bool {
		return a.Kind == deleter.ActionUnlock && s.fence.encloses(a.ID)
	}
	report, runErr := (&deleter.Deleter{Allow: unlock, Purge: true}).DeleteInOrder(ctx, graph)
	if runErr != nil {
		s.recorder.Note("report", report)
		return contradictionf("the run ended with: %v", errtext.Brief(runErr))
	}
	if err := s.expectOnly(ctx, report, nil, nil); err != nil {
		return err
	}
	return s.plain.expectGone(ctx, append(s.groups(), s.vaultRemains)...)
}

// expectOnly reads the estate after a teardown. The canaries must exist with the references that they had, and the rest of
// the estate must be gone. So must all that the report calls gone.
func (s *suite) expectOnly(ctx context.Context, report *deleter.Report, runErr error, canaries []string) error {
	s.recorder.Note("report", report)
	for _, id := range canaries {
		if err := s.expectUnharmed(ctx, id, canaries); err != nil {
			return err
		}
	}
	gone := slices.DeleteFunc(slices.Concat(s.estate.madeIn(s.main), s.estate.madeIn(s.user)), func(id string) bool { return slices.Contains(canaries, id) })
	for _, r := range report.Results {
		if (r.Outcome == deleter.Deleted || r.Outcome == deleter.Absent) && apiVersionOf(r.ID) != "" {
			gone = append(gone, r.ID)
		}
	}
	slices.Sort(gone)
	if err := s.plain.expectGone(ctx, slices.Compact(gone)...); err != nil {
		return errors.Join(err, errtext.Brief(runErr))
	}
	return nil
}

func (s *suite) expectUnharmed(ctx context.Context, id string, canaries []string) error {
	body, err := s.plain.getPresent(ctx, id)
	if err != nil {
		return err
	}
	if strings.EqualFold(jsonpath.Text(body, "properties.provisioningState"), "Deleting") {
		return contradictionf("%s is being deleted", id)
	}
	text, _ := json.Marshal(body) // it was decoded from JSON
	for _, used := range s.estate.find(id).uses {
		if slices.Contains(canaries, used) && !strings.Contains(deleter.Key(string(text)), deleter.Key(used)) {
			return contradictionf("%s has lost its reference to %s", id, used)
		}
	}
	return nil
}
