package transcript

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// hidingPlaces returns calls that hold s where no shape or name gives it away.
func hidingPlaces(s string) map[string][]call {
	q, escaped := toJSON(s), url.QueryEscape(s)
	post := func(path, response string) call { return call{method: http.MethodPost, url: path, response: response} }
	put := func(members string) call {
		return call{method: http.MethodPut, request: `{"properties": {` + members + `}}`}
	}
	poll := endpoint + group + "/operations/1?api-version=2024-01-01&t=" + escaped + "&c=" + escaped + "&s=" + escaped + "&h=" + escaped
	return map[string][]call{
		"a password":             {put(`"osProfile": {"adminPassword": ` + q + `}`)},
		"custom data":            {put(`"osProfile": {"customData": ` + q + `}`)},
		"an unknown member":      {properties(`"frobnicator": [` + q + `]`)},
		"protected settings":     {put(`"protectedSettings": {"storageAccountName": ` + q + `}`)},
		"a command":              {properties(`"settings": {"commandToExecute": ` + toJSON("install -p "+s) + `, "mode": ` + q + `}`)},
		"a container's env":      {properties(`"containers": [{"env": [{"name": "DB", "value": ` + q + `}], "environmentVariables": [{"name": ` + q + `}]}]`)},
		"a Logic App":            {properties(`"parameters": {"region": ` + q + `}, "definition": {"actions": {"a": {"type": ` + q + `}}}`)},
		"deployment outputs":     {properties(`"outputs": {"state": {"type": "String", "value": ` + q + `}, "hostName": ` + q + `}`)},
		"a variable":             {properties(`"value": {"name": ` + q + `}, "isEncrypted": false`)},
		"a webhook":              {properties(`"serviceUri": "https://hooks.example.test/services/` + escaped + `", "uri": "https://a.azure-automation.net/webhooks?token=` + escaped + `"`)},
		"a URL's password":       {properties(`"repoUrl": "https://ann:` + escaped + `@a.azurewebsites.net/#` + escaped + `"`)},
		"a SAS":                  {properties(`"packageUri": "https://a.blob.core.windows.net/c/b?sv=2020-01-01&sig=` + escaped + `"`)},
		"a lock's notes":         {properties(`"level": "CanNotDelete", "notes": ` + toJSON(site+" opens with "+s))},
		"tags":                   {{response: `{"tags": {"a": ` + q + `, "state": ` + q + `, "name": ` + q + `, "message": ` + q + `}}`}},
		"inline app settings":    {put(`"siteConfig": {"appSettings": [{"name": ` + q + `, "value": ` + q + `}]}`)},
		"app settings":           {post(site+"/config/appsettings/list", `{"properties": {"location": `+q+`, `+q+`: "1"}}`)},
		"new app settings":       {{method: http.MethodPut, url: site + "/config/appsettings", request: `{"properties": {"DB_NAME": ` + q + `}}`}},
		"listed app settings":    {{url: site + "/config/appsettings", response: `{"value": [{"properties": {"DB_NAME": ` + q + `}}]}`}},
		"connection strings":     {post(site+"/config/connectionstrings/list", `{"properties": {"db": {"value": `+q+`, "type": "SQLAzure"}}}`)},
		"listKeys":               {post(site+"/listKeys", `{"keys": [{"keyName": "key1", "value": `+q+`}], "myname": `+q+`}`)},
		"rows":                   {post(graph, `{"data": [{"tags": {"kind": `+q+`}, "tags_name": `+q+`, "properties": {"x": `+q+`}}]}`)},
		"rows of a table":        {post(graph, `{"data": {"rows": [[`+q+`]]}}`)},
		"a query":                {{method: http.MethodPost, url: graph, request: `{"query": ` + toJSON(`resources | where tags.a == "`+s+`"`) + `, "options": {"$skipToken": ` + q + `}}`}},
		"a filter":               {{url: group + "/resources?$filter=" + url.QueryEscape("tagValue eq '"+s+"'")}},
		"JSON in a string":       {properties(`"serializedData": ` + toJSON(`{"name": `+q+`}`))},
		"a script's output":      {properties(`"instanceView": {"statuses": [{"message": ` + q + `}]}`)},
		"a quotation":            {refusal("The value '" + s + "' is not valid.")},
		"JSON in a message":      {refusal(`The service said: {"input": ` + q + `}`)},
		"a pair in a message":    {refusal("Cannot open Server=db;Password=" + s + ";")},
		"a URL in a message":     {refusal("Cannot download https://a.blob.core.windows.net/c/b?x=" + escaped + ".")},
		"an echo":                {put(`"adminPassword": ` + q), refusal("Cannot use " + s + " here.")},
		"an echo as a target":    {put(`"adminPassword": ` + q), {status: http.StatusBadRequest, response: `{"error": {"target": ` + q + `}}`}},
		"an unknown map":         {properties(`"sparkConf": {"DB_NAME": ` + q + `, "db.type": ` + q + `}`)},
		"an echo in the body":    {{status: http.StatusBadRequest, response: `{"message": ` + toJSON("Cannot use "+s) + `, "password": ` + q + `}`}},
		"a Spark setting":        {properties(`"sparkConf": {"storageAccountName": ` + q + `}`)},
		"people":                 {properties(`"createdBy": {"name": ` + q + `}, "owner": {"name": ` + q + `}, "smsReceivers": [{"name": ` + q + `}], "publisherName": ` + q)},
		"a tag after an id":      {{response: `{"tags": {"a": ` + toJSON(site+";"+s) + `, "b": ` + toJSON(site+",pw:"+s) + `, "c": ` + toJSON("tenants/"+s) + `}}`}},
		"a tag's value as an id": {{url: "/subscriptions/" + subscription + "/tagNames/a/tagValues/" + url.PathEscape(strings.ReplaceAll(s, "/", ""))}},
		"a webhook like an id":   {properties(`"uri": "https://hooks.example.test/subscriptions/a/` + escaped + `"`)},
		"a literal after a word": {{method: http.MethodPost, url: graph, request: `{"query": ` + toJSON(`resources | where a == @'c:\' or b has'`+s+`'`) + `}`}},
		"backquotes":             {refusal("Cannot use `" + s + "`.")},
		"a flag in a message":    {refusal("Cannot run login --admin-password " + s)},
		"an echo of a setting":   {put(`"protectedSettings": {"a": ` + q + `}`), refusal("Cannot use " + s + " here.")},
		"an echo of a pair":      {put(`"secrets": [{"name": "db", "value": ` + q + `}]`), refusal("Cannot use " + s + " here.")},
		"a proxy's answer":       {{err: fmt.Errorf("malformed HTTP response %q", s)}},
		"a body of text":         {{method: http.MethodPut, request: s, response: "<p>" + s + "</p>", status: http.StatusBadGateway}},
		"JSON that is cut":       {{response: `{"name": ` + q}},
		"a bare string":          {{response: q}},
		"a polling URL":          {{received: http.Header{"Location": {poll}, "Azure-Asyncoperation": {poll}, "Operation-Location": {poll}}}, {url: poll}},
		"an operation's name":    {{url: group + "/operationResults/" + url.PathEscape(strings.ReplaceAll(s, "/", "")) + strings.Repeat("x", 40)}},
		"a next link":            {{response: `{"nextLink": "` + endpoint + group + `?$skiptoken=` + escaped + `"}`}},
		"a transport's error":    {{err: &url.Error{Op: "Get", URL: poll, Err: assert.AnError}}},
		"headers": {{
			sent:     http.Header{"Cookie": {s}, "X-Ms-Authorization-Auxiliary": {s}, "If-Match": {s}, "X-Ms-Client-Request-Id": {s}},
			received: http.Header{"Set-Cookie": {s}, "X-Ms-Operation-Identifier": {s}, "Www-Authenticate": {s}, "X-New": {s}},
		}},
	}
}

