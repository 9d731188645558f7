package deleter_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/errclass"
)

func TestTheErrorOfARunNamesTheMissingApproval(t *testing.T) {
	for target, want := range map[string]string{
		subnet:  "delete " + nic + ", which ",
		address: "take a reference out of " + nic + ", which uses it",
		storage: "remove " + lockOn(storage) + ", which is a CanNotDelete lock",
	} {
		inAzure(t, append(machine(), body(storage, nil), lockBody(storage, "CanNotDelete")), func(t *testing.T, az *azure) {
			_, err := az.DeleteInOrder(t.Context(), az.added(target))
			require.ErrorContains(t, err, target+": blocked: the run needs the approval of Deleter.Allow to "+want)
			assert.False(t, errclass.Is(err, errclass.Denied))
			assert.False(t, errclass.Is(errors.New(err.Error()), errclass.Denied))
		})
	}
}

func TestAnUnplannedActionAsksForANewPlan(t *testing.T) {
	inAzure(t, append(bareNetwork(), body(address, nil)), func(t *testing.T, az *azure) {
		az.allow(deleter.ActionDetach)
		plan, err := az.Plan(t.Context(), az.discovered(address))
		require.NoError(t, err)
		az.load(nicBody(nic, subnet, obj{"publicIPAddress": ref(address)}))
		_, err = az.Apply(t.Context(), az.client, plan)
		assert.ErrorContains(t, err, "a new plan is needed, since this one lacks an action: the run needs the approval of Deleter.Allow to take")
		assert.Empty(t, az.asked)
	})
}

func TestTheErrorOfARunNamesNoIDTwiceInARow(t *testing.T) {
	inAzure(t, []obj{body(address, nil)}, func(t *testing.T, az *azure) {
		graph := deleter.NewGraph(nil)
		require.NoError(t, graph.Add(deleter.Resource{ID: address, Delete: func(context.Context) error {
			return errors.New(strings.ToUpper(address) + " is broken")
		}}))
		_, err := az.DeleteInOrder(t.Context(), graph)
		assert.ErrorContains(t, err, address+": failed: it is broken")
	})
}
