package render

import (
	"maps"
	"slices"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
	"github.com/disarm/disarm/examples/teardown/internal/list"
)

// subscription is one that the job has looked at.
type subscription struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"` // "" if it could not be read
}

// subscriptions returns those of the sweep and of the plan, and any other whose name was read, in the order of their GUIDs.
func (v *View) subscriptions() []subscription {
	guids := ids.SetOf(v.Swept...)
	guids.Add(slices.Collect(maps.Keys(v.Subscriptions))...)
	if v.Plan != nil {
		guids.Add(list.Map(v.Plan.Steps, func(s deleter.Step) string { return ids.Subscription(s.ID) })...)
	}
	delete(guids, "")
	return list.Map(slices.Sorted(maps.Keys(guids)), func(guid string) subscription { return subscription{guid, v.Subscriptions[guid]} })
}

func (v *View) subscriptionName(guid string) phrase {
	switch name := v.Subscriptions[guid]; {
	case guid == "":
		return own("none")
	case name == "":
		return whole(guid)
	default:
		return say("%s (%s)", guid, name)
	}
}

// writeScope says where the job has looked. It leaves out the subscriptions of the counted resources, which the counts name.
func (v *View) writeScope(e *entry, counted []string) {
	named := ids.SetOf(list.Map(counted, ids.Subscription)...)
	others := where(v.subscriptions(), func(s subscription) bool { return !named.Has(s.ID) })
	e.list(own("Subscription: "), allLines, list.Map(others, func(s subscription) phrase { return v.subscriptionName(s.ID) }))
	if len(v.Swept) > 0 {
		e.add("The sweep did not look at what lies outside resource groups, such as role and policy assignments.")
	}
}
