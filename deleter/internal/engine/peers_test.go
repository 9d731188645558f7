package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/disarm/disarm/deleter/internal/armfixture"
	"github.com/disarm/disarm/deleter/internal/hook"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/target"
)

func join(t *testing.T, peers *Peers, targets ...target.Target) *bench {
	t.Helper()
	return newBench(t, Config{Peer: peers.Join(target.NewSet(targets))}, hook.Funcs{}, targets...)
}

func (r *bench) awaitsElsewhere(id string) bool { return r.Peer.tryAwaitOtherRun(0, armfixture.ID(id)) }

func TestPeersAwaitOnlyWhatAnotherRunWillDelete(t *testing.T) {
	peers := new(Peers)
	mine, other := join(t, peers, given(a)), join(t, peers, given(b), given(group))
	reading := peers.Join(target.NewSet(graph(given(c))))

	assert.False(t, mine.awaitsElsewhere(a), "its own resource")
	assert.False(t, mine.awaitsElsewhere(nic), "a group does not stand for its contents")
	assert.True(t, mine.awaitsElsewhere(b+"/parts/part"))
	other.finish("b", outcome.Blocked)
	assert.False(t, mine.awaitsElsewhere(b), "that job has ended")

	assert.True(t, mine.awaitsElsewhere(c), "that run is still reading its graph")
	reading.Leave()
	assert.False(t, mine.awaitsElsewhere(c), "that run has left")
	assert.False(t, join(t, nil, given(a)).awaitsElsewhere(b), "a run without a client has no peers")
}

func TestPeersDoNotWaitInACircle(t *testing.T) {
	peers := new(Peers)
	first, second, third := join(t, peers, given(a)), join(t, peers, given(b)), join(t, peers, given(c), given(nic))

	assert.True(t, first.awaitsElsewhere(b))
	assert.True(t, second.awaitsElsewhere(c))
	assert.True(t, third.awaitsElsewhere(a), "one job in the circle is still working")
	third.finish("nic", outcome.Deleted)
	third.Peer.stopWaiting(0)
	assert.False(t, third.awaitsElsewhere(a), "all three runs would only wait")
	assert.True(t, first.awaitsElsewhere(b), "the refused wait is forgotten")
	second.Peer.stopWaiting(0)
	assert.True(t, third.awaitsElsewhere(a), "the circle is open again")
}
