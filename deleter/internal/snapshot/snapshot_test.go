package snapshot

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/refs"
)

const vnet = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Network/virtualNetworks/vnet"

func parse(t *testing.T, text string) armid.ID {
	t.Helper()
	id, err := armid.Parse(text)
	require.NoError(t, err)
	return id
}

func TestAReadingReplacesTheEarlierOne(t *testing.T) {
	id, s := parse(t, vnet), New(nil)
	e := s.Entry(id)
	s.SetReading(id, Reading{Presence: Present, Facts: &refs.Facts{ID: id}})
	s.SetReading(id, Reading{})
	assert.Equal(t, Present, e.Presence, "the zero Reading is ignored")
	assert.Equal(t, Body, e.Depth)

	e.Depth = WithChildren
	s.SetReading(id, Reading{Err: assert.AnError, Refusal: Forbidden})
	assert.Equal(t, Entry{Name: vnet, ID: id, Depth: WithChildren, ReadErr: assert.AnError, Refusal: Forbidden}, *e)

	s.SetReading(id, Reading{Presence: Absent, Err: assert.AnError})
	assert.Equal(t, Entry{Name: vnet, ID: id, Depth: WithChildren, Presence: Absent}, *e, "a 404 is not a failed read")
}

func TestOnlyATargetKeepsItsSpelling(t *testing.T) {
	upper := parse(t, strings.ToUpper(vnet))
	for want, targets := range map[string][]target.Target{vnet: nil, upper.String(): {target.ByID(upper, target.Given)}} {
		s := New(targets)
		s.SetReading(upper, Reading{Presence: Present, Facts: &refs.Facts{ID: parse(t, vnet)}})
		require.Len(t, s.Entries(), 1)
		assert.Equal(t, want, s.Entries()[0].Name)
	}
}

func TestAChildIsInlineUnlessItHasTagsOrABodyOfItsOwn(t *testing.T) {
	id, plain, tagged, read := parse(t, vnet), parse(t, vnet+"/subnets/a"), parse(t, vnet+"/subnets/b"), parse(t, vnet+"/subnets/c")
	s := New(nil)
	s.SetReading(read, Reading{Presence: Present, Facts: &refs.Facts{ID: read}})
	s.SetReading(id, Reading{Presence: Present, Facts: &refs.Facts{ID: id, Children: []armid.ID{plain, tagged, read}, Tagged: []armid.ID{tagged}}})
	assert.True(t, s.Entry(plain).Inline)
	assert.False(t, s.Entry(tagged).Inline)
	assert.False(t, s.Entry(read).Inline)
}
