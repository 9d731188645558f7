package benchmarks

import (
	"encoding/xml"
	"flag"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/disarm/disarm/internal/bench"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	table  = flag.Bool("table", false, "measure every client on every estate, and print the tables")
	seed   = flag.Uint64("seed", 1, "with -table, the first seed")
	update = flag.Bool("update", false, "with -table, also write their summary and the chart to docs/")
)

var models = []bench.Client{AzureRM, AzAPI, CLI, Unlimited}

// comparison is one table. Its first row is always [bench.Applying], and its last the delete of whole groups.
type comparison struct {
	estate *bench.Estate
	seeds  uint64
	others []bench.Client
}

// comparisons has a further row only where it shows something that the usual ones do not.
func comparisons() []comparison {
	usual := []bench.Client{AzureRM, CLI, Unlimited}
	with := func(more ...bench.Client) []bench.Client { return append(more, usual...) }
	return []comparison{
		{bench.Machines(1), 5, usual},
		{bench.Machines(20), 5, usual},
		// What Keep and a plan cost, and that Terraform's ten slots hold it back even without azurerm's mutexes.
		{bench.Machines(400), 5, with(bench.Discovered, AzAPI)},
		{bench.Mixed(), 5, usual},
		{bench.Groups(), 5, with(bench.Discovered)},
		// A declared order is kept strictly, which is slower.
		{bench.WebApps(), 5, with(bench.Declared)},
		{bench.WebAppsWithDNS(), 5, usual},
		// What the plan alone costs.
		{bench.Sweep(200), 1, []bench.Client{bench.Keeping, AzureRM, CLI}},
	}
}

func TestTable(t *testing.T) {
	if !*table {
		t.Skip("it takes minutes, and runs with -table")
	}
	fmt.Print("Simulated: a fake ARM, a virtual clock, and models of the other tools.\n\n")
	groupDelete := recordedGroupDelete(t)
	var results []result
	for _, c := range comparisons() {
		r := compare(t, c.estate, *seed, c.seeds, groupDelete, slices.Concat([]bench.Client{bench.Applying}, c.others)...)
		fmt.Println(r.detail())
		results = append(results, r)
	}
	shown := measureCases(t,
		bench.Outage(100), bench.LastingRefusal(), bench.StuckChildren(12), bench.DeadCredential(125), bench.ThrottledProvider(2000),
		bench.PlanMachines(400),
	)
	others := measureCases(t,
		bench.UnreadableUsers(50), bench.FailingOperation(), bench.Detach(500, 6), bench.Detach(5000, 0), bench.PlanOutsideUsers(500),
		bench.ManyChildren(1000), bench.KeptElsewhere(10000), bench.KeptElsewhereWithRoles(10000), bench.KeptApps(100),
		bench.KeptAppsElsewhere(30), bench.Polling(time.Minute), bench.Polling(time.Hour),
	)
	fmt.Println(caseTable(slices.Concat(shown, others)))
	tables := summary(results)
	fmt.Print("### All estates\n\n", tables)
	if !*update {
		return
	}
	const page = "../docs/measurements.md"
	text, err := os.ReadFile(page)
	require.NoError(t, err)
	generated := regexp.MustCompile(`(?s)<!-- tables -->.*<!-- end of tables -->`)
	require.Regexp(t, generated, string(text))
	text = generated.ReplaceAllLiteral(text, []byte("<!-- tables -->\n"+tables+"\n"+caseSummary(shown, others)+"\n<!-- end of tables -->"))
	require.NoError(t, os.WriteFile(page, text, 0o644))
	require.NoError(t, os.WriteFile("../docs/timeline.svg", []byte(timeline(t, bench.Machines(20))), 0o644))
}

func timeline(t *testing.T, e *bench.Estate) string {
	t.Helper()
	first := bench.Conditions{Seed: 1}
	return Chart(e, Panel{"disarm", bench.Measure(t, e, bench.Applying, first)}, Panel{AzureRM.Name, bench.Measure(t, e, AzureRM, first)})
}

