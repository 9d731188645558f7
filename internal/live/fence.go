package live

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
)

const graphPath = "/providers/Microsoft.ResourceGraph/resources"

// fence is a policy that stops each write outside the run's own scopes. The library is what is on trial, so the
// subscription's safety must not rest on it. A fence is safe for concurrent use.
type fence struct {
	scopes []string // the ids at and under which writes pass

	mu      sync.Mutex
	passed  int
	stopped []string
}

func (f *fence) Do(req *policy.Request) (*http.Response, error) {
	method, target := req.Raw().Method, path.Clean(req.Raw().URL.Path)
	isQuery := method == http.MethodPost && strings.EqualFold(target, graphPath)
	if method != http.MethodGet && method != http.MethodHead && !isQuery && !f.admit(method, target) {
		return nil, errclass.WithClass(fmt.Errorf("%s %s was not sent: it lies outside the run's own groups", method, target), errclass.Invalid)
	}
	return req.Next()
}

func (f *fence) admit(method, target string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.encloses(target) {
		f.stopped = append(f.stopped, method+" "+target)
		return false
	}
	f.passed++
	return true
}

func (f *fence) encloses(id string) bool {
	return slices.ContainsFunc(f.scopes, func(scope string) bool { return isWithin(id, scope) })
}

// writes returns how many writes have passed so far, and which were stopped.
func (f *fence) writes() (passed int, stopped []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.passed, slices.Clone(f.stopped)
}

// isWithin reports whether id is scope, or lies under it.
func isWithin(id, scope string) bool {
	return strings.HasPrefix(armid.Key(id)+"/", armid.Key(scope)+"/")
}
