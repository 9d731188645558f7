package main

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/armtest"
	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
)

// These tests are about running the plan that was printed.

// afterThePlan changes the world between the plan and the run. The name of the subscription is the plan's last read.
func (w *world) afterThePlan(change func()) {
	var once sync.Once
	w.Handle("GET /subscriptions/"+subscription, http.HandlerFunc(func(answer http.ResponseWriter, _ *http.Request) {
		once.Do(change)
		_, _ = io.WriteString(answer, `{"id": "/subscriptions/`+subscription+`", "displayName": "Sandbox"}`)
	}))
}

func TestWhatThePlanHeldBackStaysWhenTheNextSearchSeesLess(t *testing.T) {
	for name, fault := range map[string]armtest.Fault{
		"it is refused":     searchForbidden,
		"it is not offered": {Path: "Microsoft.ResourceGraph", Status: 404, Code: "InvalidResourceNamespace"},
	} {
		t.Run(name, func(t *testing.T) {
			endToEnd(t, func(t *testing.T, w *world) {
				w.loadKeyVault()
				w.Remove(diskIn("ci-old"))
				w.loadKeyUser("live", 0, nil)
				w.afterThePlan(func() { assert.NoError(t, w.Inject(fault)) })
				_, plan := w.run(exitIncomplete, "--delete", "--yes", "--purge", "--patience", "2s", "--allow", "break="+keyVault, ids.Group(keyVault))
				assert.Contains(t, plan, "nothing to delete, 2 blocked")
				assert.Empty(t, w.UnusedFaults())
				assert.Empty(t, w.writes())
			})
		})
	}
}

func TestWhatAFailedSearchHeldBackStaysWhenTheNextOneWorks(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		w.loadKeyVault()
		w.Remove(diskIn("ci-old"))
		require.NoError(t, w.Inject(searchForbidden))
		w.afterThePlan(w.ClearFaults)
		report, plan := w.run(exitIncomplete, "--delete", "--yes", "--purge", "--patience", "2s", ids.Group(keyVault))
		assert.Contains(t, plan, "nothing to delete, 2 blocked")
		assert.Contains(t, oneLine(report), "the search failed when the plan was made")
		assert.Empty(t, w.writes())
	})
}

func TestAChildThatOnlyARefusalNamesGetsAdviceThatWorks(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		const child = vault + "/rareChildren/one"
		w.load(object{"id": child})
		w.Handle("DELETE "+vault, http.HandlerFunc(func(answer http.ResponseWriter, _ *http.Request) {
			if w.Exists(child) {
				answer.WriteHeader(http.StatusConflict)
				_, _ = io.WriteString(answer, `{"error": {"code": "CannotDeleteResource", "message": "Nested resources exist: '`+child+`'."}}`)
				return
			}
			w.Remove(vault)
		}))
		report, _ := w.run(exitIncomplete, "--delete", "--yes", "--allow", "delete", "--max-groups", "5", vault)
		assert.Contains(t, oneLine(report), "if no plan shows it, give --allow delete, with no limit and no saved plan")
		w.delete(exitDone, "--allow", "delete", vault)
	})
}

func TestALimitCountsWhatABlockedStepMayTidy(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.load(object{"id": storage + "/providers/Microsoft.Insights/diagnosticSettings/audit"})
		out, _ := w.runJSON(exitIncomplete, "--allow", "tidy", "--max-resources", "1", storage)
		assert.Contains(t, out.Error, "up to 2 resources would go")
	})
}

func TestOnlyAWholeKindReachesBeyondThePlan(t *testing.T) {
	arrival := diskIn("g") + "-new"
	for name, c := range map[string]struct {
		flags  []string
		advice string // "" if the arrival goes
	}{
		"no approval":   {nil, "fix: run again, to plan this too"},
		"its id":        {[]string{"--allow", "delete=" + arrival, "--allow", "detach"}, "run again, to plan this too"},
		"under a limit": {[]string{"--allow", "delete", "--max-groups", "5"}, "the limits were checked"},
		"the kind":      {[]string{"--allow", "delete"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			endToEnd(t, func(t *testing.T, w *world) {
				w.loadGroup("g", 0, nil)
				w.afterThePlan(func() { w.load(object{"id": arrival}) })
				code := exitIncomplete
				if c.advice == "" {
					code = exitDone
				}
				report, plan := w.run(code, append(c.flags, "--delete", "--yes", "--patience", "2s", demoGroups+"g")...)
				assert.Contains(t, plan, "2 to delete")
				assert.Contains(t, oneLine(report), c.advice)
				w.exist(c.advice != "", arrival)
				w.exist(false, diskIn("g"))
			})
		})
	}
}

func TestAStaleGroupStopsOnlyItselfWithKeepGoing(t *testing.T) {
	server := demoGroups + "ci-1/providers/Microsoft.Sql/servers/s"
	for _, keepGoing := range []bool{false, true} {
		t.Run(fmt.Sprint(keepGoing), func(t *testing.T) {
			endToEnd(t, func(t *testing.T, w *world) {
				w.loadGroup("ci-1", 0, nil)
				w.loadGroup("ci-2", 0, nil)
				w.load(object{"id": server})
				w.afterThePlan(func() { w.load(object{"id": server + "/databases/new"}) })
				out, text := w.runJSON(exitIncomplete, sweepCI("--allow", "delete", fmt.Sprint("--keep-going=", keepGoing))...)
				assert.Contains(t, oneLine(text), "out of date")
				assert.Equal(t, keepGoing, out.Error == "", out.Error)
				assert.NotContains(t, strings.Join(w.writes(), " "), "ci-1")
				w.exist(!keepGoing, demoGroups+"ci-2")
			})
		})
	}
}

