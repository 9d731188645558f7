// Package fakearm is a stateful fake of Azure Resource Manager that is meant to be as awkward as the
// real one. It accepts any resource type, and imports nothing else of this module, so that it cannot
// share a mistake with the library.
//
//	s, err := fakearm.New(nil)
//	err = s.Load(json.RawMessage(`{"id": "/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/disks/d"}`))
//	s.Inject(fakearm.Fault{Method: "DELETE", Count: 1, Status: 503})
//	client, err := arm.NewClient("test", "v1.0.0", s.Credential(), s.ClientOptions())
//
// Every resource is a node of one tree, also a child that ARM shows inside its parent. A node stores
// only what a client may write; embedded children and back references are put in when it is read,
// from an index of the links between nodes. What the fake knows about Azure is in the table_ files,
// which cover all types, and in the service_ files, which give a behavior for each type that has one of its own.
// The functions in seed.go return bodies for Load that make up a realistic instance of a service.
//
// A comment says "inferred" where no recording or document settles a rule. Where a refusal itself is inferred, the
// sources show only that other tools take a step before the delete. The status of a refusal is inferred too wherever
// its report gave none.
//
// Nothing runs in the background. The end of an operation is an event on a heap, and each request or
// inspection first plays the events that are due, so the fake works under testing/synctest.
package fakearm
