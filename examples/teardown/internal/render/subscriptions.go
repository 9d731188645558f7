package render

import (
	"maps"
	"slices"

	"github.com/disarm/disarm/examples/teardown/internal/ids"
	"github.com/disarm/disarm/examples/teardown/internal/list"
)

// subscription is one that the job has looked at.
type subscription struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"` // "" if it could not be read
}

// SubscriptionIDs returns the sorted GUIDs of the subscriptions that the job sweeps, or may change.
func (v *View) SubscriptionIDs() []string {
	guids := ids.SetOf(v.Swept...)
	if v.Plan != nil {
		for _, step := range v.Plan.Steps {
			guids.Add(ids.Subscription(step.ID))
		}
		for _, change := range v.Forecast.Changes {
			guids.Add(ids.Subscription(change.ID))
		}
	}
	delete(guids, "")
	return slices.Sorted(maps.Keys(guids))
}

func (v *View) subscriptions() []subscription {
	return list.Map(v.SubscriptionIDs(), func(guid string) subscription { return subscription{guid, v.Subscriptions[guid]} })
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
