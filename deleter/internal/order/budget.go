package order

import "fmt"

// maxPairs is about as many edges as fit into a few GiB, once a plan has been made of them.
const maxPairs = 2_000_000

// ErrTooManyPairs is the error for a graph that exceeds a [Budget].
var ErrTooManyPairs = fmt.Errorf("the resources' long lists of Uses need more than the limit of %d edges between single resources; delete them in parts", maxPairs)

// Budget bounds the edges that are written out from long lists. A list that thousands of resources share costs little
// to give, but some rules treat each pair differently, and would then use up all memory. The zero Budget has spent nothing.
type Budget struct{ spent int }

// Spend counts edges, and reports whether the budget covers them.
func (b *Budget) Spend(edges int) bool {
	b.spent += edges
	return !b.isExceeded()
}

func (b *Budget) isExceeded() bool { return b.spent > maxPairs }
