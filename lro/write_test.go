package lro_test

import (
	"cmp"
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/lro"
	"github.com/disarm/disarm/provisioning"
)

const (
	second = time.Second
	minute = time.Minute
)

// story is a server's behaviour, and how a write against it must end.
type story struct {
	arm
	opts *lro.Options

	class    errclass.Class // "" for success
	refused  bool           // MayExist is false
	token    bool
	state    provisioning.State
	from, by time.Duration // when it ends; by defaults to 10 s after from
	writes   int           // default 1; negative for several
}

func tell(t *testing.T, stories map[string]story, call func(client, context.Context, *lro.Options) error) {
	t.Helper()
	for name, s := range stories {
		t.Run(name, func(t *testing.T) {
			onBoth(t, s.arm, func(t *testing.T, server *arm, c client) {
				err := call(c, t.Context(), s.opts)
				require.Equal(t, s.class, errclass.Classify(err).Class, "%v", err)
				assert.GreaterOrEqual(t, time.Since(server.start), s.from)
				assert.LessOrEqual(t, time.Since(server.start), cmp.Or(s.by, s.from+10*second))
				if s.writes < 0 {
					assert.Greater(t, server.count("write"), 2)
				} else {
					assert.Equal(t, cmp.Or(s.writes, 1), server.count("write"), "writes")
				}
				if err != nil {
					e := asError(t, err)
					assert.Equal(t, id, e.ID)
					assert.Equal(t, !s.refused, e.MayExist, "MayExist")
					assert.Equal(t, s.token, e.ResumeToken != "", "token")
					assert.Equal(t, s.state, e.State)
				}
			})
		})
	}
}

var (
	creating = inTurn(state(201, "Creating").async())
	deleting = inTurn(code(202).async())
	finishes = inTurn(status("InProgress"), status("Succeeded"))
	reads    = inTurn(settled)
	gone     = inTurn(notFound)

	skipConfirm       = &lro.Options{SkipConfirm: true}
	retriesEverything = &lro.Options{Classify: func(error) errclass.Class { return errclass.Busy }}
)

