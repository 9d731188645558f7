package main

import (
	"context"
	"encoding/json"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
	"github.com/disarm/disarm/examples/teardown/internal/list"
	"github.com/disarm/disarm/examples/teardown/internal/render"
)

// This file makes the reads that a plan does not make.

const (
	lookupsAtOnce = 8

	// detailTimeout bounds the reads that only add to the output.
	detailTimeout = 30 * time.Second
)

// exists reads one resource. That it is absent is no error.
func (j *job) exists(ctx context.Context, id string) (bool, error) {
	_, err := j.client.Get(ctx, id)
	if errclass.Is(err, errclass.NotFound) {
		return false, nil
	}
	return err == nil, err
}

// describeBlockers reads the tags of each blocker and the notes of each lock, which tell whose it is.
func (j *job) describeBlockers(ctx context.Context) {
	var blockers []string
	for _, ofStep := range j.view.Forecast.Blockers {
		for _, b := range ofStep {
			if isResource(b.ID) {
				blockers = append(blockers, b.ID)
			}
		}
	}
	j.view.Details = readDetails[render.Details](ctx, j.client, ids.Distinct(blockers))
}

// nameSubscriptions reads the names by which people know the subscriptions.
func (j *job) nameSubscriptions(ctx context.Context) {
	j.view.Subscriptions = make(map[string]string)
	subscriptions := list.Map(j.view.SubscriptionIDs(), func(guid string) string { return "/subscriptions/" + guid })
	for id, body := range readDetails[struct{ DisplayName string }](ctx, j.client, subscriptions) {
		j.view.Subscriptions[ids.Subscription(id)] = body.DisplayName
	}
}

// readDetails returns a part of each resource's body, by key. It leaves out a resource that cannot be read.
func readDetails[T any](ctx context.Context, client *deleter.Client, resources []string) map[string]T {
	ctx, cancel := context.WithTimeout(ctx, detailTimeout)
	defer cancel()
	bodies := inParallel(resources, func(id string) json.RawMessage {
		body, _ := client.Get(ctx, id)
		return body
	})
	details := make(map[string]T)
	for i, body := range bodies {
		var part T
		if json.Unmarshal(body, &part) == nil {
			details[deleter.Key(resources[i])] = part
		}
	}
	return details
}

// inParallel calls read for each item, a few at a time, and returns the results in the items' order.
func inParallel[T, R any](items []T, read func(T) R) []R {
	results := make([]R, len(items))
	var group errgroup.Group
	group.SetLimit(lookupsAtOnce)
	for i, item := range items {
		group.Go(func() error {
			results[i] = read(item)
			return nil
		})
	}
	_ = group.Wait() // no call returns an error
	return results
}
