package input

import (
	"encoding/json"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

const (
	group   = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/shop"
	vault   = group + "/providers/Microsoft.KeyVault/vaults/shop-secrets"
	network = group + "/providers/Microsoft.Network/virtualNetworks/shop"
	alerts  = group + "/providers/Microsoft.Insights/actionGroups/café alerts"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	encodings := []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	}
	for _, name := range []string{"ids.txt", "resource-list.json", "graph-query.json", "plan-v1.json", "portal.csv", "graph-explorer.csv", "export-csv.csv"} {
		clean, err := os.ReadFile("../../testdata/" + name)
		require.NoError(t, err)
		want, err := Parse(strings.NewReader(string(clean)))
		require.NoError(t, err)
		if want.Saved == nil {
			assert.Equal(t, []string{vault, alerts}, want.IDs, name)
		}
		for _, enc := range encodings {
			for _, newline := range []string{"\r\n", "\r", " \t\n\n"} {
				if strings.HasSuffix(name, ".csv") {
					newline = strings.TrimLeft(newline, " \t") // CSV has nothing between a closing quote and the line's end
				}
				saved, err := enc.NewEncoder().String(newline + strings.ReplaceAll(string(clean), "\n", newline))
				require.NoError(t, err)
				got, err := Parse(strings.NewReader(saved))
				assert.NoError(t, err, "%s, %v, %q", name, enc, newline)
				assert.Equal(t, want, got, "%s, %v, %q", name, enc, newline)
			}
		}
	}
}

func TestFormsOfOneID(t *testing.T) {
	for _, form := range []string{
		`"@"`, `'@'`, `“@”`, "\u00a0@ ", "# a comment\n@\n@", `["@"]`, `{"id": "@"}`, `[{"Id": "@"}]`,
		"@/", "ResourceId\n----------\n@", "#TYPE Selected\n\"ResourceId\"\n\"@\"", `[{"Id": null, "ResourceId": "@"}]`, `{"ResourceId": "@"}`,
		"{\"id\": \"@\"}\n{\"id\": \"@/\"}\n", "https://management.azure.com@?api-version=2023-07-01",
		"https://portal.azure.com/#/resource@", "https://portal.azure.com/#%40contoso.example/resource@/overview",
		`{"value": [{"id": "@"}], "nextLink": null}`, `{"data": [{"id": "@"}], "resultTruncated": "false", "totalRecords": 1}`,
	} {
		in, err := Parse(strings.NewReader(strings.ReplaceAll(form, "@", vault)))
		require.NoError(t, err, form)
		assert.Equal(t, []string{vault}, in.IDs, form)
	}
}

