// Package sharedlist lets many holders of equal lists share one slice, and do the work on it only once.
//
// If 400 machines each use the same 400 disks, that is 160,000 pairs, but only one list. A [Pool] makes equal lists
// one slice, and a [Memo] then knows that slice by its address, without reading it again.
//
// Only a long list is shared. A short one costs each holder little, and most graphs have no others.
package sharedlist

import (
	"hash/maphash"
	"slices"
)

// Long is the length from which a list is shared.
const Long = 16

// IsLong reports whether a list is worth sharing.
func IsLong[T any](list []T) bool { return len(list) >= Long }

// Address is the same for two slices exactly if they cover the same memory.
type Address[T any] struct {
	first  *T
	length int
}

// AddressOf returns the address of a list, which must not be empty.
func AddressOf[T any](list []T) Address[T] { return Address[T]{&list[0], len(list)} }

// Memo remembers a value for each long list, which must not change while the Memo is in use. The zero Memo is
// ready. It is not safe for concurrent use.
type Memo[T, V any] struct {
	values map[Address[T]]V
}

// Get returns compute(list). For a long list it calls compute only the first time.
func (m *Memo[T, V]) Get(list []T, compute func([]T) V) V {
	if !IsLong(list) {
		return compute(list)
	}
	value, known := m.values[AddressOf(list)]
	if !known {
		if m.values == nil {
			m.values = make(map[Address[T]]V)
		}
		value = compute(list)
		m.values[AddressOf(list)] = value
	}
	return value
}

// Pool holds one copy of each long list that it has been shown. The zero Pool is ready. It is not safe for
// concurrent use.
type Pool[T comparable] struct {
	seed   maphash.Seed
	byHash map[uint64][][]T
}

// Share returns the pool's copy of a long list, and a short list as it is. The copy has no spare capacity, so to
// append to it changes nothing for its other holders.
func (p *Pool[T]) Share(list []T) []T {
	if !IsLong(list) {
		return list
	}
	if p.byHash == nil {
		p.seed, p.byHash = maphash.MakeSeed(), make(map[uint64][][]T)
	}
	var hash maphash.Hash
	hash.SetSeed(p.seed)
	for _, item := range list {
		maphash.WriteComparable(&hash, item)
	}
	sum := hash.Sum64()
	for _, known := range p.byHash[sum] {
		if slices.Equal(known, list) {
			return known
		}
	}
	copied := slices.Clip(slices.Clone(list))
	p.byHash[sum] = append(p.byHash[sum], copied)
	return copied
}

// Sharer returns [Pool.Share] for lists that do not change while the func is in use. It reads each slice only once.
func (p *Pool[T]) Sharer() func([]T) []T {
	var seen Memo[T, []T]
	return func(list []T) []T { return seen.Get(list, p.Share) }
}
