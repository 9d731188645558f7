package input

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter"
)

func parsePlan(t *testing.T, request Request, steps ...deleter.Step) (*Input, error) {
	t.Helper()
	data, err := json.Marshal(map[string]any{"version": 2, "steps": steps, "teardown": request})
	require.NoError(t, err)
	return Parse(bytes.NewReader(data))
}

func TestAStepThatWasTakenOut(t *testing.T) {
	const (
		subnet  = network + "/subnets/web"
		machine = group + "/providers/Microsoft.Compute/virtualMachines/m"
		disk    = group + "/providers/Microsoft.Compute/disks/d"
		nodes   = group + "-nodes"
	)
	after := func(id string) []deleter.Edge { return []deleter.Edge{{ID: id}} }
	for name, c := range map[string]struct {
		given   []string
		steps   []deleter.Step // the first is taken out
		record  bool
		refused bool
	}{
		"a child that its parent follows": {[]string{network}, []deleter.Step{{ID: subnet}, {ID: network, After: after(subnet)}}, false, true},
		"a child of the request":          {[]string{subnet, network}, []deleter.Step{{ID: subnet}, {ID: network}}, false, true},
		"a disk that its group follows":   {[]string{group}, []deleter.Step{{ID: disk}, {ID: machine, With: []string{disk}}, {ID: group, After: after(disk)}}, false, true},
		"a disk that only the record has": {[]string{group}, []deleter.Step{{ID: disk}, {ID: machine, With: []string{disk}}}, true, true},
		"a group that goes along":         {[]string{nodes, vault}, []deleter.Step{{ID: nodes}, {ID: vault, With: []string{nodes}}}, true, true},
		"a member of a group":             {[]string{group}, []deleter.Step{{ID: disk}, {ID: group, After: after(disk)}}, true, false},
		"a parent":                        {[]string{network}, []deleter.Step{{ID: network, With: []string{subnet}}, {ID: subnet, LeftTo: network}}, true, false},
		"a child of what is kept":         {[]string{subnet, network}, []deleter.Step{{ID: subnet}, {ID: network, KeptFor: network}}, true, false},
		"beside what never was a step":    {[]string{nodes, group}, []deleter.Step{{ID: vault}, {ID: machine, With: []string{disk, nodes}, Uses: []string{disk}}}, true, false},
	} {
		request := Request{IDs: c.given}
		if c.record {
			request.RecordSteps(&deleter.Plan{Steps: c.steps})
		}
		_, err := parsePlan(t, request, c.steps...)
		require.NoError(t, err, name)
		if _, err = parsePlan(t, request, c.steps[1:]...); c.refused {
			assert.ErrorContains(t, err, c.steps[0].ID+`" was taken out: it would still be deleted along with "`+c.steps[1].ID, name)
		} else {
			assert.NoError(t, err, name)
		}
	}
}

func TestAListedStepThatCannotBeAddressedLoads(t *testing.T) {
	request := Request{IDs: []string{group}}
	for _, name := range []string{"a ", "a%20b", "50%", "a\u200bb", "a,"} {
		in, err := parsePlan(t, request, deleter.Step{ID: actionGroups + name, Origin: "group"})
		require.NoError(t, err, name)
		assert.Equal(t, actionGroups+name, in.Saved.Steps[0].ID)
	}
	_, err := parsePlan(t, request, deleter.Step{ID: actionGroups + "a%20b"})
	assert.ErrorContains(t, err, "URL escapes")
}

func TestSweptTagsOfTheSecondRelease(t *testing.T) {
	const groups = "/subscriptions/s/resourcegroups/"
	type swept = map[string]map[string]string
	a, b := map[string]string{"ttl": "a"}, map[string]string{"ttl": "b"}
	for _, c := range []struct {
		names        []string
		stored, want swept
	}{
		{[]string{"Café", "plain"}, swept{groups + "café": a, groups + "plain": b}, swept{groups + "cafÉ": a, groups + "plain": b}},
		{[]string{"kayıt"}, swept{groups + "kayit": nil}, swept{groups + "kayıt": nil}},
		{[]string{"kayıt", "kayit"}, swept{groups + "kayit": a}, swept{groups + "kayıt": a, groups + "kayit": a}},
		{[]string{"kayıt", "kayit"}, swept{groups + "kayıt": a, groups + "kayit": b}, swept{groups + "kayıt": a, groups + "kayit": b}},
	} {
		request := Request{IDs: slices.Clone(c.names), KeepRules: KeepRules{SweptTags: c.stored}}
		for i, name := range c.names {
			request.IDs[i] = groups + name
		}
		in, err := parsePlan(t, request, deleter.Step{ID: request.IDs[0]})
		require.NoError(t, err)
		assert.Equal(t, c.want, in.Saved.Request.SweptTags)
	}
}
