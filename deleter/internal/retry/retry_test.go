package retry

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter/internal/situation"
)

const (
	patience = 10 * time.Minute
	grace    = 45 * time.Second
)

var defaults = Config{Patience: patience, Grace: grace}

// turn is one exchange of a dialogue: some time passes, the worker sees an event, and Next answers.
type turn struct {
	after time.Duration
	event Event
	want  Move
}

// dialogue is the turns of a write that always meets the same refusal.
type dialogue struct {
	seen  Observation
	turns []turn
}

func refusal(cause Cause, worst situation.Situation) Observation {
	return Observation{Refusal: Refusal{Cause: cause}, Blocker: worst, TimeLeft: time.Hour}
}

func (o Observation) with(change func(*Observation)) Observation {
	change(&o)
	return o
}

func blockersStay(o *Observation) { o.BlockersStay = true }

func play(t *testing.T, c Config, dialogues map[string]dialogue) {
	t.Helper()
	for name, d := range dialogues {
		t.Run(name, func(t *testing.T) {
			var state State
			for i, turn := range d.turns {
				var move Move
				d.seen.Event = turn.event
				move, state = Next(state.Spend(turn.after), d.seen, c)
				require.Equal(t, turn.want, move, "turn %d", i+1)
			}
		})
	}
}

var (
	unexplained = refusal(InUse, situation.None)
	heldInRun   = refusal(InUse, situation.Pending)
	heldOutside = refusal(InUse, situation.Outside)
	releasing   = refusal(InUse, situation.Lagging).with(func(o *Observation) { o.Releasing = true })
)

func TestWithNoBlocker(t *testing.T) {
	throttled := refusal(Passing, situation.None).with(func(o *Observation) { o.Refusal.RetryAfter = time.Minute })
	play(t, defaults, map[string]dialogue{
		"a missing right fails at once": {refusal(Final, situation.None), []turn{{0, Refused, Fail}}},
		"so does a bad request":         {refusal(Invalid, situation.None), []turn{{0, Refused, Fail}}},
		"a child that cannot go alone lets its parent try": {
			refusal(Invalid, situation.None).with(func(o *Observation) { o.CanLeaveToParent = true }),
			[]turn{{0, Refused, LeaveToParent}},
		},
		"lag gets Patience, and then the rest of the run": {unexplained, []turn{
			{0, Refused, Sleep}, {patience - time.Second, Refused, Sleep}, {time.Second, Refused, AwaitRun}, {0, NoProgress, GiveUp},
		}},
		"progress elsewhere earns more attempts, but not for ever": {unexplained, []turn{
			{0, Refused, Sleep}, {patience, Refused, AwaitRun}, {0, Progress, Sleep},
			{time.Second, Refused, Sleep}, {patience, Refused, AwaitRun}, {0, NoProgress, GiveUp},
		}},
		"a refusal that is known to last is not repeated": {
			unexplained.with(func(o *Observation) { o.Lasting = true }), []turn{{0, Refused, GiveUp}},
		},
		"Timeout ends it":                     {unexplained.with(func(o *Observation) { o.TimeLeft = 0 }), []turn{{0, Refused, GiveUp}}},
		"throttling does not use up Patience": {throttled, []turn{{0, Refused, Sleep}, {2 * patience, Refused, Sleep}}},
		"a Retry-After beyond Timeout is not waited for": {
			throttled.with(func(o *Observation) { o.TimeLeft = time.Second }), []turn{{0, Refused, GiveUp}},
		},
		"a 401 gets one more try, with a new token": {
			refusal(TokenRefused, situation.None),
			[]turn{{0, Refused, Sleep}, {0, Refused, Fail}},
		},
	})
}

