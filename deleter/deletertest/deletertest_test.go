package deletertest_test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/disarm/disarm/armtest"
	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/deleter/deletertest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	group   = "/subscriptions/s/resourceGroups/rg"
	other   = "/subscriptions/s/resourceGroups/other"
	nic     = group + "/providers/Microsoft.Network/networkInterfaces/nic"
	vm      = group + "/providers/Microsoft.Compute/virtualMachines/vm"
	machine = `[{"id": "` + nic + `"}, {"id": "` + vm + `", "properties": {"networkProfile": {"networkInterfaces": [{"id": "` + nic + `"}]}}}]`
)

type azure struct {
	*armtest.Server
	client *deleter.Client
}

// inAzure runs a test on the virtual clock.
func inAzure(t *testing.T, test func(*testing.T, azure)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		server, err := armtest.NewServer(nil)
		require.NoError(t, err)
		t.Cleanup(server.Close)
		client, err := deleter.NewClient(server.Credential(), &deleter.ClientOptions{ClientOptions: *server.ClientOptions()})
		require.NoError(t, err)
		test(t, azure{server, client})
	})
}

// recorder is a test whose failures are only noted.
type recorder struct {
	testing.TB
	ctx          context.Context
	cleanups     []func()
	errors, logs []string
}

// record runs a test as package testing does: on a goroutine of its own, and then its clean-ups, with its context ended.
func record(t *testing.T, test func(*recorder)) *recorder {
	ctx, cancel := context.WithCancel(t.Context())
	r := &recorder{TB: t, ctx: ctx}
	var running sync.WaitGroup
	running.Go(func() { test(r) })
	running.Wait()
	cancel()
	for _, cleanup := range slices.Backward(r.cleanups) {
		cleanup()
	}
	return r
}

func (r *recorder) Context() context.Context   { return r.ctx }
func (r *recorder) Cleanup(f func())           { r.cleanups = append(r.cleanups, f) }
func (r *recorder) Logf(f string, args ...any) { r.logs = append(r.logs, fmt.Sprintf(f, args...)) }
func (r *recorder) Errorf(f string, args ...any) {
	r.errors = append(r.errors, fmt.Sprintf(f, args...))
}
func (r *recorder) Fatalf(f string, args ...any) { r.Errorf(f, args...); runtime.Goexit() }
func (r *recorder) Fatal(args ...any)            { r.Fatalf("%s", fmt.Sprint(args...)) }
func (r *recorder) SkipNow()                     { runtime.Goexit() }
func (r *recorder) failure() string              { return strings.Join(r.errors, "\n") }

func TestWhatTheTestCreatesLaterIsDeleted(t *testing.T) {
	inAzure(t, func(t *testing.T, az azure) {
		t.Cleanup(func() { assert.False(t, az.Exists(group)) })
		deletertest.Cleanup(t, nil, az.client, group, other, other+"/providers/Microsoft.Compute/disks/never")
		assert.Empty(t, az.Requests())
		require.NoError(t, az.Load([]byte(machine)))
	})
}

func TestATestOutsideABubbleIsCleanedUp(t *testing.T) {
	server, err := armtest.NewServer(nil)
	require.NoError(t, err)
	t.Cleanup(server.Close)
	client, err := deleter.NewClient(server.Credential(), &deleter.ClientOptions{ClientOptions: *server.ClientOptions()})
	require.NoError(t, err)
	t.Run("with no id", func(t *testing.T) { deletertest.Cleanup(t, nil, client) })
	assert.Empty(t, server.Requests())

	// ARM deletes a storage account at once, so no real time passes.
	const account = group + "/providers/Microsoft.Storage/storageAccounts/store"
	t.Run("with an account", func(t *testing.T) {
		deletertest.Cleanup(t, nil, client, account)
		require.NoError(t, server.Load([]byte(`{"id": "`+account+`"}`)))
	})
	assert.False(t, server.Exists(account))
}

func TestAFailedOrSkippedTestIsCleanedUp(t *testing.T) {
	for failure, end := range map[string]func(*recorder){"broken": func(r *recorder) { r.Fatal("broken") }, "": (*recorder).SkipNow} {
		inAzure(t, func(t *testing.T, az azure) {
			r := record(t, func(r *recorder) {
				deletertest.Cleanup(r, nil, az.client, group)
				assert.NoError(t, az.Load([]byte(machine)))
				end(r)
			})
			assert.Equal(t, failure, r.failure())
			assert.False(t, az.Exists(group))
		})
	}
}

