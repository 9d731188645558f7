package sweep

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/disarm/disarm/internal/armid"
)

// Rule says which groups to choose. A condition that is not set passes every group, but at least
// one of Names, Tags, ExpiryTag and OlderThan must be set.
//
// Tag names ignore case, and spaces around them. A group can have several tags whose names differ
// only in case or spaces, such as "env" and "env ". Each of them must then pass.
type Rule struct {
	// Subscriptions are GUIDs. At least one is needed.
	Subscriptions []string

	// Names are [path.Match] patterns, such as "ci-*". They ignore case. One of them must match.
	Names []string

	// Tags must all be on the group. A value must match exactly, but "" matches any value.
	Tags map[string]string

	// ExpiryTag names a tag that holds a date. Where a group has this tag, its date decides, and an
	// unreadable date spares the group. A tag with a merely similar name, such as "Delete-After" for
	// "DeleteAfter", is ignored. A date has one of these forms:
	//
	//	2027-04-03T18:00:00Z   RFC 3339, with a time zone
	//	2027-04-03             expires at the end of that day in UTC
	//	1806775200             Unix seconds, of ten digits
	//
	// Ten digits are unreadable if they give a time before 2014, when ARM began, or if they can also
	// be a date and an hour, as 2027040318 can. Any other ten digits count as Unix seconds, even a
	// ticket number. A date before 2000 is unreadable, since programs write such dates for "not set".
	ExpiryTag string

	// OlderThan decides for the groups without ExpiryTag. If only ExpiryTag is set, they are spared.
	//
	// Where ARM does not say when a group was created, the group is as old as its newest resource.
	// An unknown age spares the group, so an empty group may never be chosen by age.
	OlderThan time.Duration

	// Protect holds patterns of names that are never chosen. Each must pass [CheckProtect].
	Protect []string
}

var guid = regexp.MustCompile(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)

// check returns the rule's subscriptions, each once, or what is wrong with the rule.
func (r Rule) check() ([]armid.ID, error) {
	for _, pattern := range r.Names {
		if err := checkPattern(pattern); err != nil {
			return nil, err
		}
	}
	for _, pattern := range r.Protect {
		if err := CheckProtect(pattern); err != nil {
			return nil, err
		}
	}
	blank := func(name string) bool { return strings.TrimSpace(name) == "" }
	timed := r.ExpiryTag != "" || r.OlderThan > 0
	switch {
	case r.OlderThan < 0:
		return nil, errors.New("OlderThan is negative")
	case slices.ContainsFunc(slices.Collect(maps.Keys(r.Tags)), blank), r.ExpiryTag != "" && blank(r.ExpiryTag):
		return nil, errors.New("a tag has no name")
	case len(r.Names)+len(r.Tags) == 0 && !timed:
		return nil, errors.New("the rule has no condition, so it would choose every group")
	case len(r.Subscriptions) == 0:
		return nil, errors.New("the rule has no subscription")
	}

	var subscriptions []armid.ID
	for _, text := range r.Subscriptions {
		id, err := armid.Parse("/subscriptions/" + text)
		if err != nil || !guid.MatchString(text) {
			return nil, fmt.Errorf("the subscription %q is not a GUID", text)
		}
		if !slices.ContainsFunc(subscriptions, id.Contains) {
			subscriptions = append(subscriptions, id)
		}
	}
	return subscriptions, nil
}
