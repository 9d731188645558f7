// Package deletertest deletes what a test has made in Azure, whether the test passes, fails or is skipped.
//
// Call [Cleanup] before the test creates anything, so that a test which stops halfway is cleaned up too:
//
//	deletertest.Cleanup(t, nil, client, groupID)
package deletertest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/deleter/internal/api"
)

// Cleanup tears the ids down when the test ends, with a context of its own, and fails the test with what is left. d may be nil.
//
// The ids are discovered only then, so they need not exist yet, or ever. One that cannot be discovered fails
// the test, and the others are still deleted. What d.Keep keeps, and each [deleter.Leftover], is only logged.
//
// Cleanup itself sends nothing. It ends the test with t.Fatal if client is nil or an id is malformed, so call it from
// the test's goroutine. The end of the test blocks until the teardown is over, within the bounds that d sets.
// The teardown stops up to 45 s before the -timeout of go test, which would end the process with no report.
//
// It also works under testing/synctest with package armtest. Close that server by an earlier t.Cleanup, not by a defer.
func Cleanup(t testing.TB, d *deleter.Deleter, client *deleter.Client, ids ...string) {
	t.Helper()
	if client == nil {
		t.Fatal("deletertest: the client is nil")
	}
	var wellFormed []string
	var malformed []error
	for _, id := range ids {
		if err := deleter.NewGraph(client).Add(deleter.Resource{ID: id}); err != nil {
			malformed = append(malformed, err)
		} else {
			wellFormed = append(wellFormed, id)
		}
	}
	// This comes before the failure, because the test may have created the other resources already.
	t.Cleanup(func() {
		t.Helper()
		tearDown(t, d, client, wellFormed)
	})
	if err := errors.Join(malformed...); err != nil {
		t.Fatalf("deletertest: an id is malformed: %v", err)
	}
}

func tearDown(t testing.TB, d *deleter.Deleter, client *deleter.Client, ids []string) {
	t.Helper()
	// t.Context has ended by now. This one gets no deadline, because that would replace d.Timeout.
	ctx, cancel := context.WithCancel(context.WithoutCancel(t.Context()))
	defer cancel()
	if limit, ok := timeLimit(t); ok {
		defer time.AfterFunc(limit, cancel).Stop()
	}

	graph := deleter.NewGraph(client)
	undiscovered := graph.Discover(ctx, ids...)
	if undiscovered != nil {
		t.Errorf("deletertest: these could not be discovered, so they were not deleted:\n%v", undiscovered)
	}
	report, err := d.DeleteInOrder(ctx, graph)
	logWhatStays(t, report)
	if err != nil {
		t.Errorf("deletertest: %s", describeFailure(report, err))
	}
	if ctx.Err() != nil && errors.Join(undiscovered, err) != nil {
		t.Errorf("deletertest: the teardown was stopped, because the -timeout of go test is about to end")
	}
}

// maxReserve covers the 30 seconds that a cancelled run may take for undoing, and the report.
const maxReserve = 45 * time.Second

// timeLimit returns how long the teardown may take, if the test has a deadline.
func timeLimit(t testing.TB) (limit time.Duration, ok bool) {
	withDeadline, ok := t.(interface{ Deadline() (time.Time, bool) })
	if !ok {
		return 0, false
	}
	// Deadline panics in a synctest bubble, and nothing else tells that this is one. The real clock does not count there.
	defer func() {
		if recover() != nil {
			ok = false
		}
	}()
	deadline, ok := withDeadline.Deadline()
	left := time.Until(deadline)
	return left - min(left/4, maxReserve), ok
}

// describeFailure names every resource that is left. The run's own error names only the first root causes.
func describeFailure(report *deleter.Report, err error) string {
	var lines []string
	for _, r := range report.Results {
		if r.Err != nil {
			lines = append(lines, fmt.Sprintf("%s: %s: %s", r.ID, r.Outcome, api.TextAfter(r.ID, r.Err)))
		}
	}
	if lines == nil {
		return err.Error()
	}
	return fmt.Sprintf("%d of %d resources are left:\n%s", len(lines), len(report.Results), strings.Join(lines, "\n"))
}

func logWhatStays(t testing.TB, report *deleter.Report) {
	t.Helper()
	for _, r := range report.Results {
		if r.Outcome == deleter.Kept {
			t.Logf("deletertest: %s is kept: %s", r.ID, r.Why)
		}
		for _, leftover := range r.Leftovers {
			t.Logf("deletertest: left behind: %s %s", leftover.ID, leftover.Why)
		}
	}
}
