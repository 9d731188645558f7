package deleter_test

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter"
)

// graphShape is a graph of n resources whose deletes do nothing.
type graphShape struct{ chain, armIDs bool }

func (s graphShape) String() string {
	return map[bool]string{false: "wide", true: "chain"}[s.chain] + "/" + map[bool]string{false: "names", true: "ids"}[s.armIDs]
}

// resources lists the one that goes first last. ARM ids lie in a group that is in the graph too.
func (s graphShape) resources(n int, remove func(context.Context) error) []deleter.Resource {
	const group = "/subscriptions/00000000-0000-4000-8000-000000000001/resourceGroups/benchmark"
	resources := make([]deleter.Resource, n)
	for i := range resources {
		r := &resources[i]
		r.ID, r.Delete = fmt.Sprint("thing", i), remove
		switch {
		case s.armIDs && i == 0:
			r.ID = group
		case s.armIDs:
			r.ID = group + "/providers/Microsoft.Network/networkInterfaces/" + r.ID
		}
		if s.chain && i > 0 {
			r.Uses = []string{resources[i-1].ID}
		}
	}
	return resources
}

// BenchmarkEngine times Add and DeleteInOrder. live-MB is the heap and the stacks in use, the
// caller's own resources included, when half of them have gone.
func BenchmarkEngine(b *testing.B) {
	for _, shape := range []graphShape{{}, {armIDs: true}, {chain: true}, {chain: true, armIDs: true}} {
		for _, n := range []int{10_000, 100_000} {
			b.Run(fmt.Sprint(shape, "/", n), func(b *testing.B) {
				run := func(resources []deleter.Resource) {
					graph := deleter.NewGraph(nil)
					require.NoError(b, graph.Add(resources...))
					_, err := deleter.DeleteInOrder(b.Context(), graph)
					require.NoError(b, err)
					runtime.KeepAlive(graph)
					runtime.KeepAlive(resources)
				}
				var mu sync.Mutex // holds the other deletes up, or their garbage would count as live
				var calls int
				var stats runtime.MemStats
				run(shape.resources(n, func(context.Context) error {
					mu.Lock()
					defer mu.Unlock()
					if calls++; calls == n/2 {
						runtime.GC()
						runtime.ReadMemStats(&stats)
					}
					return nil
				}))

				resources := shape.resources(n, func(context.Context) error { return nil })
				b.ReportAllocs()
				for b.Loop() {
					run(resources)
				}
				b.ReportMetric(float64(stats.HeapAlloc+stats.StackInuse)/1e6, "live-MB")
			})
		}
	}
}
