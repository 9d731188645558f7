package engine

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/armfixture"
	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/leftover"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/errclass"
)

func TestLedgerCompletesAResult(t *testing.T) {
	var l ledger
	n, other, detach := new(order.Node), new(order.Node), api.Action{Kind: api.ActionDetach, ID: nic}
	assert.True(t, l.addAction(n, detach))
	assert.False(t, l.addAction(n, detach), "an action is reported once")
	l.addRemoved(n, a)
	l.addRemoved(n, a)
	l.update(n, func(e *entry) { e.refusal = &api.Result{BlockedBy: []string{b}} })

	want := api.Result{BlockedBy: []string{b}, Actions: []api.Action{detach}, Removed: []string{a}}
	running := l.entryOf(n).complete(api.Result{})
	assert.Equal(t, want, running)
	running.Actions[0].ID = "changed by the caller"

	want.Outcome, want.BlockedBy = outcome.Deleted, nil
	assert.Equal(t, want, l.entryOf(n).complete(api.Result{Outcome: outcome.Deleted}), "an outcome replaces the refusal")
	assert.Zero(t, l.entryOf(other).complete(api.Result{}))
}

func TestEntryIsTried(t *testing.T) {
	refused := func(class errclass.Class) *api.Result {
		return &api.Result{Err: errclass.WithClass(errors.New("refused"), class)}
	}
	assert.False(t, entry{}.isTried())
	assert.True(t, entry{accepted: true}.isTried())
	assert.True(t, entry{refusal: refused(errclass.InUse)}.isTried())
	assert.False(t, entry{refusal: refused(errclass.Denied)}.isTried())
	assert.False(t, entry{accepted: true, refusal: refused(errclass.Transient)}.isTried())
}

func TestLedgerStartsALateHoldersTimeAtItsPurge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const accounts = armfixture.InGroup + "Microsoft.CognitiveServices/accounts/"
		var l ledger
		n, remains, deletedAt := new(order.Node), new(leftover.Remains), time.Now()
		purged, other := armfixture.ID(accounts+"purged"), armfixture.ID(accounts+"other")
		for _, id := range []string{nic, purged.String(), other.String()} {
			l.addDeletion(deletion{Deleted: leftover.Deleted{ID: armfixture.ID(id)}, beneficiary: n, at: deletedAt, remains: remains})
			l.addLeftover(n, api.Leftover{ID: id})
		}
		time.Sleep(time.Hour)
		l.notePurged(purged)

		assert.Equal(t, []blocker.Departed{{ID: purged, At: time.Now()}, {ID: other, At: deletedAt, Remains: remains}}, l.lateHolders())
		assert.Equal(t, []api.Leftover{{ID: nic}, {ID: other.String()}}, l.entryOf(n).leftovers)
	})
}