func TestPutNeedsBothSignals(t *testing.T) {
	tell(t, map[string]story{
		"the ordinary case": {arm: arm{write: creating, status: finishes, read: reads}},
		"the operation ends while the resource is Updating": {
			arm:  arm{write: creating, status: finishes, read: until(minute, state(200, "Updating"), settled)},
			from: minute, by: 2 * minute,
		},
		"the resource settles while the operation runs": {
			arm:  arm{write: creating, status: until(30*minute, status("InProgress"), status("Succeeded")), read: reads},
			from: 30 * minute, by: 31 * minute,
		},
		"the operation succeeds and the resource is Failed": {
			arm:   arm{write: creating, status: finishes, read: inTurn(state(200, "Failed"))},
			class: errclass.Failed, state: "Failed",
		},
		"Failed recovers within its grace": {
			arm:  arm{write: creating, status: finishes, read: until(2*minute, state(200, "Failed"), settled)},
			opts: &lro.Options{FailedGrace: 3 * minute}, from: 2 * minute, by: 3 * minute,
		},
		"Failed recovers where the resource is all there is to poll": {
			arm:  arm{write: inTurn(state(201, "Creating")), read: until(2*minute, state(200, "Failed"), settled)},
			opts: &lro.Options{FailedGrace: 3 * minute}, from: 2 * minute, by: 3 * minute,
		},
		"the read is 404 for a moment": {arm: arm{write: creating, status: finishes, read: inTurn(notFound, notFound, settled)}},
		"the read stays 404": {
			arm:   arm{write: creating, status: finishes, read: gone},
			class: errclass.Transient, token: true, from: 10 * minute, by: 11 * minute,
		},
		"the operation fails with the code NotFound": {
			arm:   arm{write: creating, status: inTurn(failure("NotFound")), read: inTurn(state(200, "Failed"))},
			class: errclass.Failed, state: "Failed",
		},
		"the operation is canceled": {
			arm:   arm{write: creating, status: inTurn(status("Cancelled")), read: reads},
			class: errclass.Failed, state: "Succeeded",
		},
		"the resource rests at Ready":  {arm: arm{write: inTurn(state(201, "Creating")), read: inTurn(state(200, "Ready"))}},
		"the resource has no state":    {arm: arm{write: inTurn(answer{code: 201, body: "{}"}), read: inTurn(answer{code: 200, body: "{}"})}},
		"Succeeded at once, yet async": {arm: arm{write: inTurn(settled.async()), read: reads}, by: 1},
		"finished, with a relative Location": {
			arm: arm{write: inTurn(answer{code: 201, body: "{}"}.with("Location", id)), read: reads}, by: 1,
		},
		"a resting state of the caller's": {
			arm:  arm{write: inTurn(state(201, "Creating")), read: inTurn(state(200, "Running"))},
			opts: &lro.Options{Resting: []provisioning.State{"running"}},
		},
		"a 202 that is 404 until it has been created": {
			arm:  arm{write: inTurn(code(202)), read: until(5*minute, notFound, settled)},
			from: 5 * minute, by: 6 * minute,
		},
		"a 202 that never appears": {
			arm:   arm{write: inTurn(code(202)), read: gone},
			class: errclass.Transient, token: true, from: 10 * minute, by: 11 * minute,
		},
		"a resource that answers 202, and then a page": {
			arm: arm{write: inTurn(code(201)), read: inTurn(code(202), answer{code: 200, body: "<html>"}, settled)},
		},
		"a 202 that holds the old Succeeded": {
			arm: arm{
				write:  inTurn(state(202, "Succeeded").async()),
				status: until(minute, status("InProgress"), status("Succeeded")), read: reads,
			},
			from: minute, by: 3 * minute,
		},
		"a repair whose first answer holds the old Failed": {
			arm: arm{
				write:  inTurn(state(200, "Failed").async()),
				status: until(minute, status("InProgress"), status("Succeeded")), read: until(minute, state(200, "Failed"), settled),
			},
			from: minute, by: 3 * minute,
		},
		"the read is forbidden while a role spreads": {
			arm: arm{write: creating, status: finishes, read: until(5*minute, forbidden, settled)}, from: 5 * minute, by: 6 * minute,
		},
		"the same, where the resource is all there is to poll": {
			arm: arm{write: inTurn(state(201, "Creating")), read: until(5*minute, forbidden, settled)}, from: 5 * minute, by: 6 * minute,
		},
		"the read stays forbidden": {
			arm:   arm{write: creating, status: finishes, read: inTurn(forbidden)},
			class: errclass.Denied, token: true, from: 10 * minute, by: 11 * minute,
		},
		"the operation is believed": {arm: arm{write: creating, status: finishes}, opts: skipConfirm},
		"so is its failure":         {arm: arm{write: creating, status: inTurn(failure("Oops"))}, opts: skipConfirm, class: errclass.Failed},
		"so is a Failed that came early": {
			arm: arm{write: inTurn(state(201, "Failed").with("Location", id)), read: inTurn(state(200, "Failed"))}, opts: skipConfirm,
			class: errclass.Failed, state: "Failed", by: 3 * minute,
		},
		"reads must agree": {
			arm:  arm{write: creating, status: finishes, read: inTurn(settled, state(200, "Failed"))},
			opts: &lro.Options{Consecutive: 2}, class: errclass.Failed, state: "Failed",
		},
	}, client.put)
}

