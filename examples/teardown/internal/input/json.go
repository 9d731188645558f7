package input

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/disarm/disarm/deleter/tfstate"
)

// These keys tell what kind of object the input is. They are spelled as keyName gives them.
var (
	stateKeys = []string{"terraformversion", "formatversion", "lineage", "encryptionversion", "backend", "resources"}
	otherKeys = []string{
		"id", "resourceid", "version", "steps", "teardown", "results", "error", "unreadinput",
		"data", "value", "skiptoken", "nextlink", "resulttruncated", "totalrecords", "count",
	}
)

var keyNoise = strings.NewReplacer("_", "", "$", "", "@", "", "odata.", "")

// keyName removes what az, ARM and OData spell differently.
func keyName(key string) string { return keyNoise.Replace(strings.ToLower(key)) }

// fields holds the members of an object that have a known key, by keyName.
type fields map[string]span

func (f fields) has(name string) bool { return f[name].raw != nil }

func (d document) fieldsOf(object span) (fields, error) {
	f := make(fields)
	for member := range object.members() {
		name := keyName(member.key)
		if f.has(name) {
			return nil, fmt.Errorf("%s: the key %q stands twice", d.line(member.start), name)
		}
		if slices.Contains(otherKeys, name) || slices.Contains(stateKeys, name) {
			f[name] = member
		}
	}
	return f, nil
}

// parseJSON reads a saved plan, a Terraform state, or any number of resources, arrays and pages. JSON shows
// where it ends, so a result with no rows is a job that is done, and no error.
func parseJSON(text []byte) (*Input, error) {
	d := document(text)
	var found idList
	for value, err := range d.values() {
		if err != nil {
			return nil, err
		}
		whole, err := d.addValue(&found, value)
		switch {
		case err != nil:
			return nil, err
		case whole != nil && len(value.raw) < len(bytes.TrimSpace(text)):
			return nil, fmt.Errorf("%s: a plan or a state must be alone in its file", d.line(value.start))
		case whole != nil:
			return whole, nil
		case found.full():
			return nil, found.err()
		}
	}
	return &Input{IDs: found.ids, FromJSON: true}, found.err()
}

// addValue adds the ids of a top-level value to the list. A plan or a state it returns instead.
func (d document) addValue(found *idList, value span) (whole *Input, err error) {
	if value.isArray() {
		d.addRows(found, value)
		return nil, nil
	}
	if !value.isObject() {
		d.addRow(found, value)
		return nil, nil
	}
	f, err := d.fieldsOf(value)
	switch {
	case err != nil:
		return nil, err
	case f.has("id"), f.has("resourceid"):
		d.addRow(found, value)
		return nil, nil
	case f.has("steps"):
		saved, err := d.plan(value, f)
		return &Input{Saved: saved}, err
	case f["data"].isArray() && f["value"].isArray():
		return nil, fmt.Errorf(`%s: the object has both a "data" and a "value" array; give only the one to delete`, d.line(value.start))
	case f["data"].isArray():
		return nil, d.addPage(found, f, f["data"])
	case f["value"].isArray():
		return nil, d.addPage(found, f, f["value"])
	case f.has("results"):
		return nil, errors.New("it is a report, not a plan; to go on with a run, give the same input again")
	case slices.ContainsFunc(stateKeys, f.has):
		if err := value.checkSize(); err != nil {
			return nil, err
		}
		state, err := tfstate.Read(bytes.NewReader(d))
		return &Input{State: state}, err
	}
	return nil, fmt.Errorf(`%s: the object has no "id", no "data" array, and is no plan or Terraform state`, d.line(value.start))
}

// maxValues bounds the memory for a plan or a state, which the limit on the size does not: "{}," is three bytes,
// and decodes to a struct. It also bounds the rows of a list, of which the size leaves room for fewer with real ids.
const maxValues = 2_000_000

var errTooManyValues = fmt.Errorf("it has more than the limit of %d values", maxValues)

func (s span) checkSize() error {
	if bytes.Count(s.raw, []byte(",")) > maxValues {
		return errTooManyValues
	}
	return nil
}

// addPage refuses rows that say that they are not all.
func (d document) addPage(found *idList, f fields, rows span) error {
	partial := func(field span, why string) error {
		return fmt.Errorf("%s: the list is not whole: %s; narrow the query, or gather the ids of all its pages, one a line", d.line(field.start), why)
	}
	for _, name := range []string{"skiptoken", "nextlink"} {
		if f[name].text() != "" {
			return partial(f[name], "it has more pages")
		}
	}
	if field := f["resulttruncated"]; strings.EqualFold(field.text(), "true") {
		return partial(field, "it is truncated")
	}
	if field := f["error"]; field.text() != "" {
		return fmt.Errorf(`%s: the list is not whole: it has an "error"; run the query again`, d.line(field.start))
	}
	count := d.addRows(found, rows)
	for _, name := range []string{"totalrecords", "count"} {
		if total, _ := strconv.ParseFloat(f[name].text(), 64); total > float64(count) && !found.full() {
			return partial(f[name], fmt.Sprintf("it has %d of %.0f records", count, total))
		}
	}
	return nil
}

func (d document) addRows(found *idList, rows span) (count int) {
	for row := range rows.members() {
		count++
		if d.addRow(found, row); found.full() {
			break
		}
	}
	return count
}

func (d document) addRow(found *idList, row span) {
	id, err := idOf(row)
	where := func() string { return d.line(cmp.Or(id.start, row.start)) }
	if err != nil {
		found.fail(err, where)
	} else {
		found.add(id.text(), where)
	}
}

// idOf returns a row that is a string, or its own id: never one nested in it, which is a reference.
// So is az's "resourceId", and only PowerShell's "ResourceId" is the row's own.
func idOf(row span) (id span, err error) {
	if row.isString() {
		return row, nil
	}
	var powerShell span
	if row.isObject() {
		for member := range row.members() {
			switch {
			case member.key == "ResourceId":
				powerShell = member
			case keyName(member.key) != "id":
			case id.raw != nil:
				return member, errors.New(`the item has two keys "id"`)
			default:
				id = member
			}
		}
	}
	switch {
	case id.isString():
		return id, nil
	case powerShell.isString():
		return powerShell, nil
	}
	return id, errors.New(`the item has no "id" string; a query must project it`)
}
