package live

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armclient"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/errtext"
)

// parsed is for the suite's own ids, which are well formed.
func parsed(id string) armid.ID {
	p, _ := armid.Parse(id)
	return p
}

// Write.CorrelationID is promised to find a run in the Activity Log.
func (s *suite) correlationIDReturns(ctx context.Context) error {
	var resp *http.Response
	ctx = armclient.Correlate(policy.WithCaptureResponse(ctx, &resp))
	if _, err := s.arm.Get(ctx, parsed(s.main), ""); err != nil {
		return err
	}
	if resp.Header.Get("x-ms-correlation-request-id") != armclient.CorrelationID(ctx) {
		return contradiction("the answer has another correlation id, or none")
	}
	return nil
}

// The deleter sets its pace by these headers.
func (s *suite) rateLimitsAreTold(ctx context.Context) error {
	probe := s.probes + nsgType + "rate-limits"
	if _, err := s.create(ctx, probe, s.nsgBody()); err != nil {
		return err
	}
	for _, sent := range []struct {
		kind string
		call
	}{
		{"writes", call{method: http.MethodPut, path: probe, body: s.nsgBody()}},
		{"reads", call{method: http.MethodGet, path: s.probes}},
		{"deletes", call{method: http.MethodDelete, path: probe}},
	} {
		resp, err := s.retrying.send(ctx, sent.call)
		if err != nil {
			return err
		}
		name := "x-ms-ratelimit-remaining-subscription-" + sent.kind
		if _, err := strconv.Atoi(resp.Header.Get(name)); err != nil {
			return contradictionf("the answer to a %s has no number in %s", sent.method, name)
		}
	}
	return nil
}

// A sweep chooses no group by its age without ARM's own time.
func (s *suite) groupListingHasDate(ctx context.Context) error {
	_, date, err := s.arm.Groups(ctx, parsed(s.subscription))
	if err == nil && time.Since(date).Abs() > 5*time.Minute {
		return contradictionf("it says %v, and the local clock %v", date, time.Now().UTC())
	}
	return err
}

// The deleter does not list a type of child by itself if the metadata says that the group's listing has it.
func (s *suite) metadataTellsTracked(ctx context.Context) error {
	for id, listed := range map[string]bool{
		s.network: true, s.machine: true, s.storage: true, s.zoneLink: true,
		subnetOf(s.network): false, s.storage + "/blobServices/default": false, s.zone + "/A/any": false,
	} {
		declared, err := s.arm.Declaration(ctx, parsed(id))
		if err != nil {
			return err
		}
		if declared.Tracked != listed {
			return contradictionf("SupportsLocation is %t for %s", declared.Tracked, parsed(id).Type())
		}
	}
	return nil
}

// A mistyped id must be an error. If it read as absent, a report would say that the resource is gone.
func (s *suite) unknownTypesAreNotAbsent(ctx context.Context) error {
	for _, id := range []string{s.main + "/providers/Microsoft.Network/noSuchType/any", s.main + "/providers/Microsoft.NoSuchProvider/things/any"} {
		if _, err := s.deleter.Get(ctx, id); err == nil || errclass.Is(err, errclass.NotFound) {
			return contradictionf("%s reads as a resource that exists or is absent: %v", id, errtext.Brief(err))
		} else if !errclass.Is(err, errclass.Invalid) {
			return err
		}
	}
	return nil
}
