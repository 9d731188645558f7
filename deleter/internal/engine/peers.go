package engine

import (
	"slices"
	"sync"

	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/armid"
)

// Peers is the runs that share a client. A [Single] delete counts as a run. A Terraform provider starts one for
// each resource, so a subnet's run may find its way blocked by a NIC that another is about to delete. It then waits.
//
// The zero Peers is ready to use. It is safe for concurrent use.
type Peers struct {
	mu   sync.Mutex
	runs map[*Peer]bool

	queues queues // has a mutex of its own
}

// Peer is one run among its [Peers]. A nil Peer is a run that has no client, and so no peers.
type Peer struct {
	peers     *Peers
	resources *target.Set
	single    bool // it is a [Single], whose one job has the number 0

	// Peers.mu guards these.
	run      *Run            // nil while the run is still reading its graph, and for a Single
	waitsFor map[int][]*Peer // by job: the runs that the job waits for
}

// Join adds a run, which must call Leave when it has ended. It returns nil for nil.
func (p *Peers) Join(resources *target.Set) *Peer {
	if p == nil {
		return nil
	}
	return p.join(&Peer{resources: resources})
}

// joinSingle is Join for the [Single] delete of id.
func (p *Peers) joinSingle(id armid.ID) *Peer {
	return p.join(&Peer{resources: target.NewSet([]target.Target{{Name: id.String(), ID: id}}), single: true})
}

func (p *Peers) join(peer *Peer) *Peer {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.runs == nil {
		p.runs = make(map[*Peer]bool)
	}
	peer.peers, peer.waitsFor = p, make(map[int][]*Peer)
	p.runs[peer] = true
	return peer
}

// Leave removes the run from its peers.
func (p *Peer) Leave() { p.update(func() { delete(p.peers.runs, p) }) }

func (p *Peer) update(change func()) {
	if p != nil {
		p.peers.mu.Lock()
		defer p.peers.mu.Unlock()
		change()
	}
}

// begin notes that the run has read its graph.
func (p *Peer) begin(r *Run) { p.update(func() { p.run = r }) }

// queues returns the queues that the run shares with its peers, since they share the write locks.
func (p *Peer) queues() *queues {
	if p == nil {
		return new(queues)
	}
	return &p.peers.queues
}

// stopWaiting forgets which runs a job was waiting for.
func (p *Peer) stopWaiting(job int) { p.update(func() { delete(p.waitsFor, job) }) }

// tryAwaitOtherRun notes that a job waits for another run that can still delete id, and reports whether
// there is one.
func (p *Peer) tryAwaitOtherRun(job int, id armid.ID) (waits bool) {
	p.update(func() {
		already := p.waitsFor[job]
		for other := range p.peers.runs {
			if other == p || !other.isToDelete(id) {
				continue
			}
			if p.waitsFor[job] = already; !slices.Contains(already, other) {
				p.waitsFor[job] = append(already, other)
			}
			if waits = other.canMakeProgress(make(map[*Peer]bool)); waits {
				return
			}
		}
		if p.waitsFor[job] = already; len(already) == 0 {
			delete(p.waitsFor, job)
		}
	})
	return waits
}

func (p *Peer) isToDelete(id armid.ID) bool {
	index, ok := p.resources.Enclosing(id)
	if !ok || p.resources.All()[index].ID.IsGroup() {
		return false
	}
	if p.run == nil {
		return true
	}
	n := p.run.Order.Nodes[index]
	return p.run.scheduler.statusOf(n).result == nil && p.run.Gate.Stays(n.Target) == ""
}

// canMakeProgress is false if all that the run does is wait for runs that only wait in turn. That is
// how two runs that block each other come to an end.
func (p *Peer) canMakeProgress(seen map[*Peer]bool) bool {
	if seen[p] {
		return false
	}
	seen[p] = true
	if !p.peers.runs[p] || p.hasWorkOfItsOwn() {
		return true
	}
	for _, others := range p.waitsFor {
		for _, other := range others {
			if other.canMakeProgress(seen) {
				return true
			}
		}
	}
	return false
}

// hasWorkOfItsOwn reports whether the run does anything but wait for other runs.
func (p *Peer) hasWorkOfItsOwn() bool {
	switch {
	case p.single:
		return len(p.waitsFor) == 0
	case p.run == nil:
		return true
	}
	return p.run.scheduler.activeJobs() > len(p.waitsFor)
}
