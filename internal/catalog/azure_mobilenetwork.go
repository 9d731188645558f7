package catalog

import "time"

func init() {
	register(
		Type{Name: "Microsoft.MobileNetwork/mobilenetworks/dataNetworks", Removal: DeleteFirst},
		Type{Name: "Microsoft.MobileNetwork/mobilenetworks/services", Removal: DeleteFirst, Duration: 5 * time.Minute},
		Type{Name: "Microsoft.MobileNetwork/mobilenetworks/simPolicies", Removal: DeleteFirst},
		Type{Name: "Microsoft.MobileNetwork/mobilenetworks/sites", Removal: DeleteFirst},
		Type{Name: "Microsoft.MobileNetwork/mobilenetworks/slices", Removal: DeleteFirst, Duration: 6 * time.Minute},
		Type{Name: "Microsoft.MobileNetwork/packetcorecontrolplanes", Duration: 90 * time.Second},
		Type{Name: "Microsoft.MobileNetwork/packetcorecontrolplanes/packetcoredataplanes", Duration: 75 * time.Second},
		Type{
			Name:     "Microsoft.MobileNetwork/packetcorecontrolplanes/packetcoredataplanes/attacheddatanetworks",
			Duration: 2 * time.Minute,
		},
		Type{Name: "Microsoft.MobileNetwork/simgroups", Duration: 90 * time.Second},
	)
}
