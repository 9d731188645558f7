// Package store reads ARM for the deleter and for package sweep. It is the only package that decides
// what a failed read means, and it cannot write.
//
// A read has three possible answers, not two: the resource exists, it does not, or the read failed.
//
//	switch reading := s.Get(ctx, id); reading.Presence {
//	case snapshot.Absent:  // ARM answered 404 for this very resource
//	case snapshot.Unknown: // reading.Err says why
//	default:               // reading.Document has the body
//	}
//
// A [Store] has one record for each resource: its latest read, when the run last wrote to it, and which
// resource the run means by that id. Three rules work on the records, each in a file of its own:
//
//   - reuse.go says when an earlier answer may stand in for a request. collection.go and wide.go let one
//     listing stand in for many.
//   - absence.go says when a 404 is believed.
//   - namesake.go says when another resource has taken an id.
package store

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/apiversion"
	"github.com/disarm/disarm/internal/armclient"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/jsonpath"
	"github.com/disarm/disarm/internal/wait"
	"github.com/disarm/disarm/provisioning"
)

// Document is a body as it was read. It is shared, and must not be changed.
type Document = armclient.Document

// Reading is the answer to a read of one resource.
type Reading struct {
	snapshot.Reading
	Document *Document // set for Present and Deleting
}

// ErrNoClient is the error of every read in a graph that has no client.
var ErrNoClient = errors.New("the graph has no client")

// source is the part of [armclient.Client] that only reads.
type source interface {
	Get(ctx context.Context, id armid.ID, version string) (*Document, error)
	Groups(ctx context.Context, subscription armid.ID) ([]*Document, time.Time, error)
	Contents(ctx context.Context, group armid.ID) ([]*Document, error)
	Siblings(ctx context.Context, id armid.ID) ([]*Document, error)
	ListByType(ctx context.Context, id, scope armid.ID, limit int) ([]*Document, int, error)
	List(context.Context, armclient.Call) ([]*Document, error)
	Fetch(context.Context, armclient.Call) (*Document, error)
	Locks(ctx context.Context, scope armid.ID) ([]*Document, error)
	ChildTypes(ctx context.Context, id armid.ID) ([]apiversion.ChildType, error)
	Resources(ctx context.Context, subscription armid.ID, limit int) ([]*Document, error)
	Grants(ctx context.Context, scope armid.ID) (armclient.Grants, error)
	Search(ctx context.Context, terms []string) ([]*Document, error)
	SearchGroups(ctx context.Context, groups ...armid.ID) ([]*Document, error)
	SearchTable(ctx context.Context, table string, types, terms []string) ([]*Document, error)
}

// Store reads ARM, and remembers the answers. It is safe for concurrent use. Its methods block until
// they have an answer, and retry temporary faults.
//
// A new Store sends a request for every read. Methods such as [Store.Recent] and [Store.Optional]
// return a view of the same records that reads in another way.
type Store struct {
	arm        source // nil if there is no client
	apiVersion func(armid.ID) string
	records    *records

	reuse    reuse
	optional bool
}

// New returns an empty store. client may be nil, and then every answer is unknown. apiVersion returns
// the version that the caller gave for an id, or "". It may be nil.
func New(client *armclient.Client, apiVersion func(armid.ID) string) *Store {
	s := &Store{apiVersion: apiVersion, records: new(records)}
	if client != nil {
		s.arm = client
	}
	return s
}

// Connection is the part of a deleter.Client that reaches ARM. That type embeds it, which lets
// [Through] read with a client's request budget although package deleter exports nothing for that.
type Connection struct{ client *armclient.Client }

// NewConnection wraps a client.
func NewConnection(client *armclient.Client) Connection { return Connection{client} }

func (c Connection) armClient() *armclient.Client { return c.client }

// Through returns an empty store that reads through a value which embeds a [Connection].
func Through(c interface{ armClient() *armclient.Client }) *Store { return New(c.armClient(), nil) }

// CanRead reports whether id is an ARM id, and there is a client to read it with.
func (s *Store) CanRead(id armid.ID) bool { return s.arm != nil && !id.IsZero() }

