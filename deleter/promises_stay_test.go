package deleter_test

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/internal/fakearm"
)

// obstacles draws what makes a resource stay by surprise, and what hides its users: more locks, denied deletes, and a
// search that fails for a while or for good.
func (d draw) obstacles(e *estate) (faults []fakearm.Fault) {
	for _, scope := range rapid.SliceOfNDistinct(rapid.SampledFrom(append(e.topLevel(), group)), 0, 2, rapid.ID).Draw(d.T, "more locks") {
		if !slices.Contains(e.locks, lockOn(scope)) {
			e.bodies, e.locks = append(e.bodies, lockBody(scope, "CanNotDelete")), append(e.locks, lockOn(scope))
		}
	}
	for range rapid.IntRange(0, 3).Draw(d.T, "denials") {
		denied := deleteDenied(pick(d, "denied", slices.Concat(e.ids, []string{group})...))
		denied.Code = pick(d, "by", "AuthorizationFailed", "RequestDisallowedByPolicy")
		faults = append(faults, denied)
	}
	if d.oneIn(3, "search fails") {
		down := pick(d, "how", searchDown(40*time.Second), searchDown(0), fakearm.Fault{Path: "Microsoft.ResourceGraph", Status: 403, Code: "AuthorizationFailed"})
		down.Skip = rapid.IntRange(0, 2).Draw(d.T, "searches that work")
		faults = append(faults, down)
	}
	return faults
}

// TestWhatStaysIsProtected checks promises 1 to 4 where resources turn out to stay, for DeleteInOrder and for Apply.
// It reads the fake an hour after the run.
//
// It excuses needs that the run cannot see: the settings of an app outside the graph, settings that a lock hides, and the
// children of an outside user. It also lets a DNS link lose its network, an alert lose its action group once the watched
// resource has gone, and a graph of one added resource remove what is under that resource or owned by it.
func TestWhatStaysIsProtected(t *testing.T) {
	var story string
	defer func() { t.Log(story) }()
	var told sync.Once
	count := tally{}
	defer count.check(t, everyKindBut(deleter.ActionRepair)...)
	rapid.Check(t, func(t *rapid.T) {
		d := draw{t}
		tr := d.trial()
		faults, applies := d.obstacles(tr.estate), d.oneIn(3, "Apply")
		if d.oneIn(3, "passing faults") {
			faults = append(faults, d.faults(tr.estate)...)
		}
		limit := pick(d, "cancel after", 0, 0, 0, time.Duration(rapid.IntRange(1, 100_000).Draw(t, "ms"))*time.Millisecond)
		rapid.SyncTest(t, func(t *rapid.T) {
			tr.load(t, 1)
			defer func() {
				if t.Failed() {
					told.Do(func() {
						story = fmt.Sprintf("named %v, discover %v, applies %v\n", tr.named, tr.discover, applies) + tr.story(faults)
					})
				}
			}()
			before, client := tr.IDs(), tr.newClient(tr.Do)
			graph := tr.newGraph(context.Background(), client)
			tr.Inject(faults...)
			run := func(ctx context.Context) (*deleter.Report, error) { return tr.newDeleter().DeleteInOrder(ctx, graph) }
			if applies {
				plan, err := tr.newDeleter().Plan(context.Background(), graph)
				require.NoError(t, err)
				run = func(ctx context.Context) (*deleter.Report, error) { return tr.newDeleter().Apply(ctx, client, plan) }
			}

			ctx, cancel := context.WithTimeout(context.Background(), cmp.Or(limit, 24*time.Hour))
			defer cancel()
			report, err := run(ctx)
			if len(report.Results) > 0 {
				tr.checkReport(report, err, "")
			}
			tr.checkNamesHolders(report)
			tr.interrupted = ctx.Err() != nil
			time.Sleep(time.Hour) // ARM ends what it has accepted

			tr.checkChanges()
			tr.checkKept(before)
			tr.checkNotGutted(before)
			tr.checkWhatStays()
			count.add(tr)
			count.addStays(tr, report)
		})
	})
}

func (count tally) addStays(tr *trial, report *deleter.Report) {
	for what, happened := range map[string]func(deleter.Result) bool{
		"undone":        func(r deleter.Result) bool { return len(r.Undone) > 0 },
		"not put back":  func(r deleter.Result) bool { return len(leftoverIDs(r.Leftovers, deleter.LeftoverChanged)) > 0 },
		"denied":        func(r deleter.Result) bool { return r.Outcome == deleter.Failed },
		"search failed": func(r deleter.Result) bool { return slices.Contains(r.BlockedBy, "Resource Graph") },
		"held by an outsider": func(r deleter.Result) bool {
			return slices.ContainsFunc(r.BlockedBy, func(id string) bool { return tr.outsiders[id] != nil })
		},
	} {
		if slices.ContainsFunc(report.Results, happened) {
			count[what]++
		}
	}
}

