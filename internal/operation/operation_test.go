package operation_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/operation"
	"github.com/disarm/disarm/internal/wait"
)

// The wire shapes are tested through package lro. These tests hold what only this package offers.

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	inProgress = `{"status":"InProgress"}`
	succeeded  = `{"status":"Succeeded"}`
)

var errGone = errclass.WithClass(errors.New("404"), errclass.NotFound)

// scene serves one operation, and keeps a log of everything that happens.
type scene struct {
	statuses   []string // the last stays
	retryAfter string
	start      time.Time
	log        []string
}

func (s *scene) note(what string) { s.log = append(s.log, fmt.Sprint(time.Since(s.start), " ", what)) }

func (s *scene) Do(req *http.Request) (*http.Response, error) {
	resp := &http.Response{StatusCode: http.StatusAccepted, Body: http.NoBody, Request: req, Header: http.Header{
		"Azure-Asyncoperation": {"/status"}, "Location": {"/result"}, "Retry-After": {s.retryAfter},
	}}
	if req.Method == http.MethodGet {
		s.note(req.URL.Path)
		resp.StatusCode, resp.Body = http.StatusOK, io.NopCloser(strings.NewReader(s.statuses[0]))
		s.statuses = s.statuses[min(1, len(s.statuses)-1):]
	}
	return resp, nil
}

func (s *scene) follow(t *testing.T, method string, opts operation.Options, resource any, readErr error) (err error) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s.start = time.Now()
		pl := runtime.NewPipeline("test", "v1", runtime.PipelineOptions{}, &policy.ClientOptions{Transport: s})
		req, _ := runtime.NewRequest(t.Context(), method, "https://arm.test/thing")
		resp, _ := pl.Do(req)
		poller, pollerErr := operation.NewPoller[struct{}](resp, pl, operation.PollerOptions{})
		require.NoError(t, pollerErr)
		opts.OnEnded = func() { s.note("ended") }
		opts.Read = func(context.Context) (any, error) { s.note("read"); return resource, readErr }
		err = operation.Follow(t.Context(), poller, opts)
	})
	return err
}

func TestTheOrdinaryCaseIsThePollsAndOneRead(t *testing.T) {
	polls := []string{"10s /status", "20s /status", "20s ended"}
	for method, c := range map[string]struct {
		goal operation.Goal
		err  error
		want []string
	}{
		http.MethodDelete: {operation.Gone, errGone, append(polls[:3:3], "20s read")},
		http.MethodPut:    {operation.Settled, nil, append(polls[:3:3], "20s read")},
		http.MethodPost:   {operation.Ended, nil, polls},
	} {
		s := &scene{statuses: []string{inProgress, succeeded}, retryAfter: "10"}
		require.NoError(t, s.follow(t, method, operation.Options{Goal: c.goal}, nil, c.err))
		assert.Equal(t, c.want, s.log, method)
	}
}

func TestASleepThatReturnsEarlyDoesNotBringThePollForward(t *testing.T) {
	s := &scene{statuses: []string{succeeded}, retryAfter: "10"}
	opts := operation.Options{Goal: operation.Gone, Sleep: func(ctx context.Context, d time.Duration) error {
		s.note("sleep " + d.String())
		return wait.Sleep(ctx, min(d, 6*time.Second))
	}}
	require.NoError(t, s.follow(t, http.MethodDelete, opts, nil, errGone))
	assert.Equal(t, []string{"0s sleep 10s", "6s sleep 4s", "10s /status", "10s ended", "10s read"}, s.log)
}

func TestTheSleepHookGetsTheCallersBackoffAndCanEndTheAttempt(t *testing.T) {
	s, stop := &scene{}, errors.New("stop")
	opts := operation.Options{Backoff: wait.Backoff{Initial: time.Minute}, Sleep: func(_ context.Context, d time.Duration) error {
		assert.InEpsilon(t, time.Minute, d, 0.151)
		return stop
	}}
	err := s.follow(t, http.MethodPost, opts, nil, nil)
	require.ErrorIs(t, err, stop)
	assert.Equal(t, operation.Unknown, operation.KindOf(err))
	assert.Empty(t, s.log)
}

func TestKinds(t *testing.T) {
	denied := errclass.WithClass(errors.New("403"), errclass.Denied)
	for name, c := range map[string]struct {
		status   string
		goal     operation.Goal
		resource string
		readErr  error
		kind     operation.Kind
		class    errclass.Class
		ended    int
	}{
		"refused in the end": {`{"status":"Failed","error":{"code":"NicInUse"}}`, operation.Gone, "", nil, operation.Failed, errclass.InUse, 1},
		"left Failed":        {succeeded, operation.Settled, `{"provisioningState":"Failed"}`, nil, operation.Failed, errclass.Failed, 1},
		"still there":        {succeeded, operation.Gone, `{}`, nil, operation.StillThere, errclass.Failed, 1},
		"there, and Failed":  {succeeded, operation.Gone, `{"provisioningState":"Failed"}`, nil, operation.StillThere, errclass.Failed, 1},
		"unreadable":         {succeeded, operation.Gone, "", denied, operation.Unknown, errclass.Denied, 1},
		"never there":        {succeeded, operation.Settled, "", errGone, operation.Unknown, errclass.Transient, 1},
		"never ends":         {inProgress, operation.Gone, `{}`, nil, operation.Unknown, errclass.Unknown, 0},
	} {
		s := &scene{statuses: []string{c.status}}
		err := s.follow(t, http.MethodDelete, operation.Options{Goal: c.goal}, c.resource, c.readErr)
		require.Error(t, err, name)
		assert.Equal(t, c.kind, operation.KindOf(err), name)
		assert.Equal(t, c.class, errclass.Classify(err).Class, name)
		assert.Equal(t, c.ended, strings.Count(strings.Join(s.log, " "), "ended"), name)
	}
}

// A caller may start dependent work at the first read after OnEnded, so a failure must have none.
func TestAFailedDeleteWithANotFoundCodeIsNotTakenAsGone(t *testing.T) {
	const failure = `{"status":"Failed","error":{"code":"SubnetNotFound"}}`

	s := &scene{statuses: []string{failure}, retryAfter: "10"}
	err := s.follow(t, http.MethodDelete, operation.Options{Goal: operation.Gone}, `{}`, nil)
	assert.Equal(t, operation.Failed, operation.KindOf(err))
	assert.Equal(t, []string{"10s /status", "10s read", "10s ended"}, s.log)

	s = &scene{statuses: []string{failure}, retryAfter: "10"}
	require.NoError(t, s.follow(t, http.MethodDelete, operation.Options{Goal: operation.Gone}, nil, errGone))
	assert.GreaterOrEqual(t, strings.Count(strings.Join(s.log, " "), "read"), 4, "a single 404 proves nothing")
	assert.Contains(t, s.log[len(s.log)-1], "ended")
}