func TestWithABlocker(t *testing.T) {
	play(t, defaults, map[string]dialogue{
		"one that the run deletes is awaited": {heldInRun, []turn{{0, Refused, AwaitBlockers}, {0, Progress, TryNow}}},
		"one that the run could not delete":   {refusal(InUse, situation.NotDeleted), []turn{{0, Refused, Skip}}},
		"one that no action may clear":        {refusal(InUse, situation.Immovable).with(blockersStay), []turn{{0, Refused, Block}}},
		"one that the run may yet delete for another resource": {refusal(InUse, situation.Immovable), []turn{
			{0, Refused, AwaitRun}, {0, Progress, TryNow}, {0, Refused, AwaitRun}, {0, NoProgress, Block},
		}},
		"an approved action":                   {heldOutside, []turn{{0, Refused, Act}, {0, Progress, TryNow}}},
		"a child":                              {refusal(InUse, situation.Child), []turn{{0, Refused, Act}, {0, Progress, TryNow}}},
		"a failed read never leads to actions": {refusal(InUse, situation.Unverified), []turn{{0, Refused, Sleep}, {patience, Refused, AwaitRun}}},
		"two that wait for each other come to an end": {heldInRun, []turn{
			{0, Refused, AwaitBlockers}, {0, NoProgress, Sleep},
			{patience, Refused, AwaitBlockers}, {0, NoProgress, AwaitRun}, {0, NoProgress, GiveUp},
		}},
		"someone else's delete may outlast Patience": {
			refusal(InUse, situation.BeingDeleted), []turn{{0, Refused, Sleep}, {2 * patience, Refused, Sleep}},
		},
		"so may a service that is known to let go late": {releasing, []turn{{0, Refused, Sleep}, {2 * patience, Refused, Sleep}}},
		"progress restores Patience": {heldOutside, []turn{
			{0, Refused, Act}, {0, NoProgress, Sleep}, {patience, Refused, Act}, {0, Progress, TryNow}, {0, Refused, Act}, {0, NoProgress, Sleep},
		}},
		"requested children are tried before any approval is asked": {
			heldOutside.with(func(o *Observation) { o.RequestedChildren = true }), []turn{{0, Refused, DeleteRequestedChildren}},
		},
	})
}

func TestAfterAllowSaidNo(t *testing.T) {
	play(t, defaults, map[string]dialogue{
		"the blocker gets Grace to leave": {heldOutside, []turn{
			{0, Refused, Act}, {0, NotAllowed, Sleep}, {grace, Refused, Act}, {0, NotAllowed, AwaitRun}, {0, NoProgress, Block},
		}},
		"the rest of the run may clear it": {heldOutside, []turn{
			{0, Refused, Act}, {grace, NotAllowed, AwaitRun}, {0, Progress, TryNow},
		}},
		"a lock gets no Grace": {refusal(Locked, situation.Outside), []turn{{0, Refused, Act}, {0, NotAllowed, AwaitRun}, {0, NoProgress, Block}}},
		"a blocker that is known to last ends it at once": {
			heldOutside.with(blockersStay), []turn{{0, Refused, Act}, {0, NotAllowed, Block}},
		},
	})
}

func TestSettings(t *testing.T) {
	play(t, Config{Patience: patience, Grace: -1}, map[string]dialogue{
		"a negative Grace is none": {heldOutside, []turn{{0, Refused, Act}, {0, NotAllowed, AwaitRun}}},
	})
	play(t, Config{Patience: patience, OwnPatience: true}, map[string]dialogue{
		"the caller's Patience bounds a late release": {releasing, []turn{{0, Refused, Sleep}, {patience, Refused, AwaitRun}}},
	})
	play(t, Config{Patience: patience, Grace: grace, FailFast: true}, map[string]dialogue{
		"FailFast gives no Grace":            {heldOutside, []turn{{0, Refused, Act}, {0, NotAllowed, Block}}},
		"FailFast does not wait for the run": {unexplained, []turn{{0, Refused, Sleep}, {patience, Refused, GiveUp}}},
	})
}

func TestAnOperationThatKeepsFailingIsNotSentForEver(t *testing.T) {
	turns := make([]turn, maxFailures)
	for i := range turns {
		turns[i].want = Sleep
	}
	turns[maxFailures-1].want = Fail
	play(t, defaults, map[string]dialogue{"five times": {refusal(OperationFailed, situation.None), turns}})
}

func TestThereIsAlwaysAPauseBetweenAttempts(t *testing.T) {
	_, state := Next(State{}, unexplained, defaults)
	for _, refusedFor := range []time.Duration{0, patience - time.Nanosecond, patience, 100 * patience} {
		assert.Positive(t, state.Spend(refusedFor).Delay(refusedFor, defaults), refusedFor)
	}
}
