package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/internal/transcript"
)

// TestLive creates and deletes real resources. docs/live.md says how to run it.
func TestLive(t *testing.T) {
	if os.Getenv(subscriptionVariable) == "" {
		t.Skipf("set %s to run this on Azure: see docs/live.md", subscriptionVariable)
	}
	at, err := settingsFromEnvironment()
	require.NoError(t, err)
	ctx := untilInterrupted(t)
	if deadline, ok := t.Deadline(); ok {
		// At its -timeout, go test ends the process with no clean-up.
		stopAt := deadline.Add(-cleanUpTimeout - time.Minute)
		require.Greater(t, time.Until(stopAt), 30*time.Minute, "add -timeout 1h, so that there is time to clean up")
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadlineCause(ctx, stopAt, errors.New("stopped, to clean up before the -timeout"))
		defer cancel()
	}

	path, err := filepath.Abs(cmp.Or(os.Getenv("DISARM_LIVE_TRANSCRIPT"), time.Now().Format("transcript-20060102-150405.jsonl")))
	require.NoError(t, err)
	recorder, err := transcript.Create(path)
	require.NoError(t, err)
	defer func() {
		assert.NoError(t, recorder.Close())
		fmt.Printf("\nThe transcript is %s\n", path)
	}()

	// A test binary does not know its commit, and a result says little without that.
	commit, _ := exec.CommandContext(ctx, "git", "describe", "--always", "--dirty").Output()
	recorder.Note("source", object{"commit": strings.TrimSpace(string(commit))})

	s, err := newSuite(at, recorder, os.Stdout)
	require.NoError(t, err)
	all, err := s.runAll(ctx)
	if err != nil {
		t.Fatalf("Nothing was created.\n%s", recorder.Text(err.Error()))
	}
	if all.failed() {
		t.Error("Not every belief holds: see the table.")
	}
}

// untilInterrupted returns a context that Ctrl-C, SIGTERM or a closed terminal ends. The process then lives on to clean up,
// until a person presses Ctrl-C again.
func untilInterrupted(t *testing.T) context.Context {
	ctx, stop := signal.NotifyContext(t.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	t.Cleanup(stop)
	signal.Ignore(syscall.SIGPIPE) // whatever reads the output may have ended too
	context.AfterFunc(ctx, func() { signal.Reset(os.Interrupt) })
	return ctx
}