func TestEveryModelFinishesAndNoneBeatsTheFloor(t *testing.T) {
	for _, e := range []*bench.Estate{bench.Machines(3), bench.Mixed()} {
		for _, client := range models {
			for _, noRetryAfter := range []bool{false, true} {
				run := bench.Measure(t, e, client, bench.Conditions{Seed: 1, NoRetryAfter: noRetryAfter})
				assert.Greater(t, run.Ratio(), 1.0, "%s on %s", client.Name, e.Name)
			}
		}
	}
}

// It proves that the declared graph is the true one, and that the model has its mutex and its slots.
func TestTheModelOfAzureRM(t *testing.T) {
	assert.Zero(t, bench.Measure(t, bench.Mixed(), AzureRM, bench.Conditions{}).Refused())
	run := bench.Measure(t, bench.Machines(20), AzureRM, bench.Conditions{})
	assert.Zero(t, run.Refused())
	assert.Zero(t, run.Early())

	var nics []time.Time
	firstWave := 0
	for _, q := range run.Requests {
		switch {
		case q.Method != http.MethodDelete:
		case strings.Contains(q.ID, bench.NICType):
			nics = append(nics, q.Time)
		case q.Time.Sub(run.Began) < terraformPoll:
			firstWave++
		}
	}
	assert.Equal(t, terraformSlots, firstWave)
	require.Len(t, nics, 20)
	for i := range nics[1:] {
		assert.GreaterOrEqual(t, nics[i+1].Sub(nics[i]), 4*time.Second, "a NIC's Retry-After")
	}
}

func TestTableHasARowForEachClient(t *testing.T) {
	text := compare(t, bench.Machines(1), 1, 2, GroupDelete{withMachine: []time.Duration{time.Hour}}, bench.Discovered, AzAPI).detail()
	assert.Contains(t, text, "11 resources. The floor is 5")
	assert.Regexp(t, `\| disarm, with Discover \|( \d+ \| \*\*1\.\d\d\*\* \| \d+ \| 0 \| 0 \|){2}\n\| Model of Terraform with azapi \|`, text)
}

func TestTableSaysWhereDisarmLoses(t *testing.T) {
	table := func(extra ...time.Duration) string {
		return compare(t, bench.Machines(1), 1, 1, GroupDelete{withMachine: extra}, bench.Applying).detail()
	}
	assert.Regexp(t, `--no-wait. \|( \d+ \| \*\*0\.\d\d\*\* \| 1 \| 0 \| 0 \|){2}\n\n\*\*disarm loses .* by \d+ s\. .* in 100% of`, table(0))
	assert.Regexp(t, `\n\ndisarm is \d+ s ahead .* in [45]\d% of`, table(0, time.Hour))
	assert.Contains(t, verdict(60, 80, 70, 0), "**With no Retry-After, disarm loses to `az group delete` here,** by 10 s.")
}

func TestCaseTableShowsEachFigureBesideItsLimit(t *testing.T) {
	assert.Regexp(t, `\| A refusal that never passes \| \d+ DELETEs; 10(\.\d)? minutes \| 25 DELETEs \|`,
		caseTable(measureCases(t, bench.LastingRefusal())))
	over := bench.Case{Name: "Over", Measure: func(*testing.T) []bench.Figure { return []bench.Figure{{Value: 7125, Limit: 6000, Unit: "requests"}} }}
	assert.Contains(t, caseTable(measureCases(t, over)), "| Over | **7125 requests, over the limit** | 6000 requests |")
}

func TestChartHasABarForEachDelete(t *testing.T) {
	var svg struct {
		Boxes []struct {
			Fill string `xml:"fill,attr"`
		} `xml:"rect"`
		Texts []string `xml:"text"`
	}
	require.NoError(t, xml.Unmarshal([]byte(timeline(t, bench.Machines(3))), &svg))
	assert.Contains(t, svg.Texts, "Simulated teardown of 3 machines")
	bars := make(map[string]int)
	for _, box := range svg.Boxes {
		bars[box.Fill]++
	}
	for i, want := range []int{6, 6, 6, 6, 2 + 6, 2} { // only the model deletes the four subnets
		assert.Equal(t, want, bars[bands[i].colour], bands[i].label)
	}
}
