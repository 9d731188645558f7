package deleter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/sharedlist"
)

// Resource is one thing to delete.
type Resource struct {
	// ID is an ARM id, without URL escapes. With Delete it may be any name. Names that are not ARM
	// ids are case-sensitive, since two blobs can differ in nothing else.
	ID string

	// Uses are deleted after this one. An id under a resource of the graph stands for that
	// resource. Any other is ignored: Uses never adds to the graph.
	//
	// Many resources may have the same list, as one slice or as equal ones. It then takes the memory of one.
	Uses []string

	// Tags are read from ARM, for [Deleter.Keep]. A child that cannot be tagged has its parent's.
	Tags map[string]string

	// APIVersion is used to delete it. Default: the newest stable one of its type.
	APIVersion string

	// Delete replaces the built-in delete. It must block until the thing is gone, and return when
	// its context ends. It is called again after a temporary error, so it must be idempotent. A panic
	// in it is this resource's failure. The resource gets no before-steps.
	//
	// Its nil is believed unless Exists is set. Its NotFound may be about something else, so it
	// means [Absent] only where Exists, or a read of ID, agrees.
	Delete func(context.Context) error

	// Exists is asked after a delete, until it says no.
	Exists func(context.Context) (bool, error)

	// These are read from ARM, like Tags. [Graph.Add] ignores them. They are empty for a resource that
	// was not found or not read, except that Keep and Around always get the Type of an ARM id.
	Type, Location, ManagedBy string
	Created                   time.Time // zero if ARM does not say
}

// Graph is the set of resources to delete, with what is known of their order. It is safe for
// concurrent use. A run works on a copy and leaves the graph as it is, so it can be run again.
//
// A graph means the resources that were there when it was read. One that is created again under the same name
// is a namesake: it and its children are outside the graph. A run tells the two apart by the GUID or the creation
// time in the body, or else by the creation time in the group's listing, if Discover or a plan has seen that. If they
// cannot be compared, or only systemData.createdAt differs, which some types change on a write, the resource is [Blocked].
type Graph struct {
	client *Client

	mu        sync.Mutex
	resources []target.Target
	index     map[string]int                    // by key
	lists     sharedlist.Pool[string]           // the graph's own copies of long Uses
	malformed sharedlist.Memo[string, []string] // of each of those
	reads     *store.Store                      // what Discover has read since the last run began; may be nil
}

// NewGraph returns an empty graph. client may be nil if every resource has its own Delete.
func NewGraph(client *Client) *Graph { return &Graph{client: client} }

var errNilGraph = errors.New("deleter: the graph is nil")

