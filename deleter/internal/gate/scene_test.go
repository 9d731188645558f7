package gate_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/armfixture"
	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/gate"
	"github.com/disarm/disarm/deleter/internal/hook"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/planner"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/deleter/internal/timing"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/fakearm"
	"github.com/disarm/disarm/internal/schedule"
)

const (
	group    = armfixture.Group
	disk     = armfixture.InGroup + "Microsoft.Compute/disks/disk"
	vm       = armfixture.InGroup + "Microsoft.Compute/virtualMachines/vm"
	identity = armfixture.InGroup + "Microsoft.ManagedIdentity/userAssignedIdentities/identity"
	vnet     = armfixture.InGroup + "Microsoft.Network/virtualNetworks/vnet"
	subnet   = vnet + "/subnets/subnet"
	// The body of a widget has neither a GUID nor a creation time.
	widget = armfixture.InGroup + "Contoso.Things/widgets/widget"

	keepTag      = `"tags": {"keep": "yes"}`
	firstGUID    = "11111111-1111-1111-1111-111111111111"
	firstDisk    = `"properties": {"uniqueId": "` + firstGUID + `"}`
	beingDeleted = `"properties": {"provisioningState": "Deleting"}`
	ownsDisk     = `"properties": {"storageProfile": {"dataDisks": [{"lun": 0, "deleteOption": "Delete", "managedDisk": {"id": "` + disk + `"}}]}}`
	usesIdentity = `"identity": {"type": "UserAssigned", "userAssignedIdentities": {"` + identity + `": {}}}`
)

var (
	body = armfixture.Body
	id   = armfixture.ID
)

type (
	estate = []json.RawMessage
	steps  = []api.Step
	// members holds how far the run has got with the graph's resources, by id.
	members = map[string]blocker.Member
)

// scene is a teardown that has been read, and one write that is about to be sent.
type scene struct {
	name   string
	estate estate
	before change // is made before the teardown is read

	graph        []target.Target // default: the write's own resource
	keep         bool            // there is a Keep, which matches keepTag
	plan         steps
	planKept     []string
	askUnplanned bool
	approved     []api.Action
	members      members

	then  change // is made afterwards; the teardown's reads are then left to grow stale
	write gate.Write

	want string // as summary gives it
	says string // a part of the verdict's error
}

// change alters the estate or the fake's behaviour.
type change func(*armfixture.ARM)

func put(id string, members ...string) change {
	return func(arm *armfixture.ARM) { arm.Put(id, members...) }
}

func remove(id string) change { return func(arm *armfixture.ARM) { arm.Remove(id) } }

func recreate(id string) change {
	return all(remove(id), func(*armfixture.ARM) { time.Sleep(time.Minute) }, put(id))
}

func forbid(id string) change {
	return inject(fakearm.Fault{ID: id, Status: http.StatusForbidden, Code: "AuthorizationFailed"})
}

// miss lets the next reads of a resource answer 404, although it exists. With a count of 0 they all do.
func miss(id string, count int) change {
	return inject(fakearm.Fault{ID: id, Count: count, Status: http.StatusNotFound, Code: "ResourceNotFound"})
}

func inject(fault fakearm.Fault) change { return func(arm *armfixture.ARM) { arm.Inject(fault) } }

func all(changes ...change) change {
	return func(arm *armfixture.ARM) {
		for _, change := range changes {
			change(arm)
		}
	}
}

func given(ids ...string) (targets []target.Target) {
	for _, text := range ids {
		targets = append(targets, target.ByID(id(text), target.Given))
	}
	return targets
}

func write(kind gate.Kind, id string) gate.Write { return gate.Write{Kind: kind, Target: given(id)[0]} }

func deleteOf(id string) gate.Write { return write(gate.DeleteTarget, id) }

func accepted(w gate.Write) gate.Write { w.Accepted = true; return w }

func succeeded(w gate.Write) gate.Write { w.Accepted, w.Succeeded = true, true; return w }

func approved(w gate.Write) gate.Write { w.ApprovedAs = api.ActionDelete; return w }

