package armtest

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/disarm/disarm/internal/fakearm"
)

// subject is what a kind of fault matches.
type subject int

const (
	anyRequest subject = iota
	listing
	write // a request that may start an operation, so a DELETE too
	resource
)

// fields is a set of those fields of a Fault that only some kinds use.
type fields int

const (
	errorFields fields = 1 << iota
	headerField
	lagField
	nField
)

type kindRules struct {
	inner   fakearm.FaultKind
	matches subject
	takes   fields
	methods []string // the only methods that it can match; nil where its subject decides
	types   []string // the only types that it can match; nil for any
}

const (
	machineType  = "Microsoft.Compute/virtualMachines"
	scaleSetType = "Microsoft.Compute/virtualMachineScaleSets"
	nicType      = "Microsoft.Network/networkInterfaces"
	lockType     = "Microsoft.Authorization/locks"
)

var kinds = map[FaultKind]kindRules{
	Error:      {inner: fakearm.Error, takes: errorFields | headerField},
	ErrorAfter: {inner: fakearm.ErrorAfter, takes: errorFields | headerField},
	DropBefore: {inner: fakearm.DropBefore},
	DropAfter:  {inner: fakearm.DropAfter},
	EmptyPages: {inner: fakearm.EmptyPages, matches: listing, takes: nField},
	SmallPages: {inner: fakearm.SmallPages, matches: listing, takes: nField},
	DenyLinked: {
		inner: fakearm.DenyLinked, matches: write,
		methods: []string{http.MethodPut, http.MethodPatch}, types: []string{machineType, scaleSetType},
	},

	FailOperation: {inner: fakearm.FailOperation, matches: write, takes: errorFields},
	FailResource:  {inner: fakearm.FailResource, matches: write, methods: []string{http.MethodPut, http.MethodPatch, http.MethodPost}},
	EarlyDone:     {inner: fakearm.EarlyDone, matches: write, takes: lagField},
	EarlyNotFound: {inner: fakearm.EarlyNotFound, matches: write},

	StaleReference: {inner: fakearm.StaleReference, matches: resource, takes: lagField},
	ReserveNIC:     {inner: fakearm.ReserveNIC, matches: resource, takes: lagField, types: []string{machineType, nicType}},
	LagReads:       {inner: fakearm.LagReads, matches: resource, takes: lagField},
	LagLists:       {inner: fakearm.LagLists, matches: resource, takes: lagField},
	LagUnlock:      {inner: fakearm.LagUnlock, matches: resource, takes: lagField, types: []string{lockType}},
}

var methods = []string{"", http.MethodGet, http.MethodHead, http.MethodPut, http.MethodPatch, http.MethodPost, http.MethodDelete}

func (f Fault) kind() FaultKind { return cmp.Or(f.Kind, Error) }

// check catches a rule that would never apply, and so let a test pass for no reason.
func (f Fault) check() error {
	rules, known := kinds[f.kind()]
	switch {
	case !known:
		return fmt.Errorf("unknown kind %q", f.Kind)
	case min(f.Skip, f.Count, f.N) < 0 || min(f.For, f.Lag) < 0:
		return errors.New("none of Skip, Count, For, Lag and N may be negative")
	case f.Status != 0 && (f.Status < 400 || f.Status > 599):
		return fmt.Errorf("the Status %d is not that of an error", f.Status)
	}
	return cmp.Or(f.checkID(rules), f.checkMethod(rules), f.checkIgnoredFields(rules))
}

func (f Fault) checkID(rules kindRules) error {
	if f.ID == "" {
		return nil
	}
	needsWholeID := rules.matches == resource || rules.matches == write
	if !fakearm.IsPath(f.ID) || needsWholeID && !fakearm.IsID(f.ID) {
		return fmt.Errorf("the ID %q is not a whole id; Path matches a part of one", f.ID)
	}
	isTypeOfID := func(typ string) bool { return strings.EqualFold(typ, fakearm.TypeOf(f.ID)) }
	if rules.types != nil && !slices.ContainsFunc(rules.types, isTypeOfID) {
		return fmt.Errorf("%s matches only %s, so the ID %q would never match", f.Kind, strings.Join(rules.types, " and "), f.ID)
	}
	return nil
}

func (f Fault) checkMethod(rules kindRules) error {
	method := strings.ToUpper(f.Method)
	reads := method == http.MethodGet || method == http.MethodHead
	switch {
	case !slices.Contains(methods, method):
		return fmt.Errorf("the Method %q is none of %s", f.Method, strings.Join(methods[1:], ", "))
	case rules.matches == resource && (method != "" || f.Poll):
		return fmt.Errorf("%s matches resources, so it takes no Method or Poll", f.Kind)
	case f.Poll && rules.matches != anyRequest:
		return fmt.Errorf("%s does not apply to polls", f.Kind)
	case method == "":
		return nil
	case rules.methods != nil && !slices.Contains(rules.methods, method):
		return fmt.Errorf("%s matches only %s, so the Method %q would never match", f.Kind, strings.Join(rules.methods, ", "), f.Method)
	case rules.matches == write && reads:
		return fmt.Errorf("a %s starts no operation that %s could change", method, f.Kind)
	case (f.Poll || rules.matches == listing) && !reads:
		return fmt.Errorf("polls and listings are read with GET, so the Method %q would never match", f.Method)
	}
	return nil
}

// checkIgnoredFields catches a field that the kind does not use, which most often means that Kind was left out.
func (f Fault) checkIgnoredFields(rules kindRules) error {
	for _, field := range []struct {
		fields
		name  string
		isSet bool
	}{
		{lagField, "Lag", f.Lag != 0},
		{nField, "N", f.N != 0},
		{errorFields, "Status, Code or Message", f.Status != 0 || f.Code != "" || f.Message != ""},
		{headerField, "Header", len(f.Header) > 0},
	} {
		if field.isSet && rules.takes&field.fields == 0 {
			return fmt.Errorf("the kind %s takes no %s", f.kind(), field.name)
		}
	}
	return nil
}
