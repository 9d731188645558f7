// Package armclient reads, deletes and edits any ARM resource by its id. It looks up api-versions,
// keeps within ARM's rate limits, and has one write lock for each top-level resource.
//
// A read is retried through temporary faults. A write is one attempt, and the caller decides what a
// refusal means. To delete a subnet, for example, a caller takes [Client.LockWrites], which locks the
// whole network, calls [Client.Delete], and unlocks before it waits to try again.
package armclient

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/tracing"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/apiversion"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/ratelimit"
	"github.com/disarm/disarm/internal/wait"
)

// tryTimeout is above the 60 s after which ARM itself gives up on a provider.
const tryTimeout = 90 * time.Second

// Client is safe for concurrent use.
type Client struct {
	arm        *arm.Client
	limiter    *ratelimit.Limiter
	outages    outages
	writeLocks wait.KeyedLock
	versions   apiversion.Cache
	queries    queryMerger

	ownTimeout bool // the caller has chosen how long a request may take
}

// New returns a client. It ignores the options that would undo its guarantees: provider
// registration, a fixed api-version, and azcore's retries, which would bypass the rate limiter and hold a
// write lock while they wait.
func New(cred azcore.TokenCredential, opts arm.ClientOptions) (*Client, error) {
	if cred == nil {
		return nil, errors.New("the credential is nil")
	}
	opts.DisableRPRegistration = true
	opts.APIVersion = ""
	ownTimeout := opts.Retry.TryTimeout > 0
	opts.Retry = policy.RetryOptions{MaxRetries: -1, TryTimeout: wait.Or(opts.Retry.TryTimeout, tryTimeout)}
	limiter := new(ratelimit.Limiter)
	opts.PerCallPolicies = slices.Concat([]policy.Policy{correlation{}}, opts.PerCallPolicies, []policy.Policy{limiter})
	if opts.Transport == nil {
		opts.Transport = defaultTransport
	}
	opts.Transport = sizeLimit{opts.Transport}
	client, err := arm.NewClient("disarm", "v0.1.0", &sharedCredential{credential: cred}, &opts)
	if err != nil {
		return nil, err
	}
	if endpoint, err := url.Parse(client.Endpoint()); err != nil || endpoint.Host == "" {
		return nil, fmt.Errorf("the ARM endpoint %q is not an absolute URL", client.Endpoint())
	}
	return &Client{arm: client, limiter: limiter, ownTimeout: ownTimeout}, nil
}

// OnThrottle has tell called when requests begin to wait for a limit: see [ratelimit.Reporter]. Call it before the
// first request.
func (c *Client) OnThrottle(tell func(limit string, wait time.Duration)) {
	reporter := ratelimit.NewReporter(tell)
	c.limiter.Reporter, c.queries.reporter = reporter, reporter
}

// Tracer returns the tracer of the options' provider. A nil Client has one that does nothing.
func (c *Client) Tracer() tracing.Tracer {
	if c == nil {
		return tracing.Tracer{}
	}
	return c.arm.Tracer()
}

// Endpoint returns the URL of ARM, without a final slash. It is "" for a nil Client.
func (c *Client) Endpoint() string {
	if c == nil {
		return ""
	}
	return strings.TrimSuffix(c.arm.Endpoint(), "/")
}

// request is one call to ARM.
type request struct {
	method  string
	path    string // escaped
	version string
	query   string // escaped, and beside the api-version
	body    map[string]any
	header  http.Header
	maySend func() error // see [Observer]; nil for a read
}

func (r request) target() string {
	return strings.TrimSuffix(r.path+"?api-version="+url.QueryEscape(r.version)+"&"+r.query, "&")
}

// send makes one request. Any status but 2xx is an error.
func (c *Client) send(ctx context.Context, r request) (*http.Response, error) {
	if err := armid.CheckPath(r.path); err != nil {
		return nil, errclass.WithClass(fmt.Errorf("%w: %w", ratelimit.ErrNotSent, err), errclass.Invalid)
	}
	req, err := runtime.NewRequest(ctx, r.method, c.Endpoint()+r.target())
	if err != nil {
		return nil, err
	}
	req.Raw().Header.Set("Accept", "application/json")
	for name, values := range r.header {
		req.Raw().Header[http.CanonicalHeaderKey(name)] = slices.Clone(values)
	}
	if r.maySend != nil {
		ratelimit.BeforeSend(req, r.maySend)
	}
	if r.body != nil {
		if err := runtime.MarshalAsJSON(req, r.body); err != nil {
			return nil, err
		}
	}
	resp, err := c.arm.Pipeline().Do(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode/100 != 2 {
		return nil, reclassify(ctx, runtime.NewResponseError(resp))
	}
	return resp, nil
}
