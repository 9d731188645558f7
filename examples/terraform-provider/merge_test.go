package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhatAnUpdateKeeps(t *testing.T) {
	const (
		ours, oursAsRead = `{"name": "ours"}`, `{"id": "/n/subnets/ours", "name": "Ours"}`
		theirs           = `{"id": "/n/subnets/theirs", "name": "theirs"}`
		disk             = `{"lun": 0, "managedDisk": {"id": "/disks/d"}}`
	)
	subnets := func(items string) string { return `{"subnets": [` + items + `]}` }
	disks := func(items string) string { return `{"storageProfile": {"dataDisks": [` + items + `]}}` }
	for name, c := range map[string]struct{ planned, prior, current, want string }{
		"a list that is not managed":       {`{}`, `{}`, subnets(theirs), subnets(theirs)},
		"an item that came after the plan": {subnets(ours), subnets(ours), subnets(oursAsRead + "," + theirs), subnets(ours + "," + theirs)},
		"an item that the plan removes":    {subnets(""), subnets(ours), subnets(oursAsRead), subnets("")},
		"a member that the plan removes":   {`{}`, disks(disk), disks(disk), `{}`},
		"a disk that someone attached":     {`{}`, `{}`, disks(disk), disks(disk)},
		"a disk that the body has made":    {disks(`{"lun": 0}`), disks(`{"lun": 0}`), disks(disk), disks(`{"lun": 0}`)},
		"settings":                         {`{"rules": []}`, `{}`, `{"rules": [{"name": "r"}, "text"], "dns": {"servers": ["a"]}}`, `{"rules": []}`},
		"an item within an item": {
			subnets(ours), subnets(ours), subnets(`{"name": "ours", "properties": {"delegations": [` + theirs + `]}}`),
			subnets(`{"name": "ours", "properties": {"delegations": [` + theirs + `]}}`),
		},
	} {
		body := func(properties string) []byte { return []byte(`{"properties": ` + properties + `}`) }
		got, err := withUnmanagedItems(body(c.planned), body(c.prior), body(c.current))
		require.NoError(t, err, name)
		assert.JSONEq(t, string(body(c.want)), string(got), name)
	}
}