// timeToUndo is how long a cancelled run may take to put back what it has changed.
func (tr *trial) timeToUndo() time.Duration {
	if slices.ContainsFunc(tr.taken, func(a deleter.Action) bool { return a.Kind == deleter.ActionDetach || a.Kind == deleter.ActionUnlock }) {
		return 30 * time.Second
	}
	return 0
}

// checkNamesHolders checks that a watcher or a snapshot is never in the way, and that Kept comes with a reason.
func (tr *trial) checkNamesHolders(report *deleter.Report) {
	for _, r := range report.Results {
		require.Equal(tr.t, r.Outcome == deleter.Kept, r.Why != "", "why is %s kept?", r.ID)
		require.False(tr.t, slices.ContainsFunc(r.BlockedBy, func(id string) bool { return containsID(tr.harmless, id) }), "%s is blocked by %v", r.ID, r.BlockedBy)
	}
	for _, a := range tr.asked {
		if a.Kind == deleter.ActionTidy && tr.watches[a.ID] != "" {
			continue // mayGo judges the tidy
		}
		require.False(tr.t, containsID(tr.harmless, a.ID), "Allow was asked about %v", a)
		require.True(tr.t, tr.outsiders[a.ID] == nil || a.Kind == deleter.ActionBreak, "Allow was asked about %v", a)
		require.False(tr.t, a.Kind == deleter.ActionBreak && a.ID != a.For && containsID(tr.graph, a.ID), "Allow was asked about %v", a)
	}
}

// checkWhatStays checks promises 2 and 3 on the fake: nothing that still exists has lost a need, a reference or a
// lock, unless that was approved, or is reported as not put back.
func (tr *trial) checkWhatStays() {
	needs := maps.Clone(tr.uses)
	maps.Copy(needs, tr.outsiders)
	for holder, all := range needs {
		for _, needed := range all {
			switch {
			case !tr.Exists(holder), tr.isOrdered(needed) && !tr.Exists(needed):
			case tr.Exists(needed):
				tr.checkStillRefers(holder, needed)
			default:
				require.True(tr.t, tr.mayLose(holder, needed), "promise 2: %s has lost %s", holder, needed)
			}
		}
	}
	for _, lock := range tr.locks {
		scope := strings.TrimSuffix(lock, lockOn(""))
		require.True(tr.t, !tr.Exists(scope) || tr.Exists(lock) || containsID(tr.changed, lock), "promise 3: %s has lost its lock", scope)
	}
}

// isOrdered reports whether the graph is one added resource, and that removes id.
func (tr *trial) isOrdered(id string) bool {
	return !tr.discover && len(tr.named) == 1 && !isGroup(tr.named[0]) && (under(tr.named[0], id) || slices.Contains(tr.owns[tr.named[0]], id))
}

func (tr *trial) searchFailed() bool {
	return slices.ContainsFunc(tr.Requests(), func(r fakearm.Request) bool { return strings.Contains(r.Path, "ResourceGraph") && r.Injected })
}

// mayLose reports whether a holder was allowed to lose what it needed.
func (tr *trial) mayLose(holder, needed string) bool {
	switch {
	case holder == zoneLink: // it only watches its network
		return true
	case needed == actionGroup && !tr.Exists(tr.alerted):
		return true
	case holder == site && !tr.inGraph(site):
		return !containsID(tr.kept, site) // no search shows the settings of an app outside the graph
	case holder == site && tr.settingsWereRefused():
		return true
	case holder == zoneGroup && !tr.inGraph(endpoint):
		return !containsID(tr.kept, endpoint) // nor the children of a user
	}
	isWaiver := func(a deleter.Action) bool {
		return a.Kind == deleter.ActionBreak && a.ID == a.For && slices.Contains(tr.granted, a)
	}
	waived := slices.ContainsFunc(tr.taken, isWaiver) && !tr.inGraph(holder)
	return waived || tr.licensed(holder, deleter.ActionBreak, deleter.ActionDetach)
}

func (tr *trial) settingsWereRefused() bool {
	return slices.ContainsFunc(tr.Requests(), func(r fakearm.Request) bool {
		return strings.HasSuffix(r.Path, "/appsettings/list") && r.Code == "ScopeLocked"
	})
}

// checkStillRefers checks that a detach whose target has stayed was put back.
func (tr *trial) checkStillRefers(holder, needed string) {
	now := strings.ToLower(string(tr.Body(holder)))
	if !tr.licensed(holder, deleter.ActionDetach) || containsID(tr.changed, holder) {
		return
	}
	require.Contains(tr.t, now, strings.ToLower(needed)+`"`, "promise 3: %s no longer refers to %s", holder, needed)
	if slices.Contains(tr.owns[holder], needed) {
		require.Contains(tr.t, now, `"deleteoption":"delete"`, "promise 3: %s no longer owns %s", holder, needed)
	}
}
