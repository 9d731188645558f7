package armclient

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/fakearm"
)

func (r *rig) loadMention(id, term string) {
	require.NoError(r, r.arm.Load(fmt.Appendf(nil, `{"id":%q,"location":"westeurope","properties":{"uses":%q}}`, id, term)))
}

func hasID(rows []*Document, id string) bool {
	return slices.ContainsFunc(rows, func(row *Document) bool { return row.ID.Key() == armid.Key(id) })
}

func TestSearchesAtOneTimeShareQueries(t *testing.T) {
	withRig(t, fakearm.Options{}, func(r *rig) {
		var all sync.WaitGroup
		for i := range 150 {
			id, term := fmt.Sprint(pacedThings, i), fmt.Sprintf("term%03d", i)
			r.loadMention(id, term)
			all.Go(func() {
				rows, err := r.client.Search(r.Context(), []string{term})
				assert.NoError(r, err)
				assert.True(r, hasID(rows, id), id)
			})
		}
		all.Wait()
		assert.Len(r, r.arm.Requests(), 2)
	})
}

func TestSearchesInTurnStayWithinTheQuota(t *testing.T) {
	withRig(t, fakearm.Options{}, func(r *rig) {
		for range 40 {
			_, err := r.client.Search(r.Context(), []string{"one"})
			require.NoError(r, err)
		}
		assert.Len(r, r.arm.Requests(), 40, "none is throttled and sent again")
		assert.Less(r, r.seconds(), 12.0)
	})
}

func TestAMergedSearchOutlivesTheCallerThatWasToSendIt(t *testing.T) {
	for _, after := range []time.Duration{gatherTime / 2, gatherTime + roundTrip/4} {
		withRig(t, fakearm.Options{}, func(r *rig) {
			r.loadMention(pacedThings+"a", "one")
			brief, cancel := context.WithTimeout(r.Context(), after)
			defer cancel()
			var first sync.WaitGroup
			first.Go(func() {
				_, err := r.client.Search(brief, []string{"two"})
				assert.ErrorIs(r, err, context.DeadlineExceeded)
			})
			time.Sleep(time.Millisecond)
			rows, err := r.client.Search(r.Context(), []string{"one"})
			first.Wait()
			require.NoError(r, err)
			assert.True(r, hasID(rows, pacedThings+"a"))
		})
	}
}

func TestAMergedSearchFailsForEachCaller(t *testing.T) {
	withRig(t, fakearm.Options{}, func(r *rig) {
		r.arm.Inject(fakearm.Fault{Method: http.MethodPost, Status: http.StatusForbidden, Code: "AuthorizationFailed"})
		var all sync.WaitGroup
		for _, term := range []string{"one", "two"} {
			all.Go(func() {
				_, err := r.client.Search(r.Context(), []string{term})
				assert.ErrorContains(r, err, "AuthorizationFailed")
			})
		}
		all.Wait()
	})
}

func TestManyCallersFillTheirQueries(t *testing.T) {
	withRig(t, fakearm.Options{}, func(r *rig) {
		var all sync.WaitGroup
		for i := range 800 { // 2,400 terms
			terms := numbered(fmt.Sprintf("term%dx", i), 1+i%5)
			id := fmt.Sprint(pacedThings, i)
			r.loadMention(id, terms[len(terms)-1])
			all.Go(func() {
				rows, err := r.client.Search(r.Context(), terms)
				assert.NoError(r, err)
				assert.True(r, hasID(rows, id), id)
			})
		}
		all.Wait()
		queries := r.queries()
		require.Len(r, queries, 19, "none is throttled and sent again")
		for _, query := range queries[:18] {
			assert.Equal(r, termsPerQuery, strings.Count(query, `"term`))
		}
	})
}

func numbered(prefix string, n int) (terms []string) {
	for i := range n {
		terms = append(terms, fmt.Sprint(prefix, i))
	}
	return terms
}

func TestALongSearchDoesNotHoldUpAShortOne(t *testing.T) {
	withRig(t, fakearm.Options{}, func(r *rig) {
		r.loadMention(pacedThings+"a", "term0 term999")
		r.loadMention(pacedThings+"b", "term1999")
		var short sync.WaitGroup
		short.Go(func() {
			time.Sleep(roundTrip / 2)
			_, err := r.client.Search(r.Context(), []string{"one"})
			assert.NoError(r, err)
			assert.Less(r, r.seconds(), 0.3)
		})
		rows, err := r.client.Search(r.Context(), numbered("term", 2000))
		short.Wait()
		require.NoError(r, err)
		assert.Equal(r, []string{"a", "b"}, names(rows))
		assert.Len(r, r.arm.Requests(), 16)
	})
}

func TestAllKindsOfQueryAndTheirPagesShareTheQuota(t *testing.T) {
	withRig(t, fakearm.Options{}, func(r *rig) {
		for i := range bodiesPerPage + 1 {
			r.loadMention(fmt.Sprint(pacedThings, i), "one")
		}
		for range 12 {
			_, err := r.client.Search(r.Context(), []string{"one"})
			require.NoError(r, err)
			_, err = r.client.SearchGroups(Optional(r.Context()), mustParse(r.T, pacedGroup))
			require.NoError(r, err)
		}
		assert.Len(r, r.arm.Requests(), 36, "none is throttled and sent again")
	})
}

func TestASearchOutlastsAFaultUnlessItIsOptional(t *testing.T) {
	withRig(t, fakearm.Options{}, func(r *rig) {
		r.loadMention(pacedThings+"a", "one")
		r.arm.Inject(fakearm.Fault{Status: http.StatusServiceUnavailable, For: 40 * time.Second})
		var optional sync.WaitGroup
		for _, after := range []time.Duration{0, 10 * time.Second} { // before the patient search, and during its retries
			optional.Go(func() {
				time.Sleep(after)
				_, err := r.client.Search(Optional(r.Context()), []string{"one"})
				assert.True(r, errclass.Is(err, errclass.Transient), err)
				assert.Less(r, r.seconds(), after.Seconds()+5)
			})
		}
		time.Sleep(time.Millisecond)
		rows, err := r.client.Search(r.Context(), []string{"one"})
		optional.Wait()
		require.NoError(r, err)
		assert.Equal(r, []string{"a"}, names(rows))
	})
}

func TestQueuedSearchesDoNotEachWaitOutAnOutage(t *testing.T) {
	withRig(t, fakearm.Options{}, func(r *rig) {
		r.arm.Inject(fakearm.Fault{Status: http.StatusServiceUnavailable})
		var all sync.WaitGroup
		for i := range 10 {
			all.Go(func() {
				_, err := r.client.Search(r.Context(), numbered(fmt.Sprintf("term%dx", i), termsPerQuery))
				assert.True(r, errclass.Is(err, errclass.Transient), err)
			})
		}
		all.Wait()
		assert.Greater(r, time.Since(r.began), readPatience)
		assert.Less(r, time.Since(r.began), readPatience+time.Minute)

		r.arm.ClearFaults()
		_, err := r.client.Search(r.Context(), []string{"one"})
		require.NoError(r, err)
		r.arm.Inject(fakearm.Fault{Status: http.StatusServiceUnavailable, For: 40 * time.Second})
		_, err = r.client.Search(r.Context(), []string{"one"})
		require.NoError(r, err, "a success brings the patience back")
	})
}
