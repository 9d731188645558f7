// Package timing holds the three durations from which the deleter's own waits are made. The waits that
// a caller can set, such as Patience, are in package deleter. Those of one Azure type are in the catalog.
package timing

import "time"

const (
	// Fresh is how old a read may be when the write that relies on it is sent.
	Fresh = 30 * time.Second

	// Lag is how long ARM's reads may contradict what is so. A new resource can be missing from
	// reads for about 30 s.
	Lag = 45 * time.Second

	// Settle is how long the effects of a change may take, such as a parent noticing that its child is gone.
	Settle = 2 * time.Minute
)