// assertAbsent looks for the text in any case, also as a URL spells it.
func assertAbsent(t assert.TestingT, transcript string, texts ...string) {
	lower := strings.ToLower(transcript)
	for _, text := range texts {
		for _, spelling := range []string{text, url.QueryEscape(text), url.PathEscape(text)} {
			if i := strings.Index(lower, strings.ToLower(spelling)); i >= 0 {
				assert.Fail(t, "the transcript has "+text, lower[max(0, i-80):min(len(lower), i+120)])
			}
		}
	}
}

func TestPlantedSecretsAreLeftOut(t *testing.T) {
	// The first has nothing of a secret about it.
	for _, planted := range []string{"swordfish", "Tr0ub4dor&3", base64.StdEncoding.EncodeToString([]byte("a made-up key, of 32 bytes ...?>"))} {
		for name, calls := range hidingPlaces(planted) {
			t.Run(name, func(t *testing.T) { assertAbsent(t, record(t, calls...), planted, bearerToken) })
		}
	}
}

func TestSecretsAreLeftOutWhereWordsStay(t *testing.T) {
	const planted = "k8Jd93hsPq2Zx"
	for name, c := range map[string]call{
		"a key of a map":        properties(`"` + planted + `": true`),
		"the name of a tag":     {response: `{"tags": {"` + planted + `": ""}}`},
		"a name":                properties(`"name": "` + planted + `"`),
		"a state":               properties(`"state": "` + planted + `"`),
		"a host":                properties(`"hostName": "` + planted + `.example.test"`),
		"a word of a message":   refusal("Cannot use " + planted + " here."),
		"a query after an id":   properties(`"id": "` + site + `?sig=` + planted + `"`),
		"a parameter's name":    {url: site + "?" + planted},
		"a word after an id":    refusal("Cannot use " + site + ":" + planted),
		"a password with slash": properties(`"url": "postgres://` + planted + `:12/34@db.example.test"`),
	} {
		t.Run(name, func(t *testing.T) { assertAbsent(t, record(t, c), planted) })
	}
	assertAbsent(t, record(t, properties(`"pin": 73914628, "parameters": {"a": 73914628}`)), "73914628")
	assertAbsent(t, record(t, properties(`"script": "login -p hunter-two"`), refusal("Exit 1: hunter-two is wrong")), "hunter-two")
}

