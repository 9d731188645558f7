// Package armretry lets an existing client of Azure Resource Manager (ARM) outlast lag and busy parents. It takes
// two lines, and no call of the client changes:
//
//	options := &arm.ClientOptions{}
//	options.PerCallPolicies = append(options.PerCallPolicies, armretry.NewPolicy(nil))
//
// A write that ARM refuses is sent again while waiting can help: a subnet's create while its network is busy, a
// NIC's delete while the NIC is reserved or its machine is already gone, or anything for which ARM names a wait.
// If the refusal names a resource that is still alive, the retries end after 45 seconds. The caller then gets ARM's
// last response, whole, as it would have without this package.
//
// A resend never drops what someone else has added. If the resource now has an inline child, a disk or a NIC that
// the refused body lacks, the write is not sent again. A POST is never sent again if it may have run.
//
// A name can be "in use" for good. So a write other than a DELETE is sent again after InUse only if the refusal blames
// another resource. DependencyFailed needs such a cause for every method.
//
// Only writes under /subscriptions/ or /providers/ that have an api-version are handled. Reads, sign-ins and the data
// plane pass through untouched. So do lost connections and server faults that state no wait, which the client retries
// by itself. The package sees one request at a time, so it cannot see an operation that fails after ARM has
// accepted it. For that, use package lro.
package armretry

import (
	"bytes"
	"errors"
	"net/http"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/resend"
)

// Options tune the retries. Nil, or a zero field, means the default. They are copied.
type Options struct {
	// Patience is how long one request is sent again, from its first refusal. The retries end sooner if the next
	// wait would pass Patience, or the deadline of the request's context. Default: 10 minutes. Negative: never retry.
	Patience time.Duration

	// BlockerGrace replaces Patience for an InUse refusal, while a blocker that it names reads as alive and is not
	// being deleted. Default: 45 seconds for each blocker. Negative: not at all.
	//
	// Raise it if a blocker's delete can wait longer in your own queue. A service's link in a subnet gets Patience,
	// because it reads as alive for as long as it lags.
	BlockerGrace time.Duration

	// Classify overrides the class of a refusal, and of a failed read before a resend. [errors.As] finds an
	// *azcore.ResponseError in a refusal. Where it returns "", [errclass.Classify] decides. It may be called concurrently.
	Classify func(error) errclass.Class

	// OnRetry is called before each wait, on the request's goroutine. It may be called concurrently.
	OnRetry func(Retry)
}

// Retry describes a write that is about to be sent again.
type Retry struct {
	Method, ID string        // for a POST, ID is the resource that it acts on
	Err        error         // ARM's refusal
	Wait       time.Duration // until the next attempt
}

// NewPolicy returns a policy for an azcore client's PerCallPolicies. opts may be nil.
//
// The policy blocks the request while it waits. It is safe for concurrent use. Share one between clients, because
// it remembers the api-versions at which it reads blockers. It leaves a write that package lro makes to lro.
func NewPolicy(opts *Options) policy.Policy { return retryPolicy{newRetrier(opts)} }

type retryPolicy struct{ *retrier }

func (p retryPolicy) Do(req *policy.Request) (*http.Response, error) {
	if !isWriteToARM(req.Raw()) || resend.HasOwnRetries(req.Raw().Context()) {
		return req.Next()
	}
	if err := req.RewindBody(); err != nil {
		return nil, err
	}
	c, err := p.newCall(req.Raw(), func(raw *http.Request, body []byte) (*http.Response, error) {
		next := req.WithContext(raw.Context())
		*next.Raw() = *raw
		if err := next.SetBody(streaming.NopCloser(bytes.NewReader(body)), raw.Header.Get("Content-Type")); err != nil {
			return nil, err
		}
		return next.Next()
	})
	if err != nil {
		return nil, err
	}
	return c.run()
}

// NewTransport is [NewPolicy] for any other client, such as go-azure-sdk's. A nil next is [http.DefaultTransport].
// It must sit below whatever adds the token, since it reads resources with the request's own Authorization header.
//
// A client's own retries lie above a transport, and have no check. So if the transport has found that a write would
// drop something, and ARM's answer is one that clients repeat, such as a 429, it answers 409 with the code
// ResendWithheld instead. The message has ARM's answer. Each of the client's own retries gets a new Patience.
//
// All attempts count as one request for a timeout such as that of [http.Client]. They all carry the first one's token,
// which can expire during a long wait. The policy gets a token for each attempt.
func NewTransport(next http.RoundTripper, opts *Options) http.RoundTripper {
	if next == nil {
		next = http.DefaultTransport
	}
	return retryTransport{newRetrier(opts), next}
}

type retryTransport struct {
	*retrier
	next http.RoundTripper
}

func (t retryTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req == nil {
		return nil, errors.New("armretry: the request is nil")
	}
	if !isWriteToARM(req) {
		return t.next.RoundTrip(req)
	}
	c, err := t.newCall(req, func(raw *http.Request, _ []byte) (*http.Response, error) { return t.next.RoundTrip(raw) })
	if err != nil {
		return nil, err
	}
	resp, err := c.run()
	if err == nil && c.withheld != nil && clientsRetry(resp.StatusCode) {
		return withheldResponse(resp, c.withheld, c.refusal), nil
	}
	return resp, err
}
