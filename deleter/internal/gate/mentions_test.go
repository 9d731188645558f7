package gate_test

import (
	"path"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter/internal/armfixture"
)

func TestTheUsersOfAChildAreNotThoseOfItsSiblings(t *testing.T) {
	armfixture.Run(t, "subnets", func(t *testing.T, arm *armfixture.ARM) {
		s := scene{estate: estate{body(vnet), body(subnet), body(subnet + "2")}, graph: given(subnet, subnet+"2")}
		for name, used := range map[string]string{"Network": vnet, "Subnet": subnet, "Part": subnet + "/parts/p", "Sibling": subnet + "2"} {
			s.estate, s.graph = append(s.estate, body(widget+name, `"properties": {"uses": "`+used+`"}`)), append(s.graph, given(widget+name)...)
		}
		teardown, err := s.read(t, arm)
		require.NoError(t, err)
		mentioning := func(used string) (names []string) {
			for _, facts := range teardown.Gate.Mentioning(id(used), nil) {
				names = append(names, path.Base(facts.ID.String()))
			}
			return names
		}
		assert.Equal(t, []string{"widgetNetwork", "widgetPart", "widgetSubnet"}, mentioning(subnet))
		assert.Equal(t, []string{"widgetNetwork", "widgetPart", "widgetSibling", "widgetSubnet"}, mentioning(vnet))
	})
}
