package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/deleter/sweep"
	"github.com/disarm/disarm/deleter/tfstate"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
	"github.com/disarm/disarm/examples/teardown/internal/render"
)

// The methods of this file fill a job's graph, one for each kind of input.

func (j *job) fillGraph(ctx context.Context, in *source) error {
	switch {
	case in.Saved != nil:
		return nil // the plan has the graph
	case in.sweep != nil:
		return j.addSweep(ctx, *in.sweep)
	case in.State != nil:
		return j.addState(ctx, in.State)
	}
	return j.addIDs(ctx, in.IDs)
}

// addIDs adds resources, and groups with their contents.
func (j *job) addIDs(ctx context.Context, given []string) error {
	var toRead []string
	for _, id := range given {
		if pattern := j.keep.protecting(id); pattern != "" {
			// It goes into the graph unread, so that the report shows it as kept.
			j.view.Warn("%s stays: --protect %s covers it.", render.Name(id), pattern)
			if err := j.add(id); err != nil {
				return err
			}
		} else {
			toRead = append(toRead, id)
		}
	}
	return j.discover(ctx, toRead)
}

// addSweep adds the groups that a rule chooses.
func (j *job) addSweep(ctx context.Context, rule sweep.Rule) error {
	j.view.Swept = ids.Distinct(rule.Subscriptions)
	for _, subscription := range j.view.Swept {
		rule.Subscriptions = []string{subscription}
		choices, err := sweep.Groups(ctx, j.client, rule)
		if err != nil {
			j.noteUnread("/subscriptions/"+subscription, err)
		}
		j.view.Choices = append(j.view.Choices, choices...)
	}

	var chosen []string
	swept := make(map[string]map[string]string)
	for i, c := range j.view.Choices {
		kept := j.keep.keeps(deleter.Resource{ID: c.ID, Tags: c.Tags})
		_, similar := findTag(c.Tags, rule.ExpiryTag)
		if kept || similar != "" {
			j.view.Choices[i].Due = time.Time{}
		}
		switch {
		case c.Err != nil:
			j.noteUnread(c.ID, c.Err)
		case c.Chosen && kept:
			j.view.Choices[i].Chosen, j.view.Choices[i].Why = false, "a keep rule names it"
		case c.Chosen && similar != "": // its age has chosen it, although someone may have tried to extend its life
			j.view.Choices[i].Chosen, j.view.Choices[i].Why = false, fmt.Sprintf("its tag %s may be meant as %s", similar, rule.ExpiryTag)
		case c.Chosen:
			chosen, swept[deleter.Key(c.ID)] = append(chosen, c.ID), c.Tags
		}
	}
	if err := errors.Join(j.unreadError(), j.verifyExpiryTag(rule.ExpiryTag)); err != nil {
		return err
	}
	j.request.SweptTags, j.keep.SweptTags = swept, swept
	return j.discover(ctx, chosen)
}

// addState adds what a Terraform state manages. A group is added without its contents, so that
// whatever else is in the group blocks it. So does a child that the state lacks, if Azure refuses its
// parent's delete for it.
func (j *job) addState(ctx context.Context, state *tfstate.State) error {
	j.view.Skipped, j.request.FromState = state.Skipped, true
	var resources []string
	for _, r := range state.Resources {
		if !ids.IsGroup(r.ID) {
			resources = append(resources, r.ID)
		} else if err := j.add(r.ID); err != nil {
			return err
		}
	}
	if err := j.discover(ctx, resources); err != nil {
		return err
	}
	added := ids.SetOf(j.request.IDs...)
	var unmanaged []string
	for r := range j.graph.Resources() {
		if !added.Has(r.ID) && added.Encloses(r.ID) {
			unmanaged = append(unmanaged, r.ID)
		}
	}
	j.graph.Remove(unmanaged...)
	j.leaveDataSources(ids.SetOf(state.DataSources...), added)
	// Adding them again merges in the state's dependencies and api-versions.
	return j.graph.Add(slices.DeleteFunc(slices.Clone(state.Resources), func(r deleter.Resource) bool { return !added.Has(r.ID) })...)
}

// leaveDataSources takes out what --with-attached has added although the state only reads it, and so does not own it.
// What is attached to such a resource in turn stays too, as a NIC's address does.
func (j *job) leaveDataSources(onlyRead, managed ids.Set) {
	uses := make(map[string][]string) // of all that --with-attached has added, by key
	var staying []string
	for r := range j.graph.Resources() {
		if managed.Has(r.ID) {
			continue
		}
		if uses[deleter.Key(r.ID)] = r.Uses; onlyRead.Has(r.ID) {
			staying = append(staying, r.ID)
		}
	}
	j.dataSources = slices.Clone(staying)
	seen := ids.SetOf(staying...)
	for i := 0; i < len(staying); i++ { // the list grows
		staying = append(staying, slices.DeleteFunc(seen.AddNew(uses[deleter.Key(staying[i])]...), managed.Has)...)
	}
	j.graph.Remove(staying...)
}

// leaveGroups takes the groups themselves out of the graph, for --empty.
func (j *job) leaveGroups() {
	occupied := ids.Set{}
	for r := range j.graph.Resources() {
		if !ids.IsGroup(r.ID) {
			occupied.Add(ids.Group(r.ID))
		}
	}
	for _, id := range j.request.IDs {
		if !ids.IsGroup(id) || j.keep.protecting(id) != "" {
			continue
		}
		if j.graph.Remove(id); !occupied.Has(id) {
			j.view.Warn("There is nothing to delete in %s, or it does not exist.", render.Name(id))
		}
	}
}

// add adds one id of the input without reading it.
func (j *job) add(id string) error {
	j.request.IDs = append(j.request.IDs, id)
	return addAll(j.graph, []string{id})
}

// discover reads ids of the input into the graph. With --keep-going, it notes those that fail.
func (j *job) discover(ctx context.Context, given []string) error {
	discover := j.graph.Discover
	if j.opts.withAttached {
		discover = j.graph.DiscoverAttached
	}
	err := discover(ctx, given...)
	if err == nil || !j.opts.keepGoing {
		j.request.IDs = append(j.request.IDs, given...)
		return err
	}

	// The joined error does not say which id each cause belongs to, so those that failed are tried alone.
	added := ids.Set{}
	for r := range j.graph.Resources() {
		added.Add(r.ID)
	}
	errs := inParallel(given, func(id string) error {
		if added.Has(id) {
			return nil
		}
		return discover(ctx, id)
	})
	for i, id := range given {
		if errs[i] != nil {
			j.noteUnread(id, errs[i])
		} else {
			j.request.IDs = append(j.request.IDs, id)
		}
	}
	return nil
}

func (j *job) noteUnread(id string, err error) {
	j.view.Unread = append(j.view.Unread, deleter.Result{ID: id, Outcome: deleter.Failed, Err: render.Brief(err)})
}

// unreadError returns why the run must stop over what it could not read, or nil.
func (j *job) unreadError() error {
	if j.opts.keepGoing || j.view.Unread == nil {
		return nil
	}
	var errs []error
	for _, r := range j.view.Unread {
		errs = append(errs, r.Err)
	}
	return errors.Join(append(errs, errors.New("--keep-going would go on with the rest"))...)
}

func addAll(graph *deleter.Graph, given []string) error {
	resources := make([]deleter.Resource, len(given))
	for i, id := range given {
		resources[i].ID = id
	}
	return graph.Add(resources...)
}
