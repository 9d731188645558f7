package ratelimit

import (
	"cmp"
	"net/http"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/wait"
)

// SearchQuota is the name under which a wait for Resource Graph is reported.
const SearchQuota = "Resource Graph's quota"

const (
	// noticeable is the shortest wait that is reported.
	noticeable = 5 * time.Second
	// calm is how long a limit must hold nothing back before its short waits are counted from zero again. It is
	// longer than the pause between two retries.
	calm = time.Minute
)

// Reporter tells of the waits that a person would notice. It is safe for concurrent use, and a nil Reporter does nothing.
type Reporter struct {
	tell func(limit string, wait time.Duration)

	mu      sync.Mutex
	byLimit map[string]streak
}

// streak is a series of waits for one limit, with no calm between them.
type streak struct {
	total       time.Duration // for which any request has waited, or is about to
	end         time.Time     // of the last wait
	reportedEnd time.Time     // of the last wait that was reported
}

// NewReporter returns a Reporter that calls tell, perhaps concurrently.
func NewReporter(tell func(limit string, wait time.Duration)) *Reporter {
	return &Reporter{tell: tell, byLimit: make(map[string]streak)}
}

// Waiting notes that requests now wait for a limit, for about d. The caller must hold no mutex.
func (r *Reporter) Waiting(limit string, d time.Duration) {
	if r != nil && d > 0 && r.isNews(armid.Key(limit), d) {
		r.tell(limit, d)
	}
}

// isNews accepts a noticeable wait, unless an earlier report has announced about half of it or more. It also accepts,
// once, the short wait with which a streak becomes noticeable.
func (r *Reporter) isNews(key string, d time.Duration) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	now, s := time.Now(), r.byLimit[key]
	if now.Sub(s.end) > calm {
		s = streak{end: now}
	}
	end := now.Add(d)
	if end.After(s.end) {
		s.total, s.end = s.total+min(d, end.Sub(s.end)), end
	}
	announced := max(0, s.reportedEnd.Sub(now))
	news := d >= 2*announced+noticeable || s.reportedEnd.IsZero() && s.total >= noticeable
	if news {
		s.reportedEnd = end
	}
	r.byLimit[key] = s
	return news
}

// answered notes the wait that an answer asks for. That covers every layer that obeys it: the limiter, a read's retries
// and a pager.
func (r *Reporter) answered(resp *http.Response, id armid.ID, v catalog.Verb) {
	if r == nil {
		return
	}
	quotaLeft := resp.Header.Get("x-ms-user-quota-remaining")
	if resp.StatusCode < http.StatusBadRequest {
		if quotaLeft == "0" {
			reset, err := time.Parse(time.TimeOnly, resp.Header.Get("x-ms-user-quota-resets-after"))
			if err == nil {
				r.Waiting(SearchQuota, reset.Sub(reset.Truncate(24*time.Hour)))
			}
		}
		return
	}
	refusal := runtime.NewResponseError(resp)
	info, provider := errclass.Classify(refusal), cmp.Or(id.Namespace(), "ARM")
	if info.Class != errclass.Throttled {
		// A write that meets a busy resource waits for that resource, and the run's events say so.
		if info.Class == errclass.Transient || info.Class.Retryable() && v == catalog.Reads {
			r.Waiting("the end of a pause that "+provider+" asked for", info.RetryAfter)
		}
		return
	}
	limit := limitName(provider, v)
	if errtext.SubscriptionThrottle(refusal) {
		limit = limitName("ARM", v)
	} else if quotaLeft != "" {
		limit = SearchQuota
	}
	r.Waiting(limit, wait.Or(info.RetryAfter, defaultPause))
}

func limitName(owner string, verbs catalog.Verb) string {
	what := "writes"
	switch verbs {
	case catalog.Reads:
		what = "reads"
	case catalog.Deletes:
		what = "deletes"
	}
	return owner + "'s limit on " + what
}

func (b *bucket) name() string { return limitName("ARM", b.verb) }

func (w *window) name() string {
	switch {
	case w.limit.ListsOnly:
		return w.limit.Provider() + "'s limit on listings"
	case w.limit.PerResource:
		return limitName(w.limit.Provider(), w.limit.Verbs) + " of one resource"
	}
	return limitName(w.limit.Provider(), w.limit.Verbs)
}
