package bench

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/internal/fakearm"
)

// Case is a situation in which a run or a plan could take long, or cost much. It runs with the
// deleter's defaults and one seed.
type Case struct {
	Name string
	// Measure fails the test if the deleter's result is wrong. It does not compare the figures with their limits.
	Measure func(*testing.T) []Figure
}

// Figure is a measured quantity.
type Figure struct {
	Value float64
	Limit float64 // the most that it should be; 0 if it has no limit
	Unit  string
}

// Holds reports whether the figure is within its limit.
func (f Figure) Holds() bool { return f.Limit == 0 || f.Value <= f.Limit }

// single is a case of one trial. The estate is built only when the case is measured.
func single(name string, build func(*Estate), measure func(*trial, *Estate) []Figure) Case {
	return Case{name, func(t *testing.T) []Figure {
		e := new(Estate)
		build(e)
		return try(t, e, func(tr *trial) []Figure { return measure(tr, e) })
	}}
}

// linear is a case that is measured at n and at three times n. The limit on the ratio leaves room for
// slices and maps that grow in steps. A cost that grows with the square would give 9.
func linear(name, unit string, n int, measure func(t *testing.T, n int) float64) Case {
	return Case{fmt.Sprintf(name, n, 3*n), func(t *testing.T) []Figure {
		small, large := measure(t, n), measure(t, 3*n)
		return []Figure{{Value: small, Unit: unit}, {Value: large, Unit: unit}, {large / small, 3.6, "times as much"}}
	}}
}

// Outage is n machines, named with their extensions, while every DELETE is answered with 503.
func Outage(n int) Case {
	return single(fmt.Sprint(n, " machines named with their extensions; every DELETE gets 503"), func(e *Estate) {
		group := e.add(nil, GroupType, "machines", object{})
		for i := range n {
			e.add(e.add(group, VMType, fmt.Sprint("vm", i), object{}), VMType+"/extensions", "agent", object{})
		}
	}, func(tr *trial, e *Estate) []Figure {
		tr.arm.Inject(fakearm.Fault{Method: http.MethodDelete, Status: http.StatusServiceUnavailable})
		tr.add(e.Resources[1:]...)
		tr.run(0)
		return []Figure{{tr.minutes(), 25, "minutes"}}
	})
}

// UnreadableUsers is n networks, named with their subnets, each held by a NIC that the caller may not read.
func UnreadableUsers(n int) Case {
	return single(fmt.Sprint(n, " networks named with their subnets, each held by a NIC that gives 403"), func(e *Estate) {
		group, outside := e.add(nil, GroupType, "networks", object{}), e.add(nil, GroupType, "outside", object{})
		for i := range n {
			network := e.add(group, NetworkType, fmt.Sprint("network", i), object{})
			e.nic(outside, fmt.Sprint("nic", i), e.add(network, SubnetType, "subnet", object{}), object{})
		}
	}, func(tr *trial, e *Estate) []Figure {
		tr.arm.Inject(fakearm.Fault{Path: NICType, Status: http.StatusForbidden, Code: "AuthorizationFailed"})
		tr.add(e.ofType(NetworkType, SubnetType)...)
		tr.run(0)
		return []Figure{{tr.minutes(), 25, "minutes"}, {tr.requests(), 120 * float64(n), "requests"}}
	})
}

// LastingRefusal is a delete that is refused as in use for ever, with no user in sight.
func LastingRefusal() Case {
	return failingAddress("A refusal that never passes", 25,
		fakearm.Fault{Method: http.MethodDelete, Code: "PublicIPAddressCannotBeDeleted", Message: "It is in use."})
}

// FailingOperation is a delete that ARM accepts each time, and then fails.
func FailingOperation() Case {
	return failingAddress("A delete that is accepted and then fails with a server error", 5,
		fakearm.Fault{Kind: fakearm.FailOperation, Method: http.MethodDelete, Code: "InternalServerError", Message: "An error occurred."})
}

func failingAddress(name string, deletes float64, fault fakearm.Fault) Case {
	return single(name, func(e *Estate) {
		e.add(e.add(nil, GroupType, "addresses", object{}), AddressType, "ip", object{})
	}, func(tr *trial, e *Estate) []Figure {
		tr.arm.Inject(fault)
		tr.add(e.ofType(AddressType)...)
		tr.run(0)
		return []Figure{{tr.deletes(), deletes, "DELETEs"}, {Value: tr.minutes(), Unit: "minutes"}}
	})
}

// StuckChildren is n databases of one server, whose deletes ARM accepts and never ends. The limit is one Timeout,
// and the two minutes that are left to those which have waited.
func StuckChildren(n int) Case {
	return single(fmt.Sprint(n, " children of one parent, whose deletes never end"), func(e *Estate) {
		e.databases(n, 1000*time.Hour)
	}, func(tr *trial, e *Estate) []Figure {
		tr.add(e.ofType(DatabaseType)...)
		tr.run(0)
		return []Figure{{tr.minutes(), 123, "minutes"}, {Value: tr.deletes(), Unit: "DELETEs"}}
	})
}

// databases adds a server with n databases, each of which takes about so long to delete.
func (e *Estate) databases(n int, each time.Duration) {
	e.durations = map[string]time.Duration{DatabaseType: each}
	server := e.add(e.add(nil, GroupType, "databases", object{}), SQLServerType, "server", object{})
	for i := range n {
		e.add(server, DatabaseType, fmt.Sprint("database", i), object{})
	}
}

