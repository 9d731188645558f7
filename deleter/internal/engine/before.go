package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/inventory"
	"github.com/disarm/disarm/deleter/internal/leftover"
	"github.com/disarm/disarm/deleter/internal/report"
	"github.com/disarm/disarm/deleter/internal/retry"
	"github.com/disarm/disarm/internal/armclient"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/jsonpath"
)

// This file prepares a delete as the catalog says: its before-steps and its parameters.

// withProtectiveSteps holds a delete back until the steps that prevent damage have been tried.
func (w *worker) withProtectiveSteps(del attempt) attempt {
	return func(ctx context.Context) error {
		// A resource that only its body shows to be gone would refuse the delete, or accept it for nothing.
		if id := w.job.node.ID; catalog.Of(id).GoneWhen.At != "" && w.env.Analysis.Reader.Get(ctx, id).Presence == inventory.Absent {
			return nil
		}
		finder := w.newFinder(w.job.node.ID)
		if finder.ProtectiveSteps(ctx, w.facts); len(finder.Found()) > 0 {
			return &blockedError{text: "a step must come before its delete", blockers: finder.Found()}
		}
		return del(ctx)
	}
}

// takeSteps tries each step once. A step that fails does not end the job, since the delete may work
// without it. Its error is added to the delete's.
func (w *worker) takeSteps(ctx context.Context, remedies []blocker.Remedy) (retry.Event, error) {
	if w.stepsTaken == nil {
		w.stepsTaken = make(map[string]bool)
	}
	for _, r := range remedies {
		w.stepsTaken[r.Step.Name] = true
		err := w.takeStep(ctx, r)
		if stopped, ok := errors.AsType[*stop](err); ok {
			if stopped.result.Outcome != report.Failed {
				return retry.NoProgress, err // Keep forbids the delete too
			}
			err = stopped.result.Err
		}
		if err != nil {
			w.stepErr = fmt.Errorf("could not %s: %w", r.Step.Name, errtext.Brief(err))
		} else {
			w.changedAt = time.Now()
		}
	}
	return progressIf(ctx.Err() == nil), nil
}

func (w *worker) takeStep(ctx context.Context, r blocker.Remedy) error {
	n, step := w.job.node, r.Step
	body := maps.Clone(step.On.Body)
	body["location"] = step.Location
	calls, err := armclient.CallsFor(step.Entry.Request, step.On.ID, body)
	if err != nil {
		return err
	}
	name := step.Name
	if w.job.kind == adoptedJob {
		name += ", for " + n.Name
	}
	onAccepted := sync.OnceFunc(func() {
		w.record(append(slices.Clone(r.Actions), w.job.approval)...)
		w.run.AddNotes(notes{beforeSteps: []string{name}})
		w.env.Hooks.Emit(report.Event{Kind: report.EventStep, ID: w.job.beneficiary.Name, Reason: name})
	})
	defer w.env.Analysis.Reader.Forget(n.ID)
	for _, call := range calls {
		wr := write{targets: []armid.ID{n.ID}, optional: true}
		wr.preconditions = func() []precondition { return []precondition{w.newDeleteCheck(n)} }
		wr.attempt = func(ctx context.Context) error {
			return ignoreAbsence(w.env.Client.Do(ctx, call, w.observer(onAccepted)))
		}
		if err := w.retry(ctx, wr); err != nil {
			return err
		}
	}
	return nil
}

// listExtensions notes what would outlive the resource, while that can still be listed.
func (w *worker) listExtensions(ctx context.Context) {
	if !w.extensionsListed {
		w.extensionsListed = true
		w.extensions, _ = leftover.ListExtensions(ctx, w.env.Analysis.Reader.Optional(), w.facts) // it serves only the report
	}
}

// deletion returns the request that deletes the job's resource.
func (w *worker) deletion() (armclient.Deletion, error) {
	n := w.job.node
	var body map[string]any
	if w.facts != nil {
		body = w.facts.Body
	}
	d := armclient.Deletion{
		ID: n.ID, APIVersion: n.APIVersion, Instance: w.instance, OnIdentified: w.setInstance, OnReplaced: w.run.MarkReplaced,
		Query: url.Values{}, Header: map[string]string{},
	}
	occasions := map[catalog.Occasion]bool{
		catalog.Always: true, catalog.WithDiscard: w.discards, catalog.WithForce: w.env.Config.Force,
		catalog.WithPurge: w.purges(),
	}
	for _, p := range catalog.DeleteParameters(n.ID) {
		value := p.Value
		if p.ValueAt != "" {
			value = jsonpath.Text(body, p.ValueAt)
		}
		applies := p.When.At == "" || body != nil && p.When.Holds(body)
		switch {
		case !occasions[p.Occasion], !applies, value == "":
		case p.Header:
			d.Header[p.Name] = value
		default:
			d.Query.Set(p.Name, value)
		}
	}
	if instead := catalog.Of(n.ID).DeleteBy; instead != nil {
		calls, err := armclient.CallsFor(*instead, n.ID, body)
		if err != nil || len(calls) == 0 {
			return d, cmp.Or(err, errors.New("the request that deletes it cannot be made without its body"))
		}
		d.Instead = calls[0]
	}
	return d, nil
}
