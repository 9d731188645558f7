package catalog

import (
	"slices"
	"time"

	"github.com/disarm/disarm/internal/armid"
)

// Verb is a kind of request that ARM counts separately. Combine verbs with "|".
type Verb uint8

// The verbs.
const (
	Reads Verb = 1 << iota
	Writes
	Deletes
)

// RateLimit is a provider's own rate limit, which no response header reports in time. A bucket that the
// provider refills every minute is given as its size over the time that it takes to fill.
//
// Providers document limits for each region. The library does not always know the region, so all
// regions share one limit. Values are comparable, and those of different entries differ.
type RateLimit struct {
	Verbs       Verb
	PerResource bool // counted for each resource, not for the subscription
	ListsOnly   bool // only listings count
	Count       int
	Window      time.Duration

	owner string // the key of the entry
}

// RateLimits returns the limits that apply to a request for id.
func RateLimits(id armid.ID, verb Verb) []RateLimit {
	limits := slices.Concat(Of(id).RateLimits, providerOf(id).RateLimits)
	return slices.DeleteFunc(limits, func(l RateLimit) bool { return l.Verbs&verb == 0 })
}
