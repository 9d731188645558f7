// Package conformance tests the library against third-party clients and servers. It is a module of
// its own, so that their dependencies stay out of the library's.
//
// The examples in docs/ that use a real SDK client are compiled and run here, in the example files and
// in quickstart. Those files import only public packages, so that a user can copy them.
//
//	go -C internal/conformance test -run Example .
//
// The tests that need Microsoft's autorest.testserver run through .ci/testserver.
package conformance
