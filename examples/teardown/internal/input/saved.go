package input

import (
	"errors"
	"fmt"
	"strings"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
)

// SavedPlan is a plan that was read back. A run of it deletes only what it lists. If a parent cannot be deleted, the
// run leaves its children too, except those that the input named.
type SavedPlan struct {
	deleter.Plan
	Request  Request
	Version1 bool
	Unread   int // ids of its input that could not be read, and so have no step
}

func (d document) plan(root span, f fields) (*SavedPlan, error) {
	if err := root.checkSize(); err != nil {
		return nil, err
	}
	if f["error"].text() != "" {
		return nil, errors.New(`the plan was refused when it was made, as its "error" says; save a new one`)
	}
	p := SavedPlan{Version1: f["version"].text() == "1"}
	if err := d.decode(root, &p.Plan); err != nil {
		return nil, err
	}
	var err error
	if f["teardown"].isObject() {
		if p.Request, err = parseRequest(f["teardown"].raw); err != nil {
			return nil, fmt.Errorf(`%s, in "teardown": %w`, d.line(f["teardown"].start), err)
		}
	}
	// A plan with nothing to do, such as that of a sweep with no match, has an empty list of ids.
	switch noIDs, noSteps := len(p.Request.IDs) == 0, len(p.Steps) == 0; {
	case p.Request.IDs == nil, noIDs && !noSteps:
		return nil, errors.New(`the plan has no "teardown" ids, so what it was to keep is unknown; save one with --format json`)
	case noSteps && !noIDs:
		return nil, errors.New("the plan has no steps")
	}
	if unread := f["unreadinput"]; unread.isArray() {
		for range unread.members() {
			p.Unread++
		}
	}
	if err := d.checkSteps(f["steps"], p.Steps); err != nil {
		return nil, err
	}
	return &p, p.checkTakenOut()
}

// checkSteps refuses a step whose id is malformed. rows is the array that the steps were decoded from.
func (d document) checkSteps(rows span, steps []deleter.Step) error {
	var faults idList
	for row := range rows.members() {
		if faults.full() || len(steps) == 0 {
			break
		}
		id, err := idOf(row)
		// ARM lists some names that no URL can address. Such a step loads, and the run sends it no delete.
		wasListed := steps[0].Origin == "group" || steps[0].Origin == "child"
		if err == nil && (!wasListed || ids.Type(id.text()) == "") {
			err = checkID(strings.TrimSpace(id.text()))
		}
		if steps = steps[1:]; err != nil {
			faults.fail(err, func() string { return d.line(max(id.start, row.start)) })
		}
	}
	return faults.err()
}
