package input

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
)

// Request is what a plan was made from. The steps alone tell neither which children were asked for,
// nor all that was to be kept, so a saved plan holds it under the key "teardown".
type Request struct {
	IDs       []string `json:"ids"`
	FromState bool     `json:"fromState,omitempty"`
	KeepRules
}

// Covers returns a func that reports whether an id is one of the input, or lies in one. A group in a
// state does not stand for its contents.
func (r Request) Covers() func(id string) bool {
	given := ids.SetOf(r.IDs...)
	return func(id string) bool {
		return given.Has(id) || given.Encloses(id) || !r.FromState && given.Has(ids.Group(id))
	}
}

// SavedPlan is a plan that was read back. A run of it deletes only what it lists.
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
		p.Unread = len(slices.Collect(unread.members()))
	}
	var steps idList
	d.addRows(&steps, f["steps"]) // the decode has shown that it is an array
	return &p, steps.err()
}

// parseRequest refuses an unknown key, since a keep rule that is misspelled, or that a later release
// has added, would keep nothing.
func parseRequest(data []byte) (stored Request, err error) {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.DisallowUnknownFields()
	if err := dec.Decode(&stored); err != nil {
		return stored, fmt.Errorf("%w; the keys are ids, keep, keepTags, keepTypes, protect, sweptTags and fromState", err)
	}
	seen := ids.Set{}
	for member := range (span{raw: data}).members() {
		if seen.AddNew(member.key) == nil {
			return stored, fmt.Errorf("the key %q stands twice", member.key)
		}
	}
	for _, found := range []struct {
		values []string
		parse  func(string) (string, error)
	}{
		{stored.IDs, ParseID}, {stored.KeepRules.IDs, ParseID}, {stored.Tags, ParseTag}, {stored.Types, ParseType}, {stored.Protect, ParsePattern},
	} {
		for i, text := range found.values {
			if found.values[i], err = found.parse(text); err != nil {
				return stored, err
			}
		}
	}
	return stored, nil
}
