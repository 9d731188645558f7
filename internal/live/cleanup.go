package live

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/jsonpath"
	"github.com/disarm/disarm/internal/wait"
)

const (
	cleanUpTimeout = 15 * time.Minute
	// cleanUpPause lies between two attempts. A deleted lock can hold for a while, and main can go only after user.
	cleanUpPause    = 20 * time.Second
	cleanUpAttempts = 12
)

// cleanUp removes whatever the checks have left. It leaves the work to ARM's own delete of a group, since it is
// needed most when the deleter has failed. The groups go side by side, so that a slow one cannot keep the machine running.
func (s *suite) cleanUp(ctx context.Context) error {
	// The diagnostic setting would outlive its group. It costs nothing, and most runs have none by now, so any answer will do.
	quick, cancel := context.WithTimeout(ctx, cleanUpPause)
	defer cancel()
	_, _ = s.plain.send(quick, call{method: http.MethodDelete, path: s.diagnosticSetting})

	groups := s.groups()
	failures := make([]error, len(groups))
	var removing sync.WaitGroup
	for i, group := range groups {
		removing.Go(func() {
			if err := retryAnyError(ctx, func() error { return s.removeGroup(ctx, group) }); err != nil {
				failures[i] = fmt.Errorf("deleting %s: %w", group, err)
			}
		})
	}
	removing.Wait()
	return errors.Join(append(failures, retryAnyError(ctx, func() error { return s.purgeVault(ctx) }))...)
}

// retryAnyError returns the last error once the attempts are used up, or ctx has ended.
func retryAnyError(ctx context.Context, try func() error) error {
	for attempt := 1; ; attempt++ {
		if err := try(); err == nil || attempt == cleanUpAttempts || wait.Sleep(ctx, cleanUpPause) != nil {
			return err
		}
	}
}

func (s *suite) removeGroup(ctx context.Context, group string) error {
	if _, err := s.plain.get(ctx, group); errclass.Is(err, errclass.NotFound) {
		return nil
	}
	locks, listErr := s.plain.get(ctx, group+catalog.LocksPath)
	failures := []error{listErr}
	for _, lock := range jsonpath.Texts(locks, "value.id") {
		if isWithin(lock, group) { // the listing has the subscription's locks too
			failures = append(failures, s.plain.remove(ctx, lock))
		}
	}
	if err := s.plain.remove(ctx, group); err != nil {
		return errors.Join(append(failures, err)...)
	}
	return nil
}

func (s *suite) purgeVault(ctx context.Context) error {
	_, err := s.plain.get(ctx, s.vaultRemains)
	if err == nil {
		err = s.plain.complete(ctx, call{method: http.MethodPost, path: s.vaultRemains + "/purge"})
	}
	if err != nil && !errclass.Is(err, errclass.NotFound) {
		return fmt.Errorf("purging the vault: %w", err)
	}
	return nil
}

// finishCommand returns what removes all of the run, from the repository's root. It names the vault, whose remains the
// tool purges only by its id once its group has gone.
func (s *suite) finishCommand() string {
	return "go run ./examples/teardown --delete --allow unlock --purge " + strings.Join(slices.Concat(s.groups(), []string{s.vault}), " ")
}