func TestASecretMayLookHarmless(t *testing.T) {
	for _, planted := range []string{"1984-03-17", "Standard_Pa55", "default", "10.9.8.7"} {
		assertAbsent(t, record(t, properties(`"password": "`+planted+`", "secrets": [{"value": "`+planted+`"}]`)), planted)
	}
	assertAbsent(t, record(t, refusal("The password 'Swordfish' is too simple.")), "swordfish")
	assertAbsent(t, record(t, properties(`"url": "https://ann:73914#x@a.azure.com", "phone": 5557391400`)), "73914")
	encoded := base64.RawURLEncoding.EncodeToString([]byte(subscription))
	assertAbsent(t, record(t, call{received: http.Header{"Location": {endpoint + group + "/asyncStatus/" + encoded}}}), encoded)
}

func TestAnEchoIsCutOutHoweverItIsSpelt(t *testing.T) {
	for _, c := range []struct{ password, echo string }{
		{"zq7x", "zq7x"}, {"48213", "'48213'"}, {"größe<a>", "GRÖßE<A>"}, {"größe<a>", `gr\u00f6\u00dfe\u003ca\u003e`},
		{"größe<a>", "gr&#246;ße&lt;a&gt;"}, {"größe a", "gr%C3%B6%C3%9Fe%20a"}, {`zq\x`, `zq\\x`},
	} {
		got := exchanges(t, record(t, properties(`"password": `+toJSON(c.password)), refusal("Bad "+c.echo+" here.")))
		assert.Regexp(t, `"Bad '?hidden-1'? here."`, toJSON(got[1].Response.Body), c.echo)
	}
}

func TestDisguisedPeopleAndHostsAreReplaced(t *testing.T) {
	for _, text := range []string{
		`ann\u0040contoso.com`, "ann&#64;contoso.com", "ann%2540contoso.com", "ann%2Elee%40contoso%2Ecom", "ann’lee@contoso.com",
		`CONTOSO\annlee`, "lookup proxy.contoso.com: no such host", "certificate is valid for fw.contoso.de",
	} {
		got := exchanges(t, record(t, refusal(text), call{err: errors.New(text)}))
		assertAbsent(t, toJSON(got[0].Response.Body)+got[1].Error, "ann", "contoso")
	}
}

func TestANoteOfAnErrorHidesAsMuchAsTheAnswer(t *testing.T) {
	var out strings.Builder
	r := New(&out)
	message := `The service said {"input": "swordfish"} of 'zq7', and \ue000\ue019\ue001 of Summer2026!`
	refusal(message).send(t, r)
	r.Note("result", map[string]any{"why": message, "tags": map[string]string{"a": "marlin"}, "secrets": []string{"marlin"}})
	assertAbsent(t, out.String()+r.Text(message), "swordfish", "zq7", "Summer2026", "marlin")
}

