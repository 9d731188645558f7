package main

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/deleter/sweep"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
	"github.com/disarm/disarm/examples/teardown/internal/input"
	"github.com/disarm/disarm/examples/teardown/internal/list"
	"github.com/disarm/disarm/examples/teardown/internal/render"
)

// keeper applies the rules, and notes which of them have matched. It is not safe for concurrent use.
type keeper struct {
	input.KeepRules
	ids          ids.Set
	matchedTags  map[string]ids.Set // by rule: the groups in which it has matched
	matchedTypes map[string]ids.Set
	retagged     []string // groups that stay because of SweptTags

	// These show a slip in a rule that has matched nothing.
	gone     []string          // the ids to keep that do not exist
	nearIDs  map[string]string // by id of gone: a resource whose id is nearly equal
	nearTags map[string]string // by rule: a nearly equal tag, and what has it
}

func newKeeper(rules input.KeepRules) *keeper {
	return &keeper{
		KeepRules: rules, ids: ids.SetOf(rules.IDs...), matchedTags: map[string]ids.Set{}, matchedTypes: map[string]ids.Set{},
		nearIDs: map[string]string{}, nearTags: map[string]string{},
	}
}

// keepFunc returns a Deleter's Keep. It is nil without rules, which spares the run many reads.
func (k *keeper) keepFunc() func(deleter.Resource) bool {
	if !k.HasUserRules() && len(k.SweptTags) == 0 {
		return nil
	}
	return k.keeps
}

func (k *keeper) keeps(r deleter.Resource) bool {
	k.noteNearID(r.ID)
	// Every rule is asked, so that each notes its match.
	return slices.Contains([]bool{
		k.ids.Has(r.ID), k.keepsTag(r), k.keepsType(r.ID), k.protecting(r.ID) != "", k.keepsRetagged(r),
	}, true)
}

func (k *keeper) noteNearID(id string) {
	for _, gone := range k.gone {
		if k.nearIDs[gone] == "" && !k.ids.Has(id) && nearlyEqual(id, gone) {
			k.nearIDs[gone] = id
		}
	}
}

func noteMatch(matched map[string]ids.Set, rule, id string) {
	if matched[rule] == nil {
		matched[rule] = ids.Set{}
	}
	matched[rule].Add(ids.Group(id))
}

func (k *keeper) keepsTag(r deleter.Resource) (keep bool) {
	for _, rule := range k.Tags {
		for name, value := range r.Tags {
			if tagMatches(rule, name, value) {
				keep = true
				noteMatch(k.matchedTags, rule, r.ID)
			} else if k.matchedTags[rule] == nil && k.nearTags[rule] == "" {
				if tag, near := tagNearlyMatches(rule, name, value); near {
					k.nearTags[rule] = fmt.Sprintf("%s has %s", render.Name(r.ID), render.RedactText(tag))
				}
			}
		}
	}
	return keep
}

// tagMatches ignores case in the name, as Azure does. Ignoring it in the value too can only keep more.
func tagMatches(rule, name, value string) bool {
	if sameText(name, rule) || sameText(name+"="+value, rule) { // a name may itself hold "="
		return true
	}
	wantName, wantValue, _ := strings.Cut(rule, "=")
	return sameText(name, wantName) && sameText(value, wantValue)
}

// tagNearlyMatches reports whether a rule may be a slip for a tag, and returns the tag as a message may show it. A value
// can be a secret, so it is shown only if the user has typed nearly the same.
func tagNearlyMatches(rule, name, value string) (tag string, near bool) {
	wantName, wantValue, hasValue := strings.Cut(rule, "=")
	switch {
	case hasValue:
		return name + "=" + value, nearlyEqual(name, wantName) && nearlyEqual(value, wantValue)
	case nearlyEqual(name, rule):
		return name, true
	}
	return name + "=" + value, slices.Equal(lettersOf(name+value), lettersOf(rule)) // as with "env:prod"
}

func sameText(a, b string) bool {
	return deleter.Key(strings.TrimSpace(a)) == deleter.Key(strings.TrimSpace(b))
}

func (k *keeper) keepsType(id string) (keep bool) {
	for _, typ := range k.Types {
		if strings.EqualFold(typ, ids.Type(id)) {
			keep = true
			noteMatch(k.matchedTypes, typ, id)
		}
	}
	return keep
}

// protecting returns the pattern of --protect that covers the group of an id, or "". Unlike the
// other methods, it is safe for concurrent use.
func (k *keeper) protecting(id string) string {
	group := ids.Group(id)
	for _, pattern := range k.Protect {
		// The patterns were checked when they were read.
		if matched, _ := sweep.Match(pattern, path.Base(group)); matched && group != "" {
			return pattern
		}
	}
	return ""
}

func (k *keeper) keepsRetagged(r deleter.Resource) bool {
	if !k.WasRetagged(r.ID, r.Tags) {
		return false
	}
	if r.Location != "" || len(r.Tags) > 0 { // a group that is gone has neither, and needs no warning
		k.retagged = list.AppendNew(k.retagged, render.Name(r.ID))
	}
	return true
}
