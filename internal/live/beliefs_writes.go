package live

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armclient"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/jsonpath"
	"github.com/disarm/disarm/internal/refs"
)

// expectConditionFails sends a PUT whose condition does not hold. Its refusal must be one that the library knows as such.
func (s *suite) expectConditionFails(ctx context.Context, id string, body object, header, value string) error {
	err := s.retrying.complete(ctx, call{http.MethodPut, id, body, http.Header{header: {value}}})
	switch {
	case err == nil:
		return contradictionf("ARM accepted the write in spite of its %s", header)
	case errtext.SaysChanged(errclass.Classify(err)):
		return nil
	}
	return contradictionIfRefused(err)
}

// This is what keeps a write that is sent again from dropping a subnet that someone else has added.
func (s *suite) networkChecksETag(ctx context.Context) error {
	probe := s.probes + networkType + "etag"
	old, err := s.create(ctx, probe, s.networkBody())
	if err != nil {
		return err
	}
	if _, err := s.create(ctx, probe+"/subnets/subnet1", subnetBody(1)); err != nil {
		return err
	}
	return s.expectConditionFails(ctx, probe, old, "If-Match", jsonpath.Text(old, "etag"))
}

// The same keeps a machine's disks and NICs. Where the library cannot see a body, it even counts on this refusal.
func (s *suite) machineChecksETag(ctx context.Context) error {
	if err := s.estate.need(s.machine); err != nil {
		return err
	}
	machine, err := s.plain.get(ctx, s.machine)
	if err != nil {
		return err
	}
	if jsonpath.Text(machine, "etag") == "" {
		return contradiction("the machine has no ETag")
	}
	delete(machine, "resources") // a policy may have added extensions, which a PUT must not have
	return s.expectConditionFails(ctx, s.machine, machine, "If-Match", `"0"`)
}

// A create that is sent again must not replace what someone else has made, and a read has missed.
func (s *suite) ifNoneMatchIsChecked(ctx context.Context) error {
	probe := s.probes + networkType + "if-none-match"
	if _, err := s.create(ctx, probe, s.networkBody()); err != nil {
		return err
	}
	return s.expectConditionFails(ctx, probe, s.networkBody(), "If-None-Match", "*")
}

// A detach or an undo must not bring back a resource that was deleted after the deleter had read it.
func (s *suite) ifMatchCreatesNothing(ctx context.Context) error {
	return s.expectNoRevival(ctx, s.probes+nsgType+"if-match", s.nsgBody())
}

// For a resource that has no ETag, this is all that the deleter can send.
func (s *suite) ifMatchAnyCreatesNothing(ctx context.Context) error {
	return s.expectNoRevival(ctx, s.probes+identityType+"if-match-any", s.identityBody())
}

func (s *suite) expectNoRevival(ctx context.Context, probe string, body object) error {
	old, err := s.create(ctx, probe, body)
	if err != nil {
		return err
	}
	if err := s.plain.remove(ctx, probe); err != nil {
		return err
	}
	err = s.expectConditionFails(ctx, probe, body, "If-Match", cmp.Or(jsonpath.Text(old, "etag"), "*"))
	if isContradiction(err) && s.plain.expectGone(ctx, probe) == nil {
		return nil // any refusal will do
	}
	return err
}

// A detach and a repair read a resource at the newest api-version, and write it back.
func (s *suite) writingBackLosesNothing(ctx context.Context) error {
	for _, id := range []string{s.keptNetwork, s.addressNIC, s.machine} {
		if s.estate.need(id) != nil {
			continue
		}
		var before *refs.Facts
		unchanged := func(read *armclient.Document) (bool, error) { before = read.Clone().Facts(); return true, nil }
		if err := s.arm.Edit(ctx, parsed(id), unchanged, unobserved{}); err != nil {
			return contradictionIfRefused(err)
		}
		after, err := s.arm.Get(ctx, parsed(id), "")
		if err != nil {
			return err
		}
		if err := expectSameFacts(before, after.Facts()); err != nil {
			return err
		}
	}
	return nil
}

// unobserved is an [armclient.Observer] that lets every write go.
type unobserved struct{}

func (unobserved) MaySend() error                { return nil }
func (unobserved) Accepted()                     {}
func (unobserved) Running(string, time.Duration) {}
func (unobserved) Ended()                        {}

// Without this, a plan would delete a later resource that has taken the name.
func (s *suite) namesakesDiffer(ctx context.Context) error {
	for id, body := range map[string]object{s.probes + nsgType + "twice": s.nsgBody(), s.probes + identityType + "twice": s.identityBody()} {
		first, err := s.create(ctx, id, body)
		if err != nil {
			return err
		}
		if err := s.plain.remove(ctx, id); err != nil {
			return err
		}
		second, err := s.create(ctx, id, body)
		if err != nil {
			return err
		}
		if a, b := refs.InstanceOf(parsed(id), first), refs.InstanceOf(parsed(id), second); !a.Differs(b) || !a.IsFirm(b) {
			return contradictionf("the two bodies of %s have the same GUID and creation time, or neither", id)
		}
	}
	return nil
}
