package blocker

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/situation"
)

func TestListSelects(t *testing.T) {
	pending := Blocker{Situation: situation.Pending, Node: new(order.Node)}
	indirect := Blocker{Situation: situation.Outside, Indirect: true}
	lagging := Blocker{Situation: situation.Lagging}
	l := List{indirect, pending, lagging}

	assert.Equal(t, situation.Pending, l.Worst())
	assert.Equal(t, situation.None, List{}.Worst())
	assert.Equal(t, List{indirect}, l.In(situation.Outside))
	assert.Equal(t, List{pending, lagging}, l.Direct())
	assert.Equal(t, List{indirect, lagging}, l.Where(func(b Blocker) bool { return b.Node == nil }))
	assert.Equal(t, []*order.Node{pending.Node}, l.Nodes())
}

func TestListNames(t *testing.T) {
	lagging, child := Blocker{Name: "lagging", Situation: situation.Lagging}, Blocker{Name: "child", Situation: situation.Child}
	outside := Blocker{Name: nic, Situation: situation.Outside}
	for name, c := range map[string]struct {
		list List
		want []string
	}{
		"lag and children, if that is all": {List{lagging, child}, []string{"lagging", "child"}},
		"neither beside anything worse":    {List{lagging, child, outside}, []string{nic}},
		"no before-step":                   {List{{Name: "self", Situation: situation.Child, Remedies: []Remedy{{Step: new(DueStep)}}}}, nil},
		"no indirect blocker":              {List{outside, {Name: "next", Situation: situation.Outside, Indirect: true}}, []string{nic}},
		"unless it is immovable":           {List{outside, {Name: "next", Situation: situation.Immovable, Indirect: true}}, []string{nic, "next"}},
		"each id once":                     {List{outside, {Name: strings.ToUpper(nic), Situation: situation.Pending}}, []string{nic}},
	} {
		assert.Equal(t, c.want, c.list.Names(), name)
	}
}

func TestListLasting(t *testing.T) {
	immovable, deletable := Blocker{Situation: situation.Immovable}, Blocker{Situation: situation.Immovable, MayBeDeleted: true}
	lasting, passing := Blocker{Situation: situation.Outside, Lasting: true}, Blocker{Situation: situation.Outside}

	assert.True(t, List{passing, deletable, immovable}.Lasting(), "one blocker that is sure to stay is enough")
	assert.False(t, List{lasting, deletable}.Lasting(), "the run may still delete the immovable blocker")
	assert.True(t, List{lasting, {Situation: situation.Lagging}}.Lasting(), "lag does not count")
	assert.False(t, List{lasting, passing}.Lasting(), "one blocker may go away by itself")
}

func TestListReleasedBy(t *testing.T) {
	soon, late := time.Unix(100, 0), time.Unix(200, 0)
	l := List{{Situation: situation.Lagging, Until: soon}, {Situation: situation.Lagging, Until: late}, {Situation: situation.Lagging}}

	assert.Equal(t, late, l.ReleasedBy())
	assert.Zero(t, l[2:].ReleasedBy(), "the catalog expects nothing")
	assert.Zero(t, append(l, Blocker{Situation: situation.Child}).ReleasedBy(), "something else is in the way")
}

func TestListActionsComeOnceAndAroundTheTargetFirst(t *testing.T) {
	unlock, detach, upgrade := api.Action{Kind: api.ActionUnlock}, api.Action{Kind: api.ActionDetach}, api.Action{Kind: api.ActionUpgrade}
	l := List{
		{Remedies: []Remedy{{Stage: Unlocks, Actions: []api.Action{unlock}}}},
		{Remedies: []Remedy{{Actions: []api.Action{detach}}, {Actions: []api.Action{upgrade}}}},
		{Remedies: []Remedy{{Actions: []api.Action{detach}}}},
	}
	assert.Equal(t, []api.Action{detach, upgrade, unlock}, l.Actions())
}
