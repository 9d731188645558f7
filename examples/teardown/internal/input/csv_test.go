package input

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// parseForm reads a text in which @ is the vault, ^ is its group, and > begins a portal link.
func parseForm(form string) (*Input, error) {
	return Parse(strings.NewReader(strings.NewReplacer("@", vault, "^", group, ">", "https://portal.azure.com#resource").Replace(form)))
}

func TestCSVGivesEachRowsOwnID(t *testing.T) {
	for _, form := range []string{
		"id,name\n@,a", "name;ID\na,b;@", "name\ttags\tId\na\t\t@", "name, id\na, \"@\"", "\"a,b,c\";id\n1;@", "Cost, USD;id\n1,5;@",
		"ResourceId,id\n^,@", "resourceId,ResourceId\n^,@", "link,ResourceId\n>^,@", "resourceId,link\n^,>@", "RESOURCE LINK\n>@",
		"#TYPE a,b\nResourceId,Name\n@,a", "sep=;\r\nid;a,b,c\r\n@;1", "sep=;\n#TYPE a\nid\n@",
		"name,id\n#1,@", "note,id\n\"one\n^\n# two\",@", ",,\nid,a,b\n,,\n \n@,,\n@,,",
	} {
		in, err := parseForm(form)
		require.NoError(t, err, form)
		assert.Equal(t, []string{vault}, in.IDs, form)
	}
}

func TestBadCSV(t *testing.T) {
	for form, want := range map[string]string{
		"name,resourceId\na,@":       `the columns are "name", "resourceId"); another column may hold a parent's id, so give`,
		"Swordfish,whose\na,@":       `the columns are "whose" and 1 more`,
		"link,parent link\n>@,>^":    "several columns hold portal links",
		"name,link\na,>@\nb,^":       "line 3: column 2 is not a resource's link",
		"id,ID\n@,^":                 "two columns are headed",
		"ResourceId,ResourceId\n@,^": "two columns are headed",
		"#TYPE a\nid,name\n@,a\n,b":  "line 4: column 1 is empty",
		"name,id\n\"a\nb\",shop":     "line 3: it is not an id",
		"name,id,parent\n@,^":        "line 2: the row has 2 cells, and the heading 3",
		"name,id\na,^,@":             "line 2: the row has 3 cells",
		"sep=,\nname,id\n\"a,@\nb,@": "line 3: not valid CSV",
		"sep=,\n\"a\nb\",>@\nb,>^":   "line 2: the first row has an id",
		"name,link\na,\">@":          "line 2: not valid CSV",
		"id,name\n":                  "holds no ids",
		"NAME,RESOURCE LINK\n":       "holds no ids",
		"a,>@\nb,>^":                 "line 1: it is not an id",
		",\na,>@\nb,>^":              "line 2: it is not an id",
		"id,a\n@," + manyCells:       "limit of 1 MiB",
		manyCells:                    "limit of 1 MiB",
		"id,a\n" + manyLinesInQuotes: "limit of 1 MiB",
	} {
		_, err := parseForm(form)
		assert.ErrorContains(t, err, want, "%.80s", form)
	}
}

var manyCells, manyLinesInQuotes = strings.Repeat("a,", maxRowSize), strings.Repeat("\"\n\",", maxRowSize)

func TestALineWithoutAHeadingIsNoCSV(t *testing.T) {
	in, err := parseForm("@,westeurope")
	require.NoError(t, err)
	assert.Equal(t, []string{vault + ",westeurope"}, in.IDs)
	assert.Equal(t, []Reading{{vault, cureExtraText}}, OtherReadings(in.IDs[0], in.FromJSON))
}
