package pager_test

import (
	"net/http"
	"testing"
	"testing/synctest"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/pager"
)

// newPipeline has azcore's retries off, as newClient has.
func newPipeline(t transport, perCall ...policy.Policy) runtime.Pipeline {
	opts := &policy.ClientOptions{Transport: t, Retry: policy.RetryOptions{MaxRetries: -1}}
	return runtime.NewPipeline("test", "v1.0.0", runtime.PipelineOptions{PerCall: perCall}, opts)
}

// headerEditor changes a request's header in place, as any policy may.
type headerEditor struct{}

func (headerEditor) Do(req *policy.Request) (*http.Response, error) {
	req.Raw().Header["X-Team"][0] += "!"
	return req.Next()
}

func TestHeadersGoWithEveryPageAndRetry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := play(pageOf("1", "a"), reply{status: 503}, pageOf("2", ""))
		pipeline := newPipeline(func(req *http.Request) (*http.Response, error) {
			assert.Equal(t, []string{"a!", "b"}, req.Header.Values("X-Team"))
			assert.Equal(t, []string{"text/json"}, req.Header.Values("Accept"))
			assert.NotContains(t, req.Header, "X-Late")
			return s.do(req)
		}, headerEditor{})
		header := http.Header{"x-team": {"a", "b"}, "accept": {"text/json"}, "X-Empty": {}}
		list := pager.ListFrom[int](t.Context(), pipeline, endpoint, things, &pager.ListFromOptions{Header: header})
		header.Set("X-Late", "c")

		items, err := pager.All(list)
		require.NoError(t, err)
		assert.Equal(t, []int{1, 2}, items)
		assert.Len(t, s.urls, 3)
		assert.Equal(t, http.Header{"x-team": {"a", "b"}, "accept": {"text/json"}, "X-Empty": {}, "X-Late": {"c"}}, header)
	})
}

func TestListFromTakesTheOptionsOfList(t *testing.T) {
	s := play(pageOf("1", "a"), pageOf("2", "b"))
	opts := &pager.ListFromOptions{Options: pager.Options{Body: 7, MaxPages: 2}}
	_, err := pager.All(pager.ListFrom[int](t.Context(), newPipeline(s.do), endpoint+"/", things, opts))
	assert.ErrorContains(t, err, "no end after 2 pages")
	assert.Equal(t, endpoint+things, s.urls[0])
	assert.Equal(t, []string{"POST 7", "POST 7"}, s.bodies)
}

func TestListFromFollowsOnlyLinksToItsEndpoint(t *testing.T) {
	s := play(linkTo("https://gateway.test/x"), linkTo(endpoint+"/x"))
	_, err := pager.All(pager.ListFrom[int](t.Context(), newPipeline(s.do), "https://gateway.test", things, nil))
	assert.ErrorContains(t, err, "page 3: its link leads to")
	assert.Equal(t, []string{"https://gateway.test" + things, "https://gateway.test/x?api-version=1"}, s.urls)
}

func TestABadEndpointOrPipelineIsRefusedUnsent(t *testing.T) {
	s := play(pageOf("1", ""))
	for _, bad := range []string{"", "arm.test", "//arm.test", "https://", "https://:443", "ftp://arm.test", "https://a b", "https://arm.test?", "https://arm.test/#x"} {
		_, err := pager.All(pager.ListFrom[int](t.Context(), newPipeline(s.do), bad, things, nil))
		assert.ErrorContains(t, err, "the endpoint", bad)
		assert.True(t, errclass.Is(err, errclass.Invalid), "%s: %v", bad, err)
	}
	assert.Empty(t, s.urls)

	_, err := pager.All(pager.ListFrom[int](t.Context(), runtime.Pipeline{}, endpoint, things, nil))
	assert.ErrorContains(t, err, "the pipeline is the zero value")
	assert.True(t, errclass.Is(err, errclass.Invalid), err)
}

func TestAMalformedHeaderIsRefusedUnsent(t *testing.T) {
	s := play(pageOf("1", ""))
	for _, header := range []http.Header{{"": {"secret"}}, {"X Team": {"secret"}}, {"X-Team": {"a", "secret\n"}}} {
		_, err := pager.All(pager.ListFrom[int](t.Context(), newPipeline(s.do), endpoint, things, &pager.ListFromOptions{Header: header}))
		require.True(t, errclass.Is(err, errclass.Invalid), "%v: %v", header, err)
		assert.NotContains(t, err.Error(), "secret")
	}
	assert.Empty(t, s.urls)
}
