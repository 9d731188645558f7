package fakearm

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Limits are ARM's limits on one subscription. A zero field has the documented value. Compute's limits
// on machines and scale sets, and Storage's limits, always apply with them.
type Limits struct {
	Reads           Bucket // default 250, and 25 a second; a poll is a read
	Writes, Deletes Bucket // default 200, and 10 a second

	NetworkWrites int // with deletes, in any five minutes; default 1,000
	NetworkReads  int // in any five minutes; default 10,000
}

// Bucket is a token bucket that starts full.
type Bucket struct {
	Size      int
	PerSecond float64
}

func (b Bucket) or(size int, perSecond float64) Bucket {
	return Bucket{cmp.Or(b.Size, size), cmp.Or(b.PerSecond, perSecond)}
}

func (l *Limits) withDefaults() *Limits {
	return &Limits{
		Reads: l.Reads.or(250, 25), Writes: l.Writes.or(200, 10), Deletes: l.Deletes.or(200, 10),
		NetworkWrites: cmp.Or(l.NetworkWrites, 1000), NetworkReads: cmp.Or(l.NetworkReads, 10000),
	}
}

// computePolicy is one of Compute's limits: a bucket for each resource and one for the subscription.
type computePolicy struct {
	name      string
	each, all Bucket
}

func perMinute(size, refill int) Bucket { return Bucket{size, float64(refill) / 60} }

// computePolicies is keyed by type and kind of request.
var computePolicies = map[string]computePolicy{
	vmType + " PUT":          {"PutVM", perMinute(12, 4), perMinute(1500, 500)},
	vmType + " PATCH":        {"UpdateVM", perMinute(12, 4), perMinute(1500, 500)},
	vmType + " POST":         {"UpdateVM", perMinute(12, 4), perMinute(1500, 500)},
	vmType + " DELETE":       {"DeleteVM", perMinute(12, 4), perMinute(1500, 500)},
	vmType + " GET":          {"LowCostGet", perMinute(36, 12), perMinute(24000, 8000)},
	vmType + " list":         {"HighCostGet", Bucket{}, perMinute(900, 300)},
	vmType + " poll":         {"GetOperation", perMinute(45, 15), perMinute(15000, 5000)},
	scaleSetType + " PUT":    {"CreateVMScaleSet", perMinute(12, 4), perMinute(375, 125)},
	scaleSetType + " PATCH":  {"UpdateVMScaleSet", perMinute(12, 4), perMinute(1500, 500)},
	scaleSetType + " POST":   {"UpdateVMScaleSet", perMinute(12, 4), perMinute(1500, 500)},
	scaleSetType + " DELETE": {"DeleteVMScaleSet", perMinute(12, 4), perMinute(525, 175)},
}

const networkWindow = 5 * time.Minute

// limiter is the state of a bucket or of a sliding window.
type limiter struct {
	spent   float64 // tokens, as of last
	last    time.Time
	recent  []time.Time
	refuses time.Time // ARM does not process a request before the Retry-After that it gave
}

func (s *Server) limiterOf(key string) *limiter {
	if s.limiter[key] == nil {
		s.limiter[key] = &limiter{last: s.now}
	}
	return s.limiter[key]
}

// refuse returns a Retry-After in seconds: the one in force, or else a new one for the given wait.
func (l *limiter) refuse(now time.Time, wait time.Duration) int {
	if !now.Before(l.refuses) {
		l.refuses = now.Add(time.Duration(math.Ceil(wait.Seconds())) * time.Second)
	}
	return max(1, int(math.Ceil(l.refuses.Sub(now).Seconds())))
}

// spend takes a token, and returns those that are left or a Retry-After.
func (l *limiter) spend(now time.Time, b Bucket) (left, retryAfter int) {
	const slack = 1e-6 // for rounding in the refill
	l.spent, l.last = max(0, l.spent-now.Sub(l.last).Seconds()*b.PerSecond), now
	if short := l.spent + 1 - float64(b.Size); short > slack || now.Before(l.refuses) {
		return 0, l.refuse(now, time.Duration(short/b.PerSecond*float64(time.Second)))
	}
	l.spent++
	return int(float64(b.Size) - l.spent + slack), 0
}

// admit counts a request in the window, or returns a Retry-After.
func (l *limiter) admit(now time.Time, limit int, window time.Duration) (retryAfter int) {
	for len(l.recent) > 0 && now.Sub(l.recent[0]) >= window {
		l.recent = l.recent[1:]
	}
	if now.Before(l.refuses) {
		return l.refuse(now, 0)
	}
	if len(l.recent) >= max(limit, 1) {
		return l.refuse(now, l.recent[0].Add(window).Sub(now))
	}
	l.recent = append(l.recent, now)
	return 0
}

