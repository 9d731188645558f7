package engine

import (
	"slices"
	"strconv"

	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/sharedlist"
)

// This file finds the rivals of a delete that has a long list of Uses, without noting its attempt at each of them.
//
// The resources that are in exactly the same long lists form a lot, such as the 400 disks that 400 machines all use.
// A delete with such a list is at work on each whole lot in it. Any other delete is at work on a part of a lot at most.
// Two deletes are rivals by a lot if at least one of them is at work on the whole of it.

// overlapKeys says under which keys an attempt is noted, and under which it looks for rivals.
type overlapKeys struct {
	both    []string // it is noted there, and looks there
	noted   []string // it is only noted there
	watched []string // it only looks there
}

// lots divides the names in a graph's long lists into lots, which are numbered from 1. It does not change.
type lots struct {
	ofKey  map[string]int                       // the lot of each name, by its key
	ofList map[sharedlist.Address[string]][]int // the lots that make up each long list
}

func lotsOf(graph *target.Set) lots {
	l := lots{ofKey: make(map[string]int), ofList: make(map[sharedlist.Address[string]][]int)}
	keys, count := make(map[sharedlist.Address[string]][]string), 0
	for _, t := range graph.All() {
		if !sharedlist.IsLong(t.Uses) || keys[sharedlist.AddressOf(t.Uses)] != nil {
			continue
		}
		// The list splits each lot into the part that it has and the rest.
		list, parts := sharedlist.AddressOf(t.Uses), make(map[int]int)
		for _, name := range graph.DistinctUses(&t) {
			key := target.KeyOf(name)
			if parts[l.ofKey[key]] == 0 {
				count++
				parts[l.ofKey[key]] = count
			}
			l.ofKey[key], keys[list] = parts[l.ofKey[key]], append(keys[list], key)
		}
	}
	for list, all := range keys {
		l.ofList[list] = l.lotsWith(all)
	}
	return l
}

func (l lots) lotsWith(keys []string) (found []int) {
	for _, key := range keys {
		if lot := l.ofKey[key]; lot != 0 && key != "" {
			found = append(found, lot)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// keysFor adds the keys for lots to those of the single resources that a delete is at work on.
func (l lots) keysFor(single, uses []string) overlapKeys {
	// The NUL keeps these apart from the keys of resources.
	whole := func(lot int) string { return "\x00whole " + strconv.Itoa(lot) }
	part := func(lot int) string { return "\x00part " + strconv.Itoa(lot) }
	keys := overlapKeys{both: single}
	for _, lot := range l.lotsWith(single) {
		keys.noted, keys.watched = append(keys.noted, part(lot)), append(keys.watched, whole(lot))
	}
	if sharedlist.IsLong(uses) {
		for _, lot := range l.ofList[sharedlist.AddressOf(uses)] {
			keys.both, keys.watched = append(keys.both, whole(lot)), append(keys.watched, part(lot))
		}
	}
	return keys
}