func TestBadInput(t *testing.T) {
	const request = `"teardown": {"ids": ["@"]}`
	for form, want := range map[string]string{
		"":                          "holds no ids",
		"\n# nothing\n":             "holds no ids",
		"@\n\nshop\n":               "line 3: ",
		"@\r\n@/../..\r\n":          "line 2: ",
		"WARNING: old\n[\"@\"]":     "line 2: JSON starts here",
		"@,\n":                      "not one id alone",
		"@,@\n":                     "not one id alone",
		"@\"\n":                     "not one id alone",
		"@\n@\xe9\n":                "line 2: the text is damaged",
		strings.Repeat("x\n", 5000): "\nand more",
		"[\n\"@\",\n]":              "line 3: not valid JSON",
		"[\n\"@\"":                  "line 2: not valid JSON",
		"[\"@\"]\n[\"@\"]\n]":       "line 3: not valid JSON",
		"@...\n":                    "is cut off; in PowerShell",
		"@…  westeurope\n":          "is cut off",
		"@\twesteurope\n":           "give each id alone",
		"@|@\n":                     "not one id alone",
		group + " # old\n":          "give each id alone",
		"https://portal.azure.com/#view/Blade/id/x":                                  "Overview page",
		"https://portal.azure.com/#@t/resource/subscriptions/s/overview":             "it is a subscription",
		"https://portal.azure.com/#@t/resource" + group + "/provi...":                "cut off",
		"https://portal.azure.com/#@t/resource" + group + "/provi":                   "Overview page",
		"https://portal.azure.com/#@t/resource" + network + "/subnets":               "Overview page",
		"https://management.azure.com@?api-version=1 https://management.azure.com@2": "more than one URL",
		"https://management.azure.com" + group + "/resources":                        "collection",
		`[{"resourceId": "@"}]`:      `has no "id"`,
		"[\"@\",\nnull]":             `line 2: the item has no "id"`,
		`[{"vm": {"id": "@"}}]`:      `line 1: the item has no "id"`,
		"[{\"a\": 1,\n\"id\":\"\"}]": "line 2: ",
		`[{"id": "@", "ID": "@2"}]`:  "two keys",

		`{"data": ["@"], "data": []}`:                       "stands twice",
		"{\"data\": [\"@\"],\n\"skip_token\": \"ew0K\"}":    "line 2: the list is not whole: it has more pages",
		`{"data": ["@"], "$skipToken": "ew0K"}`:             "more pages",
		`{"value": ["@"], "nextLink": "https://localhost"}`: "more pages",
		`{"value": ["@"], "@odata.nextLink": "x"}`:          "more pages",
		`{"data": ["@"], "resultTruncated": "true"}`:        "truncated",
		`{"data": ["@"], "result_truncated": true}`:         "truncated",
		`{"data": [], "count": 2}`:                          "0 of 2 records",
		`{"value": [], "error": {"code": "x"}}`:             `it has an "error"`,
		`{"value": ["@"], "data": []}`:                      "both",
		"[\"@\"],\n[\"@\"]":                                 "line 1: not valid JSON",
		"{\"data\": [\"@\"]\n\"count\": 1}":                 "line 2: not valid JSON",
		"{\"data\": [\"@\"],\n}":                            "line 2: not valid JSON",
		`{"data": ["@"], "total_records": 250}`:             "1 of 250 records",

		`{"version": 1, "steps": [{"id": "@"}], "teardown": {"ids": ["@"], "keepTag": ["a"]}}`:          `unknown field "keepTag"`,
		`{"version": 1, "steps": [{"id": "@"}], "teardown": {"ids": ["@"], "keep": ["@"], "keep": []}}`: "stands twice",
		`{"version": 1, "steps": [{"id": "@"}], "teardown": {"ids": ["@"], "protect": ["a,b"]}}`:        "can match no",
		`{"version": 4, "resources": []} {"id": "@"}`:                                                   "not valid JSON",
		`{"format_version": "1.0", "provider_schemas": {}}`:                                             "neither a state",
		`{"version": 1, "results": []}`:                                                                 "it is a report",
		`{"version": 1, "steps": [{"id": "@"}]}`:                                                        `no "teardown" ids`,
		`{"version": 99, "steps": [{"id": "@"}], ` + request + `}`:                                      "version 99",
		`{"version": 1, "steps": [], ` + request + `}`:                                                  "no steps",
		"{\"version\": 1, \"steps\": [\n{\"id\": \"x\"}], " + request + "}":                             "line 2: ",
		"{\"version\": 1, \"steps\": [\n{\"id\": 7}], " + request + "}":                                 "line 2: ",
	} {
		text := strings.NewReplacer("@odata", "@odata", "#@", "#@", "@", vault).Replace(form)
		_, err := Parse(strings.NewReader(text))
		assert.ErrorContains(t, err, want, "%.80s", form)
	}
}

func TestACompleteResultWithNoRows(t *testing.T) {
	for _, text := range []string{"[]", " [\n]\n[]", `{"data": [], "count": 0, "skip_token": null}`, `{"value": [], "error": null}`} {
		in, err := Parse(strings.NewReader(text))
		require.NoError(t, err, text)
		assert.Equal(t, &Input{FromJSON: true}, in, text)
	}
}