// Get reads one resource. Its Absent is one 404, which may be one replica's: a caller who would delete
// more if the resource were absent must use [Store.GetConfirmed].
func (s *Store) Get(ctx context.Context, id armid.ID) Reading {
	if !s.CanRead(id) {
		return failed(ErrNoClient)
	}
	known := &s.records.of(id).reading
	if reading, at := known.latest(); reading.Document != nil && s.limitFor(id).admits(at) {
		return reading
	}
	if reading, ok := s.fromDeparture(id); ok {
		return reading
	}
	if reading, ok := s.fromListing(ctx, id); ok {
		return reading
	}
	return known.get(ctx, s, id, func(ctx context.Context) Reading { return s.read(ctx, id) })
}

// GetBriefly is [Store.Get] for an answer that is wanted, but not worth waiting out an outage for. It tries
// three times at most.
func (s *Store) GetBriefly(ctx context.Context, id armid.ID) Reading {
	reading := s.Optional().Get(ctx, id)
	for range 2 {
		if !errclass.Is(reading.Err, errclass.Transient, errclass.Throttled) || wait.Sleep(ctx, secondLook) != nil {
			break
		}
		reading = s.Optional().Fresh().Get(ctx, id)
	}
	return reading
}

// GetAll reads resources side by side, and returns the readings in the order of the ids.
func (s *Store) GetAll(ctx context.Context, ids []armid.ID) []Reading {
	s.Expect(ids...)
	readings := make([]Reading, len(ids))
	Parallel(len(ids), func(i int) { readings[i] = s.Get(ctx, ids[i]) })
	return readings
}

// read asks at the best api-version, since an old one can hide a member such as deleteOption. The
// caller's version is tried only if that finds nothing.
func (s *Store) read(ctx context.Context, id armid.ID) Reading {
	reading := s.readAt(ctx, id, "")
	if reading.Document != nil || IsOutage(reading.Err) || s.apiVersion == nil {
		return reading
	}
	version := s.apiVersion(id)
	if version == "" {
		return reading
	}
	second := s.readAt(ctx, id, version)
	if second.Refusal == snapshot.Invalid && reading.Presence == snapshot.Absent {
		return reading // ARM does not know the caller's version, so the first answer is the only one
	}
	return second
}

func (s *Store) readAt(ctx context.Context, id armid.ID, version string) Reading {
	document, err := s.arm.Get(ctx, id, version)
	if err != nil {
		return failed(err)
	}
	// ARM often upper-cases ids in errors and references, so use the spelling in the resource's own body.
	if own, _ := armid.Parse(jsonpath.Text(document.Body, "id")); own.Key() == id.Key() {
		document.ID = own
	}
	return readingOf(document)
}

func readingOf(d *Document) Reading {
	reading := Reading{Reading: snapshot.Reading{Presence: snapshot.Present, Facts: d.Facts(), At: d.ReadAt}, Document: d}
	if d.State().Is(provisioning.Deleting) {
		reading.Presence = snapshot.Deleting
	}
	return reading
}

// failed returns what the error of a request for one resource shows about that resource.
func failed(err error) Reading {
	reading := snapshot.Reading{Err: err, Refusal: refusalOf(err), At: time.Now()}
	if errclass.Is(err, errclass.NotFound) {
		reading.Presence = snapshot.Absent
	}
	return Reading{Reading: reading}
}

func refusalOf(err error) snapshot.Refusal {
	switch {
	case IsOutage(err):
		return snapshot.Outage
	case errclass.Is(err, errclass.Denied):
		return snapshot.Forbidden
	case errclass.Is(err, errclass.Invalid):
		return snapshot.Invalid
	}
	return snapshot.OtherRefusal
}

// IsOutage reports whether a read failed in a way that says nothing about its resource: ARM is out of
// reach, or the caller cannot sign in.
func IsOutage(err error) bool {
	return errclass.Is(err, errclass.Transient, errclass.Throttled, errclass.Unauthenticated) || errors.Is(err, armclient.ErrNotARM)
}

// parallelReads is how many reads one caller makes at once. The rate limiter is the real limit.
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
