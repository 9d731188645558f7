package catalog

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/errcode"
	"github.com/disarm/disarm/internal/jsonpath"
)

// Request is a call to ARM, as a template.
//
// Path may have a query. Path and Body may hold these placeholders, for the resource concerned:
//
//	{id} {parent} {group} {subscription}   whole ids
//	{name} {groupName} {location}          single segments
//	{properties.some.member}               a value in its body; a Path is used once for each value
type Request struct {
	Method     string // default: GET
	Path       string
	Body       string // JSON
	APIVersion string // default: the newest stable one of the type that Path addresses
}

// Placeholder matches a placeholder in a [Request].
var Placeholder = regexp.MustCompile(`\{[\w.*]+\}`)

// Condition is a test of a body. The zero Condition always holds.
type Condition struct {
	// At is a member as the JSON spells it, such as "properties.sku.name". A list on the way stands for
	// all its items, and "*" for all members.
	At string
	// Is holds the values of which the member must have one, in any case. Default: any but "".
	Is []string
	// Not turns the result around.
	Not bool
}

// Is returns the condition that the member at a path has one of the values or, with none, is set.
func Is(at string, values ...string) Condition { return Condition{At: at, Is: values} }

// IsNot returns the opposite of [Is].
func IsNot(at string, values ...string) Condition { return Condition{At: at, Is: values, Not: true} }

// Holds reports whether a body meets the condition.
func (c Condition) Holds(body map[string]any) bool {
	if c.At == "" {
		return true
	}
	found := slices.ContainsFunc(jsonpath.Texts(body, c.At), func(value string) bool {
		return len(c.Is) == 0 || containsFold(c.Is, value)
	})
	return found != c.Not
}

func containsFold(all []string, s string) bool {
	return slices.ContainsFunc(all, func(item string) bool { return strings.EqualFold(item, s) })
}

// Listing is a collection to read.
type Listing struct {
	Path       string    // as in [Request]
	APIVersion string    // as in [Request]
	Where      Condition // which items count

	// For is another collection, as a path. If it is set, Path is read once for each of its items.
	For string

	// Blocks is for [Type.Users] whose bodies do not hold the resource's id. It reports whether ARM refuses the
	// resource's delete for an item with this body.
	Blocks func(resource, item armid.ID, body map[string]any) bool
}

// Codes is a set of error codes. Each set that an entry uses is declared in package errcode.
type Codes = errcode.Set

// IsLastingRefusal reports whether waiting cannot end a refusal of id's delete that has this code.
func IsLastingRefusal(id armid.ID, code string) bool {
	return errcode.HasEffect(id.TypeKey(), code, errcode.Lasting)
}

// MeansNoCollection reports whether the code of a failed listing says that there is nothing to list.
// member is any id in the collection.
func MeansNoCollection(member armid.ID, code string) bool {
	return errcode.HasEffect(member.TypeKey(), code, errcode.NoCollection)
}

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

// Provider returns the namespace of the provider that sets the limit, such as "Microsoft.Storage".
func (l RateLimit) Provider() string {
	namespace, _, _ := strings.Cut(lookup(l.owner).Name, "/")
	return namespace
}

// RateLimits returns the limits that apply to a request for id.
func RateLimits(id armid.ID, verb Verb) []RateLimit {
	limits := slices.Concat(Of(id).RateLimits, providerOf(id).RateLimits)
	return slices.DeleteFunc(limits, func(l RateLimit) bool { return l.Verbs&verb == 0 })
}
