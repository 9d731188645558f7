// Package sweep chooses resource groups by name, tag and age, for a clean-up job that runs
// unattended. It only reads. Give the chosen groups to package deleter.
//
// A group is chosen only if it passes every check below. Any check that it fails spares it,
// and so does a check that cannot be made, such as an age that ARM does not give.
//
//  1. Its name matches no pattern of Protect, and matches a pattern of Names.
//  2. It has all of Tags.
//  3. The date in its ExpiryTag has passed. If it has no such tag, it is older than OlderThan.
//  4. No resource manages it, as a Kubernetes cluster manages its node group.
//
// A time has passed only if it has by two clocks: the local one, and ARM's, which is the Date header
// of the listing of groups. Without that header, no group is chosen by date or age.
//
// Put all chosen groups into one graph. A resource that a spared group needs then stays, and one
// that only another chosen group needs goes after its user.
//
// Warning: someone can tag a group after it was chosen, for example to extend its life. Have
// [deleter.Deleter.Keep] keep a group whose tags differ from [Choice.Tags], as the example does.
package sweep

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/wait"
)

const defaultTimeout = 30 * time.Minute

// Choice is the decision about one resource group.
type Choice struct {
	ID     string
	Chosen bool   // never for a group whose manager is alive, or cannot be read
	Why    string // for people. It can quote a tag, so escape it for a terminal

	// Tags are the group's tags when it was judged.
	Tags map[string]string

	// Due is when the group was or will be due, in UTC. It is set for a group that was chosen by date
	// or age, and for one that is spared only because its time has not come. It is zero if the group
	// is never due, as a protected or managed one, or if the time is unknown.
	Due time.Time

	// Err is set where the group was spared because its contents could not be listed to find its age,
	// or because ARM did not give the time.
	Err error
}

// Groups judges every resource group of the subscriptions. It only reads, and blocks until it is
// done: for 30 minutes at most, unless ctx has a deadline. The choices are in the order of the
// subscriptions, and then by name.
//
// A pattern that is malformed or can match no name is an error, and so is a Protect that fails
// [CheckProtect]. So is a rule with no condition: Subscriptions and Protect are not conditions. If a
// subscription cannot be listed, Groups returns the choices for the other subscriptions together
// with the error.
func Groups(ctx context.Context, client *deleter.Client, rule Rule) ([]Choice, error) {
	subscriptions, err := rule.check()
	switch {
	case err != nil:
		return nil, fmt.Errorf("sweep: %w", err)
	case ctx == nil:
		return nil, errors.New("sweep: the context is nil")
	case client == nil || *client == (deleter.Client{}):
		return nil, errors.New("sweep: the client is nil")
	}
	s := store.Through(client)
	ctx, cancel := wait.Bound(ctx, defaultTimeout)
	defer cancel()

	var groups []*store.Document
	var judges []*judge // one for each group
	var errs []error
	for _, subscription := range subscriptions {
		listed, date, err := listGroups(ctx, s, subscription)
		if err != nil {
			errs = append(errs, fmt.Errorf("sweep: listing the groups of %s: %w", subscription, err))
		}
		j := &judge{rule: rule, store: s, now: clocks{arm: date, local: time.Now()}}
		groups, judges = append(groups, listed...), append(judges, slices.Repeat([]*judge{j}, len(listed))...)
	}

	choices := make([]Choice, len(groups))
	store.Parallel(len(groups), func(i int) { choices[i] = judges[i].choose(ctx, groups[i]) })
	if err := wait.Interrupted(ctx, nil); err != nil {
		return nil, fmt.Errorf("sweep: %w", err)
	}
	return choices, errors.Join(errs...)
}

// listGroups returns the groups of a subscription by name, each once, and the time by ARM's clock.
func listGroups(ctx context.Context, s *store.Store, subscription armid.ID) ([]*store.Document, time.Time, error) {
	listing := s.Groups(ctx, subscription)
	if listing.Err != nil {
		return nil, time.Time{}, listing.Err
	}
	groups := slices.Clone(listing.Items)
	for _, group := range groups {
		if !group.ID.IsGroup() || !subscription.Contains(group.ID) {
			return nil, time.Time{}, fmt.Errorf("the listing has %s, which is not one of its groups", group.ID)
		}
	}
	slices.SortStableFunc(groups, func(a, b *store.Document) int { return strings.Compare(a.ID.Key(), b.ID.Key()) })
	return slices.CompactFunc(groups, func(a, b *store.Document) bool { return a.ID.Key() == b.ID.Key() }), listing.Date, nil
}