// identityPlaces returns calls that hold a GUID and an address where nothing says what they are.
func identityPlaces(guid, name, domain string) map[string]call {
	address, bare := name+"@"+domain, strings.ReplaceAll(guid, "-", "")
	guest := name + "_" + domain + "#EXT#@fabrikam.onmicrosoft.com"
	return map[string]call{
		"a path":         {url: "/subscriptions/" + guid + "/providers/Microsoft.Sql/servers/db/users/" + url.PathEscape(guest)},
		"a filter":       {url: group + "?$filter=" + url.QueryEscape("principalId eq '"+guid+"' or assignedTo('"+address+"')")},
		"a query":        {method: http.MethodPost, url: graph, request: `{"query": "resources | where a has_any ('` + guid + `', '` + address + `') // ` + guid + `"}`},
		"members":        properties(`"tenantId": "` + guid + `", "createdBy": "` + address + `", "login": "` + guest + `", "` + guid + `": 1, "` + address + `": 1`),
		"tags":           {response: `{"tags": {"owner": "` + address + `", "hidden-link:/subscriptions/` + guid + `": "` + guid + `"}}`},
		"a managed name": {response: `{"id": "` + group + `/providers/Microsoft.Storage/storageAccounts/data` + bare + `", "name": "ws-` + guid + `-weu", "hostName": "` + bare + `.azure.com"}`},
		"a message":      refusal("The client '" + address + "' with object id " + guid + " is not " + guest + " of https://sts.windows.net/" + guid + "/."),
		"escapes":        refusal("See %2Fsubscriptions%2F" + guid + "%2F" + bare + " and %27" + url.QueryEscape(address) + " or " + url.QueryEscape(guest)),
		"headers":        {received: http.Header{"Location": {endpoint + "/subscriptions/" + guid}, "Www-Authenticate": {`Bearer authorization_uri="https://login.windows.net/` + guid + `"`}}},
	}
}

func TestIdentitiesAreReplaced(t *testing.T) {
	const guid = "7c9e6679-7425-40de-944b-e07fc1f90ae7"
	for name, c := range identityPlaces(guid, "ann.lee", "contoso.test") {
		t.Run(name, func(t *testing.T) {
			assertAbsent(t, record(t, c), guid[:8], guid[24:], "ann.lee", "contoso", "fabrikam", subscription)
		})
	}
}

func TestNamesOfTenantsAndSubscriptionsAndPublicAddressesAreReplaced(t *testing.T) {
	assertAbsent(t, record(t,
		call{url: "/tenants", response: `{"value": [{"displayName": "Northwind", "defaultDomain": "northwind.test", "domains": ["nw.onmicrosoft.com"]}]}`},
		call{method: http.MethodPost, url: graph, response: `{"data": [{"id": "/subscriptions/` + subscription + `", "name": "payroll-prod"}]}`},
		properties(`"ipAddress": "20.31.28.74", "outbound": "20.31.28.74,2603:1030:b::5", "ipRules": [{"value": "20.31.28.74/32"}]`),
		refusal("NORTHWIND at Northwind.test has disabled Payroll-Prod for 20.31.28.74 and 2603:1030:B::5."),
	), "northwind", "nw.onmicrosoft", "payroll", "20.31.28", "2603:")
}

