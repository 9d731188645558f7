package deleter

import (
	"errors"
	"fmt"
	"slices"

	"github.com/disarm/disarm/internal/sharedlist"
)

// This file stores a long list that several steps have only once. Without that, the plan for 400 machines that each
// use the same 400 disks would name each of them 400 times.

// stepJSON is a step as it is stored. Where it has an index into one of the plan's tables, it lacks that list.
type stepJSON struct {
	Step
	AfterList *int `json:"afterList,omitempty"`
	UsesList  *int `json:"usesList,omitempty"`
}

// firstVersionWithLists is the first version of the plan whose readers know the tables.
const firstVersionWithLists = 3

func (p *planJSON) setSteps(steps []Step) {
	p.Steps = make([]stepJSON, len(steps))
	for i, step := range steps {
		p.Steps[i].Step = step
	}
	if p.Version >= firstVersionWithLists {
		p.AfterLists = moveToTable(p.Steps, func(s *stepJSON) (*[]Edge, **int) { return &s.After, &s.AfterList })
		p.UsesLists = moveToTable(p.Steps, func(s *stepJSON) (*[]string, **int) { return &s.Uses, &s.UsesList })
	}
}

// moveToTable replaces each long list that several steps have by its index in the table that it returns.
func moveToTable[T comparable](steps []stepJSON, fieldsOf func(*stepJSON) (list *[]T, index **int)) (table [][]T) {
	share, holders := new(sharedlist.Pool[T]).Sharer(), make(map[sharedlist.Address[T]]int)
	for i := range steps {
		if list, _ := fieldsOf(&steps[i]); sharedlist.IsLong(*list) {
			*list = share(*list)
			holders[sharedlist.AddressOf(*list)]++
		}
	}
	var indexes sharedlist.Memo[T, *int]
	addToTable := func(list []T) *int {
		table = append(table, list)
		return new(len(table) - 1)
	}
	for i := range steps {
		if list, index := fieldsOf(&steps[i]); sharedlist.IsLong(*list) && holders[sharedlist.AddressOf(*list)] > 1 {
			*index, *list = indexes.Get(*list, addToTable), nil
		}
	}
	return table
}

// steps returns the steps with their lists. A list that cannot be found is an error, since the order would be lost.
func (p *planJSON) steps() ([]Step, error) {
	if err := p.checkExpansion(); err != nil {
		return nil, err
	}
	steps := make([]Step, len(p.Steps))
	for i, stored := range p.Steps {
		steps[i] = stored.Step
		err := errors.Join(
			takeFromTable(&steps[i].After, "after", stored.AfterList, p.AfterLists),
			takeFromTable(&steps[i].Uses, "uses", stored.UsesList, p.UsesLists))
		if err != nil {
			return nil, fmt.Errorf("deleter: step %d of the plan: %w", i+1, err)
		}
	}
	return steps, nil
}

// takeFromTable sets a step's list, whose name in the JSON is given, if the step has an index for it.
func takeFromTable[T any](list *[]T, name string, index *int, table [][]T) error {
	switch {
	case index == nil:
		return nil
	case len(*list) > 0:
		return fmt.Errorf("it has both %q and %q", name, name+"List")
	case *index < 0 || *index >= len(table):
		return fmt.Errorf("%q has no list %d", name+"Lists", *index)
	}
	if *list = slices.Clip(table[*index]); !sharedlist.IsLong(*list) {
		*list = slices.Clone(*list) // callers may change a short list in place
	}
	return nil
}

// These bound what a small file can stand for.
const (
	// maxSharedEntries counts a long list once for each step that has it. It takes no memory, but a run visits each entry.
	maxSharedEntries = 1_000_000_000
	// maxCopiedBytes is for the short lists, which only an edit puts into a table. Each step gets a copy.
	maxCopiedBytes = 256 << 20
)

// checkExpansion refuses tables that stand for too much. It ignores an index that has no list.
func (p *planJSON) checkExpansion() error {
	var total expansion
	for _, step := range p.Steps {
		addList(&total, step.AfterList, p.AfterLists, func(e Edge) int { return len(e.ID) + len(e.Why) })
		addList(&total, step.UsesList, p.UsesLists, func(name string) int { return len(name) })
	}
	switch {
	case total.sharedEntries > maxSharedEntries:
		return fmt.Errorf("deleter: the lists of the plan's steps have more than the limit of %d entries in all; delete the resources in parts", maxSharedEntries)
	case total.copiedBytes > maxCopiedBytes:
		return fmt.Errorf("deleter: the short lists in the plan's tables stand for more than the limit of %d MiB", maxCopiedBytes>>20)
	}
	return nil
}

// expansion is how much the steps take from the tables.
type expansion struct{ sharedEntries, copiedBytes int64 }

func addList[T any](total *expansion, index *int, table [][]T, sizeOf func(T) int) {
	if index == nil || *index < 0 || *index >= len(table) {
		return
	}
	list := table[*index]
	if sharedlist.IsLong(list) {
		total.sharedEntries += int64(len(list))
		return
	}
	for _, entry := range list {
		total.copiedBytes += int64(sizeOf(entry))
	}
}

// checkSharedLists refuses steps of which one has had an entry deleted from a list that it shares. That also takes the
// entry from the other steps, whose resources would then no longer hold back what they use.
func checkSharedLists(steps []Step) error {
	return errors.Join(
		checkNotShortened(steps, "After", func(s *Step) []Edge { return s.After }),
		checkNotShortened(steps, "Uses", func(s *Step) []string { return s.Uses }))
}

// checkNotShortened looks for the trace of such a delete: a list that starts where a shorter one does, and whose last
// entry is empty or repeats the one before.
func checkNotShortened[T comparable](steps []Step, field string, listOf func(*Step) []T) error {
	shortest := make(map[*T]int) // by where the lists start
	for i := range steps {
		if list := listOf(&steps[i]); cap(list) > 0 {
			start := &list[:1][0]
			if length, seen := shortest[start]; !seen || len(list) < length {
				shortest[start] = len(list)
			}
		}
	}
	var empty T
	for i := range steps {
		list := listOf(&steps[i])
		if !sharedlist.IsLong(list) || shortest[&list[0]] == len(list) {
			continue
		}
		if last := list[len(list)-1]; last == empty || last == list[len(list)-2] {
			return fmt.Errorf("an edit of another step has changed the %s that the step for %q shares with it: copy a list before you change it", field, steps[i].ID)
		}
	}
	return nil
}
