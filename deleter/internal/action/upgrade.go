package action

import (
	"context"

	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/internal/catalog"
)

// applyUpgrade upgrades the instances that still hold a target, and leaves the others running.
func applyUpgrade(ctx context.Context, w Writer, r blocker.Remedy) error {
	instances := catalog.InstancesOf(r.ID)
	return w.Post(ctx, r.ID, instances.UpgradeAction(), func(ctx context.Context) (map[string]any, error) {
		listing := w.Reader().Collection(ctx, r.ID, instances.Collection())
		var names []string
		for _, instance := range listing.Items {
			if len(relation.UsesOf(instance.Facts(), r.Targets)) > 0 {
				names = append(names, instance.ID.Name())
			}
		}
		if len(names) == 0 {
			return nil, listing.Err
		}
		return instances.UpgradeBody(names), nil
	})
}
