package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
	"github.com/disarm/disarm/examples/teardown/internal/input"
	"github.com/disarm/disarm/examples/teardown/internal/list"
	"github.com/disarm/disarm/examples/teardown/internal/misuse"
	"github.com/disarm/disarm/examples/teardown/internal/render"
)

// The checks of this file find the mistakes in a command that only ARM can reveal. Each of them
// would otherwise delete what was meant to stay, or report as absent what is still there.

// verifyKeptIDs stops the run unless each id to keep can be read. An id of a saved plan may have gone since the plan
// was made. One of the command line must exist, except in a sweep with --keep-going, which outlives what it keeps.
func (j *job) verifyKeptIDs(ctx context.Context, in *source) error {
	errs := inParallel(j.keep.IDs, func(id string) error {
		_, err := j.client.Get(ctx, id)
		return err
	})
	typed := ids.SetOf(j.opts.keep.IDs...)
	for i, id := range j.keep.IDs {
		switch err := errs[i]; {
		case err == nil:
		case errclass.Is(err, errclass.Invalid):
			errs[i] = misuse.Errorf("--keep %s: ARM does not accept this id, so check its spelling: %w", id, err)
		case !errclass.Is(err, errclass.NotFound):
			errs[i] = fmt.Errorf("--keep %s cannot be confirmed: %w", id, err)
		case !typed.Has(id):
			errs[i] = nil
		case in.sweep != nil && j.opts.keepGoing:
			errs[i], j.keep.gone = nil, append(j.keep.gone, id)
		default:
			errs[i] = misuse.Errorf("--keep %s: there is no such resource", id)
		}
	}
	return errors.Join(errs...)
}

// verifyGoneIDs looks whether an id to keep that does not exist is a slip for one that the sweep has seen.
func (j *job) verifyGoneIDs() error {
	for _, step := range j.plan.Steps {
		for _, id := range step.With {
			j.keep.noteNearID(id)
		}
	}
	for _, id := range j.keep.gone {
		if near := j.keep.nearIDs[id]; near != "" {
			return misuse.Errorf("--keep %s: there is no such resource, but there is %s", id, near)
		}
		j.view.Warn("--keep %s is gone, and keeps nothing.", id)
	}
	return nil
}

// verifyKeptTypes refuses a type to keep unless a run is sure to see the resources of that type.
func (j *job) verifyKeptTypes(ctx context.Context, in *source) error {
	subscription := cmp.Or(list.Map(j.request.IDs, ids.Subscription)...)
	if subscription == "" && in.sweep != nil && j.view.Unread == nil {
		// A typo should show on the first night, not on the first night that has something to delete.
		subscription = in.sweep.Subscriptions[0]
	}
	if subscription == "" {
		return nil
	}
	for _, typ := range j.keep.Types {
		if err := j.verifyKeptType(ctx, subscription, typ); err != nil {
			if !slices.Contains(j.opts.keep.Types, typ) {
				err = fmt.Errorf("%w\nthe rule is in the saved plan, so save a new one", err)
			}
			return err
		}
	}
	return nil
}

func (j *job) verifyKeptType(ctx context.Context, subscription, typ string) error {
	info, err := j.client.Type(ctx, subscription, typ)
	if err == nil && info.Listed {
		return nil
	}
	// Providers leave out many real child types, so only the top-level type can be known to be wrong.
	if topLevel := strings.Join(strings.SplitN(typ, "/", 3)[:2], "/"); err == nil && topLevel != typ {
		info, err = j.client.Type(ctx, subscription, topLevel)
	}
	switch {
	case err != nil:
		return fmt.Errorf("--keep-type %s cannot be confirmed: %w", typ, err)
	case info.Declared:
		return misuse.Errorf("--keep-type %s: a run does not list this type, so such a resource would go with what it is in; "+
			"check the spelling, keep what it is in, or name each one with --keep", typ)
	}
	return misuse.Errorf(`--keep-type %s: ARM knows no such type; "az resource list --query [].type" shows those in use`, typ)
}

// tagList matches what looks like several tags or values: "a,b", "env=dev,test" or "a=1 b=2".
var tagList = regexp.MustCompile(`[,;]|=.*\s.*=`)