// Add adds resources, and does no I/O. It refuses a subscription, a tenant, and any id that could
// address something other than it appears to; it then adds none of them, and names each cause.
// Such an id has ?, %, \, .., an empty segment, a final slash, a # in its group's name, or over 4,096 bytes.
// Spaces, # and any letters work in a resource's name.
//
// A graph that holds only one added resource, other than a group, is an order to delete it: the run does not
// search for its users. Use [Graph.Discover] to have them looked for.
//
// Adding an id again merges: Uses and Tags add up, and other fields that are set replace the old.
func (g *Graph) Add(resources ...Resource) error {
	if g == nil {
		return errNilGraph
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	hasDelete := sync.OnceValue(func() map[string]bool {
		has := make(map[string]bool)
		for _, r := range resources {
			has[r.ID] = has[r.ID] || r.Delete != nil
		}
		return has
	})
	isOwnName := func(s string) bool { _, known := g.index[s]; return known || hasDelete()[s] }

	added, errs := make([]target.Target, len(resources)), make([]error, len(resources))
	share := g.lists.Sharer()
	for i, r := range resources {
		r.Uses = share(r.Uses)
		toCheck := r.Uses
		if sharedlist.IsLong(r.Uses) {
			toCheck = g.malformed.Get(r.Uses, malformedIDs)
		}
		added[i], errs[i] = parseResource(r, toCheck, isOwnName)
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	g.merge(added)
	return nil
}

// malformedIDs returns the names that look like ARM ids, and are none.
func malformedIDs(names []string) (malformed []string) {
	for _, name := range names {
		if !target.LooksLikeID(name) {
			continue
		}
		if _, err := armid.Parse(name); err != nil {
			malformed = append(malformed, name)
		}
	}
	return malformed
}

// parseResource checks a resource's ids. Of its Uses it checks only usesToCheck. isOwnName reports whether a
// text names a resource that has its own Delete, and so need not be an ARM id.
func parseResource(r Resource, usesToCheck []string, isOwnName func(string) bool) (target.Target, error) {
	var errs []error
	id, err := target.ParseID(r.ID)
	switch {
	case err == nil:
	case r.ID == "" || r.Delete == nil && !isOwnName(r.ID):
		errs = append(errs, fmt.Errorf("deleter: %w", err))
	case target.LooksLikeID(r.ID):
		// No request is made from such a name, but Keep and the check of a group must know what it means.
		id, _ = target.ParseID("/" + strings.Trim(r.ID, "/ "))
	}
	for _, used := range usesToCheck {
		// To ignore a malformed id would silently drop an edge.
		if target.LooksLikeID(used) && !isOwnName(used) {
			if _, err := armid.Parse(used); err != nil {
				errs = append(errs, fmt.Errorf("deleter: in the Uses of %q: %w", r.ID, err))
			}
		}
	}
	return target.Target{
		Name: r.ID, ID: id, Origin: target.Added, Uses: r.Uses, Tags: r.Tags, APIVersion: r.APIVersion, Delete: r.Delete, Exists: r.Exists,
	}, errors.Join(errs...)
}

// maxGrowthSteps is how many lists of one length a resource can be given, and still share the result with others.
const maxGrowthSteps = 8

// merge needs mu. A long Uses must come from g.lists.
func (g *Graph) merge(resources []target.Target) {
	if g.index == nil {
		g.index = make(map[string]int, len(resources))
	}
	g.resources = slices.Grow(g.resources, len(resources))
	for _, r := range resources {
		at, known := g.index[r.Key()]
		if !known {
			at, g.index[r.Key()] = len(g.resources), len(g.resources)
			g.resources = append(g.resources, target.Target{Name: r.Name, ID: r.ID})
		}
		merged := &g.resources[at]
		// Merge would make a copy of a long list for each resource. But the pool forgets nothing, so it must not
		// get each stage of a list that grows in small steps.
		if sharedlist.IsLong(r.Uses) && len(merged.Uses) < maxGrowthSteps*len(r.Uses) {
			if len(merged.Uses) > 0 {
				r.Uses = g.lists.Share(slices.Concat(merged.Uses, r.Uses))
			}
			merged.Uses, r.Uses = r.Uses, nil
		}
		merged.Merge(r)
	}
}

// Remove takes resources out of the graph, and does no I/O. It takes out only these: removing a group
// leaves its contents in, so a run then empties the group. An id that is not in the graph is ignored.
//
// Remove does not protect anything. A child still goes with its parent, and a disk with a machine that
// owns it. Use [Deleter.Keep] for that.
func (g *Graph) Remove(ids ...string) {
	if g == nil {
		return
	}
	removed := make(map[string]bool, len(ids))
	for _, name := range ids {
		id, _ := armid.ParseListed(name)
		removed[cmp.Or(id.Key(), name)] = true
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.resources = slices.DeleteFunc(g.resources, func(r target.Target) bool { return removed[r.Key()] || removed[r.Name] })
	clear(g.index)
	for i := range g.resources {
		g.index[g.resources[i].Key()] = i
	}
}

// Resources yields a copy of each resource, in the order in which they were added. Uses also holds
// the resources of the graph that Discover found it to use, less any that would close a cycle.
func (g *Graph) Resources() iter.Seq[Resource] {
	return func(yield func(Resource) bool) {
		if g == nil {
			return
		}
		set := g.snapshot()
		found := order.FoundUses(set)
		for i, r := range set.All() {
			public := publicResource(set, r, found[i]...)
			if r.Facts == nil {
				public.Type = "" // nothing has been read
			}
			if !yield(public) {
				return
			}
		}
	}
}

// snapshot returns a copy of the graph that does not change. It leaves out a resource that cannot be addressed if the
// graph has what that is in, whose delete is the only way to remove it. A group then treats it as unexpected.
func (g *Graph) snapshot() *target.Set {
	g.mu.Lock()
	defer g.mu.Unlock()
	return target.NewSet(slices.DeleteFunc(slices.Clone(g.resources), func(r target.Target) bool {
		if r.Origin > target.InGroup || r.ID.Addressable() {
			return false
		}
		for above := r.ID.Parent(); !above.IsZero(); above = above.Parent() {
			if _, inGraph := g.index[above.Key()]; inGraph {
				return true
			}
		}
		return false
	}))
}

// takeReads returns what Discover has read, for a run that will delete. It returns nil to a later run, which
// cannot rely on those reads, however recent they are.
func (g *Graph) takeReads() (reads *store.Store) {
	g.mu.Lock()
	defer g.mu.Unlock()
	reads, g.reads = g.reads, nil
	return reads
}

// publicResource returns a copy of a target that the caller may change. found is added to its Uses.
func publicResource(set *target.Set, t target.Target, found ...string) Resource {
	public := Resource{ID: t.Name, Tags: maps.Clone(t.Tags), APIVersion: t.APIVersion, Delete: t.Delete, Exists: t.Exists}
	public.Uses = slices.Clone(set.DistinctUses(&t, found...))
	if t.Facts != nil {
		public.Tags = target.MergeTags(public.Tags, t.Facts.Tags)
		public.Location, public.ManagedBy, public.Created = t.Facts.Location, t.Facts.ManagedBy, t.Facts.Instance.Created
	}
	if public.Created.IsZero() {
		public.Created = t.Identity().Listing.Created
	}
	public.Type = t.ID.Type()
	return public
}

func (g *Graph) apiVersion(id armid.ID) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	if at, ok := g.index[id.Key()]; ok {
		return g.resources[at].APIVersion
	}
	return ""
}
