package live

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/disarm/disarm/armretry"
	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/internal/armclient"
	"github.com/disarm/disarm/internal/transcript"
)

const (
	// checkTimeout bounds one check. The longest is a teardown of a few minutes.
	checkTimeout = 12 * time.Minute
	// beliefsAtOnce keeps the run far below ARM's rate limits.
	beliefsAtOnce = 8
)

// suite is one run.
type suite struct {
	names
	location     string
	machineSizes []string
	expiry       time.Time
	estate       estate // set by prepare

	fence    *fence
	plain    plainClient
	retrying plainClient       // the same with armretry
	deleter  *deleter.Client   // for the teardowns
	arm      *armclient.Client // the client inside a deleter, so that the beliefs are checked with its very requests

	searchTurn *semaphore.Weighted // lets one search run at a time
	retries    atomic.Int64        // counts the writes that armretry has sent again

	recorder *transcript.Recorder
	outputMu sync.Mutex
	output   io.Writer
}

// newSuite sends no request. The run writes its progress to output.
func newSuite(at settings, recorder *transcript.Recorder, output io.Writer) (*suite, error) {
	s := &suite{
		names: newNames(at.subscription, at.location), location: at.location, machineSizes: at.machineSizes,
		expiry: time.Now().Add(lifetime).UTC().Truncate(time.Second), searchTurn: semaphore.NewWeighted(1), recorder: recorder, output: output,
	}
	s.fence = &fence{scopes: append(s.groups(), s.vaultRemains)}
	options := at.options.Clone()
	options.DisableRPRegistration = true
	options.PerCallPolicies = append(options.PerCallPolicies, s.fence)
	recorder.Attach(options)
	withRetries := options.Clone()
	count := func(armretry.Retry) { s.retries.Add(1) }
	withRetries.PerCallPolicies = append(withRetries.PerCallPolicies, armretry.NewPolicy(&armretry.Options{OnRetry: count}))

	var errs [4]error
	s.plain.Client, errs[0] = arm.NewClient("live", "v0.1.0", at.credential, options)
	s.retrying.Client, errs[1] = arm.NewClient("live", "v0.1.0", at.credential, withRetries)
	s.deleter, errs[2] = deleter.NewClient(at.credential, &deleter.ClientOptions{ClientOptions: *options})
	s.arm, errs[3] = armclient.New(at.credential, *options)
	return s, errors.Join(errs[:]...)
}

// runAll blocks until the checks have ended and the groups have been removed. When ctx ends it runs no further
// check, but still cleans up, for at most cleanUpTimeout. If it returns an error, it has written nothing to ARM.
func (s *suite) runAll(ctx context.Context) (results, error) {
	s.recorder.Note("live", object{"location": s.location, "go": runtime.Version(), "os": runtime.GOOS})
	if err := s.prepare(ctx); err != nil {
		return nil, err
	}
	s.say("The groups of this run are %s-*, in %s.", s.run, s.location)
	s.print("If this process is killed, remove them with:\n\n    " + s.finishCommand() + "\n\n")

	all := s.runChecks(ctx)
	s.say("Cleaning up.")
	cleanUpCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
	defer cancel()
	cleanedUp := s.runCheck(cleanUpCtx, check{"Nothing of the run is left", (*suite).cleanUp})
	all = append(all, s.runCheck(cleanUpCtx, check{"No write was aimed outside the run's groups", (*suite).nothingWasStopped}), cleanedUp)

	s.print("\n" + s.recorder.Text(all.String()))
	if cleanedUp.failed() {
		s.print("\nResources are left, and may cost money. Remove them with:\n\n    " + s.finishCommand() + "\n")
	}
	return all, nil
}

func (s *suite) runChecks(ctx context.Context) results {
	all := results{s.runBounded(ctx, check{"The groups can be created", (*suite).createGroups})}
	if all.failed() {
		return all
	}
	all = append(all, s.runBounded(ctx, check{"Level 2: lro.Put creates the estate", (*suite).createEstate}))
	if all.failed() && (ctx.Err() != nil || s.estate.need(s.network) != nil) {
		return all
	}

	believed := make(results, len(beliefs))
	var checking errgroup.Group
	checking.SetLimit(beliefsAtOnce)
	for i, belief := range beliefs {
		checking.Go(func() error { believed[i] = s.runBounded(ctx, belief); return nil })
	}
	_ = checking.Wait()
	all = append(all, believed...)

	for _, use := range slices.Concat(writeUses, teardownUses) {
		all = append(all, s.runBounded(ctx, use))
	}
	return all
}

func (s *suite) runBounded(ctx context.Context, c check) result {
	if ctx.Err() != nil {
		return newResult(c.claim, 0, context.Cause(ctx))
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	return s.runCheck(ctx, c)
}

func (s *suite) runCheck(ctx context.Context, c check) result {
	began := time.Now()
	s.recorder.Note("check", object{"claim": c.claim})
	err := c.run(s, ctx)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx) // what a check has seen while it was being stopped contradicts nothing
	}
	r := newResult(c.claim, time.Since(began), err)
	s.recorder.Note("result", r)
	s.say("%-7s  %s", r.Verdict, r.Claim)
	return r
}

func (s *suite) nothingWasStopped(context.Context) error {
	if _, stopped := s.fence.writes(); len(stopped) > 0 {
		return contradictionf("these were stopped before they were sent: %v", stopped)
	}
	return nil
}

// say writes a line of progress, which is as safe to share as the transcript.
func (s *suite) say(format string, args ...any) {
	s.print(s.recorder.Text(fmt.Sprintf(format, args...)) + "\n")
}

func (s *suite) print(text string) {
	s.outputMu.Lock()
	defer s.outputMu.Unlock()
	_, _ = io.WriteString(s.output, text) // the clean-up must go on without a terminal
}