// verifyExpiryTag looks whether any group has the tag. A wrong name lets the age decide for a group
// whose life was extended.
func (j *job) verifyExpiryTag(name string) error {
	if name == "" {
		return nil
	}
	var near string
	for _, c := range j.view.Choices {
		has, similar := findTag(c.Tags, name)
		if has {
			return nil
		}
		if similar != "" {
			near = fmt.Sprintf("%s has %s", render.Name(c.ID), similar)
		}
	}
	if strings.ContainsAny(name, ",;=") {
		return misuse.Errorf("--expiry-tag %s is the name of one tag, and no group has it; give one name, with no value", name)
	}
	return j.judgeUnmatched("--expiry-tag "+name+" is on no group", near)
}

// findTag reports whether the tags have a name. If they do not, it returns a nearly equal name that they have, or "".
func findTag(tags map[string]string, name string) (has bool, similar string) {
	for _, have := range slices.Sorted(maps.Keys(tags)) {
		if sameText(have, name) {
			return true, ""
		}
		if name != "" && nearlyEqual(have, name) {
			similar = have
		}
	}
	return false, similar
}

// verifyUnmatchedRules looks at the tags and types that named nothing in the plan.
func (j *job) verifyUnmatchedRules() error {
	for _, tag := range j.keep.Tags {
		switch flag := "--keep-tag " + render.RedactText(tag); {
		case j.keep.matchedTags[tag] != nil:
			j.warnIfOnlyElsewhere(flag, j.keep.matchedTags[tag])
		case tagList.MatchString(tag):
			return misuse.Errorf("%s is one tag, and nothing has it; for several, repeat --keep-tag", flag)
		default:
			if err := j.judgeUnmatched(flag+" matches nothing", j.keep.nearTags[tag]); err != nil {
				return err
			}
		}
	}
	for _, typ := range j.keep.Types {
		if groups := j.keep.matchedTypes[typ]; groups != nil {
			j.warnIfOnlyElsewhere("--keep-type "+typ, groups)
		} else {
			j.view.Warn("--keep-type %s matches nothing.", typ)
		}
	}
	return nil
}

// judgeUnmatched warns of a tag that nothing has. If near says what has a nearly equal one, and nobody will read
// the warning before the run, that is a misuse.
func (j *job) judgeUnmatched(finding, near string) error {
	switch {
	case near == "":
		j.view.Warn("%s.", finding)
	case j.opts.yes:
		return misuse.Errorf("%s, but %s; correct the flag or the tag", finding, near)
	default:
		j.view.Warn("%s, but %s.", finding, near)
	}
	return nil
}

// warnIfOnlyElsewhere warns of a rule that has matched in none of the groups that the plan concerns. The rules see
// the whole subscription, where a stranger's tag could hide that the input has another. For a sweep that is usual.
func (j *job) warnIfOnlyElsewhere(rule string, groups ids.Set) {
	if len(j.request.SweptTags) > 0 || len(j.plan.Steps) == 0 {
		return
	}
	for _, step := range j.plan.Steps {
		blockers := list.Map(step.Blockers, func(b deleter.Blocker) string { return b.ID })
		if slices.ContainsFunc(slices.Concat([]string{step.ID}, step.With, blockers), func(id string) bool { return groups.Has(ids.Group(id)) }) {
			return
		}
	}
	j.view.Warn("%s matches only in other groups.", rule)
}

// verifyDataSources makes sure that what --with-attached has left out does not go in another way, such as by a deleteOption.
func (j *job) verifyDataSources() error {
	atRisk := ids.SetOf(slices.Concat(j.view.Forecast.Deleted, j.view.Forecast.Held)...)
	for _, id := range j.dataSources {
		isItsApproval := func(a input.Approval) bool { return a.Kind == deleter.ActionDelete && ids.Equal(a.ID, id) }
		switch {
		case !atRisk.Has(id):
			j.view.Warn("--with-attached leaves out %s, which is a data source in the state.", render.Name(id))
		case !j.keep.ids.Has(id) && !slices.ContainsFunc(j.opts.allow, isItsApproval):
			return misuse.Errorf("%s is only a data source in the state, but this run would delete it; "+
				"to leave it, add --keep with its id and --allow detach, and to lose it, add --allow delete= with its id", id)
		}
	}
	return nil
}