func TestErrorsQuoteNoSecret(t *testing.T) {
	for _, form := range []string{
		"-----BEGIN PRIVATE KEY-----\n/~+a/~\n/~\n-----END PRIVATE KEY-----", "/~/~==", "/~...", "/~,", "/~%41", "/~/subscriptions/x/y",
		"KEY=~\nOTHER=/~", "A=~,~", "AccountName=a;AccountKey=~;Suffix=b", "admin,~", "name,~\n~,~", "~;~\n~;~", "id,name\n~,~", "id,name\n\"~\"~,~",
		"https://a.example/c?sig=~", "/c/blob?sig=~", "https://a.example@%~", "https://a.example@/x?sig=~",
		"@?sig=~", "@?~", "@,~/x", "@ ~...", "@ ~,", "@\t~", "@;AccountKey=~", "@%2F~", "@\u200b~", group + ",~", group + " ~/a/b",
		`["/~"]`, `{"~": ~}`, `{"password": "~"}`, `[{"id": "@?~"}]`,
		`{"version": 3, "steps": [{"id": "/~"}], "teardown": {"ids": ["@"]}}`,
	} {
		_, err := Parse(strings.NewReader(strings.NewReplacer("@", vault, "~", "Swordfish").Replace(form)))
		require.Error(t, err, form)
		assert.NotContains(t, err.Error(), "Swordfish", form)
	}
	_, err := ReadFile("AccountKey=Swordfish", nil)
	require.ErrorIs(t, err, os.ErrNotExist)
	assert.NotContains(t, err.Error(), "Swordfish")
}

func TestMillionsOfEmptyValuesAreRefusedInLittleMemory(t *testing.T) {
	const size = 12 << 20
	limit := uint64(3 * size)
	if build, ok := debug.ReadBuildInfo(); ok && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		limit *= 2 // reading the text allocates about twice as much under the race detector
	}
	values := strings.Repeat("{},", size/3) + "{}"
	for _, form := range []string{
		`[@]`, `{"value": [@]}`, `{"version": 1, "steps": [@]}`, `{"version": 4, "resources": [@]}`,
	} {
		text := strings.Replace(form, "@", values, 1)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Parse(strings.NewReader(text))
		runtime.ReadMemStats(&after)
		assert.Error(t, err, form)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, limit, form)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestEndlessInputIsRefused(t *testing.T) {
	_, err := Parse(io.MultiReader(strings.NewReader(vault), endless{}))
	assert.ErrorContains(t, err, "limit of 128 MiB")
}

func FuzzMembers(f *testing.F) {
	f.Add(`[1.5e3,"a\\\"]" , {"b":[null]},true,[],""]`)
	f.Fuzz(func(t *testing.T, text string) {
		var want []json.RawMessage
		if json.Unmarshal([]byte(text), &want) != nil || want == nil {
			for value, err := range document(text).values() {
				assert.True(t, err != nil || json.Valid(value.raw))
			}
			return
		}
		got := []json.RawMessage{}
		array, err := span{raw: []byte(text)}.reader().next(2)
		require.NoError(t, err)
		for member := range array.members() {
			assert.True(t, strings.HasPrefix(text[member.start:], string(member.raw)))
			got = append(got, member.raw)
		}
		assert.Equal(t, want, got)
	})
}

func FuzzInput(f *testing.F) {
	for _, seed := range []string{vault, `[{"id": "` + vault + `"}]`, `{"data": [1], "total_records": 2}`, `{"version": 1, "steps": 1}`, "a;id\n1;" + vault} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if in, err := Parse(strings.NewReader(text)); err == nil && in.Saved == nil && in.State == nil {
			assert.True(t, in.FromJSON || len(in.IDs) > 0)
			for _, id := range in.IDs {
				assert.NoError(t, checkID(id))
			}
		}
	})
}
