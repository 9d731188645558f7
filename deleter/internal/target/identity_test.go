package target_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/refs"
)

func created(member string, after time.Duration) refs.Instance {
	return refs.Instance{CreatedAt: member, Created: time.Date(2024, 5, 6, 7, 8, 9, 0, time.UTC).Add(after)}
}

func TestCompare(t *testing.T) {
	type identity = target.Identity
	a, b := refs.Instance{GUID: "a"}, refs.Instance{GUID: "b"}
	early, late := created("createdTime", 0), created("createdTime", time.Second)
	aEarly, aLate := early, late
	aEarly.GUID, aLate.GUID = "a", "a"
	for name, c := range map[string]struct {
		one, other identity
		want       target.Match
	}{
		"nothing is known":           {identity{}, identity{}, target.Unclear},
		"only one is known":          {identity{Body: a, Listing: early}, identity{}, target.Unclear},
		"one GUID":                   {identity{Body: a}, identity{Body: refs.Instance{GUID: "A"}}, target.Same},
		"two GUIDs":                  {identity{Body: a}, identity{Body: b}, target.Namesake},
		"a GUID wins over a time":    {identity{Body: aEarly}, identity{Body: aLate}, target.Same},
		"a rounded time":             {identity{Body: early}, identity{Body: created("createdTime", time.Second-1)}, target.Same},
		"two times":                  {identity{Body: early}, identity{Body: late}, target.Namesake},
		"times in different members": {identity{Body: early}, identity{Body: created("systemData.createdAt", time.Hour)}, target.Unclear},
		"one listed time":            {identity{Listing: early}, identity{Listing: early}, target.Same},
		"two listed times":           {identity{Body: a, Listing: early}, identity{Listing: late}, target.Namesake},
		"a body against a listing":   {identity{Body: early}, identity{Listing: late}, target.Unclear},
		"the listing lags":           {identity{Body: a, Listing: early}, identity{Body: b, Listing: early}, target.Namesake},
		"the listing lagged":         {identity{Body: a, Listing: early}, identity{Body: a, Listing: late}, target.Same},
	} {
		assert.Equal(t, c.want, c.one.Compare(c.other), name)
		assert.Equal(t, c.want, c.other.Compare(c.one), name)
	}
}

// Stored plans hold these texts, so a later release must still read them.
func TestIdentityRoundTrips(t *testing.T) {
	both := created("properties.timeCreated", 100)
	both.GUID = "a"
	for text, identity := range map[string]target.Identity{
		"":           {},
		"guid=a%26b": {Body: refs.Instance{GUID: "a&b"}},
		"listing=createdTime+2024-05-06T07%3A08%3A09Z":                        {Listing: created("createdTime", 0)},
		"body=properties.timeCreated+2024-05-06T07%3A08%3A09.0000001Z&guid=a": {Body: both},
	} {
		assert.Equal(t, text, identity.String())
		parsed, err := target.ParseIdentity(text)
		assert.NoError(t, err)
		assert.Equal(t, identity, parsed)
	}
}

func TestParseIdentityRefusesWhatItWouldHaveToIgnore(t *testing.T) {
	for _, text := range []string{
		"a", " ", "guid=", "guid=a&guid=b", "guid=a&etag=1", "guid=%zz", "guid=a;b",
		"body=createdTime", "body=createdTime+yesterday", "guid=a&listing=properties.born+2024-05-06T07%3A08%3A09Z",
	} {
		identity, err := target.ParseIdentity(text)
		assert.Error(t, err, text)
		assert.Zero(t, identity, text)
	}
}
