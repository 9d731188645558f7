package operation

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/provisioning"
)

var (
	errStaleState = errors.New("azcore took the state from before the request for the operation's end, and will not poll")
	errOtherHost  = errors.New("the polling URL is on another host, which must not get the caller's token")
)

// pollerAdapter gets a pollResult from any poller: one from [NewPoller], one of azcore's, or one with an
// unknown handler.
type pollerAdapter[T any] struct {
	poller     *runtime.Poller[T]
	resting    []provisioning.State
	deadline   time.Time      // see [Options.Deadline]
	first      *http.Response // the answer that began the operation, where it is known
	route      route
	fromAzcore bool   // the poller is one of azcore's, and route describes it
	sdkFake    bool   // the poller is azcore's one for the Azure SDK's fake servers
	token      string // the latest

	layoutErr error // why the poller's private fields cannot be read, or nil
}

func newAdapter[T any](poller *runtime.Poller[T], opts Options) *pollerAdapter[T] {
	s := &pollerAdapter[T]{poller: poller, resting: opts.Resting, deadline: opts.Deadline, layoutErr: checkLayout[T](reflect.TypeOf(poller).Elem())}
	s.saveToken()
	described := s.describe()
	s.sdkFake = strings.Contains(described, `"fakeURL":`)
	if r, err := parseToken(described); err == nil {
		s.route, s.fromAzcore = r, r.Version == 0
	}
	if resp := privateField[*http.Response](poller, responseField); answersWrite(resp) && resp.Request.URL != nil {
		s.first, s.route.Method, s.route.URL = resp, resp.Request.Method, resp.Request.URL.String()
	}
	if s.route.Method == "" && opts.Goal == Gone {
		s.route.Method = http.MethodDelete
	}
	return s
}

// answersWrite reports whether resp is known to answer a request other than a GET.
func answersWrite(resp *http.Response) bool {
	return resp != nil && resp.Request != nil && resp.Request.Method != http.MethodGet
}

func (s *pollerAdapter[T]) saveToken() {
	if token, err := s.poller.ResumeToken(); err == nil {
		s.token = token
	}
}

// describe returns the poller's resume token. If T has no name azcore makes no token, and describe
// builds the same JSON itself.
func (s *pollerAdapter[T]) describe() string {
	if s.token != "" || s.poller.Done() {
		return s.token
	}
	text, _ := json.Marshal(map[string]any{"token": privateField[runtime.PollingHandler[T]](s.poller, handlerField)})
	return string(text)
}

// isZero reports whether a poller or a pipeline was never built, and so would panic.
func isZero[T any](v T) bool { return reflect.ValueOf(v).IsZero() }

// unusable returns the reason why the poller must not be used, or nil.
func (s *pollerAdapter[T]) unusable() error {
	if s.layoutErr != nil {
		return s.layoutErr
	}
	if s.fromAzcore && !sameOrigin(s.route.PollURL, s.route.base()) {
		return errOtherHost
	}
	if r, ok := s.byFirstState(); ok && !r.ended() {
		return errStaleState
	}
	return nil
}

// byFirstState interprets the first answer again, if the poller is done only because of the provisioning
// state in that answer. Otherwise it returns false.
func (s *pollerAdapter[T]) byFirstState() (pollResult, bool) {
	neverPolled := s.poller.Done() && s.route.Via == "" && s.token == ""
	if !neverPolled || s.first == nil || documentOf(s.first).state() == "" {
		return pollResult{}, false
	}
	return newRoute(s.first).first(s.first), true
}

