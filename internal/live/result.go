package live

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/wait"
)

// check is one row of the table. run returns nil if the claim holds. It returns a [contradiction] if it has seen the
// opposite, a [skip] if the subscription does not let it look, and any other error if it could not find out.
type check struct {
	claim string
	run   func(*suite, context.Context) error
}

// contradiction says what was seen, against a claim.
type contradiction string

func (c contradiction) Error() string { return string(c) }

func contradictionf(format string, args ...any) error {
	return contradiction(fmt.Sprintf(format, args...))
}

func isContradiction(err error) bool {
	_, ok := errors.AsType[contradiction](err)
	return ok
}

// skip says why a check cannot be made in this subscription.
type skip string

func (s skip) Error() string { return string(s) }

func isSkip(err error) bool {
	_, ok := errors.AsType[skip](err)
	return ok
}

// contradictionIfRefused is for a request that ARM is believed to accept. An outage or a missing role says nothing about
// that belief, so such an error is returned as it is.
func contradictionIfRefused(err error) error {
	if errclass.Is(err, errclass.Invalid, errclass.NotFound, errclass.InUse, errclass.Conflict, errclass.Failed) {
		return contradictionf("ARM refused it: %v", errtext.Brief(err))
	}
	return err
}

// These repeat Lag and Settle of deleter/internal/timing, which this package cannot import. They are how long ARM may take.
const (
	lag    = 45 * time.Second // for a read of a resource to be true
	settle = 2 * time.Minute  // for a change to take effect everywhere
)

// eventually repeats look while it returns a contradiction, until the limit has passed.
func eventually(ctx context.Context, limit time.Duration, look func() error) error {
	began := time.Now()
	for {
		err := look()
		if !isContradiction(err) {
			return err
		}
		waited := time.Since(began)
		if waited >= limit {
			return fmt.Errorf("after %v: %w", limit, err)
		}
		if err := wait.Sleep(ctx, max(time.Second, waited/5)); err != nil {
			return err
		}
	}
}

type verdict string

const (
	holds   verdict = "holds"
	isFalse verdict = "FALSE"
	skipped verdict = "skipped"
	unknown verdict = "UNKNOWN" // the check failed before it could tell
)

// result is what came of one check.
type result struct {
	Claim   string  `json:"claim"`
	Verdict verdict `json:"verdict"`
	Seconds int     `json:"seconds"`
	Why     string  `json:"why,omitempty"`
}

func newResult(claim string, took time.Duration, err error) result {
	r := result{Claim: claim, Verdict: holds, Seconds: int(math.Round(took.Seconds()))}
	if err == nil {
		return r
	}
	r.Verdict, r.Why = unknown, strings.Join(strings.Fields(errtext.Brief(err).Error()), " ")
	if isContradiction(err) {
		r.Verdict = isFalse
	} else if isSkip(err) {
		r.Verdict = skipped
	}
	return r
}

func (r result) failed() bool { return r.Verdict == isFalse || r.Verdict == unknown }

type results []result

func (all results) failed() bool { return slices.ContainsFunc(all, result.failed) }

// String returns the table, and below it the reason for each row that does not hold.
func (all results) String() string {
	var text, reasons strings.Builder
	counts := make(map[verdict]int)
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Belief\tResult\tSeconds")
	for _, r := range all {
		fmt.Fprintf(table, "%s\t%s\t%7d\n", r.Claim, r.Verdict, r.Seconds)
		if counts[r.Verdict]++; r.Why != "" {
			fmt.Fprintf(&reasons, "\n%s: %s\n    %s\n", r.Verdict, r.Claim, r.Why)
		}
	}
	_ = table.Flush() // a strings.Builder never fails
	return fmt.Sprintf("%s%s\n%d hold, %d false, %d unknown, %d skipped\n", &text, &reasons, counts[holds], counts[isFalse], counts[unknown], counts[skipped])
}