func TestStandInsAreConsistent(t *testing.T) {
	r := New(new(strings.Builder))
	const first, second = "11111111-0000-4000-8000-000000000001", "11111111-0000-4000-8000-000000000002"
	r.redact.hide("A description names ann@contoso.test and 20.1.2.3.")
	for _, c := range [][2]string{
		{subscription, first},
		{"/SUBSCRIPTIONS/" + strings.ToUpper(subscription) + "/x", "/SUBSCRIPTIONS/" + first + "/x"},
		{"ws-" + strings.ReplaceAll(subscription, "-", ""), "ws-" + strings.ReplaceAll(first, "-", "")},
		{"7c9e6679-7425-40de-944b-e07fc1f90ae7", second},
		{"00000000-0000-0000-0000-000000000000", "00000000-0000-0000-0000-000000000000"},
		{"ann@contoso.test, bob@contoso.test", "person1@domain1.example, person2@domain1.example"},
		{"ANN%40Contoso.Test", "person1@domain1.example"},
		{"Ann_contoso.test#EXT#@t.onmicrosoft.com", "person1_domain1.example#EXT#@domain2.example"},
		{"T.onmicrosoft.com owns contoso.test", "domain2.example owns domain1.example"},
		{strings.ReplaceAll(subscription, "-", "") + "@contoso.test", strings.ReplaceAll(first, "-", "") + "@domain1.example"},
		{"20.1.2.3 10.0.0.4 20.1.2.4 20.1.2.3", "198.18.0.1 10.0.0.4 198.18.0.2 198.18.0.1"},
	} {
		assert.Equal(t, c[1], r.Text(c[0]))
	}
}

func randomCase(t *rapid.T, s string) string {
	return strings.Map(func(c rune) rune {
		if 'a' <= c && c <= 'z' && rapid.Bool().Draw(t, "upper") {
			return c - 'a' + 'A'
		}
		return c
	}, s)
}

func drawPlace[V any](t *rapid.T, places map[string]V) V {
	return places[rapid.SampledFrom(slices.Sorted(maps.Keys(places))).Draw(t, "place")]
}

// nest puts a value into objects and lists, under members whose names would let a word through.
func nest(t *rapid.T, value any) any {
	for _, name := range rapid.SliceOfN(rapid.SampledFrom([]string{"", "properties", "name", "status", "error", "message", "id", "hostName", "nextLink"}), 0, 4).Draw(t, "members") {
		if name == "" {
			value = []any{value}
		} else {
			value = map[string]any{name: value}
		}
	}
	return value
}

func TestNothingPlantedAtRandomIsInATranscript(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		planted := "zq" + rapid.StringMatching(`[A-Za-z\d+/!#$*_.~-]{6,40}[a-z]`).Draw(t, "secret")
		if isTerm(planted) {
			t.Skip("a quoted word such as zqAbc stays, as 'Updating' does")
		}
		guid := rapid.StringMatching(`c[a-f\d]{7}(-[a-f\d]{4}){3}-d[a-f\d]{11}`).Draw(t, "guid")
		name, domain := rapid.StringMatching(`xj[a-z]{3,6}([._-][a-z\d]{1,5})?`).Draw(t, "name"), rapid.StringMatching(`qv[a-z]{3,8}`).Draw(t, "domain")

		var calls []call
		for range rapid.IntRange(1, 4).Draw(t, "rounds") {
			holder := rapid.SampledFrom([]string{"tags", "parameters", "appSettings", "secrets", "protectedSettings", "outputs"}).Draw(t, "holder")
			calls = append(calls, drawPlace(t, hidingPlaces(planted))...)
			calls = append(calls,
				drawPlace(t, identityPlaces(randomCase(t, guid), randomCase(t, name), randomCase(t, domain+".test"))),
				call{response: toJSON(nest(t, map[string]any{holder: nest(t, planted)})), status: rapid.SampledFrom([]int{200, 409}).Draw(t, "status")},
			)
		}
		assertAbsent(t, record(t, calls...), planted, guid, guid[24:], name, domain)
	})
}

func TestNotesAndTextsLoseSecretsAndIdentities(t *testing.T) {
	var out strings.Builder
	r := New(&out)
	properties(`"adminPassword": "swordfish"`).send(t, r)
	r.Note("check", map[string]any{
		"name": "deletes a site", "passed": true, "seconds": 12, site: []string{"ann@contoso.test tried swordfish"},
		"password": "marlin", "error": "GET " + endpoint + site + "?s=signed-by-arm: AccountKey=abc",
	})
	r.Note("odd", func() {})
	require.NoError(t, r.Close())

	assertAbsent(t, out.String()+r.Text("swordfish of "+subscription), "swordfish", "marlin", "signed-by-arm", "=abc", "contoso", subscription)
	for _, kept := range []string{`"event":"check"`, `"name":"deletes a site"`, `"passed":true`, `"seconds":12`, fmt.Sprintf("%q", r.Text(site)), "cannot be written as JSON"} {
		assert.Contains(t, out.String(), kept)
	}
}
