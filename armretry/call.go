package armretry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/apiversion"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/errcode"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/resend"
	"github.com/disarm/disarm/internal/wait"
)

// This file holds the attempts at one write, which are the same for the policy and the transport.

const (
	firstDelay = time.Second

	// attemptTime is what must be left of a deadline for another attempt. With less, the caller would get the
	// context's error in place of ARM's answer.
	attemptTime = 2 * time.Second
)

// retrier is what the requests of one policy or transport share.
type retrier struct {
	Options
	versions apiversion.Cache
}

func newRetrier(opts *Options) *retrier {
	r := &retrier{Options: *cmp.Or(opts, new(Options))}
	r.Patience, r.BlockerGrace = cmp.Or(r.Patience, resend.DefaultPatience), cmp.Or(r.BlockerGrace, resend.DefaultGrace)
	return r
}

// sendFunc passes a request on to the rest of the client. body is the request's, and nil if it has none.
type sendFunc func(req *http.Request, body []byte) (*http.Response, error)

// call is one write, across its attempts.
type call struct {
	*retrier
	req  *http.Request // as the caller made it, and never changed
	body []byte
	next sendFunc

	guard    resend.Guard
	patience wait.Patience
	grace    resend.Grace

	resp     *http.Response // ARM's last answer to the write as the caller made it
	refusal  error          // resp as an error, if it is one
	withheld error          // what the write would drop, if that is why it was not sent again
}

// newCall reads and closes the request's body.
func (r *retrier) newCall(req *http.Request, next sendFunc) (c *call, err error) {
	c = &call{retrier: r, req: req, next: next}
	c.guard.SetsHeaders, c.patience.Limit, c.grace.Limit = true, r.Patience, r.BlockerGrace
	if req.Body != nil {
		defer req.Body.Close()
		if c.body, err = io.ReadAll(req.Body); err != nil {
			return nil, fmt.Errorf("armretry: reading the request's body: %w", err)
		}
	}
	return c, nil
}

// run blocks until the write has an answer that is final. It returns an error only if the last attempt got no answer,
// or the context ended.
func (c *call) run() (*http.Response, error) {
	loop := wait.Loop{Backoff: wait.Backoff{Initial: firstDelay}, Sleep: c.sleep}
	if err := loop.Run(c.req.Context(), c.attempt); err != nil && !errors.Is(err, errNoTime) {
		return nil, err
	}
	return c.resp, nil
}

var errNoTime = errors.New("the deadline leaves no time for another attempt")

func (c *call) sleep(ctx context.Context, d time.Duration) error {
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < d+attemptTime {
		return errNoTime
	}
	if c.OnRetry != nil {
		c.OnRetry(Retry{Method: c.req.Method, ID: armid.OfRequest(c.req.Method, c.req.URL.Path).String(), Err: c.refusal, Wait: d})
	}
	return wait.Sleep(ctx, d)
}

func (c *call) attempt(ctx context.Context) wait.Verdict {
	var condition http.Header
	if c.refusal != nil && c.guard.NeedsRead() {
		current, err := c.readTarget(ctx)
		if wait.Ended(ctx, err) {
			return wait.Done(err)
		} else if err != nil {
			return c.afterFailedRead(err)
		}
		if condition, c.withheld = c.guard.Check(current); c.withheld != nil {
			return wait.Done(nil)
		}
	}
	resp, err := c.write(ctx, condition)
	if err != nil || resp.StatusCode < http.StatusBadRequest {
		c.resp = resp
		return wait.Done(err)
	}
	if _, err := runtime.Payload(resp); err != nil { // this keeps the body readable for the caller
		return wait.Done(err)
	}
	refusal := errtext.Brief(runtime.NewResponseError(resp))
	if c.guard.Saw(resp.Request); c.guard.RefusedForHeader(errclass.Classify(refusal)) {
		return c.again(0, c.patience.Left())
	}
	c.resp, c.refusal = resp, refusal
	info := resend.Classify(refusal, c.Classify, c.req.Method == http.MethodDelete)
	if !isWorthSendingAgain(c.req.Method, info) {
		return wait.Done(nil)
	}
	return c.again(info.RetryAfter, c.timeLeft(ctx, info))
}

// again asks for another attempt, if the wait that ARM asks for fits into the time that is left.
func (c *call) again(retryAfter, left time.Duration) wait.Verdict {
	if retryAfter >= left {
		return wait.Done(nil)
	}
	return wait.Again(c.refusal, retryAfter).Within(left)
}

// afterFailedRead waits for a read that works, or leaves the caller with ARM's refusal. Nothing is sent unchecked.
func (c *call) afterFailedRead(err error) wait.Verdict {
	if info := wait.Classify(err, c.Classify); info.Class.Retryable() {
		return c.again(info.RetryAfter, c.patience.Left())
	}
	return wait.Done(nil)
}

// timeLeft returns how much longer the write may be sent again. A blocker that is alive shortens that.
func (c *call) timeLeft(ctx context.Context, refusal errclass.Info) time.Duration {
	left := c.patience.Left()
	if left <= 0 {
		return left
	}
	for _, blocker := range resend.Blockers(refusal) {
		switch resend.StandingOf(ctx, blocker, c.readBlocker) {
		case resend.Alive:
			return min(left, c.grace.Left(blocker))
		case resend.Going, resend.Gone:
			c.grace.Reset(blocker)
		}
	}
	return left
}

// isWorthSendingAgain narrows the shared decision to what is safe and useful for one who sees only a single request.
func isWorthSendingAgain(method string, refusal errclass.Info) bool {
	serverFault := refusal.Status >= http.StatusInternalServerError || refusal.Status == http.StatusRequestTimeout
	transient := refusal.Class == errclass.Transient
	switch {
	case method == http.MethodPost && (serverFault || transient || errcode.Preempted.Has(refusal.Code)):
		return false // it may have run, and need not be idempotent
	case serverFault && transient && refusal.RetryAfter == 0:
		return false // the client's own retries are for this
	}
	return resend.Worthwhile(refusal, method == http.MethodDelete)
}