// DeadCredential is Machines(n), with a credential that dies while the machines are being deleted.
func DeadCredential(n int) Case {
	return single(fmt.Sprint("A dead credential, with ", n, " machines in flight"), func(e *Estate) {
		e.machines("machines", n)
	}, func(tr *trial, e *Estate) []Figure {
		tr.tokensEnd = tr.began.Add(15 * time.Second)
		check(tr.t, declare(tr.t.Context(), nil, tr.graph, e))
		tr.run(0)
		return []Figure{{tr.minutes(), 5, "minutes"}, {float64(tr.tokenRequests.Load()), 60, "token requests"}}
	})
}

// ThrottledProvider is n disks and identities, and 20 vaults whose provider answers every request with
// 429 for half an hour. Its figure is how much later the last of the n ends than without those answers.
func ThrottledProvider(n int) Case {
	return Case{fmt.Sprint("One provider's 429 with a Retry-After of 600, among ", n, " other resources"), func(t *testing.T) []Figure {
		e := new(Estate)
		group := e.add(nil, GroupType, "all", object{})
		for i := range 20 {
			e.add(group, VaultType, fmt.Sprint("vault", i), object{})
		}
		for i := range n {
			e.add(group, []string{DiskType, "Microsoft.ManagedIdentity/userAssignedIdentities"}[i%2], fmt.Sprint("other", i), object{})
		}
		othersEnd := func(faults ...fakearm.Fault) time.Duration {
			return try(t, e, func(tr *trial) (last time.Duration) {
				tr.arm.Inject(faults...)
				tr.add(e.Resources[1:]...)
				for _, r := range tr.run(len(e.Resources) - 1).Results {
					if !strings.Contains(r.ID, VaultType) {
						last = max(last, r.Ended.Sub(tr.began))
					}
				}
				return last
			})
		}
		delay := othersEnd(fakearm.Fault{
			Path: VaultType, For: 30 * time.Minute, Status: http.StatusTooManyRequests, Code: "TooManyRequests", Header: http.Header{"Retry-After": {"600"}},
		}) - othersEnd()
		return []Figure{{max(0, delay.Seconds()), 60, "s of delay for the others"}}
	}}
}

// sharedNSG adds an NSG, and n NICs in another group that use it.
func (e *Estate) sharedNSG(n int) (nsg *Resource) {
	nsg = e.add(e.add(nil, GroupType, "security", object{}), NSGType, "nsg", object{})
	_, subnets := e.site("outside")
	for i := range n {
		e.nic(subnets[0].Parent.Parent, fmt.Sprint("nic", i), subnets[i%len(subnets)], object{"networkSecurityGroup": ref(nsg.ID)})
	}
	return nsg
}

// Detach is an NSG that has to be detached from n NICs, within so many minutes; 0 for any time.
// Network allows 1,000 writes in five minutes, so 5,000 NICs cannot take less than 20 minutes.
func Detach(n int, minutes float64) Case {
	return single(fmt.Sprint("An NSG is detached from ", n, " independent NICs"), func(e *Estate) {
		e.sharedNSG(n)
	}, func(tr *trial, e *Estate) []Figure {
		tr.Allow = func(_ context.Context, a deleter.Action) bool { return a.Kind == deleter.ActionDetach }
		tr.add(e.ofType(NSGType)[0])
		tr.run(1)
		return []Figure{{tr.minutes(), minutes, "minutes"}, {Value: tr.requests(), Unit: "requests"}}
	})
}

// PlanMachines is a plan with a Keep for Machines(n), which have been discovered. The requests of
// Discover do not count.
func PlanMachines(n int) Case {
	return single(fmt.Sprint("`Plan` with a `Keep`, ", n, " machines"), func(e *Estate) {
		e.machines("machines", n)
	}, func(tr *trial, e *Estate) []Figure {
		check(tr.t, discover(tr.t.Context(), nil, tr.graph, e))
		before := tr.requests()
		steps := tr.plan().Steps
		return []Figure{{(tr.requests() - before) / float64(len(steps)), 0.5, "requests a resource"}}
	})
}

// PlanOutsideUsers is a plan with a Keep for an NSG that n NICs use, and then three times as many.
func PlanOutsideUsers(n int) Case {
	return linear("`Plan` with a `Keep`, an NSG with %d and %d outside users", "MB read", n, func(t *testing.T, n int) float64 {
		e := new(Estate)
		nsg := e.sharedNSG(n)
		return try(t, e, func(tr *trial) float64 {
			tr.add(nsg)
			if blockers := tr.plan().Steps[0].Blockers; len(blockers) != n {
				tr.t.Fatalf("the plan shows %d blockers, not %d", len(blockers), n)
			}
			return float64(tr.bytesRead.Load()) / 1e6
		})
	})
}

// ManyChildren is a network of n subnets, and then three times as many, which is discovered, planned
// and deleted with a Keep.
func ManyChildren(n int) Case {
	return linear("A parent with %d and %d children", "MB allocated", n, func(t *testing.T, n int) float64 {
		e := new(Estate)
		network := e.add(e.add(nil, GroupType, "networks", object{}), NetworkType, "network", object{})
		for i := range n {
			e.add(network, SubnetType, fmt.Sprint("subnet", i), object{})
		}
		return try(t, e, func(tr *trial) float64 {
			return allocatedMB(func() {
				check(tr.t, tr.graph.Discover(tr.t.Context(), network.ID))
				tr.plan()
				tr.run(n + 1)
			})
		})
	})
}
