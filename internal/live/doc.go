// Package live tries the library on a real Azure subscription. docs/live.md says how to run it.
//
// A run makes a small estate in groups of its own, checks each belief about ARM that no recording confirms, tears
// the estate down through the three levels of use, and removes what is left. TestLive is its only entry.
//
// The suite does not know whether it talks to Azure or to the fake. The other tests run it against the fake: as a
// process that signs in over TLS, and in process with each belief made false in turn.
//
// Few people will run it, and each only once, so one surprise must not waste a run. The checks do not depend on each
// other's success, and a resource that the subscription refuses only skips the checks that need it.
//
// # To add a belief
//
// Write a method of suite that returns a [contradiction] if ARM behaves otherwise, and add it to beliefs. Beliefs are
// checked side by side, so one that changes something makes its own resource in the group of probes. Then add a way
// to make it false to lies, in lies_test.go.
package live
