package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
	"github.com/disarm/disarm/examples/teardown/internal/input"
	"github.com/disarm/disarm/examples/teardown/internal/misuse"
)

// verifySpelling refuses an id to delete or to keep that does not exist as it is spelled, where another
// reading does. The run would report the first as absent, and the second would protect nothing.
func (j *job) verifySpelling(ctx context.Context, in *source) error {
	typed := ids.SetOf(slices.Concat(in.IDs, j.opts.keep.IDs)...)
	errs := inParallel(ids.Distinct(slices.Concat(in.Named(), j.request.KeepRules.IDs)), func(id string) error {
		// A plan or a state was not pasted, and must run again after a name with such a space has gone.
		var space string
		if typed.Has(id) {
			space = input.UnusualSpace(id)
		}
		readings := input.OtherReadings(id, in.FromJSON || !typed.Has(id))
		if readings == nil && space == "" {
			return nil
		}
		found, readErr := j.exists(ctx, id)
		if found {
			return nil
		}
		if err := j.verifyNoneExists(ctx, id, readings); err != nil {
			return err
		}
		if space != "" && readErr == nil { // Discover reports a failure to read it
			return misuse.Errorf("%s was not found, and %s; type the name again, or take the id out if its resource is gone", input.Quote(id), space)
		}
		return nil
	})
	errs = slices.DeleteFunc(errs, func(err error) bool { return err == nil })
	return errors.Join(errs[:min(len(errs), input.MaxErrors)]...)
}

// verifyNoneExists never quotes the id whole, since what follows the real id may be a secret.
func (j *job) verifyNoneExists(ctx context.Context, id string, readings []input.Reading) error {
	for _, other := range readings {
		switch found, err := j.exists(ctx, other.ID); {
		case found:
			return misuse.Errorf("an id was not found as it is written, but %q exists; %s", other.ID, other.Cure)
		case err != nil && !errclass.Is(err, errclass.Invalid):
			return fmt.Errorf("%s was not found, and another reading of it cannot be read: %w", input.Quote(id), err)
		}
	}
	return nil
}
