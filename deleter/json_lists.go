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
	*list = slices.Clip(table[*index])
	return nil
}
