package outcome

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOf(t *testing.T) {
	for name, c := range map[string]struct {
		facts Facts
		want  Outcome
	}{
		"nothing has been tried":     {Facts{}, ""},
		"one 404 alone ends nothing": {Facts{WasAbsent: true}, ""},
		"deleted":                    {Facts{Gone: true}, Deleted},
		"already gone":               {Facts{Gone: true, WasAbsent: true}, Absent},

		// Each of these wins over all that follow it.
		"the gate's verdict":    {Facts{Verdict: Kept, Parent: Deleted, PredecessorLeft: true, Blocked: true, Failed: true, Gone: true}, Kept},
		"the parent's delete":   {Facts{Parent: Deleted, PredecessorLeft: true, Blocked: true, Failed: true}, Deleted},
		"a predecessor is left": {Facts{PredecessorLeft: true, Blocked: true, Failed: true, Gone: true}, Skipped},
		"blocked":               {Facts{Blocked: true, Failed: true, Gone: true}, Blocked},
		"failed":                {Facts{Failed: true, Gone: true, WasAbsent: true}, Failed},

		"absent before its parent went":      {Facts{Parent: Deleted, WasAbsent: true}, Absent},
		"absent under a kept parent":         {Facts{Parent: Kept, WasAbsent: true}, Absent},
		"absent under a parent that is left": {Facts{Parent: Failed, WasAbsent: true}, Skipped},
		"requested, and deleted by itself":   {Facts{Parent: Blocked, Requested: true, Gone: true}, Deleted},
	} {
		assert.Equal(t, c.want, Of(c.facts), name)
	}
}

func TestEachOutcome(t *testing.T) {
	for o, want := range map[Outcome]struct {
		gone, ok, left             bool
		foundChild, requestedChild Outcome // under a parent that ends so
		interrupted                Outcome
	}{
		"":          {false, false, false, "", "", Interrupted},
		Deleted:     {true, true, false, Deleted, Deleted, Deleted},
		Absent:      {true, true, false, Absent, Absent, Absent},
		Kept:        {false, true, false, Kept, "", Kept},
		Blocked:     {false, false, true, Skipped, "", Interrupted},
		Failed:      {false, false, true, Skipped, "", Interrupted},
		Skipped:     {false, false, true, Skipped, "", Interrupted},
		Interrupted: {false, false, true, Skipped, "", Interrupted},
	} {
		t.Run(string(o), func(t *testing.T) {
			assert.Equal(t, want.gone, Gone(o))
			assert.Equal(t, want.ok, OK(o))
			assert.Equal(t, want.left, Left(o))
			assert.Equal(t, want.foundChild, Of(Facts{Parent: o}))
			assert.Equal(t, want.requestedChild, Of(Facts{Parent: o, Requested: true}))
			assert.Equal(t, want.interrupted, Of(Facts{Verdict: o, Interrupted: true}))
		})
	}
}
