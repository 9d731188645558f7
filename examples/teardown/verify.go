package main

import (
	"context"
	"errors"
	"fmt"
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

// verifyKeptIDs stops the run unless each id to keep can be read. An id of a saved plan may have
// gone since the plan was made, but one of the command line must exist.
func (j *job) verifyKeptIDs(ctx context.Context) error {
	typed := ids.SetOf(j.opts.keep.IDs...)
	return errors.Join(inParallel(j.request.KeepRules.IDs, func(id string) error {
		switch found, err := j.conn.lookUp(ctx, id); {
		case errclass.Is(err, errclass.Invalid):
			return misuse.Errorf("--keep %s: ARM does not accept this id, so check its spelling: %s", id, render.Brief(err))
		case err != nil:
			return fmt.Errorf("--keep %s cannot be confirmed: %s", id, render.Brief(err))
		case !found.exists && typed.Has(id):
			return misuse.Errorf("--keep %s: there is no such resource", id)
		}
		return nil
	})...)
}

// verifySpelling refuses an id that does not exist as it is spelled, where another reading does.
func (j *job) verifySpelling(ctx context.Context, in *source) error {
	errs := inParallel(ids.SetOf().AddNew(in.Named()...), func(id string) error {
		readings := input.OtherReadings(id, in.FromJSON || in.IDs == nil)
		if readings == nil {
			return nil
		}
		if found, _ := j.conn.lookUp(ctx, id); found.exists { // Discover reports a failure to read it
			return nil
		}
		for _, other := range readings {
			switch found, err := j.conn.lookUp(ctx, other.ID); {
			case found.exists:
				return misuse.Errorf("%q was not found, but %q exists; %s", id, other.ID, other.Cure)
			case err != nil && !errclass.Is(err, errclass.Invalid):
				return fmt.Errorf("%q was not found, and may mean %q, which cannot be read: %s", id, other.ID, render.Brief(err))
			}
		}
		return nil
	})
	errs = slices.DeleteFunc(errs, func(err error) bool { return err == nil })
	return errors.Join(errs[:min(len(errs), input.MaxErrors)]...)
}

// tagList matches what looks like several tags or values: "a,b", "env=dev,test" or "a=1 b=2".
var tagList = regexp.MustCompile(`[,;]|=.*\s.*=`)

// verifyExpiryTag looks whether any group has the tag. A wrong name lets the age decide for a group
// whose life was extended.
func (j *job) verifyExpiryTag(name string) error {
	for _, c := range j.view.Choices {
		for have := range c.Tags {
			if sameText(have, name) {
				return nil
			}
		}
	}
	switch {
	case strings.ContainsAny(name, ",;="):
		return misuse.Errorf("--expiry-tag %s is the name of one tag, and no group has it; give one name, with no value", name)
	case name != "":
		j.view.Warn("--expiry-tag %s is on no group.", name)
	}
	return nil
}

// verifyUnmatchedRules looks at the tags and types that named nothing in the plan.
func (j *job) verifyUnmatchedRules(ctx context.Context) error {
	for _, tag := range j.keep.Tags {
		switch {
		case j.keep.matchedTags[tag] != nil:
			j.warnIfOnlyElsewhere("--keep-tag "+tag, j.keep.matchedTags[tag])
		case tagList.MatchString(tag):
			return misuse.Errorf("--keep-tag %s is one tag, and nothing has it; for several, repeat --keep-tag", tag)
		default:
			j.view.Warn("--keep-tag %s matches nothing.", tag)
		}
	}
	return j.verifyUnmatchedTypes(ctx, ids.Subscription(j.request.IDs[0]))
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

// verifyUnmatchedTypes asks ARM whether it knows each type to keep that has matched nothing.
func (j *job) verifyUnmatchedTypes(ctx context.Context, subscription string) error {
	for _, typ := range j.keep.Types {
		// A type that has matched needs no lookup, and providers leave some real child types out.
		if groups := j.keep.matchedTypes[typ]; groups != nil {
			j.warnIfOnlyElsewhere("--keep-type "+typ, groups)
			continue
		}
		switch known, err := j.conn.knowsType(ctx, subscription, typ); {
		case err != nil:
			return fmt.Errorf("--keep-type %s cannot be confirmed: %s", typ, render.Brief(err))
		case !known:
			return misuse.Errorf(`--keep-type %s: ARM knows no such type; "az resource list --query [].type" shows those in use`, typ)
		}
		j.view.Warn("--keep-type %s matches nothing.", typ)
	}
	return nil
}
