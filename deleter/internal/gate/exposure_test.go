package gate_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter/internal/armfixture"
	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/timing"
)

const (
	app     = armfixture.InGroup + "Microsoft.Web/sites/app"
	account = armfixture.InGroup + "Microsoft.Storage/storageAccounts/account"
	picture = armfixture.InGroup + "Microsoft.Compute/snapshots/snapshot"

	namesAccount = `"properties": {"Storage": "AccountName=account;AccountKey=k"}`
)

var (
	stays = blocker.Member{Fate: blocker.Stays, Outcome: outcome.Blocked}
	gone  = blocker.Member{Fate: blocker.Goes, Outcome: outcome.Deleted}
)

// countingView counts the questions about the fates of resources.
type countingView struct {
	view
	asked *int
}

func (v countingView) FateOf(n *order.Node) blocker.Fate {
	*v.asked++
	return v.view.FateOf(n)
}

func TestChecksDoNotEachLookAtEveryResource(t *testing.T) {
	const n = 20
	for name, c := range map[string]struct {
		tags   []string
		member blocker.Member
	}{
		"that is kept":  {[]string{keepTag}, blocker.Member{}},
		"that stays":    {nil, stays},
		"that has gone": {nil, gone},
	} {
		armfixture.Run(t, name, func(t *testing.T, arm *armfixture.ARM) {
			s := scene{keep: true, members: members{}}
			for i := range n {
				one, other := fmt.Sprint(app, i), fmt.Sprint(picture, i)
				s.estate, s.graph = append(s.estate, body(one, c.tags...), body(other)), append(s.graph, given(one, other)...)
				s.members[one] = c.member
			}
			teardown, err := s.read(t, arm)
			require.NoError(t, err)
			asked := 0
			env := teardown.Env(countingView{view{teardown, s}, &asked})
			for i := range n {
				assert.Equal(t, "passes", summary(teardown.Gate.NewCheck(deleteOf(fmt.Sprint(picture, i)), env).Judge(t.Context())))
			}
			assert.LessOrEqual(t, asked, 2*n)
		})
	}
}

func TestALaterCheckSeesWhatAnEarlierOneCouldPassOver(t *testing.T) {
	for name, c := range map[string]struct {
		first blocker.Member
		pause time.Duration
	}{
		"a resource that only seemed to be gone":       {blocker.Member{Fate: blocker.Goes}, 0},
		"a setting that a staying resource has gained": {stays, 2 * timing.Fresh},
	} {
		armfixture.Run(t, name, func(t *testing.T, arm *armfixture.ARM) {
			s := scene{estate: estate{body(app), body(account)}, graph: given(app, account), members: members{app: c.first}, write: deleteOf(account)}
			check := s.newCheck(t, arm)
			for range 2 {
				require.Equal(t, "passes", summary(check.Judge(t.Context())))
			}
			arm.Put(app+"/config/appsettings", namesAccount)
			s.members[app] = stays
			time.Sleep(c.pause)
			assert.Equal(t, "held by app", summary(check.Judge(t.Context())))
		})
	}
}