func TestASavedPlanGoesOnPastAStaleGroup(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.loadGroup("ci-1", 0, nil)
		w.loadGroup("ci-2", 0, nil)
		w.save("--subscription", subscription, "--match", "ci-*")
		time.Sleep(time.Hour)
		w.Remove(diskIn("ci-1"))
		w.load(object{"id": diskIn("ci-1")})
		outcomes, text := w.delete(exitIncomplete, "--keep-going")
		assert.Equal(t, deleter.Blocked, outcomes[diskIn("ci-1")])
		assert.Contains(t, oneLine(text), "created again")
		w.exist(true, diskIn("ci-1"))
		w.exist(false, demoGroups+"ci-2")
	})
}

// The tool applies what a saved plan would meet now, which must not be more than was saved.
func TestASavedPlanTidiesAndPurgesNothingNew(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		const setting = vault + "/providers/Microsoft.Insights/diagnosticSettings/audit"
		w.loadGroup("ci-old", 0, nil)
		w.save("--purge", vault, keyVault)
		saved := w.stdin

		w.loadKeyVault()
		w.delete(exitDone, keyVault)
		w.load(object{"id": setting})
		w.stdin = saved
		w.delete(exitDone, "--purge", "--allow", "tidy")
		assert.NotRegexp(t, "audit|keys/purge", strings.Join(w.writes(), " "))
		w.exist(false, vault)
	})
}

func TestAnApprovalIsForOneOfTwoSimilarNames(t *testing.T) {
	endToEnd(t, func(_ *testing.T, w *world) {
		disks := demoGroups + "app/providers/Microsoft.Compute/disks/"
		w.load(object{"id": disks + "kayıt"}, object{"id": disks + "kayit"}, object{"id": demoGroups + "app/providers/Microsoft.Network/routeTables/kayıt"})
		w.stdin = stateOf("azurerm_resource_group", demoGroups+"app")
		w.delete(exitIncomplete, "--patience", "2s", "--allow", "delete="+disks+"kayıt")
		w.exist(true, disks+"kayit")
	})
}

func TestDeadline(t *testing.T) {
	t.Run("in the run", func(t *testing.T) {
		endToEnd(t, func(t *testing.T, w *world) {
			require.NoError(t, w.Inject(armtest.Fault{Method: "DELETE", ID: vault, Status: 409, Code: "AnotherOperationInProgress"}))
			began := time.Now()
			out, text := w.runJSON(exitIncomplete, "--delete", "--yes", "--deadline", "8s", vault)
			assert.Less(t, time.Since(began), time.Minute)
			require.Len(t, out.Results, 1)
			assert.Equal(t, deleter.Interrupted, out.Results[0].Outcome)
			assert.Contains(t, out.Stopped, "--deadline")
			assert.Empty(t, out.Error, "that would say that nothing was written")
			assert.Contains(t, text, "Incomplete after")
		})
	})
	t.Run("in the plan", func(t *testing.T) {
		endToEnd(t, func(t *testing.T, w *world) {
			require.NoError(t, w.Inject(armtest.Fault{ID: vault, Status: 429, Header: http.Header{"Retry-After": {"240"}}}))
			out, text := w.runJSON(exitIncomplete, "--delete", "--yes", "--deadline", "5s", vault)
			assert.Equal(t, "the time of --deadline has passed\nnothing was deleted", out.Error)
			assert.Contains(t, text, "Throttled: waiting about 4m0s for ")
			assert.Empty(t, w.writes())
		})
	})
	t.Run("in a purge", func(t *testing.T) {
		inWorld(t, func(t *testing.T, w *world) {
			require.NoError(t, w.Inject(armtest.Fault{Path: "/purge", Status: 429, Header: http.Header{"Retry-After": {"240"}}}))
			out, text := w.runJSON(exitIncomplete, "--delete", "--yes", "--purge", "--deadline", "1min", vault)
			assert.Contains(t, out.Stopped, "--deadline")
			assert.Contains(t, text, "Stopped after 1m0s")
			assert.Equal(t, []int{1, 1}, []int{out.Totals["deleted"], out.Totals["leftovers"]})
		})
	})
	t.Run("leaves --timeout in force", func(t *testing.T) {
		inWorld(t, func(t *testing.T, w *world) {
			require.NoError(t, w.Inject(armtest.Fault{Method: "DELETE", Status: 409, Code: "AnotherOperationInProgress"}))
			began := time.Now()
			w.delete(exitIncomplete, "--deadline", "1h", "--timeout", "30s", vault)
			assert.Less(t, time.Since(began), time.Minute)
		})
	})
}

func TestAThrottledRunSaysWhatItWaitsFor(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		w.afterThePlan(func() {
			assert.NoError(t, w.Inject(armtest.Fault{Method: "GET", ID: vault, Count: 1, Status: 429, Header: http.Header{"Retry-After": {"6"}}}))
		})
		report, progress := w.run(exitDone, "--delete", "--yes", vault)
		assert.Contains(t, progress, "limit   waiting about 6s for ")
		assert.Contains(t, report, "subscription "+subscription+" (Sandbox)")
	})
}

func TestTheIDOfRemainsSaysHowToPurgeThem(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		const remains = "/subscriptions/" + subscription + "/providers/Microsoft.KeyVault/locations/westus/deletedVaults/keys"
		w.loadKeyVault()
		w.delete(exitDone, keyVault)
		report, plan := w.run(exitIncomplete, "--delete", "--yes", remains)
		for _, text := range []string{plan, report} {
			assert.Contains(t, text, remains)
			assert.Contains(t, oneLine(text), "remains of ci-old/vaults/keys; to purge them, give that resource's id, with --purge")
		}
		assert.Contains(t, plan, "Expected to fail:")
		assert.Equal(t, []string{keyVault}, w.writes())
	})
}
