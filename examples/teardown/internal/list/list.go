// Package list has the few operations on slices that package slices lacks.
package list

import (
	"slices"
	"strings"

	"github.com/disarm/disarm/deleter"
)

// All reports whether each item is ok.
func All[T any](items []T, ok func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !ok(item) })
}

// AppendNew appends an item unless the slice has it.
func AppendNew[T comparable](items []T, item T) []T {
	if slices.Contains(items, item) {
		return items
	}
	return append(items, item)
}

// Map converts each item.
func Map[T, R any](items []T, convert func(T) R) []R {
	results := make([]R, len(items))
	for i, item := range items {
		results[i] = convert(item)
	}
	return results
}

// Join is [strings.Join] for any type of string.
func Join[S ~string](items []S, separator string) string {
	return strings.Join(Map(items, func(s S) string { return string(s) }), separator)
}

// Bucket is the items that share a key.
type Bucket[T any] struct {
	Key   string
	Items []T
}

// Buckets groups items by a key, without regard to its case. The buckets are in the order of their keys.
func Buckets[T any](items []T, keyOf func(T) string) (buckets []Bucket[T]) {
	index := make(map[string]int)
	for _, item := range items {
		key := keyOf(item)
		i, known := index[deleter.Key(key)]
		if !known {
			i, index[deleter.Key(key)] = len(buckets), len(buckets)
			buckets = append(buckets, Bucket[T]{Key: key})
		}
		buckets[i].Items = append(buckets[i].Items, item)
	}
	slices.SortFunc(buckets, func(a, b Bucket[T]) int { return strings.Compare(deleter.Key(a.Key), deleter.Key(b.Key)) })
	return buckets
}
