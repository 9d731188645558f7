package input

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	cureHeading = `give the column of the ids to delete the heading "id", in the first row`

	maxNamedColumns = 20
)

var (
	// usualName matches a heading that is made of the words of Azure's exports. Any other first line could be a password.
	usualName = regexp.MustCompile(`(?i)^(id|name|type|kind|location|region|resource|group|subscription|tenant|parent|target|source|scope|` +
		`link|url|tags?|sku|zones?|status|state|managed|by|owner|created|changed|time|date|display|properties|identity|plan|cost|vm|[ ._-])+$`)

	// plainName is enough above a column of ids, which shows that the line is a heading.
	plainName = regexp.MustCompile(`^[\pL ._-]{1,40}$`)
)

// idColumn returns the column that holds each row's own id. It never takes a column just for holding
// ids, which may be those of parents. As in idOf, az's "resourceId" is such a reference.
func (t table) idColumn(heading []string) (column int, onlyLinks bool, err error) {
	if slices.ContainsFunc(heading, holdsID.MatchString) {
		return 0, false, t.badHeading("the first row has an id where a heading belongs; %s", cureHeading)
	}
	for _, isOwnID := range []func(string) bool{
		func(name string) bool { return strings.EqualFold(name, "id") },
		func(name string) bool { return name == "ResourceId" },
	} {
		if column = slices.IndexFunc(heading, isOwnID); column < 0 {
			continue
		}
		if slices.ContainsFunc(heading[column+1:], isOwnID) {
			return 0, false, t.badHeading("two columns are headed %q; rename the one that does not hold the ids to delete", heading[column])
		}
		return column, false, nil
	}

	withIDs, withLinks, rows, err := t.survey(len(heading))
	column = slices.Index(withLinks, true)
	switch {
	case err != nil:
		return 0, false, err
	case column >= 0 && !slices.Contains(withLinks[column+1:], true):
		return column, true, nil
	case column >= 0:
		return 0, false, t.badHeading("several columns hold portal links (%s); %s", nameColumns(heading, withIDs), cureHeading)
	case rows == 0 && slices.ContainsFunc(heading, usualName.MatchString):
		return 0, false, t.badHeading("it holds no ids, only a heading (%s)", nameColumns(heading, withIDs))
	}
	return 0, false, t.badHeading(`it is not an id, nor a CSV heading with a column "id" or "ResourceId" or above portal links (%s); `+
		"another column may hold a parent's id, so %s", nameColumns(heading, withIDs), cureHeading)
}

func (t table) badHeading(format string, args ...any) error {
	return fmt.Errorf("line %d: %s", t.linesAbove+1, fmt.Sprintf(format, args...))
}

// survey reports which columns hold an id in any row, and which a portal link.
func (t table) survey(columns int) (withIDs, withLinks []bool, count int, err error) {
	withIDs, withLinks = make([]bool, columns), make([]bool, columns)
	rows := t.reader()
	_, _ = rows.next() // the heading
	for ; ; count++ {
		row, err := rows.next()
		if row == nil {
			return withIDs, withLinks, count, err
		}
		for i, cell := range row[:min(len(row), columns)] {
			if !withLinks[i] && strings.Contains(cell, "/") && holdsID.MatchString(cell) {
				withIDs[i], withLinks[i] = true, portalURL.MatchString(cell)
			}
		}
	}
}

// nameColumns lists the headings that are safe to print, and counts the others.
func nameColumns(heading []string, withIDs []bool) string {
	var names []string
	for i, name := range heading {
		if len(names) < maxNamedColumns && plainName.MatchString(name) && (withIDs[i] || usualName.MatchString(name)) {
			names = append(names, strconv.Quote(name))
		}
	}
	switch others := len(heading) - len(names); {
	case len(names) == 0:
		return fmt.Sprintf("its %d columns are not shown, in case they are secrets", others)
	case others > 0:
		return fmt.Sprintf("the columns are %s and %d more", strings.Join(names, ", "), others)
	}
	return "the columns are " + strings.Join(names, ", ")
}