func (s *pollerAdapter[T]) poll(ctx context.Context) pollResult {
	defer s.saveToken()
	if r, ok := s.byFirstState(); ok && r.ended() {
		return r
	}
	if s.fromAzcore {
		return s.pollFiltered(ctx)
	}
	l := &pollChannel{resting: s.resting, timeout: ReadTimeout(s.deadline)}
	ctx = context.WithValue(ctx, pollChannelKey{}, l)
	if !s.poller.Done() {
		resp, err := s.poller.Poll(ctx)
		switch {
		case l.pollResult != nil:
			return *l.pollResult
		case s.sdkFake && errors.As(err, new(*azcore.ResponseError)):
			return pollResult{phase: failed, err: err} // a fake gives its terminal error once, to a poll
		case err != nil:
			return ofPollError(err)
		case !s.poller.Done():
			return pollResult{delay: retryAfter(resp)}
		}
	}
	_, err := s.poller.Result(ctx)
	if l.pollResult != nil {
		return *l.pollResult
	}
	return ofResult(err)
}

// ofResult interprets the final error of a poller whose handler is unknown.
func ofResult(err error) pollResult {
	if err == nil {
		return pollResult{phase: succeeded}
	}
	info := errclass.Classify(err)
	answer, answered := errors.AsType[*azcore.ResponseError](err)
	pollRefused := answered && answer.StatusCode >= 300 && !isResult(info)
	pollLost := !answered && info.Class == errclass.Transient
	if pollRefused || pollLost {
		return ofPollError(err)
	}
	return pollResult{phase: failed, err: err}
}

// pollFiltered polls through azcore's poller, but interprets each answer first, and hides any that
// azcore would misread. For example, azcore's Location poller fails permanently on a 401, and follows a
// new link to any host.
func (s *pollerAdapter[T]) pollFiltered(ctx context.Context) pollResult {
	var r *pollResult
	ctx, cancel := s.withResponseFilter(ctx, func(resp *http.Response) bool {
		r = new(s.route.interpret(resp, s.resting))
		return s.safeForAzcore(*r)
	})
	defer cancel()
	_, err := s.poller.Poll(ctx)
	if r != nil {
		return *r
	}
	if err == nil {
		err = errors.New("the poller sent no request")
	}
	return ofPollError(err)
}

// safeForAzcore reports whether azcore's poller would take an answer as we do, or else ignore it.
func (s *pollerAdapter[T]) safeForAzcore(r pollResult) bool {
	switch {
	case s.route.Via == viaStatus, s.route.Via == viaOperation:
		return true
	case r.phase != running:
		return r.phase == failed || r.phase == succeeded && accepted(r.resp)
	case s.route.Via == viaResource:
		return r.byState
	}
	next := r.resp.Header.Get("Location")
	return r.resp.StatusCode == http.StatusAccepted && documentOf(r.resp).state() == "" &&
		(next == "" || sameOrigin(next, s.route.PollURL))
}

// withResponseFilter returns a context under which an azcore pipeline calls pass with each answer, and
// retries nothing. If pass returns false, the pipeline's caller gets a cancellation instead of the
// answer.
func (s *pollerAdapter[T]) withResponseFilter(ctx context.Context, pass func(*http.Response) bool) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	return policy.WithRetryOptions(ctx, policy.RetryOptions{
		MaxRetries:    1,
		MaxRetryDelay: -1,
		TryTimeout:    ReadTimeout(s.deadline),
		ShouldRetry: func(resp *http.Response, err error) bool {
			if err != nil || pass(resp) {
				return false
			}
			cancel()
			return true
		},
	}), cancel
}

// result fetches the result of a successful operation. A poller keeps an error status permanently, so
// error answers are hidden from it.
func (s *pollerAdapter[T]) result(ctx context.Context, last pollResult) (result T, err error) {
	if !s.poller.Done() {
		// azcore's poller still waits for Succeeded, which never comes after a state such as Ready.
		err = decode(last.resp, &result)
		return result, err
	}
	var refusal error
	ctx, cancel := s.withResponseFilter(ctx, func(resp *http.Response) bool {
		refusal = checkResult(resp)
		return refusal == nil
	})
	defer cancel()
	if result, err = s.poller.Result(ctx); refusal != nil {
		err = refusal
	}
	return result, err
}