func TestPutOutlastsPollsThatFail(t *testing.T) {
	viaLocation := inTurn(code(202).location())
	updating := until(3*minute, state(200, "Updating"), settled)
	tell(t, map[string]story{
		"an outage": {
			arm:  arm{write: creating, status: until(8*minute, code(503), failure("Oops")), read: reads},
			from: 8 * minute, by: 9 * minute, class: errclass.Failed, state: "Succeeded",
		},
		"an outage that does not end": {
			arm: arm{write: creating, status: inTurn(code(500)), read: reads}, from: 10 * minute, by: 12 * minute,
		},
		"dropped connections": {
			arm:  arm{write: creating, status: until(minute, dropped, status("Succeeded")), read: reads},
			from: minute, by: 2 * minute,
		},
		"a poll that hangs": {
			arm:  arm{write: creating, status: inTurn(hangs, status("Succeeded")), read: reads},
			opts: &lro.Options{Timeout: 5 * minute}, from: 2 * minute,
		},
		"a Retry-After of 20 minutes": {
			arm:  arm{write: creating, status: inTurn(refusal(429, "TooManyRequests").after(1200), status("Succeeded")), read: reads},
			from: 20 * minute,
		},
		"a delay that only the message gives": {
			arm: arm{write: creating, read: reads, status: inTurn(
				answer{code: 429, body: `{"error":{"code":"TooManyRequests","message":"Please try again after '300' seconds."}}`}, status("Succeeded"),
			)},
			from: 5 * minute,
		},
		"an expired token at a Location": {
			arm:   arm{write: viaLocation, location: inTurn(refusal(401, "ExpiredAuthenticationToken"), code(202), refusal(400, "BadRequest")), read: reads},
			class: errclass.Invalid, state: "Succeeded",
		},
		"an expired token at the read": {
			arm: arm{write: creating, status: finishes, read: inTurn(refusal(401, "ExpiredAuthenticationToken"), settled)},
		},
		"a forbidden status":   {arm: arm{write: creating, status: inTurn(forbidden), read: updating}, from: 3 * minute, by: 4 * minute},
		"a forbidden Location": {arm: arm{write: viaLocation, location: inTurn(forbidden), read: updating}, from: 3 * minute, by: 4 * minute},
		"a status that is 404": {arm: arm{write: creating, status: gone, read: updating}, from: 3 * minute, by: 4 * minute},
		"a status that is 204": {arm: arm{write: creating, status: inTurn(code(204)), read: updating}, from: 3 * minute, by: 4 * minute},
		"an empty status":      {arm: arm{write: creating, status: inTurn(code(200)), read: updating}, from: 3 * minute, by: 4 * minute},
		"a status that is not visible yet": {
			arm:  arm{write: creating, status: until(minute, notFound, failure("Oops")), read: reads},
			from: minute, by: 2 * minute, class: errclass.Failed, state: "Succeeded",
		},
		"no status, and a resource that fails": {
			arm:   arm{write: creating, status: inTurn(forbidden), read: inTurn(state(200, "Creating"), state(200, "Failed"))},
			class: errclass.Failed, state: "Failed",
		},
		"no status, and no resource": {
			arm:   arm{write: creating, status: gone, read: gone},
			class: errclass.Transient, token: true, from: 10 * minute, by: 11 * minute,
		},
		"neither can be read": {
			arm:   arm{write: creating, status: inTurn(forbidden), read: inTurn(forbidden)},
			class: errclass.Denied, token: true, from: 10 * minute, by: 11 * minute,
		},
		"a polling URL on another host": {
			arm:  arm{write: inTurn(state(201, "Creating").with("Azure-AsyncOperation", "https://other.test/status")), read: updating},
			from: 3 * minute, by: 4 * minute,
		},
		"a Location that moves to another host": {
			arm: arm{write: viaLocation, location: inTurn(code(202).with("Location", "https://other.test/x"), settled), read: reads},
		},
	}, client.put)
}

