// Package inventory reads ARM for the deleter. It is the only package that decides what a failed
// read means, and it cannot write.
//
// A read has three possible answers, not two: the resource exists, it does not, or there is no telling.
// The last is the zero value, so a caller who forgets it cannot mistake it for "absent":
//
//	switch reading := reader.Get(ctx, id); reading.Presence {
//	case inventory.Absent:  // ARM said that this very resource does not exist
//	case inventory.Unknown: // reading.Err says why
//	default:                // reading.Resource has the body
//	}
//
// A [Snapshot] collects many such answers, so that the pure packages can reason about them.
package inventory

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armclient"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/jsonpath"
	"github.com/disarm/disarm/internal/refs"
	"github.com/disarm/disarm/internal/wait"
	"github.com/disarm/disarm/provisioning"
)

// Resource is a body as it was read.
type Resource = armclient.Document

// Presence says whether a resource exists.
type Presence uint8

// The presences.
const (
	Unknown Presence = iota // it has not been read, or the read failed
	Present
	Deleting // it exists, and someone is deleting it
	Absent
)

// Reading is the answer to a read of one resource.
type Reading struct {
	Presence Presence
	Resource *Resource // set for Present and Deleting
	Err      error     // set for Unknown and Absent
	At       time.Time // when the answer came
}

// Facts returns what the body says, or nil if there is none.
func (r Reading) Facts() *refs.Facts {
	if r.Resource == nil {
		return nil
	}
	return r.Resource.Facts()
}

// ErrNoClient is the error of every read in a graph that has no client.
var ErrNoClient = errors.New("the graph has no client")

// source is the part of [armclient.Client] that only reads.
type source interface {
	Get(ctx context.Context, id armid.ID, version string) (*Resource, error)
	Contents(ctx context.Context, group armid.ID) ([]*Resource, error)
	Siblings(ctx context.Context, id armid.ID, limit int) ([]*Resource, error)
	List(context.Context, armclient.Call) ([]*Resource, error)
	Fetch(context.Context, armclient.Call) (*Resource, error)
	Locks(ctx context.Context, scope armid.ID) ([]*Resource, error)
	ChildTypes(ctx context.Context, id armid.ID) ([]armclient.ChildType, error)
	Search(ctx context.Context, terms []string, exceptGroups []armid.ID) ([]*Resource, error)
	SearchByType(ctx context.Context, typ string) ([]*Resource, error)
}

// Reader reads ARM. It is safe for concurrent use. Its methods block until they have an answer, and
// retry temporary faults.
type Reader struct {
	arm        source // nil if the graph has no client
	apiVersion func(armid.ID) string

	cache    *cache
	maxAge   time.Duration // 0 unless it comes from Recent
	optional bool
}

// NewReader returns a reader. client may be nil, and then every answer is unknown. apiVersion returns
// the version that the caller gave for an id, or "".
func NewReader(client *armclient.Client, apiVersion func(armid.ID) string) *Reader {
	r := &Reader{apiVersion: apiVersion, cache: newCache()}
	if client != nil {
		r.arm = client
	}
	return r
}

// CanRead reports whether id is an ARM id, and there is a client to read it with.
func (r *Reader) CanRead(id armid.ID) bool { return r.arm != nil && !id.IsZero() }

// Get reads one resource, at the caller's api-version if there is one.
func (r *Reader) Get(ctx context.Context, id armid.ID) Reading {
	return r.getAt(ctx, id, r.apiVersion(id))
}

// GetBriefly is [Reader.Get] for an answer that is wanted, but not worth waiting out an outage for. It
// tries three times, a second apart. If the resource has been seen before, it doubts any error once, even a 404.
func (r *Reader) GetBriefly(ctx context.Context, id armid.ID, seenBefore bool) Reading {
	reading := r.Optional().Get(ctx, id)
	for try := range 2 {
		doubted := errclass.Is(reading.Err, errclass.Transient, errclass.Throttled) || reading.Err != nil && seenBefore && try == 0
		if !doubted || wait.Sleep(ctx, time.Second) != nil {
			break
		}
		reading = r.Optional().Recent(0).Get(ctx, id)
	}
	return reading
}

// GetLatest reads one resource at the best api-version, since an old one can hide a member such as
// deleteOption. It uses the caller's version only if ARM refuses that one.
func (r *Reader) GetLatest(ctx context.Context, id armid.ID) Reading {
	reading := r.getAt(ctx, id, "")
	if version := r.apiVersion(id); version != "" && errclass.Is(reading.Err, errclass.Invalid) {
		return r.getAt(ctx, id, version)
	}
	return reading
}

func (r *Reader) getAt(ctx context.Context, id armid.ID, version string) Reading {
	if !r.CanRead(id) {
		return Reading{Err: ErrNoClient}
	}
	if listed := r.fromListing(ctx, id); listed != nil {
		return readingOf(listed)
	}
	return shared(ctx, r, &r.cache.readings, id, id.Key()+"?"+version, func(ctx context.Context) Reading { return r.read(ctx, id, version) })
}

func (r *Reader) read(ctx context.Context, id armid.ID, version string) Reading {
	resource, err := r.arm.Get(ctx, id, version)
	if err != nil {
		return FromError(err)
	}
	// ARM often upper-cases ids in errors and references, so use the spelling in the resource's own body.
	if own, _ := armid.Parse(jsonpath.Text(resource.Body, "id")); own.Key() == id.Key() {
		resource.ID = own
	}
	return readingOf(resource)
}

func readingOf(resource *Resource) Reading {
	if resource.State().Is(provisioning.Deleting) {
		return Reading{Presence: Deleting, Resource: resource, At: resource.ReadAt}
	}
	return Reading{Presence: Present, Resource: resource, At: resource.ReadAt}
}

// FromError says what the error of a request for one resource proves about that resource.
func FromError(err error) Reading {
	if errclass.Is(err, errclass.NotFound) {
		return Reading{Presence: Absent, Err: err, At: time.Now()}
	}
	return Reading{Err: err, At: time.Now()}
}

// IsOutage reports whether a read failed in a way that says nothing about its resource: ARM is out of
// reach, or the caller cannot sign in.
func IsOutage(err error) bool {
	return errclass.Is(err, errclass.Transient, errclass.Throttled, errclass.Unauthenticated) || errors.Is(err, armclient.ErrNotARM)
}

// parallelReads is how many reads one search makes at once. The rate limiter is the real limit.
const parallelReads = 32

// Parallel calls read with each index below n, several at once, and blocks until all have returned.
func Parallel(n int, read func(i int)) {
	if n == 1 {
		read(0)
		return
	}
	var group errgroup.Group
	group.SetLimit(parallelReads)
	for i := range n {
		group.Go(func() error { read(i); return nil })
	}
	_ = group.Wait() // none returns an error
}
