package live

import (
	"context"
	"errors"
	"net/http"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/jsonpath"
)

// A second run, after a crash, sends the DELETE of what ARM is still deleting.
func (s *suite) secondDeleteIsHarmless(ctx context.Context) error {
	probe := s.probes + networkType + "deleted-twice"
	if _, err := s.create(ctx, probe, s.networkBody()); err != nil {
		return err
	}
	deletion := call{method: http.MethodDelete, path: probe}
	if _, err := s.retrying.send(ctx, deletion); err != nil {
		return err
	}
	if err := s.plain.complete(ctx, deletion); !errclass.Is(err, errclass.Busy, errclass.NotFound) && err != nil {
		return contradictionIfRefused(err)
	}
	return eventually(ctx, settle, func() error { return s.plain.expectGone(ctx, probe) })
}

// A DNS link only watches its network. So the deleter lets the network go, and reports a link elsewhere as left behind.
func (s *suite) linkedNetworkCanGo(ctx context.Context) error {
	network, zone := s.probes+networkType+"linked", s.probes+zoneType+"probes.disarm.internal"
	if _, err := s.create(ctx, network, s.networkBody()); err != nil {
		return err
	}
	if _, err := s.create(ctx, zone, zoneBody()); err != nil {
		return err
	}
	if _, err := s.create(ctx, zone+"/virtualNetworkLinks/link", zoneLinkBody(network)); err != nil {
		return err
	}
	return contradictionIfRefused(s.retrying.complete(ctx, call{method: http.MethodDelete, path: network}))
}

// The deleter reports such a setting as left behind, and ActionTidy deletes it.
func (s *suite) diagnosticSettingOutlives(ctx context.Context) error {
	if err := s.estate.need(s.userStorage); err != nil {
		return err
	}
	if err := s.needProvider(ctx, "Microsoft.Insights"); err != nil {
		return err
	}
	setting, probe := s.diagnosticSetting, parsed(s.diagnosticSetting).Parent().String()
	if _, err := s.create(ctx, probe, s.nsgBody()); err != nil {
		return err
	}
	logs := []any{object{"category": "NetworkSecurityGroupEvent", "enabled": true}}
	if _, err := s.create(ctx, setting, object{"properties": object{"storageAccountId": s.userStorage, "logs": logs}}); err != nil {
		return err
	}
	if err := s.plain.remove(ctx, probe); err != nil {
		return err
	}
	unreadable := s.plain.expectPresent(ctx, setting)
	if err := errors.Join(unreadable, contradictionIfRefused(s.plain.complete(ctx, call{method: http.MethodDelete, path: setting}))); err != nil {
		return err
	}
	return eventually(ctx, lag, func() error { return s.plain.expectGone(ctx, setting) })
}

// The deleter reports a resource as Deleted on the word of its group's delete, without a read of its own. ARM answers
// such a read by itself once the group is gone, so the provider is asked about a subnet elsewhere that the resource used.
func (s *suite) groupDeleteConfirmsContents(ctx context.Context) error {
	network, nic := s.probes+networkType+"witness", s.doomed+nicType+"contents"
	if err := s.createNetworkWithNIC(ctx, network, nic); err != nil {
		return err
	}
	if err := s.plain.complete(ctx, call{method: http.MethodDelete, path: s.doomed}); err != nil {
		return err
	}
	return eventually(ctx, lag, func() error {
		subnet, err := s.plain.get(ctx, subnetOf(network))
		if users := jsonpath.Texts(subnet, "properties.ipConfigurations.id"); len(users) > 0 {
			return contradictionf("the subnet is still used by %v", users)
		}
		return err
	})
}