func TestPutBeginsAgainOnlyAfterWhatPasses(t *testing.T) {
	accepted := state(201, "Creating").async()
	quota := refusal(409, "QuotaExceeded")
	tell(t, map[string]story{
		"busy":                     {arm: arm{write: inTurn(busy, busy, accepted), status: finishes, read: reads}, writes: 3},
		"a 429 that is contention": {arm: arm{write: inTurn(refusal(429, "RetryableError"), accepted), status: finishes, read: reads}, writes: 2},
		"throttled for 20 minutes, then busy": {
			arm:  arm{write: inTurn(refusal(429, "TooManyRequests").after(1200), busy, accepted), status: finishes, read: reads},
			from: 20 * minute, writes: 3,
		},
		"busy as the operation's result": {
			arm: arm{write: creating, status: inTurn(failure("AnotherOperationInProgress"), status("Succeeded")), read: reads}, writes: 2,
		},
		"busy as a Location's result": {
			arm: arm{write: inTurn(code(202).location()), location: inTurn(refusal(429, "RetryableError"), settled), read: reads}, writes: 2,
		},
		"busy for good": {
			arm:   arm{write: inTurn(busy), read: gone},
			class: errclass.Busy, refused: true, from: 10 * minute, by: 11 * minute, writes: -1,
		},
		"told not to":  {arm: arm{write: inTurn(busy)}, opts: &lro.Options{RetryFor: -1}, class: errclass.Busy, refused: true},
		"invalid":      {arm: arm{write: inTurn(refusal(400, "InvalidParameter"))}, class: errclass.Invalid, refused: true},
		"denied":       {arm: arm{write: inTurn(forbidden)}, class: errclass.Denied, refused: true},
		"out of quota": {arm: arm{write: inTurn(quota)}, class: errclass.Quota, refused: true},
		"in use":       {arm: arm{write: inTurn(refusal(400, "InUseSubnetCannotBeDeleted"))}, class: errclass.InUse, refused: true},
		"a NIC that its old machine has not let go of": {
			arm:  arm{write: until(3*minute, refusal(400, "NicInUse"), accepted), status: finishes, read: until(3*minute, notFound, settled)},
			from: 3 * minute, by: 4 * minute, writes: -1,
		},
		"a NIC that is in use for good": {
			arm:   arm{write: inTurn(refusal(400, "NicInUse")), read: gone},
			class: errclass.InUse, refused: true, from: 10 * minute, by: 11 * minute, writes: -1,
		},
		"the read before a resend is forbidden for a while": {
			arm: arm{write: inTurn(busy, accepted), status: finishes, read: until(minute, forbidden, settled)}, from: minute, by: 2 * minute, writes: 2,
		},
		"the read before a resend never works": {
			arm:   arm{write: inTurn(busy), read: inTurn(code(500))},
			class: errclass.Busy, refused: true, from: 10 * minute, by: 11 * minute,
		},
		"the read before a resend is refused": {arm: arm{write: inTurn(busy), read: inTurn(code(400))}, class: errclass.Busy, refused: true},
		"it has no GET":                       {arm: arm{write: inTurn(busy, code(200)), read: inTurn(code(405))}, opts: skipConfirm, writes: 2},
		"the caller's classifier": {
			arm: arm{write: inTurn(forbidden, accepted), status: finishes, read: reads}, writes: 2,
			opts: &lro.Options{Classify: func(err error) errclass.Class {
				if errclass.Is(err, errclass.Denied) {
					return errclass.Busy
				}
				return ""
			}},
		},
		"a lost answer, then a refusal": {
			arm: arm{write: inTurn(dropped, quota), read: inTurn(state(200, "Creating"))}, class: errclass.Quota, state: "Creating", writes: 2,
		},
		"a 504, then a refusal": {arm: arm{write: inTurn(code(504), quota), read: gone}, class: errclass.Quota, writes: 2},
		"a failure that passes, then a refusal": {
			arm:   arm{write: inTurn(accepted, quota), status: inTurn(failure("AnotherOperationInProgress")), read: gone},
			class: errclass.Quota, writes: 2,
		},
	}, client.put)
}

