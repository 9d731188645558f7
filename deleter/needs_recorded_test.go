package deleter_test

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/internal/exhaustive"
	"github.com/disarm/disarm/internal/recorded"
)

// needLabels says, with none of the library's code, which resources the recorded labels show to need others.
type needLabels struct {
	kinds map[string]string // the label of each member, by type and path in lower case
	edges []labelledEdge
}

func readNeedLabels(t *testing.T) needLabels {
	labels := needLabels{kinds: make(map[string]string), edges: recorded.Read[labelledEdge](t, "paas/edges.jsonl")}
	for _, row := range recorded.References(t) {
		labels.kinds[strings.ToLower(row.Type+" ."+row.Path)] = row.Kind
	}
	// A label is about a member, so it holds in the estates that have no edges of their own too.
	for _, e := range labels.edges {
		if e.Kind == "uses" {
			labels.kinds[strings.ToLower(typeOf(e.Holder)+" ."+e.Path)] = e.Kind
		}
	}
	return labels
}

// eachString visits the strings of a body and the names of its members, with paths as references.jsonl has them.
func eachString(value any, path string, visit func(path, s string)) {
	switch value := value.(type) {
	case string:
		visit(path, value)
	case []any:
		for _, item := range value {
			eachString(item, path+"[]", visit)
		}
	case map[string]any:
		for name, member := range value {
			visit(path+".{key}", name)
			eachString(member, path+"."+name, visit)
		}
	}
}

// needsIn returns the pairs of a holder and a target, both top-level, that a label supports.
func (l needLabels) needsIn(t *testing.T, estate string, az *azure) map[[2]string]bool {
	needs := make(map[[2]string]bool)
	for _, e := range l.edges {
		if e.Estate == estate && e.Kind == "uses" {
			needs[[2]string{topLevel(e.Holder), topLevel(e.Target)}] = true
		}
	}
	for _, holder := range az.IDs() {
		var body any
		require.NoError(t, json.Unmarshal(az.Body(holder), &body))
		eachString(body, "", func(path, s string) {
			kind, target := l.kinds[strings.ToLower(typeOf(holder)+" "+path)], topLevel(s)
			holdsKeys := strings.Contains(target, "/microsoft.managedidentity/") || strings.Contains(target, "/microsoft.keyvault/")
			if kind == "forward" || kind == "uses" || kind == "soft" && holdsKeys {
				needs[[2]string{topLevel(holder), target}] = true
			}
		})
	}
	return needs
}

// block is one resource that is in the way of another, however many of its parts a plan names.
type block struct {
	holder, why string
	isBreak     bool
}

// blocksOf returns what a plan for the target alone finds in its way, outside the target itself.
func blocksOf(t *testing.T, az *azure, target string) (blocks []block) {
	plan, err := az.Plan(t.Context(), az.discovered(target))
	require.NoError(t, err, target)
	for _, step := range plan.Steps {
		for _, b := range step.Blockers {
			holder := topLevel(b.ID)
			if holder == target {
				continue
			}
			i := slices.IndexFunc(blocks, func(known block) bool { return known.holder == holder })
			if i < 0 {
				i, blocks = len(blocks), append(blocks, block{holder: holder, why: b.Why})
			}
			if slices.ContainsFunc(b.Actions, func(a deleter.Action) bool { return a.Kind == deleter.ActionBreak }) {
				blocks[i].isBreak = true
			}
		}
	}
	return blocks
}

// withoutSupport returns the blocks whose holder has no labelled need for the target. A plan also names what is
// in the way of a blocker, such as the machine of a network's NIC, so a need for a supported blocker counts too.
func withoutSupport(blocks []block, target string, needs map[[2]string]bool) []block {
	blocks = slices.Clone(blocks)
	for supported := []string{target}; len(supported) > 0; supported = supported[1:] {
		blocks = slices.DeleteFunc(blocks, func(b block) bool {
			if needs[[2]string{b.holder, supported[0]}] {
				supported = append(supported, b.holder)
				return true
			}
			return false
		})
	}
	return blocks
}

// mislabelled lists the needs whose label is wrong or missing, by the types of holder and target, and says why.
var mislabelled = map[string]string{
	"compute/virtualmachines storage/storageaccounts":                         "its disk is a blob there, and a URL has no label",
	"compute/virtualmachinescalesets storage/storageaccounts":                 "its disks are blobs there, and a URL has no label",
	"containerservice/managedclusters managedidentity/userassignedidentities": "its nodes run as that identity, labelled as owned",
	"insights/activitylogalerts insights/actiongroups":                        "it sends to that action group, labelled as soft",
	"network/networkwatchers storage/storageaccounts":                         "its flow log writes to that account, labelled as soft",
	"network/virtualnetworks network/virtualnetworks":                         "a spoke uses its hub's gateway, labelled as mutual",
}

// Blocking too much makes people approve everything. So each top-level resource is the only target in turn, and
// at most 2% of its blocks may come from a holder that does not need it. A block is one other top-level resource that
// the plan finds in its way. The needs are model-labelled, and a model wrote mislabelled after seeing the blocks.
func TestFewBlocksLackALabelledNeed(t *testing.T) {
	t.Parallel()
	labels, estates := readNeedLabels(t), slices.Concat(recorded.Estates(t), recorded.PlatformEstates(t))
	require.Len(t, estates, 82)
	var targets, all, breaks, unlabelled, unneeded int
	for _, estate := range withMetadata(t, exhaustive.Sample(t, estates, 3)) {
		estate.in(t, func(t *testing.T, az *azure) {
			needs := labels.needsIn(t, estate.Name, az)
			for _, target := range az.topLevelResources() {
				blocks := blocksOf(t, az, target)
				targets++
				all += len(blocks)
				for _, b := range blocks {
					if b.isBreak {
						breaks++
					}
				}
				for _, b := range withoutSupport(blocks, target, needs) {
					unlabelled++
					types := strings.ReplaceAll(typeOf(b.holder)+" "+typeOf(target), "microsoft.", "")
					if mislabelled[types] == "" {
						unneeded++
						assert.False(t, b.isBreak, "%s: only ARM itself may block without a need: %s", types, b.why)
					}
					t.Logf("%s: %s: %s (%s)", estate.Name, types, b.why, cmp.Or(mislabelled[types], "no need"))
				}
			}
		})
	}
	t.Logf("%d targets have %d blocks, of which %d need a break. %d have no label, or %d with the labels corrected",
		targets, all, breaks, unlabelled, unneeded)
	assert.Positive(t, breaks)
	if exhaustive.On() {
		assert.LessOrEqual(t, unneeded*100, all*2)
	}
}
