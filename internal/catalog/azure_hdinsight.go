package catalog

import "time"

func init() {
	register(
		Type{
			Name:       "Microsoft.HDInsight/clusterpools",
			References: []Rule{{Owns, Paths{"properties.aksClusterProfile"}}},
			Duration:   8 * time.Minute,
		},
	)
}