func TestDelete(t *testing.T) {
	viaLocation := inTurn(code(202).location())
	goes := until(3*minute, state(200, "Deleting"), notFound)
	inUse := refusal(400, "InUseSubnetCannotBeDeleted")
	tell(t, map[string]story{
		"the ordinary case":   {arm: arm{write: deleting, status: finishes, read: gone}},
		"by Location":         {arm: arm{write: viaLocation, location: inTurn(code(202), code(200)), read: gone}},
		"at once":             {arm: arm{write: inTurn(code(200)), read: gone}, by: 1},
		"absent":              {arm: arm{write: inTurn(code(204)), read: gone}, by: 1},
		"its group is absent": {arm: arm{write: inTurn(refusal(404, "ResourceGroupNotFound")), read: gone}, by: 1},
		"its type is unknown": {arm: arm{write: inTurn(refusal(404, "InvalidResourceType"))}, class: errclass.Invalid, refused: true},
		"a 404 about something else": {
			arm:   arm{write: gone, read: reads},
			class: errclass.Failed, refused: true, state: "Succeeded", from: 10 * minute, by: 11 * minute,
		},
		"a 200 with both headers": {
			arm:  arm{write: inTurn(code(200).async().location()), status: until(minute, status("InProgress"), status("Succeeded")), read: gone},
			from: minute, by: 2 * minute,
		},
		"404 while the delete runs": {
			arm:  arm{write: deleting, status: until(12*minute, status("InProgress"), status("Succeeded")), read: gone},
			from: 12 * minute, by: 13 * minute,
		},
		"a status that never ends": {arm: arm{write: deleting, status: inTurn(status("Deleted")), read: gone}, from: 15 * minute, by: 22 * minute},
		"the operation ends first": {arm: arm{write: deleting, status: finishes, read: goes}, from: 3 * minute, by: 4 * minute},
		"Deleting for long after its end": {
			arm:  arm{write: deleting, status: finishes, read: until(40*minute, state(200, "Deleting"), notFound)},
			from: 40 * minute, by: 41 * minute,
		},
		"still there": {
			arm:   arm{write: deleting, status: finishes, read: reads},
			class: errclass.Failed, state: "Succeeded", from: 10 * minute, by: 11 * minute,
		},
		"a 202 with no header": {arm: arm{write: inTurn(code(202)), read: goes}, from: 3 * minute, by: 4 * minute},
		"a 202 with no header that comes to nothing": {
			arm:   arm{write: inTurn(code(202)), read: reads},
			class: errclass.Failed, state: "Succeeded", from: 10 * minute, by: 11 * minute,
		},
		"a 202 that holds the old Failed": {
			arm:  arm{write: inTurn(state(202, "Failed").async()), status: finishes, read: until(minute, state(200, "Failed"), notFound)},
			from: minute, by: 2 * minute,
		},
		"a Location that is the resource": {
			arm: arm{write: inTurn(code(202).with("Location", resourceURL)), read: goes}, from: 3 * minute, by: 4 * minute,
		},
		"a Location that is the resource, which had failed before": {
			arm:  arm{write: inTurn(code(202).with("Location", resourceURL)), read: until(minute, state(200, "Failed"), notFound)},
			from: minute, by: 2 * minute,
		},
		"a Location that is the resource, with an operation's id": {
			arm: arm{write: inTurn(code(202).with("Location", resourceURL+"&asyncId=1")), read: inTurn(code(202), code(200), notFound)},
		},
		"a status that goes with the resource":   {arm: arm{write: deleting, status: inTurn(status("InProgress"), notFound), read: gone}},
		"a Location that goes with the resource": {arm: arm{write: viaLocation, location: inTurn(code(202), notFound), read: gone}},
		"a status that was never there":          {arm: arm{write: deleting, status: gone, read: gone}, from: 10 * second, by: 25 * second},
		"a status that is 404 beside a resource that stays": {
			arm:   arm{write: deleting, status: gone, read: reads},
			class: errclass.Failed, state: "Succeeded", from: 10 * minute, by: 11 * minute,
		},
		"a forbidden status":             {arm: arm{write: deleting, status: inTurn(forbidden), read: gone}, from: 2 * minute, by: 3 * minute},
		"the caller's role went with it": {arm: arm{write: deleting, status: finishes, read: inTurn(forbidden)}},
		"the same, at once":              {arm: arm{write: inTurn(code(200)), read: inTurn(forbidden)}},
		"forbidden, and no operation has said that it is gone": {
			arm: arm{write: deleting, status: inTurn(forbidden), read: inTurn(forbidden)}, class: errclass.Denied, token: true, from: 2 * minute, by: 3 * minute,
		},
		"forbidden after a 404": {arm: arm{write: gone, read: inTurn(forbidden)}, class: errclass.Denied, refused: true},
		"forbidden after a Location that is the resource": {
			arm:   arm{write: inTurn(code(202).with("Location", resourceURL)), read: inTurn(settled, forbidden)},
			class: errclass.Denied, token: true, state: "Succeeded",
		},
		"a classifier that retries everything": {arm: arm{write: deleting, status: finishes, read: gone}, opts: retriesEverything},
		"the same, with a service's own code":  {arm: arm{write: inTurn(code(202)), read: inTurn(refusal(404, "NotFound"))}, opts: retriesEverything},
		"the same, and its group is absent":    {arm: arm{write: inTurn(refusal(404, "ResourceGroupNotFound")), read: gone}, opts: retriesEverything},
		"the same, and the role went with it":  {arm: arm{write: deleting, status: finishes, read: inTurn(forbidden)}, opts: retriesEverything},
		"believed":                             {arm: arm{write: deleting, status: finishes}, opts: skipConfirm},
		"believed to be absent":                {arm: arm{write: gone}, opts: skipConfirm},
		"believed, but it fails":               {arm: arm{write: deleting, status: inTurn(failure("Oops"))}, opts: skipConfirm, class: errclass.Failed},
		"believed, with no operation to believe": {
			arm: arm{write: inTurn(code(202)), read: goes}, opts: skipConfirm, from: 3 * minute, by: 4 * minute,
		},
		"fails":                            {arm: arm{write: deleting, status: inTurn(failure("Oops"))}, class: errclass.Failed},
		"fails with NotFound and is there": {arm: arm{write: deleting, status: inTurn(failure("NotFound")), read: reads}, class: errclass.Failed, state: "Succeeded"},
		"fails with NotFound and is gone":  {arm: arm{write: deleting, status: inTurn(failure("NotFound")), read: gone}, from: 15 * second, by: 25 * second},
		"fails with NotFound and one read lags": {
			arm:   arm{write: deleting, status: inTurn(failure("SubnetNotFound")), read: inTurn(notFound, state(200, "Succeeded"))},
			class: errclass.Failed, state: "Succeeded", by: 10 * second,
		},
		"a Location's 200 that says Failed": {arm: arm{write: viaLocation, location: inTurn(failure("Oops"))}, class: errclass.Failed},
		"a NIC that is reserved for 180 s": {
			arm:  arm{write: until(180*second, refusal(400, "NicReservedForAnotherVm"), code(200)), read: gone},
			from: 180 * second, by: 220 * second, writes: -1,
		},
		"in use as the operation's result": {
			arm: arm{write: deleting, status: inTurn(failure("InUseSubnetCannotBeDeleted"), status("Succeeded")), read: gone}, writes: 2,
		},
		"preempted": {
			arm: arm{write: deleting, status: inTurn(failure("OperationPreempted"), status("Succeeded")), read: gone}, writes: 2,
		},
		"in use for good": {arm: arm{write: inTurn(inUse)}, class: errclass.InUse, refused: true, from: 10 * minute, by: 11 * minute, writes: -1},
		"locked":          {arm: arm{write: inTurn(refusal(409, "ScopeLocked"))}, class: errclass.Locked, refused: true},
	}, client.delete)
}

func TestAnInterruptedCreateIsNotLost(t *testing.T) {
	for name, s := range map[string]story{
		"no answer to anything":    {arm: arm{write: inTurn(hangs), read: inTurn(hangs)}},
		"no answer to the write":   {arm: arm{write: inTurn(hangs), read: gone}},
		"while it runs":            {arm: arm{write: creating, status: inTurn(status("InProgress"))}, token: true},
		"in an outage":             {arm: arm{write: creating, status: inTurn(dropped)}, token: true},
		"with a status of 404":     {arm: arm{write: creating, status: gone, read: gone}, token: true},
		"before the read is there": {arm: arm{write: creating, status: finishes, read: gone}, token: true},
	} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, s.arm, func(t *testing.T, server *arm, c client) {
				err := c.put(within(t, minute), nil)
				require.ErrorIs(t, err, context.DeadlineExceeded)
				assert.False(t, errclass.Is(err, errclass.NotFound))
				e := asError(t, err)
				assert.Equal(t, id, e.ID)
				assert.True(t, e.MayExist)
				assert.Equal(t, s.token, e.ResumeToken != "")
				assert.LessOrEqual(t, time.Since(server.start), minute+2*second)
			})
		})
	}
}
