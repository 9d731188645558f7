package keep_test

import (
	"encoding/json"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter/internal/keep"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/refs"
)

// estate is a test's resources. Only what package keep asks for is read, so a test also fails if a
// needed read is never requested.
type estate struct {
	graph   []string          // the ids to delete
	matched []string          // those that Keep matches, once it has been shown them
	bodies  map[string]string // JSON by id; a resource without an entry has an empty body
	uses    map[string][]string

	absent         []string
	unreadable     map[string]snapshot.Refusal
	unlistable     []string // the listing of their children fails
	withoutSources []string // their diagnostic settings and the like cannot be read
}

var errRead = errors.New("the read failed")

func mustParse(t *testing.T, id string) armid.ID {
	t.Helper()
	parsed, err := target.ParseID(id)
	require.NoError(t, err)
	return parsed
}

// evaluate reads and evaluates in turn, until no request is left.
func (e estate) evaluate(t *testing.T, known *keep.Known) (*relation.Index, *keep.Evaluation) {
	t.Helper()
	var resources []target.Target
	for _, id := range e.graph {
		resources = append(resources, target.Target{Name: id, ID: mustParse(t, id), Origin: target.Given, Uses: e.uses[id]})
	}
	graph, s := target.NewSet(resources), snapshot.New(resources)
	for range 20 {
		ix := relation.NewIndex(s, graph, nil)
		requests := keep.NeededReads(ix, true)
		if len(requests) == 0 {
			matched := make(map[string]bool)
			for _, n := range ix.Nodes() {
				matched[n.Key()] = !n.OnlyMentioned && slices.Contains(e.matched, n.Name)
			}
			var evaluation *keep.Evaluation
			if evaluation, requests = keep.Evaluate(ix, matched, known); len(requests) == 0 {
				return ix, evaluation
			}
		}
		for _, request := range requests {
			e.read(t, s, request)
		}
	}
	require.FailNow(t, "the evaluation keeps asking for reads")
	return nil, nil
}

func (e estate) read(t *testing.T, s *snapshot.Snapshot, request snapshot.Request) {
	t.Helper()
	id, entry := request.ID.String(), s.Entry(request.ID)
	entry.Depth, entry.AbsenceConfirmed = max(entry.Depth, request.Depth), entry.AbsenceConfirmed || request.ConfirmAbsence
	if refusal, fails := e.unreadable[id]; fails {
		s.SetReading(request.ID, snapshot.Reading{Err: errRead, Refusal: refusal})
		return
	}
	if slices.Contains(e.absent, id) {
		s.SetReading(request.ID, snapshot.Reading{Presence: snapshot.Absent})
		return
	}
	decoded := map[string]any{}
	if body, ok := e.bodies[id]; ok {
		require.NoError(t, json.Unmarshal([]byte(body), &decoded))
	}
	s.SetReading(request.ID, snapshot.Reading{Presence: snapshot.Present, Facts: refs.Read(request.ID, decoded)})
	if request.Depth >= snapshot.WithChildren {
		e.listChildren(t, s, entry)
	}
	if request.Depth == snapshot.WithSources && slices.Contains(e.withoutSources, id) {
		for _, source := range catalog.Sources(request.ID) {
			entry.SourceErrs = append(entry.SourceErrs, snapshot.SourceError{Source: source, Err: errRead})
		}
	}
}

func (e estate) listChildren(t *testing.T, s *snapshot.Snapshot, parent *snapshot.Entry) {
	t.Helper()
	if slices.Contains(e.unlistable, parent.Name) {
		parent.ListErr = errRead
		return
	}
	for _, id := range slices.Concat(e.matched, slices.Sorted(maps.Keys(e.bodies)), slices.Sorted(maps.Keys(e.unreadable))) {
		if child := mustParse(t, id); child.Parent().Key() == parent.ID.Key() {
			s.Entry(child)
		}
	}
}

// verdicts describes the verdict on each resource of the graph, such as "vm blocked by disk".
func (e estate) verdicts(t *testing.T, known *keep.Known) string {
	t.Helper()
	ix, evaluation := e.evaluate(t, known)
	var lines []string
	for _, id := range e.graph {
		lines = append(lines, path.Base(id)+" "+describe(evaluation.ForTarget(ix.Node(armid.Key(id)))))
	}
	return strings.Join(lines, "; ")
}

func describe(v keep.Verdict) string {
	switch {
	case !v.Forbids():
		return "goes"
	case v.KeptFor != "":
		return "kept for " + path.Base(v.KeptFor)
	case v.SwitchOff != nil:
		return "must let go of " + v.SwitchOff[0].Name()
	}
	return "blocked by " + path.Base(v.BlockedBy[0])
}

type testCase struct {
	estate estate
	want   string
}

func runCases(t *testing.T, cases map[string]testCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, c.estate.verdicts(t, new(keep.Known))) })
	}
}