// throttle charges a request to ARM's bucket and then to its provider's limits.
func (s *Server) throttle(c *call) *armError {
	limits := s.opts.Limits
	if limits == nil {
		return nil
	}
	kind, bucket := "writes", limits.Writes
	switch {
	case c.Method == http.MethodGet, c.Method == http.MethodHead, c.target.key == graphPath:
		kind, bucket = "reads", limits.Reads
	case c.Method == http.MethodDelete:
		kind, bucket = "deletes", limits.Deletes
	}
	subscription, level := strings.ToLower(c.target.subscription), "subscription-"
	if subscription == "" {
		level = "tenant-"
	}
	left, wait := s.limiterOf(subscription+" "+kind).spend(s.now, bucket)
	c.quota.Set("x-ms-ratelimit-remaining-"+level+kind, strconv.Itoa(left))
	if subscription != "" { // the bucket of all principals is 15 times as large
		c.quota.Set("x-ms-ratelimit-remaining-subscription-global-"+kind, strconv.Itoa(14*bucket.Size+left))
	}
	var err *armError
	switch {
	case wait > 0:
		err = failure(http.StatusTooManyRequests, "SubscriptionRequestsThrottled",
			"Number of '%s' requests for subscription '%s' actor '%s' exceeded. Please try again after '%d' seconds after additional tokens are available.",
			strings.TrimSuffix(kind, "s"), c.target.subscription, principal, wait)
	case c.target.is(network):
		limit, verb := limits.NetworkWrites, "write"
		if kind == "reads" {
			limit, verb = limits.NetworkReads, "read"
		}
		if wait = s.limiterOf(subscription+" network "+verb).admit(s.now, limit, networkWindow); wait == 0 {
			return nil
		}
		err = failure(http.StatusTooManyRequests, "ResourceRequestsThrottled",
			"Number of requests for action '%s/%s' exceeded the limit of '%d' for time interval '00:05:00'. Please try again after '%d' seconds.",
			c.target.typeName, verb, limit, wait)
	case c.target.is("microsoft.storage/"):
		return s.throttleStorage(c, subscription)
	default:
		return s.throttleCompute(c, subscription)
	}
	err.retryAfter = wait
	return err
}

// window is a limit on the requests in any span of time.
type window struct {
	name  string
	limit int
	span  time.Duration
}

// Storage's limits. Azure counts them for each region, and the fake for the whole subscription.
// The code and the wording of the 429 are inferred.
var (
	storageLists  = []window{{"List_ObservationWindow_00:05:00", 100, 5 * time.Minute}}
	storageReads  = []window{{"Read_ObservationWindow_00:05:00", 800, 5 * time.Minute}}
	storageWrites = []window{{"Write_ObservationWindow_00:00:01", 10, time.Second}, {"Write_ObservationWindow_01:00:00", 1200, time.Hour}}
)

func (s *Server) throttleStorage(c *call, subscription string) *armError {
	windows := storageWrites
	switch {
	case c.Read && c.target.collection:
		windows = storageLists
	case c.Read:
		windows = storageReads
	}
	for _, w := range windows {
		if wait := s.limiterOf(subscription+" storage "+w.name).admit(s.now, w.limit, w.span); wait > 0 {
			err := failure(http.StatusTooManyRequests, "TooManyRequests",
				"The request is being throttled as the limit has been reached for operation type - %s.", w.name)
			err.retryAfter = wait
			return err
		}
	}
	return nil
}

func (s *Server) throttleCompute(c *call, subscription string) *armError {
	p, kind := c.target, c.Method
	switch {
	case c.Poll:
		kind = "poll"
	case p.collection && p.depth == 1:
		kind = "list"
	case p.collection: // an action, or a list of children
		p, _ = parsePath(p.parent)
	}
	policy, ok := computePolicies[p.typ+" "+kind]
	if !ok {
		return nil
	}
	for _, limit := range []struct {
		key, suffix string
		bucket      Bucket
	}{{p.key, "Resource", policy.each}, {subscription, "SubscriptionMaximum", policy.all}} {
		if limit.bucket.Size == 0 {
			continue
		}
		name := policy.name + limit.suffix
		left, wait := s.limiterOf(limit.key+" "+name).spend(s.now, limit.bucket)
		const header = "x-ms-ratelimit-remaining-resource"
		c.quota.Set(header, strings.TrimSuffix(fmt.Sprintf("Microsoft.Compute/%s;%d,%s", name, left, c.quota.Get(header)), ","))
		if wait > 0 {
			err := failure(http.StatusTooManyRequests, "OperationNotAllowed",
				"The server rejected the request because too many requests have been received for this subscription.")
			err.retryAfter = wait
			return err.because("TooManyRequests", `{"operationGroup":%q,"allowedRequestCount":%d}`, name, limit.bucket.Size)
		}
	}
	return nil
}
