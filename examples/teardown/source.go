package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/disarm/disarm/deleter/sweep"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
	"github.com/disarm/disarm/examples/teardown/internal/input"
	"github.com/disarm/disarm/examples/teardown/internal/list"
	"github.com/disarm/disarm/examples/teardown/internal/misuse"
	"github.com/disarm/disarm/examples/teardown/internal/signin"
	"github.com/disarm/disarm/examples/teardown/internal/tfconfig"
)

// source is what the command line asks to delete: an input, or the groups that a sweep chooses.
type source struct {
	input.Input
	sweep *sweep.Rule // nil for any other source
}

// readSource reads and checks all that was given. Each of its errors is a misuse.
func readSource(ctx context.Context, opts *options, sys system) (_ *source, err error) {
	var in *input.Input
	switch {
	case opts.sweeps():
		rule := opts.sweep
		rule.Protect = opts.keep.Protect
		rule.Subscriptions, err = findSubscriptions(ctx, opts, sys.stderr)
		return &source{sweep: &rule}, misuse.Mark(err)
	case opts.groups != nil:
		in, err = readGroups(ctx, opts, sys.stderr)
	case opts.ids != nil:
		in, err = input.FromArguments(opts.ids, func(i int) string { return fmt.Sprintf("id %d", i+1) })
		if err == nil && opts.idsFollowKeep {
			err = checkNothingIsPiped(ctx, sys.stdin, in.IDs, opts.keep.IDs[len(opts.keep.IDs)-1])
		}
	default:
		in, err = input.ReadFile(opts.from, sys.stdin)
	}
	if err == nil {
		err = opts.checkInput(in)
	}
	if err != nil {
		return nil, misuse.Mark(err)
	}
	return &source{Input: *in}, nil
}

func readGroups(ctx context.Context, opts *options, stderr io.Writer) (*input.Input, error) {
	subscriptions, err := findSubscriptions(ctx, opts, stderr)
	if err != nil {
		return nil, err
	}
	groups := list.Map(opts.groups, func(name string) string { return "/subscriptions/" + subscriptions[0] + "/resourceGroups/" + name })
	return input.FromArguments(groups, func(i int) string { return "-g " + opts.groups[i] })
}

// checkInput refuses flags that contradict the input.
func (o *options) checkInput(in *input.Input) error {
	if in.Saved != nil {
		if err := o.checkSaved(in.Saved); err != nil {
			return err
		}
	}
	if o.empty && in.IDs != nil && !slices.ContainsFunc(in.IDs, ids.IsGroup) {
		return errors.New("--empty is for groups, and the input names none; any other resource would be deleted, not emptied")
	}
	if err := cmp.Or(o.checkArguments(in), o.checkPreventDestroy(in)); err != nil {
		return err
	}
	given := ids.SetOf(o.subscriptions...)
	for _, id := range in.Named() {
		if len(given) > 0 && !given.Has(ids.Subscription(id)) {
			return fmt.Errorf("%s is outside --subscription", id)
		}
	}
	return nil
}

// checkArguments refuses "--keep A B GROUP". An id that lies in another adds nothing to what goes, so it was meant to stay.
func (o *options) checkArguments(in *input.Input) error {
	if o.ids == nil || o.keep.IDs == nil {
		return nil
	}
	given := ids.SetOf(in.IDs...)
	for _, id := range in.IDs {
		if slices.ContainsFunc(ids.Lineage(id)[1:], given.Has) {
			return fmt.Errorf("%s lies in another id to delete; to keep it, give it a --keep of its own, and otherwise leave it out", id)
		}
	}
	return nil
}

// pipeWait is how long standard input may take to show that it is empty.
const pipeWait = 5 * time.Second

// checkNothingIsPiped refuses "az ... | teardown --keep A B", which would ignore the pipe, and delete B alone.
func checkNothingIsPiped(ctx context.Context, stdin io.Reader, given []string, kept string) error {
	if stdin == nil || slices.ContainsFunc(given, func(id string) bool { return ids.IsWithin(kept, id) }) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, pipeWait)
	defer cancel()
	if _, err := unlessCancelled(ctx, func() (int, error) { return stdin.Read(make([]byte, 1)) }); errors.Is(err, io.EOF) {
		return nil
	}
	return fmt.Errorf("%s follows a --keep, and standard input is in use; to keep that id too, give it a --keep of its own, "+
		"and to delete it, put it before the flags", given[0])
}

// checkPreventDestroy refuses a state, or a plan that was made from one, whose configuration may protect a resource.
func (o *options) checkPreventDestroy(in *input.Input) error {
	fromState := in.State != nil || in.Saved != nil && in.Saved.Request.FromState
	if !fromState || o.ignorePreventDestroy || len(in.Named()) == 0 {
		return nil
	}
	const cure = "name those resources with --keep, and add --ignore-prevent-destroy"
	switch places, err := tfconfig.FindPreventDestroy(tfconfig.Folders(o.from)...); {
	case err != nil:
		return fmt.Errorf("looking for prevent_destroy in the configuration: %w\nif it is set, %s", err, cure)
	case places != nil:
		return fmt.Errorf("a state does not record prevent_destroy, which the configuration sets at:\n  %s\n%s", strings.Join(places, "\n  "), cure)
	}
	return nil
}

// checkSaved refuses flags that would have a run do more, or other things, than the plan says.
func (o *options) checkSaved(p *input.SavedPlan) error {
	switch {
	case o.empty, o.withAttached:
		return errors.New("a saved plan already says what goes; give --empty and --with-attached when you save it")
	case len(p.Steps) == 0:
		return nil
	case o.purge && !p.Purge:
		return errors.New("the plan was saved without --purge; save a new one with it")
	case o.force && !p.Force:
		return errors.New("the plan was saved without --force; save a new one with it")
	}
	return nil
}

// findSubscriptions returns the values of --subscription. Without any it returns one default, and
// says where that came from.
func findSubscriptions(ctx context.Context, opts *options, stderr io.Writer) ([]string, error) {
	if opts.subscriptions != nil {
		return opts.subscriptions, nil
	}
	text, source, err := signin.DefaultSubscription(ctx, opts.auth, !opts.sweeps())
	if err != nil {
		return nil, fmt.Errorf("no subscription: give --subscription, or set AZURE_SUBSCRIPTION_ID (%w)", err)
	}
	subscription, err := parseSubscription(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	fmt.Fprintf(stderr, "Subscription %s, from %s.\n", subscription, source)
	return []string{subscription}, nil
}