func TestTheFailureNamesAllThatIsLeft(t *testing.T) {
	inAzure(t, func(t *testing.T, az azure) {
		const disks, count = group + "/providers/Microsoft.Compute/disks/", 12 // more than the run's own error names
		require.NoError(t, az.Load([]byte(machine)))
		for i := range count {
			require.NoError(t, az.Load(fmt.Appendf(nil, `{"id": "%s%d"}`, disks, i)))
		}
		require.NoError(t, az.Inject(armtest.Fault{Method: "DELETE", Status: 403, Code: "AuthorizationFailed"}))

		failure := record(t, func(r *recorder) { deletertest.Cleanup(r, nil, az.client, group) }).failure()
		assert.Contains(t, failure, "15 of 15 resources are left")
		assert.Contains(t, failure, nic+": skipped: it had to wait for "+vm)
		for i := range count {
			assert.Contains(t, failure, fmt.Sprintf("%s%d: failed: 403 AuthorizationFailed", disks, i))
		}
	})
}

func TestAnIDThatCannotBeDiscoveredStopsNoOther(t *testing.T) {
	inAzure(t, func(t *testing.T, az azure) {
		require.NoError(t, az.Load([]byte(machine), []byte(`{"id": "`+other+`"}`)))
		require.NoError(t, az.Inject(armtest.Fault{ID: other, Status: 403, Code: "AuthorizationFailed"}))
		r := record(t, func(r *recorder) { deletertest.Cleanup(r, nil, az.client, other, group) })
		require.Len(t, r.errors, 1)
		assert.Regexp(t, other+".*AuthorizationFailed", r.failure())
		assert.False(t, az.Exists(group))
	})
}

func TestAMistakeFailsTheTestAtTheCall(t *testing.T) {
	inAzure(t, func(t *testing.T, az azure) {
		require.NoError(t, az.Load([]byte(machine)))
		r := record(t, func(r *recorder) {
			deletertest.Cleanup(r, nil, nil, group)
			r.Errorf("the test went on")
		})
		assert.Equal(t, "deletertest: the client is nil", r.failure())

		for _, id := range []string{"", "rg", "/subscriptions/s", "/subscriptions/s/resourceGroups/"} {
			r = record(t, func(r *recorder) {
				deletertest.Cleanup(r, nil, az.client, id, group)
				r.Errorf("the test went on")
			})
			require.Len(t, r.errors, 1, id)
			assert.Regexp(t, `an id is malformed: .*"`+id+`"`, r.failure())
			assert.False(t, az.Exists(group), "the well-formed id is still deleted")
		}
	})
}

func TestWhatIsKeptOrLeftBehindIsOnlyLogged(t *testing.T) {
	inAzure(t, func(t *testing.T, az azure) {
		const vault = group + "/providers/Microsoft.KeyVault/vaults/vault"
		require.NoError(t, az.Load([]byte(machine), []byte(`{"id": "`+vault+`", "location": "westus"}`)))
		d := &deleter.Deleter{Keep: func(r deleter.Resource) bool { return r.ID == nic }}
		r := record(t, func(r *recorder) { deletertest.Cleanup(r, d, az.client, group) })
		assert.Empty(t, r.errors)
		assert.Contains(t, strings.Join(r.logs, "\n"), nic+" is kept: Keep matches")
		assert.Contains(t, strings.Join(r.logs, "\n"), "/vault is soft-deleted")
		assert.True(t, az.Exists(nic))
		assert.False(t, az.Exists(vm))
	})
}

// timedRecorder is a test under the -timeout of go test.
type timedRecorder struct {
	*recorder
	deadline time.Time
}

func (r timedRecorder) Deadline() (time.Time, bool) { return r.deadline, !r.deadline.IsZero() }

func TestTheTeardownEndsBeforeTheTimeoutOfGoTest(t *testing.T) {
	for timeout, stopsAfter := range map[time.Duration]time.Duration{10 * time.Minute: 9*time.Minute + 15*time.Second, 20 * time.Second: 15 * time.Second} {
		inAzure(t, func(t *testing.T, az azure) {
			require.NoError(t, az.Load([]byte(machine)))
			require.NoError(t, az.Inject(armtest.Fault{Kind: armtest.EarlyDone, ID: vm, Lag: time.Hour}))
			began := time.Now()
			r := record(t, func(r *recorder) { deletertest.Cleanup(timedRecorder{r, began.Add(timeout)}, nil, az.client, group) })
			assert.Equal(t, stopsAfter, time.Since(began))
			assert.Contains(t, r.failure(), vm+": interrupted")
			assert.Contains(t, r.failure(), "the -timeout of go test")
		})
	}
	inAzure(t, func(t *testing.T, az azure) {
		require.NoError(t, az.Load([]byte(machine)))
		r := record(t, func(r *recorder) { deletertest.Cleanup(timedRecorder{recorder: r}, nil, az.client, group) })
		assert.Empty(t, r.errors, "-timeout 0 sets no limit")
	})
}
