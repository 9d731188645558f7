package catalog

import "time"

func init() {
	register(
		Type{Name: "Microsoft.EdgeOrder/locations", References: []Rule{{Back, Paths{"orders/**"}}}},
		Type{Name: "Microsoft.EdgeOrder/orderitems", Duration: 6 * time.Minute},
	)
}