// read sets the scene up as a run does, as far as the first write.
func (s scene) read(t *testing.T, arm *armfixture.ARM) (*planner.Teardown, error) {
	t.Helper()
	arm.Seed(append(estate{body(group)}, s.estate...)...)
	if s.before != nil {
		s.before(arm)
	}
	funcs := hook.Funcs{Allow: func(context.Context, api.Action) bool { return true }}
	if s.keep {
		funcs.Keep = func(r target.Target) bool {
			return r.Tags["keep"] != "" || r.Facts != nil && r.Facts.Tags["keep"] != ""
		}
	}
	config := gate.Config{Graph: target.NewSet(s.graph), Hooks: hook.New(funcs, time.Minute, func(err error) { t.Error(err) })}
	if s.graph == nil {
		config.Graph = target.NewSet([]target.Target{s.write.Target})
	}
	for _, action := range s.approved {
		config.Hooks.AskAllow(t.Context(), action, target.Identity{})
	}
	if s.plan != nil {
		var err error
		config.Bound, err = gate.NewBound(s.plan, s.planKept, nil, gate.Leeway{AskUnplanned: s.askUnplanned})
		require.NoError(t, err)
	}
	return planner.Read(t.Context(), planner.Source{Store: arm.NewStore(), Timeout: time.Hour}, config)
}

// newCheck returns the check of the scene's write, which has not been judged yet.
func (s scene) newCheck(t *testing.T, arm *armfixture.ARM) *gate.Check {
	t.Helper()
	teardown, err := s.read(t, arm)
	require.NoError(t, err)
	if s.then != nil {
		s.then(arm)
		time.Sleep(timing.Fresh)
	}
	return teardown.Gate.NewCheck(s.write, teardown.Env(view{teardown: teardown, scene: s}))
}

func judgeScenes(t *testing.T, scenes []scene) {
	t.Helper()
	for _, s := range scenes {
		armfixture.Run(t, s.name, func(t *testing.T, arm *armfixture.ARM) {
			check := s.newCheck(t, arm)
			verdict := check.Judge(t.Context())
			assert.Equal(t, s.want, summary(verdict), "error: %v", verdict.Err)
			assert.Equal(t, verdict.Passes(), !check.FreshUntil.IsZero(), "only a write that passes has a time to be sent by")
			if s.says != "" {
				assert.ErrorContains(t, verdict.Err, s.says)
			}
			assert.Empty(t, arm.UnusedFaults())
			assert.Empty(t, slices.DeleteFunc(arm.Requests(), func(r fakearm.Request) bool { return r.Read }), "the gate only reads")
		})
	}
}

// summary describes a verdict in a few words, with the last segment of each id.
func summary(v gate.Verdict) string {
	var names []string
	for _, name := range v.BlockedBy {
		names = append(names, path.Base(name))
	}
	for _, b := range v.Blockers {
		names = append(names, path.Base(b.Name))
	}
	by := strings.Join(names, " and ")
	switch {
	case v.Passes() && len(v.Approvals) > 0:
		return fmt.Sprintf("passes by the %s of %s", v.Approvals[0].Kind, path.Base(v.Approvals[0].ID))
	case v.Passes():
		return "passes"
	case v.Outcome != "" && by != "":
		return fmt.Sprintf("%s by %s", v.Outcome, by)
	case v.KeptFor != "":
		return fmt.Sprintf("%s for %s", v.Outcome, path.Base(v.KeptFor))
	case v.Outcome != "":
		return string(v.Outcome)
	case by != "":
		return "held by " + by
	case v.Err != nil:
		return "refused for now"
	}
	return "reads as absent"
}

// view is a run in which nothing has started, except for what the scene's members say.
type view struct {
	teardown *planner.Teardown
	scene    scene
}

func (v view) Locate(id armid.ID) (blocker.Member, bool) {
	n := v.teardown.Order.Enclosing(id)
	if n == nil || n.ID.IsGroup() {
		return blocker.Member{}, false
	}
	m := v.scene.members[n.Name]
	m.Node = n
	return m, true
}

func (v view) RequiredBy(armid.ID) string { return v.scene.write.Target.Name }

func (view) Departed() []blocker.Departed { return nil }

func (view) KnownUsers(armid.ID) []relation.Use { return nil }

func (view) EditedModel(armid.ID) catalog.Model { return "" }

func (view) AwaitElsewhere(armid.ID) bool { return false }

func (view) MayTakeStep(string) bool { return true }

func (v view) FateOf(n *order.Node) blocker.Fate {
	m, _ := v.Locate(n.ID)
	return m.Fate
}

func (view) CanGoFirst(*order.Node, schedule.Strength) bool { return true }
